"""Beam search as a tree: the search that translates, watched at every step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from translator.decoding import search
from translator.decoding.search import Beam, Choices, Hypothesis
from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import target_piece, target_side

# A dropped branch was not among the likeliest. A stopped one was, but it had reached the length limit,
# or the beam had given it up: see `Beam.is_hopeless`.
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
    pieces: int  # what the log probability is divided by: its length, with the end


@dataclass(frozen=True)
class SearchTree(Answer):
    width: int
    steps: list[list[Branch]]  # each step's branches, likeliest first
    finished: list[Ending]  # best first
    rejected: str | None  # a first try that was blank, endless or a loop; the tree is then the second's
    likeliest: int  # the index in `finished` of the one that would win without the length penalty
    verified: bool  # whether each step kept the likeliest, which a learner's `beam_step` may not


class Step(NamedTuple):
    live: list[Hypothesis]  # before the step
    choices: Sequence[Choices]  # for each of those
    taken: list[tuple[tuple[int, ...], float]]  # the ids and the total of each branch that `beam_step` kept


@dataclass
class WatchedBeam(Beam):
    """A beam that remembers each of its steps."""

    seen: list[Step] = field(default_factory=list)

    def step(self, choices: Sequence[Choices]) -> None:
        own_step, totals = self.own_step, [one.log_probability for one in self.live]
        taken = list((own_step or search.beam_step)(totals, choices, self.width))
        kept = [((*self.live[parent].ids, piece), float(total)) for total, parent, piece in taken]
        self.seen.append(Step(self.live, choices, kept))
        self.own_step = lambda *arguments: taken  # A step that draws at random must not be taken twice.
        super().step(choices)
        self.own_step = own_step


def answer(focus: Focus) -> SearchTree:
    engine, source = focus.engine, focus.trace.source
    beams: list[WatchedBeam] = []

    def new_beam(*fields: Any) -> Beam:
        beams.append(WatchedBeam(*fields))
        return beams[-1]

    def ending(found: Hypothesis) -> Ending:
        text = " ".join(target_side(engine.checkpoint, source, found.ids).text.split())
        return Ending(text, found.log_probability, found.score, found.ended, len(found.ids) + 1)

    engine.search([source.text], focus.search, new_beam)
    *earlier, beam = beams
    rejected = ending(earlier[0].finished[0]).translation if earlier else None
    finished, steps = [ending(one) for one in beam.finished], _steps(focus, beam)
    likeliest = max(range(len(finished)), key=lambda i: finished[i].log_probability)
    verified = all(_took_the_likeliest(step, beam.width) for step in beam.seen)
    return SearchTree(beam.width, steps, finished, rejected, likeliest, verified)


def _took_the_likeliest(step: Step, width: int) -> bool:
    totals = {ids: total for ids, (total, _) in _candidates(step).items()}
    taken = [(total, totals.get(ids, math.inf)) for ids, total in step.taken]
    best = sorted(totals.values(), reverse=True)[:width]
    return len(taken) == len(best) and all(
        math.isclose(stated, real, abs_tol=1e-3) and math.isclose(real, wanted, abs_tol=1e-3)
        for (stated, real), wanted in zip(sorted(taken, reverse=True), best, strict=True)
    )


def _candidates(step: Step) -> dict[tuple[int, ...], tuple[float, float]]:
    """For each way to go on, by its ids: the log probability of all its pieces, and that of its last."""
    return {
        (*parent.ids, piece): (parent.log_probability + value, value)
        for parent, pieces in zip(step.live, step.choices, strict=True)
        for piece, value in pieces
    }


def _steps(focus: Focus, beam: WatchedBeam) -> list[list[Branch]]:
    fates: dict[tuple[int, ...], Fate] = {tuple(one.ids): "kept" for step in beam.seen for one in step.live}
    fates |= {(*one.ids, beam.end_id): "finished" for one in beam.finished if one.ended}
    winner = (*beam.finished[0].ids, beam.end_id)
    places: dict[tuple[int, ...], int] = {(): 0}  # each branch's index in its step
    steps = []
    for step in beam.seen:
        taken = dict(step.taken)
        candidates = dict.fromkeys(taken, (0.0, -math.inf)) | _candidates(step)
        ranked = [
            (ids in taken, taken.get(ids, total), ids, value) for ids, (total, value) in candidates.items()
        ]
        branches = []
        for rank, (was_taken, total, ids, value) in enumerate(sorted(ranked, reverse=True)):
            places[ids] = rank
            fate = fates.get(ids, "stopped" if was_taken else "dropped")
            piece, best = target_piece(focus.engine.checkpoint, ids[-1]), ids == winner[: len(ids)]
            branches.append(Branch(places[ids[:-1]], piece, ids[-1], math.exp(value), total, fate, best))
        steps.append(branches)
    return steps
