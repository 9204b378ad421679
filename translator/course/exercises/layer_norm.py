"""The checks of `layer_norm`."""

from typing import Any

import numpy as np

from translator.course.exercises.calling import Arguments, Array, LearnerFunction, as_array, numbers, tensor
from translator.course.exercises.diagnosis import Formula, Way, compare, contrast, first_wrong_row

_OTHER_AXES = {"the positions": 1, "the batch": 0, "the batch and the positions": (0, 1)}
_OTHER_AXES |= {"a whole sentence": (1, 2), "the whole tensor": (0, 1, 2)}
_WRONG_AXIS = "The mean and variance are taken over {}. Each vector should have its own."
AXES = [Way(-1), *(Way(axes, "wrong-axis", _WRONG_AXIS.format(words)) for words, axes in _OTHER_AXES.items())]
# From x and the axes to the numerator and the variance.
MOMENTS = [
    Way(lambda x, axes: (x - x.mean(axes, keepdims=True), x.var(axes, keepdims=True))),
    Way(
        lambda x, axes: (x - x.mean(axes, keepdims=True), x.var(axes, keepdims=True) * _bessel(x, axes)),
        "unbiased-variance",
        "The squares are divided by n − 1, as torch's var and std do by default. A layer norm takes their mean.",
    ),
    Way(lambda x, axes: (x, x.var(axes, keepdims=True)), "mean-kept", "The mean is not subtracted."),
    Way(
        lambda x, axes: (x, (x**2).mean(axes, keepdims=True)),
        "mean-kept",
        "The mean is never subtracted, which makes this an RMS norm.",
    ),
]
DIVISORS = [
    Way(lambda variance, eps: (variance + eps) ** 0.5),
    Way(
        lambda variance, eps: variance + eps,
        "no-square-root",
        "It divides by the variance, without the root.",
    ),
    Way(
        lambda variance, eps: variance**0.5 + eps, "eps-outside-root", "eps is added after the root is taken."
    ),
    Way(lambda variance, eps: variance**0.5, "no-eps", "eps is left out, so a constant vector gives 0 / 0."),
    Way(lambda variance, eps: (variance + 1e-5) ** 0.5, "fixed-eps", "It uses 1e-5, whatever eps is given."),
]
AFFINE_MAPS = [
    Way(lambda x, gain, bias: gain * x + bias),
    Way(lambda x, gain, bias: x + bias, "no-gain", "The gain is not used."),
    Way(lambda x, gain, bias: gain * x, "no-bias", "The bias is not used."),
    Way(lambda x, gain, bias: x, "no-gain", "Neither the gain nor the bias is used."),
    Way(lambda x, gain, bias: gain * (x + bias), "bias-before-gain", "The gain multiplies the bias too."),
]


def _bessel(x: Array, axes: Any) -> Any:
    count = np.prod(np.take(x.shape, axes))
    return count / (count - 1)


def _layer_norm(x: Array, gain: Array, bias: Array | None, eps: float, *how: Any) -> Array:
    axes, moments, divisor, affine_map = how
    centred, variance = moments(x, axes)
    return affine_map(centred / divisor(variance, eps), gain, 0 if bias is None else bias)


FORMULA = Formula(_layer_norm, [AXES, MOMENTS, DIVISORS, AFFINE_MAPS])


def check_layer_norm(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        x, gain, bias, eps = map(as_array, arguments)
        row = first_wrong_row(found, expected)
        return (
            f"With x = {numbers(x[row])}, gain = {numbers(gain)}, bias = {bias if bias is None else numbers(bias)} "
            f"and eps = {eps:g}, the result{contrast(found[row], expected[row])}"
        )

    random = np.random.default_rng(0)
    x, gain, bias = (tensor(random.normal(size=shape)) for shape in ((2, 3, 5), 5, 5))
    small = tensor([1, 2, 1]), tensor([0, 1, 1])
    cases = [
        (tensor([[[0, 1, 5], [2, 8, 3]], [[4, 3, 1], [7, 0, 9]]]), *small, 1e-5),
        (x, gain, bias, 1e-5),
        (x[:1, :1].clone(), gain, None, 1e-5),
        # eps only shows where the variance is about as small.
        (tensor([[[0, 0.001, 0.005], [2, 2, 2]]]), *small, 1e-5),
        (x / 1000, gain, bias, 1e-6),
    ]
    if compare(function, FORMULA, cases, example):
        function.check_gradients(cases[1], 3, FORMULA.right)
