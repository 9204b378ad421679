"""One piece's way through one head, as the model computed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from translator.decoding.ablation import block_name
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array
from translator.model.config import MASKED


@dataclass(frozen=True)
class Explanation(Answer):
    """n is the number of keys that the piece may see: those that the mask hides are left out."""

    piece: str
    place: int  # its position, from 0
    keys: list[str]  # (n,) pieces
    key_places: list[int]  # (n,)
    embedding: Array  # (d_model,)
    position: Array | None  # (d_model,); None if the model adds no vector for it
    input: Array  # (d_model,) x, as it reaches this block
    projected_q: Array  # (d_k,) x W^Q
    q: Array  # (d_k,) the same, normalised if the model does so
    projected_k: Array  # (n, d_k)
    k: Array  # (n, d_k)
    v: Array  # (n, d_k)
    dots: Array  # (n,)
    scaled: Array  # (n,)
    bias: Array  # (n,) zeros, except in T5
    scores: Array  # (n,)
    weights: Array  # (n,)
    heads: Array  # (h, d_k) every head's weighted sum
    output: Array  # (d_model,)

    def for_json(self, focus: Focus) -> dict[str, Any]:
        assert focus.head
        return {"explain": focus.describe(focus.head, **vars(self))}


def answer(focus: Focus) -> Explanation:
    assert focus.head
    block, head = block_name(focus.kind, focus.head.layer), focus.head.head - 1
    found = focus.record(f"{block}.*", f"{focus.stack}.embedding", f"{focus.stack}.position")
    steps = {name.rpartition(".")[2]: value for name, value in found.items()}
    place, source, target = focus.place, focus.trace.source.pieces, focus.trace.target.pieces

    bias = np.broadcast_to(steps["mask"], steps["scaled"].shape)[head, place]
    seen = bias > MASKED / 2
    key_places = seen.nonzero()[0].tolist()
    return Explanation(
        piece=focus.side.pieces[place],
        place=place,
        keys=[(target if focus.kind == "decoder" else source)[at] for at in key_places],
        key_places=key_places,
        embedding=steps["embedding"][place],
        position=steps["position"][place] if focus.adds_positions else None,
        input=steps["input"][place],
        bias=bias[seen],
        heads=steps["heads"][:, place],
        output=steps["output"][place],
        **{step: steps[step][head, place] for step in ("projected_q", "q")},
        **{step: steps[step][head, seen] for step in ("projected_k", "k", "v")},
        **{step: steps[step][head, place, seen] for step in ("dots", "scaled", "scores", "weights")},
    )
