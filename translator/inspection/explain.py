"""One piece's way through one head, as the model computed it."""

from dataclasses import dataclass

import numpy as np

from translator.inspection.scene import Scene
from translator.inspection.trace import Array, record
from translator.inspection.words import END, START, TASK
from translator.model.probe import Site
from translator.model.transformer import HIDDEN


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


def explain(scene: Scene) -> Explanation:
    assert scene.head
    bundle, trace = scene.engine.bundle, scene.trace
    site, head = Site(scene.kind, scene.head.layer), scene.head.head - 1
    below = Site("encoder" if scene.kind == "encoder" else "decoder", 0)
    steps, _ = record(
        bundle.transformer, trace.source, trace.target, scene.probe, lambda at, _: at in (site, below)
    )
    # A word may begin with a bare "▁", and only its last piece has seen the whole of it in the decoder.
    # In cross-attention, though, its first is the step that chooses the word.
    place = scene.queries[scene.word].positions[0 if scene.kind == "cross" else -1]
    source = [*map(bundle.tokenizer.source.name, trace.source.ids[:-1]), END]
    if (first := trace.source.words[0]).text == TASK:
        source[: len(first.positions)] = [f"{TASK} {source[at]}" for at in first.positions]
    target = [START, *map(bundle.tokenizer.target.name, trace.target.ids[1:])]

    bias = np.broadcast_to(steps[site, "mask"], (1, *steps[site, "dots"].shape))[0, head, place]
    seen = bias > HIDDEN / 2
    key_places = seen.nonzero()[0].tolist()
    return Explanation(
        piece=(source if scene.kind == "encoder" else target)[place],
        place=place,
        keys=[(target if scene.kind == "decoder" else source)[at] for at in key_places],
        key_places=key_places,
        embedding=steps[below, "embedding"][place],
        position=steps[below, "position"][place] if (below, "position") in steps else None,
        input=steps[site, "input"][place],
        bias=bias[seen],
        heads=steps[site, "heads"][:, place],
        output=steps[site, "output"][place],
        **{step: steps[site, step][head, place] for step in ("projected_q", "q")},
        **{step: steps[site, step][head, seen] for step in ("projected_k", "k", "v")},
        **{step: steps[site, step][head, place, seen] for step in ("dots", "scaled", "scores", "weights")},
    )
