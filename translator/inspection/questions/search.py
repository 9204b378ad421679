"""Beam search as a tree: the search that translates, watched at every step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from translator.decoding.search import Beam, Choices, Hypothesis
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import target_piece, write

# A dropped branch was not among the likeliest. A stopped one was, but it could no longer beat
# a finished translation, or it had reached the length limit.
Fate = Literal["kept", "finished", "stopped", "dropped"]


@dataclass(frozen=True)
class Branch:
    """A beginning of a translation, grown by one piece."""

    parent: int  # its index in the step before; 0 in the first step
    piece: str
    id: int
    probability: float  # of this piece
    log_probability: float  # of all its pieces, by which a step ranks its branches
    fate: Fate
    best: bool  # whether it lies on the way to the translation that won


@dataclass(frozen=True)
class Ending:
    translation: str
    log_probability: float
    score: float  # the mean log probability of a piece, by which the winner is chosen
    ended: bool  # false if the length limit cut it short


@dataclass(frozen=True)
class SearchTree(Answer):
    width: int
    steps: list[list[Branch]]  # each step's branches, likeliest first
    finished: list[Ending]  # best first
    rejected: str | None  # a first try that was blank, endless or a loop; the tree is then the second's


@dataclass
class WatchedBeam(Beam):
    """A beam that remembers, for each step, what was live before it and the choices that it had."""

    seen: list[tuple[list[Hypothesis], Sequence[Choices]]] = field(default_factory=list)

    def step(self, choices: Sequence[Choices]) -> None:
        self.seen.append((self.live, choices))
        super().step(choices)


def answer(focus: Focus) -> SearchTree:
    engine, source = focus.engine, focus.trace.source
    beams: list[WatchedBeam] = []

    def new_beam(width: int, n_best: int, limit: int, end_id: int) -> Beam:
        beams.append(WatchedBeam(width, n_best, limit, end_id))
        return beams[-1]

    def ending(found: Hypothesis) -> Ending:
        text = " ".join(write(engine.checkpoint, source, found.ids).text.split())
        return Ending(text, found.log_probability, found.score, found.ended)

    engine.search([source.text], focus.options.to, probe=focus.probe, new_beam=new_beam)
    *earlier, beam = beams
    rejected = ending(earlier[0].finished[0]).translation if earlier else None
    return SearchTree(beam.width, _steps(focus, beam), [ending(one) for one in beam.finished], rejected)


def _steps(focus: Focus, beam: WatchedBeam) -> list[list[Branch]]:
    fates: dict[tuple[int, ...], Fate] = {tuple(one.ids): "kept" for live, _ in beam.seen for one in live}
    fates |= {(*one.ids, beam.end_id): "finished" for one in beam.finished if one.ended}
    winner = (*beam.finished[0].ids, beam.end_id)
    places: dict[tuple[int, ...], int] = {(): 0}  # each branch's index in its step
    steps = []
    for live, choices in beam.seen:
        candidates = [
            (parent.log_probability + value, (*parent.ids, piece), value)
            for parent, pieces in zip(live, choices, strict=True)
            for piece, value in pieces
            if value > -math.inf
        ]
        branches = []
        for rank, (total, ids, value) in enumerate(sorted(candidates, reverse=True)):
            places[ids] = rank
            fate = fates.get(ids, "stopped" if rank < beam.width else "dropped")
            piece, best = target_piece(focus.engine.checkpoint, ids[-1]), ids == winner[: len(ids)]
            branches.append(Branch(places[ids[:-1]], piece, ids[-1], math.exp(value), total, fate, best))
        steps.append(branches)
    return steps
