"""One piece's way through one head, as the model computed it."""

from dataclasses import dataclass

import numpy as np

from translator.decoding.ablation import block_name
from translator.inspection.focus import Focus
from translator.inspection.trace import Array, record
from translator.inspection.words import END, START, TASK
from translator.model.attention import HIDDEN


@dataclass(frozen=True)
class Explanation:
    """n is the number of keys that the piece may see: those that the mask hides are left out."""

    piece: str
    place: int  # its position, from 0
    keys: list[str]  # (n,) pieces
    key_places: list[int]  # (n,)
    embedding: Array  # (d_model,)
    position: Array | None  # (d_model,); None where `bias` does that job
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


def explain(focus: Focus) -> Explanation:
    assert focus.head
    checkpoint, trace = focus.engine.checkpoint, focus.trace
    block, head = block_name(focus.kind, focus.head.layer), focus.head.head - 1
    stack = block.partition(".")[0]
    names = f"{block}.*", f"{stack}.embedding", f"{stack}.position"
    found, _ = record(checkpoint.transformer, trace.source, trace.target, focus.probe, *names)
    steps = {name.rpartition(".")[2]: value for name, value in found.items()}
    # A word may begin with a bare "▁", and only its last piece has seen the whole of it in the decoder.
    # In cross-attention, though, its first is the step that chooses the word.
    place = focus.queries[focus.word].positions[0 if focus.kind == "cross" else -1]
    source = [*map(checkpoint.tokenizer.source.name, trace.source.ids[:-1]), END]
    if (first := trace.source.words[0]).text == TASK:
        source[: len(first.positions)] = [f"{TASK} {source[at]}" for at in first.positions]
    target = [START, *map(checkpoint.tokenizer.target.name, trace.target.ids[1:])]

    bias = np.broadcast_to(steps["mask"], steps["scaled"].shape)[head, place]
    seen = bias > HIDDEN / 2
    key_places = seen.nonzero()[0].tolist()
    return Explanation(
        piece=(source if focus.kind == "encoder" else target)[place],
        place=place,
        keys=[(target if focus.kind == "decoder" else source)[at] for at in key_places],
        key_places=key_places,
        embedding=steps["embedding"][place],
        position=steps["position"][place] if focus.config.positions != "relative" else None,
        input=steps["input"][place],
        bias=bias[seen],
        heads=steps["heads"][:, place],
        output=steps["output"][place],
        **{step: steps[step][head, place] for step in ("projected_q", "q")},
        **{step: steps[step][head, seen] for step in ("projected_k", "k", "v")},
        **{step: steps[step][head, place, seen] for step in ("dots", "scaled", "scores", "weights")},
    )
