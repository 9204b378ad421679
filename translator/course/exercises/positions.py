"""The checks of `sinusoids`."""

from typing import Any

import numpy as np
import torch

from translator.course.exercises.calling import Arguments, Array, LearnerFunction
from translator.course.exercises.diagnosis import Formula, Way, compare, contrast, first_wrong_row

POSITIONS = [
    Way(lambda positions: positions),
    Way(
        lambda positions: positions + 1, "positions-shifted", "Each position is taken as one more than it is."
    ),
    Way(
        lambda positions: np.arange(len(positions)),
        "positions-ignored",
        "The rows are for 0, 1, 2 and so on, whichever positions are given.",
    ),
]
# From a column and d_model to the exponent.
EXPONENTS = [
    Way(lambda column, d: column // 2 * 2 / d),
    Way(
        lambda column, d: column // 2 / d,
        "exponent-halved",
        "The exponent is half of what it should be, so the waves slow down too little. i counts pairs of columns.",
    ),
    Way(
        lambda column, d: column // 2 * 4 / d,
        "exponent-doubled",
        "The exponent is twice what it should be. An even column's index is 2i already.",
    ),
    Way(
        lambda column, d: column / d,
        "pairs-differ",
        "Each cosine has a frequency of its own. It should share that of the sine before it.",
    ),
    Way(
        lambda column, d: column * 2 / d,
        "pairs-differ",
        "Each column's own index is taken for i. But i counts pairs: a sine and a cosine share one frequency.",
    ),
    Way(
        lambda column, d: -(column // 2 * 2) / d,
        "frequencies-rise",
        "The position is multiplied by the power, so the waves get faster from column to column, and not slower.",
    ),
    Way(
        lambda column, d: column * 0,
        "one-frequency",
        "All columns have the same frequency. Is the exponent rounded down to 0 by an integer division?",
    ),
    Way(
        lambda column, d: column // 2 * 2.0, "exponent-not-divided", "The exponent is not divided by d_model."
    ),
]
BASES = [
    Way(10_000.0),
    *(Way(base, "wrong-base", f"The base of the power is {base:,.0f}.") for base in (10.0, 1e3, 1e5)),
]
# From the sines and cosines of every column's angle, and which columns are even, to the result.
LAYOUTS = [
    Way(lambda sin, cos, even: np.where(even, sin, cos)),
    Way(
        lambda sin, cos, even: np.where(even, cos, sin),
        "sin-cos-swapped",
        "Sine and cosine have changed places.",
    ),
    Way(
        lambda sin, cos, even: np.hstack([sin[:, even], cos[:, ~even]]),
        "not-interleaved",
        "All the sines come first, and then all the cosines. In the paper they alternate.",
    ),
    Way(lambda sin, cos, even: sin, "no-cosines", "The odd columns hold sines too."),
    Way(lambda sin, cos, even: sin * even, "no-cosines", "The odd columns are left at 0."),
    Way(lambda sin, cos, even: cos, "no-sines", "The even columns hold cosines too."),
    Way(
        lambda sin, cos, even: np.trunc(np.where(even, sin, cos)),
        "integers",
        "The values are cut to whole numbers. Are they stored in a tensor of integers?",
    ),
]


def _sinusoids(positions: Array, d_model: int, *how: Any) -> Array:
    position, exponent, base, layout = how
    columns = np.arange(d_model)
    angles = position(positions)[:, None] / base ** exponent(columns, d_model)
    return layout(np.sin(angles), np.cos(angles), columns % 2 == 0)


FORMULA = Formula(_sinusoids, [POSITIONS, EXPONENTS, BASES, LAYOUTS])


def check_sinusoids(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        positions, d_model = arguments
        row = first_wrong_row(found, expected)
        return (
            f"With d_model = {d_model}, the vector of position {int(positions[row])}"
            f"{contrast(found[row], expected[row])}"
        )

    cases = [([0, 1, 2], 4), (range(7), 6), ([0], 8), (range(4), 128), ([7, 250, 3], 16), ([0, 1], 2)]
    compare(function, FORMULA, [(torch.tensor(positions), d_model) for positions, d_model in cases], example)
