"""Which word became which, from the few cross-attention heads that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array, NotReported, Side, Trace, pool
from translator.store.checkpoint import Checkpoint


class HeadStep(NamedTuple):
    """A cross-attention head, at the step that writes a target word or at the next step, which reads it."""

    head: Head
    reads: bool


# For a public model, the layers, heads and steps that best match people's links; see benchmarks/alignment.py.
TUNED = {"t5-small": [(1, 2, True), (3, 7, True), (2, 7, True), (2, 8, True), (2, 6, True), (5, 4, False)]}
MOST_HEADS = 8


@dataclass(frozen=True)
class Alignment(Answer):
    links: list[tuple[int, int]]  # indices into the trace's source and target words
    pairs: list[tuple[int, int]]  # the same links, between whitespace-separated words
    heads: list[HeadStep]
    tuned: bool  # whether people's links chose them

    def for_json(self, focus: Focus) -> dict[str, Any]:
        return {"alignment": self.pairs}


def answer(focus: Focus) -> Alignment:
    if not focus.trace.maps("cross"):
        raise NotReported("its cross-attention")
    return align(focus.engine.checkpoint, focus.trace)


def align(checkpoint: Checkpoint, trace: Trace) -> Alignment:
    maps, public = candidates(trace), checkpoint.metadata.corpus is None
    tuned = TUNED.get(checkpoint.name.rpartition("/")[2], []) if public else []
    heads = [HeadStep(Head("cross", layer, head), reads) for layer, head, reads in tuned]
    if not maps:
        return Alignment([], [], [], False)
    if heads and all(head in maps for head in heads):
        return link(trace, maps, heads, tuned=True)
    return link(trace, maps, agreeing(maps))


def counterparts(checkpoint: Checkpoint, trace: Trace) -> tuple[list[int], list[int]]:
    """A target word for each source word, and the reverse, so that a view can change sides and keep its place.

    <end> counts as the target's last word. A word without a link is placed between its linked neighbours.
    """
    sources, targets = len(trace.source.words), len(trace.target.words) + 1
    links = [*align(checkpoint, trace).links, (sources - 1, targets - 1)]

    def spread(pairs: list[tuple[int, int]], count: int) -> list[int]:
        known, partners = zip(*sorted(({0: 0} | dict(pairs)).items()), strict=True)
        return np.interp(range(count), known, partners).round().astype(int).tolist()

    return spread(links, sources), spread([(target, source) for source, target in links], targets)


def candidates(trace: Trace) -> dict[HeadStep, Array]:
    """Each head's map (target words, source words), without the task prefix and the end token."""
    real = _real(trace.source)
    rows = {False: trace.queries("cross")[:-1], True: trace.target.words[1:]}
    return {
        HeadStep(Head(kind, layer, head), reads): weights[:, real].clip(min=0)
        for (kind, layer), heads in trace.weights.items()
        if kind == "cross"
        for reads, queries in rows.items()
        for head, weights in enumerate(pool(heads, queries, trace.source.words), 1)
    }


def agreeing(maps: dict[HeadStep, Array]) -> list[HeadStep]:
    """Choose without people's links: all heads vote, and those that agree most with the result vote again."""
    # A vote can't tell the writing step from the reading step, since a shift by one word is just as consistent.
    # A model must look at a word's source in order to write it, so the writing steps vote first.
    chosen = [one for one in maps if not one.reads]
    for _ in range(3):
        sources, targets = np.array(_mutual(maps, chosen)).T
        support = {r: np.sqrt(_shares(m, 0) * _shares(m, 1))[targets, sources].sum() for r, m in maps.items()}
        chosen = sorted(maps, key=lambda r: -support[r])[: min(MOST_HEADS, max(1, len(maps) // 4))]
    return chosen


def link(trace: Trace, maps: dict[HeadStep, Array], heads: list[HeadStep], tuned: bool = False) -> Alignment:
    sources, targets = _real(trace.source), _real(trace.target)
    links = sorted((sources[s], targets[t]) for s, t in _mutual(maps, heads))
    source, target = _spaced(trace.source, trace.sentence), _spaced(trace.target, trace.translation)
    pairs = {(source[s], target[t]) for s, t in links if trace.translation}
    return Alignment(links, sorted(pairs), heads, tuned)


def _mutual(maps: dict[HeadStep, Array], heads: list[HeadStep]) -> list[tuple[int, int]]:
    """The source and target words that are each other's best."""
    mean = np.mean([_shares(maps[one], 1) for one in heads], axis=0)
    best_target = mean.argmax(axis=0)
    return [(int(s), t) for t, s in enumerate(mean.argmax(axis=1)) if best_target[s] == t]


def _shares(weights: Array, axis: int) -> Array:
    return weights / weights.sum(axis=axis, keepdims=True).clip(min=1e-9)


def _real(side: Side) -> list[int]:
    return [i for i, word in enumerate(side.words) if not word.special]


def _spaced(side: Side, typed: str) -> list[int]:
    """For each of our words, the whitespace-separated word of the user's own text that holds it."""
    places: Sequence[int] = range(len(side.text) + 1)
    if typed != side.text:  # Some of it was set aside, or the model read an alias for it.
        blocks = SequenceMatcher(None, side.text.lower(), typed.lower(), autojunk=False).get_opcodes()
        places = [*(min(c + n, max(c, d - 1)) for _, a, b, c, d in blocks for n in range(b - a)), len(typed)]
    return [len(typed[: places[word.start or 0] + 1].split()) - 1 for word in side.words]
