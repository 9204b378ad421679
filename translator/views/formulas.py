"""What this model computes, in sentences and formulas. Variants of the paper's parts are told apart here."""

from typing import Literal, NamedTuple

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


class Score(NamedTuple):
    """How a query is compared with a key."""

    one: str  # for one query and one key, before any scaling
    every: str  # for all at once
    about: str


def score(config: Config) -> Score:
    root, dot = f"√{config.d_k}", "q·k says how well a key fits the query."
    scaling = f"Dividing by {root} = {config.d_k**0.5:.3g} keeps an untrained model's scores small."
    cosine = (
        "In place of the paper's q·k, this model takes the cosine of the angle between q and k. "
        "That lies from −1 to 1, so the weights can't be sharp."
    )
    additive = (
        "In place of the paper's q·k, this model adds q and k, squashes each number with tanh, "
        "and takes the dot product with a learnt vector w."
    )
    return {
        "scaled": Score("q·k", f"QKᵀ/{root}", f"{dot} {scaling}"),
        "dot": Score("q·k", "QKᵀ", f"{dot} Unlike the paper, this model does not divide by {root}."),
        "cosine": Score("cos(q, k)", "cos(Q, K)", cosine),
        "additive": Score("w·tanh(q+k)", "w·tanh(Q + K)", additive),
    }[config.score]


def attention(focus: Focus) -> str:
    """Equation 1, as this block computes it."""
    bias = focus.positions == "relative" and focus.kind != "cross"
    mask = focus.kind == "decoder" or (focus.kind == "encoder" and focus.options.window is not None)
    return f"softmax({score(focus.config).every}{' + bias' * bias}{' + mask' * mask})V"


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
    return f"{how} The encoder sees a bag of pieces, and each gets the same vector in any order."


def likeness(kind: str) -> str:
    """What makes two positions alike."""
    if kind == "relative":
        return (
            "Only distance counts, so no position is unlike another: the row just slides along the sentence."
        )
    measure = "The cosine between their rows is 1 if they are the same."
    if kind == "rotary":
        measure = "The cosine between two rows shows how far their turns agree; 1 is fully."
    if kind == "learned":
        return f"{measure} Any pattern here was learnt."
    return f"{measure} It depends on their distance alone, which is why each diagonal has one colour."


def norm_place(config: Config) -> Literal["pre", "post", "none"]:
    return "none" if config.norm == "none" else "pre" if config.norm_first else "post"


def residual(config: Config) -> str:
    formulas = {"pre": "x + Sublayer(Norm(x))", "post": "Norm(x + Sublayer(x))", "none": "x + Sublayer(x)"}
    return formulas[norm_place(config)]


def add_and_norm(config: Config) -> str:
    residual = "Each sublayer adds to x, and the residual connection keeps what was there."
    if norm_place(config) == "none":
        return f"{residual} This model has no norm."
    does = "centres a vector and divides it" if config.norm == "layer" else "divides a vector"
    return f"{residual} Norm {does} by its size, then multiplies it by learnt gains."
