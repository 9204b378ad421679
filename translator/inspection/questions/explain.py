"""One piece's way through one head, as the model computed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from translator.decoding.ablation import block_name
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array
from translator.inspection.verification import ATTENTION_PARTS, attention_block, for_each_head, score_steps
from translator.model.config import MASKED


@dataclass(frozen=True)
class Explanation(Answer):
    """n is the number of keys that the piece may see: those that the mask hides are left out.

    With a learner's code, a step is None if the code does not report it, or if it does not lead to the weights.
    """

    word: str
    pieces: list[str]  # of that word
    top_word: str  # the word on which it puts most weight
    on_top_word: list[float]  # each of its pieces' weight on that one; a map of words shows their mean
    piece: str  # the one that the steps below are for
    writes: str | None  # in the decoder, the piece that this step writes
    place: int  # its position, from 0
    keys: list[str]  # (n,) pieces
    key_places: list[int]  # (n,)
    embedding: Array  # (d_model,)
    position: Array | None  # (d_model,); None if the model adds no vector for it
    input: Array | None  # (d_model,) x, as it reaches this block
    projected_q: Array | None  # (d_k,) x W^Q
    q: Array  # (d_k,) the same, normalised if the model does so
    projected_k: Array | None  # (n, d_k)
    k: Array  # (n, d_k)
    v: Array  # (n, d_k)
    dots: Array | None  # (n,)
    scaled: Array | None  # (n,)
    bias: Array | None  # (n,) zeros, except in T5
    scores: Array | None  # (n,)
    weights: Array  # (n,)
    heads: Array  # (h, d_k) every head's weighted sum
    output: Array | None  # (d_model,)
    verified: list[str]  # those of ATTENTION_PARTS for which our formula gives these numbers

    def for_json(self, focus: Focus) -> dict[str, Any]:
        assert focus.head
        return {"explain": focus.describe(focus.head, **vars(self))}


def answer(focus: Focus) -> Explanation:
    assert focus.head
    (kind, layer, number), place, trace = focus.head, focus.place, focus.trace
    block, head = block_name(kind, layer), number - 1
    found = focus.record(f"{block}.*", f"{focus.stack}.embedding", f"{focus.stack}.position")
    weights = found[f"{block}.weights"]
    mask = np.broadcast_to(found[f"{block}.mask"], weights.shape)[head, place]
    seen = (mask > MASKED / 2) | (weights[head, place] != 0)  # A learner's code may ignore the mask.
    q, k, v = (for_each_head(torch.from_numpy(found[f"{block}.{name}"]), len(weights)) for name in "qkv")
    verified = [part for part in ATTENTION_PARTS if focus.holds(part, kind, layer)]

    def step(name: str, *index: Any) -> Array | None:
        return found[f"{block}.{name}"][index] if f"{block}.{name}" in found else None

    dots = scaled = bias = scores = None
    if "weights" in verified:
        module = attention_block(focus.model, kind, layer) if focus.config.score == "additive" else None
        with torch.no_grad():
            steps = score_steps(focus.config, module, q[:, place, None], k)
        dots, scaled = (values[head, 0].numpy()[seen] for values in steps)
        bias, scores = mask[seen], scaled + mask[seen]

    word, key_places = focus.queries[focus.word], seen.nonzero()[0].tolist()
    top = focus.keys[focus.maps[focus.head][focus.word].argmax()]
    projected = "projections" in verified and len(found.get(f"{block}.projected_k", ())) == len(weights)
    return Explanation(
        word=word.text,
        pieces=[focus.pieces[at] for at in word.positions],
        top_word=top.text,
        on_top_word=weights[head][np.ix_(word.positions, top.positions)].sum(axis=1).tolist(),
        piece=focus.side.pieces[place],
        writes=None if kind == "encoder" else trace.written[place],
        place=place,
        keys=[(trace.target if kind == "decoder" else trace.source).pieces[at] for at in key_places],
        key_places=key_places,
        embedding=found[f"{focus.stack}.embedding"][place],
        position=found[f"{focus.stack}.position"][place] if focus.adds_positions else None,
        input=step("input", place),
        projected_q=step("projected_q", head, place) if projected else None,
        q=q[head, place].numpy(),
        projected_k=step("projected_k", head, seen) if projected else None,
        k=k[head].numpy()[seen],
        v=v[head].numpy()[seen],
        dots=dots,
        scaled=scaled,
        bias=bias,
        scores=scores,
        weights=weights[head, place, seen],
        heads=found[f"{block}.heads"][:, place],
        output=step("output", place),
        verified=verified,
    )
