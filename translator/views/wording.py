"""The names that every view of an inspection gives to the same things."""

import math

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.questions.flow import Flow
from translator.inspection.trace import Trace
from translator.inspection.words import names
from translator.views.formulas import formulas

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
PIECES = "▁ marks the start of a word."
FATES = {
    "finished": "finished",
    "dropped": "dropped: others were likelier",
    "stopped": "stopped: it could no longer win, or it reached the length limit",
}
SCORE = "A score is the log probability per piece. By the total, the shortest would win."
SECOND_TRY = "The first try was blank, endless or a loop. This is the second, in which repeats are banned."
CHANGE = "The change is the length of what a sublayer adds, as a share of the length of x."


def badges(focus: Focus, head: Head) -> str:
    return ", ".join(text for text, on in (("guided", focus.guided(head)), ("off", head in focus.off)) if on)


def short_name(focus: Focus, head: Head) -> str:
    return f"{head.layer}.{head.head} {badges(focus, head)}".strip()


def long_name(focus: Focus, head: Head) -> str:
    extra = badges(focus, head)
    return f"{TITLES[head.kind]}, layer {head.layer}, head {head.head}" + (f" ({extra})" if extra else "")


def followed(focus: Focus) -> str:
    return f'"{names(focus.queries)[focus.word]}"'


def quoted(piece: str) -> str:
    return f'"{piece.lstrip("▁") or piece}"'


def flow_title(focus: Focus, found: Flow) -> str:
    if focus.kind == "cross":
        return f"How the decoder comes to write {followed(focus)}"
    return f"The way of {followed(focus)} up the {found.stack}"


def flow_subject(focus: Focus, found: Flow) -> str:
    """Whose vector is followed."""
    if focus.kind == "cross":
        return f"To write a piece it reads the one before, so this is the vector of {quoted(found.piece)}."
    which = f"its {'last' if len(found.pieces) > 1 else 'only'} piece, {quoted(found.piece)}"
    return (
        f"This is the vector of {which}.{' It ends in a guess at the next piece.' if found.guesses else ''}"
    )


def embedding(focus: Focus) -> str:
    scale = f", times √{focus.config.d_model}" if focus.config.scale_embeddings else ""
    return f"The embedding is the piece's row in a learnt table{scale}. {formulas(focus)['positions'].en}"


def strips(focus: Focus, most: int) -> str:
    width = focus.config.d_model
    return f"A strip shows {f'the first {most} of ' if most < width else ''}a vector's {width} numbers."


def beam(width: int) -> str:
    return (
        f"Each step grows every beginning by a piece, and keeps the {width} likeliest. "
        "A number is the log probability of the whole beginning, so nearer 0 is likelier."
    )


def ablations(focus: Focus) -> str:
    """What was done to the model, as in "encoder:2.3 off and a window of 2"."""
    options = focus.options
    parts = ", ".join(
        f"{p} (guided)" if isinstance(p, Head) and focus.guided(p) else str(p) for p in focus.ablated
    )
    done = [f"{parts} off"] if parts else []
    return " and ".join(done + ([] if options.window is None else [f"a window of {options.window}"]))


def probability(log: float) -> str:
    if log > math.log(0.001):
        return f"{math.exp(log):.3f}"
    exponent, rest = divmod(log / math.log(10), 1)  # a long sentence's can be too small for a float
    return f"{10**rest:.1f}e{exponent:.0f}"


def product(trace: Trace) -> str:
    """Why a good translation can have a low probability."""
    count = len(trace.written)
    return (
        f"A translation's probability is the product of its pieces' probabilities, so even a right one's "
        f"can be low: {count} pieces at {probability(trace.log_probability / count)} on average make "
        f"{probability(trace.log_probability)}."
    )


def chance(value: float) -> str:
    """A probability, with enough digits to tell it from 0."""
    for digits in (2, 3, 4):
        if value >= 10**-digits:
            return f"{value:.{digits}f}"
    return f"{value:.0e}"


def size(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f}"
