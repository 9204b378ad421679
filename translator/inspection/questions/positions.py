"""What tells a model where each piece of this sentence stands (section 3.5)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array

ACTIVATIONS = {"relative": "position_bias", "rotary": "position_angles"}


@dataclass(frozen=True)
class Positions(Answer):
    """n is the number of pieces. What a kind of positions does not have is None."""

    kind: str  # the config's `positions`, or "none" if they are ablated or this stack has no use for them
    stack: Literal["encoder", "decoder"]
    pieces: list[str]  # (n,)
    place: int  # of the followed word
    # (n, d_model) the vector that is added at each position. For rotary positions it is (n, d_k): the
    # cosine and the sine of each angle by which q and k are turned.
    table: Array | None = None
    similarity: Array | None = None  # (n, n) the cosine of the angle between two rows of the table
    distances: list[int] | None = None  # the key's position minus the query's
    bias: Array | None = None  # (h, distances) what each of T5's heads adds to a score


def answer(focus: Focus) -> Positions:
    stack = focus.stack
    about = focus.positions, stack, focus.side.pieces, focus.place
    if focus.positions == "none":
        return Positions(*about)
    name = f"{stack}.{ACTIVATIONS.get(focus.positions, 'position')}"
    table = focus.record(name)[name]
    if focus.positions == "relative":
        # The last query has every key before it, and the first has every key after it.
        count = table.shape[-1]
        bias = np.concatenate([table[:, -1], table[:, 0, 1:]], axis=1) if stack == "encoder" else table[:, -1]
        return Positions(*about, distances=[at + 1 - count for at in range(bias.shape[1])], bias=bias)
    if focus.positions == "rotary":
        table = np.stack([np.cos(table[0]), np.sin(table[0])], axis=-1).reshape(table.shape[1], -1)
    directions = table / np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
    return Positions(*about, table, directions @ directions.T)
