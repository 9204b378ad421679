"""The checks of `beam_step`."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from translator.code.failures import beam_entries
from translator.course.exercises.calling import Arguments, Array, Failed, LearnerFunction
from translator.course.exercises.diagnosis import Formula, Result, Way, compare


class Candidate(NamedTuple):
    total: float
    parent: int
    piece: int
    last: float  # the log probability of the piece alone
    place: int  # of the piece among its parent's choices


def _ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda one: -one.total)


def _best_for_each(field: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    return _ranked(list({getattr(one, field): one for one in reversed(_ranked(candidates))}.values()))


TOTALS = [
    Way(operator.add),
    Way(
        lambda total, last: last, "forgets-total", "Only the new piece counts: the total so far is forgotten."
    ),
    Way(
        lambda total, last: total,
        "forgets-piece",
        "The new piece's log probability is left out of the total.",
    ),
    Way(
        operator.mul, "multiplies-logs", "Log probabilities are multiplied, as only probabilities should be."
    ),
    Way(operator.sub, "wrong-sign", "The new log probability is subtracted, but it is negative already."),
    Way(lambda total, last: (total + last) / 2, "averages", "The two log probabilities are averaged."),
]
# From all the candidates, in the order of `choices`, to those that are returned.
SELECTIONS = [
    Way(lambda found, width: _ranked(found)[:width]),
    Way(
        lambda found, width: _ranked(found)[::-1][:width],
        "keeps-worst",
        "It keeps the least likely. Log probabilities are negative, and the likeliest is the one nearest to 0.",
    ),
    Way(
        lambda found, width: found[:width],
        "not-ranked",
        "It keeps the first candidates, without ranking them.",
    ),
    Way(
        lambda found, width: _ranked(found), "keeps-too-many", "It keeps every candidate, whatever the width."
    ),
    Way(lambda found, width: _ranked(found)[: width + 1], "keeps-too-many", "It keeps one too many."),
    Way(lambda found, width: _ranked(found)[: width - 1], "keeps-too-few", "It keeps one too few."),
    Way(
        lambda found, width: _ranked(found)[:1],
        "keeps-too-few",
        "It keeps only the best, as greedy search does.",
    ),
    Way(
        lambda found, width: _ranked(found)[: min(width, found[-1].parent + 1)],
        "keeps-too-few",
        "It keeps as many as came in, so the beam can't grow from its one first hypothesis to its width.",
    ),
    Way(
        lambda found, width: _ranked(found)[:width][::-1],
        "wrong-order",
        "The right candidates are kept, but the likeliest comes last.",
    ),
    Way(
        lambda found, width: [one for one in found if one in _ranked(found)[:width]],
        "wrong-order",
        "The right candidates are kept, but they are not in order.",
    ),
    Way(
        lambda found, width: _best_for_each("parent", found)[:width],
        "one-per-parent",
        "Each hypothesis keeps only its own best choice. A good one may have several children, and a poor one none.",
    ),
    Way(
        lambda found, width: _best_for_each("piece", found)[:width],
        "one-per-piece",
        "A piece is kept only once, but after different hypotheses it makes different translations.",
    ),
    Way(
        lambda found, width: sorted(found, key=lambda one: -one.last)[:width],
        "ranks-by-last-piece",
        "The candidates are ranked by their last piece alone, and not by their totals.",
    ),
    Way(
        lambda found, width: _ranked([one for one in found if one.parent == 0])[:width],
        "first-parent-only",
        "Only the first hypothesis grows.",
    ),
]
ENTRIES = [
    Way(lambda one: one[:3]),
    Way(
        lambda one: (one.total, one.piece, one.parent),
        "fields-swapped",
        "Parent and piece have changed places.",
    ),
    Way(
        lambda one: (one.total, one.parent, one.place),
        "index-for-piece",
        "It returns the piece's place in the list of choices, and not the piece.",
    ),
    Way(lambda one: (one.total, 0, one.piece), "wrong-parent", "The parent is always 0."),
    Way(lambda one: (one.total, one.parent + 1, one.piece), "wrong-parent", "Parents are counted from 1."),
    Way(lambda one: (-one.total, *one[1:3]), "wrong-sign", "The totals come back negated."),
    Way(
        lambda one: (np.exp(one.total), *one[1:3]),
        "not-logs",
        "It returns probabilities, and not their logs.",
    ),
]


def _beam_step(totals: list[float], choices: list[list[tuple[int, float]]], width: int, *how: Any) -> Array:
    combine, select, entry = how
    candidates = [
        Candidate(combine(total, last), parent, piece, last, place)
        for parent, total in enumerate(totals)
        for place, (piece, last) in enumerate(choices[parent])
    ]
    return np.array([entry(one) for one in select(candidates, width)], float).reshape(-1, 3)


def _ties_in_order(rows: Array) -> Array:
    ties = groupby(rows.tolist(), key=lambda row: round(row[0], 4))
    return np.array([row for _, tied in ties for row in sorted(tied, key=lambda row: row[1:])]).reshape(-1, 3)


FORMULA = Formula(_beam_step, [TOTALS, SELECTIONS, ENTRIES], _ties_in_order)


def check_beam_step(function: LearnerFunction) -> None:
    def call(arguments: Arguments) -> Array:
        result = function.call(arguments)
        try:
            return np.array(beam_entries(result), float).reshape(-1, 3)
        except (TypeError, ValueError) as error:
            raise Failed(
                "wrong-return",
                "beam_step should return a list of (total, parent, piece), each a float and two ints, "
                f"but returned {result!r:.150}.",
            ) from error

    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        def listed(rows: Array) -> str:
            return ", ".join(f"({total:.4g}, {parent:.0f}, {piece:.0f})" for total, parent, piece in rows)

        return (
            f"For example:\n    beam_step{arguments}"
            f"\n    should give [{listed(expected)}]\n    but gives   [{listed(found)}]"
        )

    cases = [
        ([-1.0, -2.0], [[(7, -0.5), (8, -0.75)], [(9, -0.25), (7, -3.0)]], 2),
        ([-1.0, -1.25], [[(7, -1.0), (8, -3.0)], [(7, -0.5), (9, -0.625)]], 3),
        ([0.0], [[(5, -0.25), (9, -2.0), (4, -3.0)]], 3),
        ([-0.5], [[(6, -0.125)]], 1),
        ([-3.0, -0.5], [[(4, -0.25)], [(0, -1.0), (4, -4.0)]], 4),
        ([-1.0, -2.0], [[(5, -1.5), (6, -4.0)], [(8, -0.5), (6, -5.0)]], 2),
        ([-15.0, -60.0], [[(5, -1.0), (6, -50.0)], [(8, -2.0), (6, -9.0)]], 2),
        *map(_random_case, (2, 4, 5, 8)),
    ]
    if not compare(function, FORMULA, cases, example, call):
        return
    unlikely = ([-150.0, -900.0], [[(5, -1.0), (6, -800.0)], [(8, -2.0), (6, -9.0)]], 2)
    with suppress(Failed):
        if FORMULA.is_right(Result(unlikely, call(unlikely))):
            return
    function.notes.append(
        "Your beam_step goes wrong on log probabilities near -900, which a very long translation can reach. "
        "exp(-900) underflows to 0, and that is why search adds logs and never multiplies probabilities."
    )


def _random_case(width: int) -> Arguments:
    """A full beam, as in the middle of a search."""
    random = np.random.default_rng(width)

    def log_probabilities() -> list[float]:
        return sorted((-random.exponential(2, width)).round(3).tolist(), reverse=True)

    pieces = [random.permutation(12)[:width].tolist() for _ in range(width)]
    return log_probabilities(), [list(zip(row, log_probabilities(), strict=True)) for row in pieces], width
