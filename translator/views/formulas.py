"""What this model computes, in sentences and formulas. Variants of the paper's parts are told apart here."""

from typing import Literal

from translator.inspection.focus import Focus
from translator.model.config import Config

_WAVES = "Sine waves of many speeds are added to the embedding, to mark its position."
# For each kind of positions: how it works, and its formula.
POSITIONS = {
    "sinusoid": (_WAVES, "PE(pos, 2i) = sin(pos / 10000^(2i/d)), and PE(pos, 2i+1) is the cosine"),
    "sinusoid_halves": (_WAVES, "PE(pos, i) = sin(pos / 10000^(2i/d)), and PE(pos, d/2+i) is the cosine"),
    "learned": (
        "A learnt vector for its position is added to the embedding.",
        "PE(pos) = row pos of a learnt table",
    ),
    "rotary": (
        "This model adds no position to the embedding: its self-attention turns q and k by their positions.",
        "pair i of q and k turns by the angle pos / 10000^(2i/d_k)",
    ),
    "relative": (
        "This model adds no position to the embedding: its self-attention has a learnt bias for each distance.",
        "score = q·k + bias[head, key's position − query's position]",
    ),
    "none": ("No position is added to the embedding.", ""),
}


def embedding(focus: Focus) -> str:
    scale = f", times √{focus.config.d_model}" * focus.config.scale_embeddings
    return f"The embedding is the piece's row in a learnt table{scale}. {POSITIONS[focus.positions][0]}"


def order(focus: Focus) -> str:
    """How the stack that is being looked at learns the order of its pieces."""
    how = POSITIONS[focus.positions][0]
    if focus.stack == "encoder" and focus.config.encoder != "attention":
        return f"An RNN or a CNN reads pieces in their order, so it knows that much by itself. {how}"
    if focus.positions != "none":
        return f"Attention alone would treat a sentence as a bag of pieces. {how}"
    if focus.stack == "decoder":
        return f"{how} The only clue to order is the mask, which hides later pieces."
    if focus.options.window is not None:
        return f"{how} The only clue to order is the window, which hides far pieces."
    return f"{how} So it doesn't: it sees a bag of pieces, and any order of them gives the same vectors."


def likeness(kind: str) -> str:
    """What makes two positions alike."""
    if kind == "relative":
        return (
            "Only distance counts, so no position is unlike another: the row just slides along the sentence."
        )
    measure = "The cosine between their rows is 1 if they are the same."
    if kind == "learned":
        return f"{measure} Any pattern here was learnt."
    return f"{measure} It depends on their distance alone, which is why each diagonal has one colour."


def norm_place(config: Config) -> Literal["pre", "post", "none"]:
    return "none" if str(config.norm) == "none" else "pre" if config.norm_first else "post"


def residual(config: Config) -> str:
    formulas = {"pre": "x + Sublayer(Norm(x))", "post": "Norm(x + Sublayer(x))", "none": "x + Sublayer(x)"}
    return formulas[norm_place(config)]


def add_and_norm(config: Config) -> str:
    residual = "Each sublayer adds to x, and the residual connection keeps what was there."
    if norm_place(config) == "none":
        return f"{residual} This model has no norm."
    does = "centres a vector and divides it" if config.norm == "layer" else "divides a vector"
    return f"{residual} Norm {does} by its size, then multiplies it by learnt gains."
