"""The checks of `add_and_norm`."""

from typing import Any

import numpy as np

from translator.course.exercises.calling import Arguments, Array, LearnerFunction, as_array, numbers, tensor
from translator.course.exercises.diagnosis import Formula, Way, compare, contrast, first_wrong_row


def _sublayer(x: Any) -> Any:
    """This and `_norm` take tensors and arrays alike. Neither is linear, so every order gives other numbers."""
    return x * x - x.mean(1, keepdims=True) / 2


def _standardise(x: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred / ((centred**2).mean(-1, keepdims=True) + 1e-5) ** 0.5


def _norm(x: Any) -> Any:
    return 2 * _standardise(x) + 1


_NO_RESIDUAL = (
    "The residual connection is missing: x itself never reaches the result, only what the sublayer made."
)
_OWN_NORM = "It normalises by itself. The given `norm` has the layer's learnt gain and bias."
_NO_SUBLAYER = "The sublayer's output never reaches the result."
MISTAKES = [
    Way(lambda x, f, norm: norm(f(x)), "no-residual", _NO_RESIDUAL),
    Way(lambda x, f, norm: f(norm(x)), "no-residual", _NO_RESIDUAL),
    Way(lambda x, f, norm: f(x), "no-residual", _NO_RESIDUAL),
    Way(lambda x, f, norm: x + f(x), "no-norm", "Nothing is normalised."),
    Way(lambda x, f, norm: norm(x), "no-sublayer", _NO_SUBLAYER),
    Way(lambda x, f, norm: x + norm(x), "no-sublayer", _NO_SUBLAYER),
    Way(
        lambda x, f, norm: x + norm(f(x)),
        "norm-on-output",
        "The norm is applied to the sublayer's output alone.",
    ),
    Way(
        lambda x, f, norm: norm(x) + f(x),
        "norm-on-residual",
        "The norm is applied to the residual path alone.",
    ),
    Way(
        lambda x, f, norm: norm(x) + f(norm(x)),
        "norm-on-residual",
        "The residual path carries the normalised x. It should carry x as it came in.",
    ),
    Way(
        lambda x, f, norm: norm(x) + norm(f(x)),
        "norm-twice",
        "The two parts of the sum are normalised apart.",
    ),
    Way(lambda x, f, norm: norm(x + f(norm(x))), "norm-twice", "The norm is applied both before and after."),
    Way(lambda x, f, norm: _standardise(x + f(x)), "own-norm", _OWN_NORM),
    Way(lambda x, f, norm: x + f(_standardise(x)), "own-norm", _OWN_NORM),
]


def _formula(norm_first: bool) -> Formula:
    orders = [lambda x, f, norm: norm(x + f(x)), lambda x, f, norm: x + f(norm(x))]
    advice = f"The norm comes {'last' if norm_first else 'first'}, which is not the order that norm_first asks for."
    ways = [Way(orders[norm_first]), Way(orders[not norm_first], "wrong-order", advice), *MISTAKES]
    return Formula(lambda x, f, norm, norm_first, order: order(x, f, norm), [ways])


def check_add_and_norm(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        row, x = first_wrong_row(found, expected), as_array(arguments[0])
        return (
            f"With norm_first = {arguments[3]} and x = {numbers(x[row])}, of which the sublayer makes "
            f"{numbers(_sublayer(x)[row])} and the norm {numbers(_norm(x)[row])}, the result"
            f"{contrast(found[row], expected[row])}"
        )

    inputs = [[[[2, -1, 0]]], np.random.default_rng(0).normal(size=(2, 3, 5))]
    for norm_first in (False, True):
        formula, cases = _formula(norm_first), [(tensor(x), _sublayer, _norm, norm_first) for x in inputs]
        if compare(function, formula, cases, example):
            function.check_gradients(cases[1], 1, formula.right)
