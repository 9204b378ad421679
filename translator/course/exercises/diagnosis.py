"""Names a mistake by reproducing it.

A formula is a few steps, and each step has a right way and some known wrong ways. The diagnosis is the choice of
ways, with the fewest wrong ones, that gives the learner's numbers. It is computed with NumPy in float64, so
neither a patch to torch nor an edit to `translator.model` can change what counts as right.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from translator.course.exercises.calling import Arguments, Array, Failed, LearnerFunction, as_array, numbers

TOLERANCE = 3e-4  # float32 rounding stays well below this
COMMONEST = 4  # Any two wrong ways are tried together, but three only among this many of each step.


class Way(NamedTuple):
    """One way to take a step. A wrong way has a finding's name, and says what is wrong without giving the answer."""

    how: Any
    name: str = ""
    advice: str = ""


class Result(NamedTuple):
    arguments: Arguments
    found: Array


@dataclass(frozen=True)
class Formula:
    compute: Callable[..., Array]  # takes the arguments as arrays, and then the `how` of each step
    steps: Sequence[Sequence[Way]]  # in each, the right way and then the commonest mistakes come first
    canonical: Callable[[Array], Array] = np.asarray  # removes differences that don't matter

    def right(self, *arguments: Any) -> Array:
        return self.by([step[0] for step in self.steps], arguments)

    def by(self, ways: Sequence[Way], arguments: Arguments) -> Array:
        with np.errstate(all="ignore"):
            return self.compute(*map(as_array, arguments), *(way.how for way in ways))

    def is_right(self, result: Result) -> bool:
        return self._agree(result.found, self.right(*result.arguments))

    def diagnose(self, results: Sequence[Result]) -> Sequence[Way] | None:
        """A way for each step, with which the formula gives all these results."""
        results = [Result(tuple(map(as_array, arguments)), found) for arguments, found in results]
        for ways in self._candidates():
            with suppress(ValueError, IndexError):  # Some wrong ways fit only certain shapes.
                if all(self._agree(found, self.by(ways, arguments)) for arguments, found in results):
                    return ways
        return None

    def _candidates(self) -> Iterator[Sequence[Way]]:
        """The right ways, and then those with one, two and three steps changed."""
        for count in range(4):
            end = None if count < 3 else 1 + COMMONEST
            for changed in combinations(range(len(self.steps)), count):
                yield from product(
                    *(step[1:end] if i in changed else step[:1] for i, step in enumerate(self.steps))
                )

    def _agree(self, found: Array, expected: Array) -> bool:
        if found.shape != expected.shape:
            return False
        return bool(close(self.canonical(found), self.canonical(expected)).all())


def close(found: Array, expected: Array) -> Array:
    """For each number, whether it is within rounding of the expected one, given the size of its row."""
    finite = np.isfinite(expected)
    size = np.where(finite, abs(expected), 0).max(axis=-1, keepdims=True, initial=1)
    with np.errstate(all="ignore"):
        return np.where(finite, abs(found - expected) <= TOLERANCE * size, ~np.isfinite(found))


def compare(
    function: LearnerFunction,
    formula: Formula,
    cases: Sequence[Arguments],
    example: Callable[[Arguments, Array, Array], str],
    call: Callable[[Arguments], Array] | None = None,
) -> bool:
    """Report each mistake that the cases show, and return whether there was none.

    The first case is small enough to read. `example` words a case, given the found and the expected result.
    """
    results, all_ran = [], True
    for arguments in cases:
        try:
            results.append(Result(arguments, (call or function.array)(arguments)))
        except Failed as failed:
            function.report(*failed.args)
            all_ran = False
    if not (wrong := [result for result in results if not formula.is_right(result)]):
        return all_ran
    arguments, found = wrong[0]
    expected = formula.right(*arguments)
    if found.shape == expected.shape or call:
        name, shown = "wrong-values", example(arguments, found, expected)
    else:
        name = "wrong-shape"
        shown = (
            f"{function.describe(arguments)} should have the shape {expected.shape}, but has {found.shape}."
        )
    mistakes = [way for way in formula.diagnose(results) or formula.diagnose(wrong[:1]) or () if way.name]
    for way in mistakes:
        function.report(way.name, f"{way.advice} {shown}" if way is mistakes[-1] else way.advice)
    if not mistakes and np.isnan(found).any():
        function.report("nan", f"The result holds NaN, which comes from 0 / 0, 0 × inf or inf − inf. {shown}")
    elif not mistakes:
        simplest = (
            "It is right for the simplest input, but not for all. " if arguments is not cases[0] else ""
        )
        function.report(name, simplest + shown)
    return False


def first_wrong_row(found: Array, expected: Array) -> tuple[int, ...]:
    """The index, along all axes but the last, of the first row that differs."""
    return tuple(np.argwhere(~close(found, expected))[0][:-1].tolist())


def contrast(found: Array, expected: Array) -> str:
    """Such as "should be [1, 2], but is [2, 1]". A long row is shown from where it first differs."""
    start = int(np.argmin(close(found, expected))) if len(found) > 8 else 0
    place = f", from column {start} on," if start else ""
    return f"{place} should be {numbers(expected[start:])}, but is {numbers(found[start:])}."
