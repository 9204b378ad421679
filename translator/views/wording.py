"""The names that every view of an inspection gives to the same things."""

import math

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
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


def badges(focus: Focus, head: Head) -> str:
    return ", ".join(text for text, on in (("guided", focus.guided(head)), ("off", head in focus.off)) if on)


def short_name(focus: Focus, head: Head) -> str:
    return f"{head.layer}.{head.head} {badges(focus, head)}".strip()


def long_name(focus: Focus, head: Head) -> str:
    extra = badges(focus, head)
    return f"{TITLES[head.kind]}, layer {head.layer}, head {head.head}" + (f" ({extra})" if extra else "")


def followed(focus: Focus) -> str:
    return f'"{names(focus.queries)[focus.word]}"'


def ablations(focus: Focus) -> str:
    """What was done to the model, as in "encoder:2.3 off and a window of 2"."""
    options = focus.options
    parts = ", ".join(f"{p}{' (guided)' * (isinstance(p, Head) and focus.guided(p))}" for p in focus.ablated)
    done = [f"{parts} off"] if parts else []
    return " and ".join(done + ([] if options.window is None else [f"a window of {options.window}"]))


def probability(log: float) -> str:
    if log > math.log(0.001):
        return f"{math.exp(log):.3f}"
    exponent, rest = divmod(log / math.log(10), 1)  # a long sentence's can be too small for a float
    return f"{10**rest:.1f}e{exponent:.0f}"
