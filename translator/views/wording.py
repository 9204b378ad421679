"""The names that every view of an inspection gives to the same things."""

import math

from translator.decoding.switches import Head
from translator.inspection.scene import Scene
from translator.inspection.words import names

TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Cross-attention",
}
ROWS = {
    "encoder": "Each row shows how one word shares out its attention; a row sums to 1.",
    "decoder": "Each row shows how a word of the translation looks back; a row sums to 1.",
    "cross": "Each row shows where the decoder looks to write that word; a row sums to 1.",
}


def badges(scene: Scene, head: Head) -> str:
    return ", ".join(text for text, on in (("guided", scene.guided(head)), ("off", head in scene.off)) if on)


def short_name(scene: Scene, head: Head) -> str:
    return f"{head.layer}.{head.head} {badges(scene, head)}".strip()


def long_name(scene: Scene, head: Head) -> str:
    extra = badges(scene, head)
    return f"{TITLES[head.kind]}, layer {head.layer}, head {head.head}" + (f" ({extra})" if extra else "")


def followed(scene: Scene) -> str:
    return f'"{names(scene.queries)[scene.word]}"'


def switches(scene: Scene) -> str:
    """What was done to the model, as in "encoder:2.3 off and a window of 2"."""
    request = scene.request
    heads = ", ".join(f"{head}{' (guided)' * scene.guided(head)}" for head in scene.off)
    done = [f"{heads} off"] if heads else []
    return " and ".join(done + ([] if request.window is None else [f"a window of {request.window}"]))


def probability(log: float) -> str:
    if log > math.log(0.001):
        return f"{math.exp(log):.3f}"
    exponent, rest = divmod(log / math.log(10), 1)  # a long sentence's can be too small for a float
    return f"{10**rest:.1f}e{exponent:.0f}"
