"""Which word became which, from the few cross-attention heads that follow it."""

from dataclasses import dataclass

import numpy as np

from translator.decoding.ablation import Head
from translator.inspection.trace import Array, Side, Trace, pool
from translator.model.transformer import Transformer

# The six that best match people's links, as `benchmarks/alignment.py` chooses them. True stands for
# the step that reads a target word, and False for the step before, which writes it.
T5_SMALL_HEADS = [(1, 2, True), (3, 7, True), (2, 7, True), (2, 8, True), (2, 6, True), (5, 4, False)]
T5_SMALL_MARK = [-2.015625, 0.2236328125, -7.09375]  # its first weights, by which we know it under any name
MOST_HEADS = 8

Reading = tuple[Head, bool]  # a head, and whether at the step that reads the word


@dataclass(frozen=True)
class Alignment:
    links: list[tuple[int, int]]  # indices into the trace's source and target words
    pairs: list[tuple[int, int]]  # the same links, between whitespace-separated words
    readings: list[Reading]
    tuned: bool  # whether people's links chose them


def align(model: Transformer, trace: Trace) -> Alignment:
    maps = candidates(trace)
    if tuned := model.embedding[0, :3].tolist() == T5_SMALL_MARK and model.config.d_model == 512:
        return link(trace, maps, [(Head("cross", *at), reads) for *at, reads in T5_SMALL_HEADS], tuned)
    return link(trace, maps, agreeing(maps), tuned)


def candidates(trace: Trace) -> dict[Reading, Array]:
    """Each head's map (target words, source words), without the task prefix and the end token."""
    real = _real(trace.source)
    rows = {False: trace.queries("cross")[:-1], True: trace.target.words[1:]}
    return {
        (Head(kind, layer, head), reads): weights[:, real]
        for (kind, layer), heads in trace.weights.items()
        if kind == "cross"
        for reads, queries in rows.items()
        for head, weights in enumerate(pool(heads, queries, trace.source.words), 1)
    }


def agreeing(maps: dict[Reading, Array]) -> list[Reading]:
    """Choose without people's links: all heads vote, and those that agree most with the result vote again."""
    # A head can be read at the step that writes a word, or at the next step, which reads that word. A vote
    # can't tell the right one, since a shift by one word is just as consistent. A model must look at a
    # word's source in order to write it, so the writing steps vote first.
    chosen = [reading for reading in maps if not reading[1]]
    for _ in range(3):
        sources, targets = np.array(_mutual(maps, chosen)).T
        support = {r: np.sqrt(_shares(m, 0) * _shares(m, 1))[targets, sources].sum() for r, m in maps.items()}
        chosen = sorted(maps, key=lambda r: -support[r])[: min(MOST_HEADS, max(1, len(maps) // 4))]
    return chosen


def link(trace: Trace, maps: dict[Reading, Array], readings: list[Reading], tuned: bool = False) -> Alignment:
    sources, targets = _real(trace.source), _real(trace.target)
    links = sorted((sources[s], targets[t]) for s, t in _mutual(maps, readings))
    pairs = {(_spaced(trace.source, s), _spaced(trace.target, t)) for s, t in links if trace.translation}
    return Alignment(links, sorted(pairs), readings, tuned)


def _mutual(maps: dict[Reading, Array], readings: list[Reading]) -> list[tuple[int, int]]:
    """The source and target words that are each other's best."""
    mean = np.mean([_shares(maps[reading], 1) for reading in readings], axis=0)
    best_target = mean.argmax(axis=0)
    return [(int(s), t) for t, s in enumerate(mean.argmax(axis=1)) if best_target[s] == t]


def _shares(weights: Array, axis: int) -> Array:
    return weights / weights.sum(axis=axis, keepdims=True).clip(min=1e-9)


def _real(side: Side) -> list[int]:
    return [i for i, word in enumerate(side.words) if not word.special]


def _spaced(side: Side, index: int) -> int:
    """The whitespace-separated word that holds one of ours."""
    return len(side.text[: (side.words[index].start or 0) + 1].split()) - 1
