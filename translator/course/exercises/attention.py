"""The checks of `attention`."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from translator.course.exercises.attention_mistakes import DIVISORS, FILLS, MASKINGS, NORMALISERS, PRODUCTS
from translator.course.exercises.calling import (
    Arguments,
    Array,
    Failed,
    LearnerFunction,
    as_array,
    numbers,
    tensor,
)
from translator.course.exercises.diagnosis import Formula, Result, Way, close, contrast, first_wrong_row
from translator.model.config import MASKED
from translator.model.probe.inside_attention import weights_of


def _weights(q: Array, k: Array, v: Array, mask: Array, *how: Any) -> Array:
    product, divisor, normaliser, masking, fill = how
    _, heads, queries, d = q.shape
    scores = product(q, k, v)[0] / divisor(heads, queries, k.shape[2], d)
    return masking(scores, fill(mask), lambda scores: normaliser(scores, d))


def _attention(q: Array, k: Array, v: Array, mask: Array, *how: Any) -> Array:
    return _weights(q, k, v, mask, *how) @ how[0](q, k, v)[1]


FORMULA = Formula(_attention, [PRODUCTS, DIVISORS, NORMALISERS, MASKINGS, FILLS])
WEIGHTS = replace(FORMULA, compute=_weights)


def _case(
    batch: int = 2, heads: int = 3, queries: int = 5, keys: int = 6, d: int = 4, masking: str = "stairs"
) -> tuple[Tensor, ...]:
    """q, k, v and a mask, laid out in memory as the model passes them. By default, no two axes have one size."""
    random = np.random.default_rng(1)
    q, k, v = (
        tensor(random.normal(size=(batch, n, heads, d))).transpose(1, 2) for n in (queries, keys, keys)
    )
    sentence, _, query, key = np.indices((batch, 1, queries, keys))
    hidden = {
        # Every query sees a key and every key is seen, so that a softmax over either axis can be recognised.
        "stairs": key > query + sentence + max(0, keys - queries),
        "padding": key >= keys - sentence,
        "causal": key > query,
        "window": abs(key - query) > 1,
    }[masking]
    return q, k, v, tensor(np.where(hidden, MASKED, 0)).expand(batch, heads, queries, keys)


def check_attention(function: LearnerFunction) -> None:
    try:
        arguments, is_right = _case(), _grade(function, _case())
    except Failed as failed:
        arguments, is_right = _find_easier_case(function, failed), False
    is_right = is_right and _check_other_cases(function)
    # An input that is left out has no gradient for that reason alone.
    if all(finding.name != "wrong-operand" for finding in function.findings):
        function.check_gradients(arguments, 3, FORMULA.right if is_right else None)
    if not function.findings:
        _check_large_scores(function)
        _note_limits(function)


def _grade(function: LearnerFunction, arguments: Arguments, divisors: list[Way] = DIVISORS) -> bool:
    """Whether the result is right. Known mistakes are reported, and any other fault is raised."""
    result = Result(arguments, function.array(arguments))
    found, expected = result.found, FORMULA.right(*arguments)
    if found.shape == arguments[3].shape != expected.shape:
        if ways := WEIGHTS.diagnose([result]):
            _report(function, arguments, ways)
        raise Failed(
            "returns-weights",
            f"The result has the shape {found.shape}, a number for each query and key, as the weights have. "
            f"They still have to mix the values, which gives {expected.shape}.",
        )
    if found.shape != expected.shape:
        call = function.describe(arguments)
        raise Failed("wrong-shape", f"{call} should have the shape {expected.shape}, but has {found.shape}.")
    if FORMULA.is_right(result):
        return True
    if not np.array_equal(found, again := function.array(arguments), equal_nan=True):
        row = np.argwhere((found != again).any(axis=-1))[0]
        raise Failed(
            "not-repeatable",
            f"The same input gave {numbers(found[*row])} and then {numbers(again[*row])}. "
            "Dropout and other random numbers don't belong in equation 1.",
        )
    divisors = [*divisors, *_measured_divisor(function, arguments)]
    formula = replace(FORMULA, steps=[PRODUCTS, divisors, NORMALISERS, MASKINGS, FILLS])
    if not (ways := formula.diagnose([result])):
        raise _unknown_mistake(function, result, expected)
    _report(function, arguments, ways)
    return False


def _report(function: LearnerFunction, arguments: Arguments, ways: Any) -> None:
    """Each wrong step gets an example. These ways give the learner's results, so their numbers are the learner's."""
    product, divisor, normaliser, masking, _ = ways
    q, k, _, mask = map(as_array, arguments)
    weights, right = WEIGHTS.by(ways, arguments), WEIGHTS.right(*arguments)
    if product.name:
        function.report(
            product.name, f"{product.advice} {_result_example(FORMULA.by(ways, arguments), arguments)}"
        )
    # A division that only comes too late is one mistake, and the normaliser's finding names it.
    if divisor.name and (divisor.name, normaliser.name) != ("no-scaling", "scaled-after-softmax"):
        _, heads, queries, d = q.shape
        function.report(
            divisor.name,
            f"{divisor.advice} With {heads} heads, {queries} queries, {k.shape[2]} keys and d_k = {d}, a dot product "
            f"of 6 should become {6 / d**0.5:.3g}, but becomes {6 / divisor.how(heads, queries, k.shape[2], d):.3g}.",
        )
    if normaliser.name:
        row = weights[0, 0, -1]
        example = f"One query's row of weights{contrast(row, right[0, 0, -1])} It adds up to {row.sum():.3g}."
        function.report(normaliser.name, f"{normaliser.advice} {example}")
    if masking.name:
        steps = [product, divisor, normaliser, MASKINGS[0], FILLS[0]]
        index = first_wrong_row(weights, WEIGHTS.by(steps, arguments))
        example = f"a query's row of weights{contrast(weights[index], right[index])}"
        function.report(masking.name, f"{masking.advice} Under the mask {numbers(mask[index])}, {example}")


def _result_example(found: Array, arguments: Arguments) -> str:
    expected, weights = FORMULA.right(*arguments), WEIGHTS.right(*arguments)
    row = first_wrong_row(found, expected)
    return (
        f"For a query whose weights should be {numbers(weights[row])}, the result"
        f"{contrast(found[row], expected[row])}"
    )


def _measured_divisor(function: LearnerFunction, arguments: Arguments) -> list[Way]:
    """Any other scale, such as a fixed 8, shows in the weight of one key whose dot product is 1 among zeros."""
    q, k, v, mask = (tensor(np.zeros(one.shape)) for one in arguments)
    q[..., 0] = k[:, :, 0, 0] = v[:, :, 0] = 1
    weight = function.array((q, k, v, mask)).flat[0]
    with np.errstate(all="ignore"):
        divisor = 1 / np.log(weight * (k.shape[2] - 1) / (1 - weight))
    advice = f"The wrong d: the dot products are divided by {divisor:.3g}. The scale must follow the width of a key."
    return [Way(lambda *sizes: divisor, "wrong-d", advice)] if 0 < abs(divisor) < 1e4 else []


def _unknown_mistake(function: LearnerFunction, result: Result, expected: Array) -> Failed:
    """What can be said when no known mistake gives these numbers."""
    arguments, found = result
    example = _result_example(found, arguments)
    if np.allclose(found, expected, atol=0.01):
        error = abs(found - expected).max()
        return Failed(
            "imprecise", f"The result is off by up to {error:.1g}. Is there half precision, or an epsilon?"
        )
    unmasked = (*arguments[:3], tensor(np.zeros(arguments[3].shape)))
    if FORMULA.is_right(Result(unmasked, function.array(unmasked))):
        mask = numbers(as_array(arguments[3])[first_wrong_row(found, expected)])
        return Failed(
            "mask-wrong", f"It is right while nothing is masked, but not under the mask {mask}. {example}"
        )
    if not np.isfinite(found).all():
        return Failed("nan", f"The result is not finite: look for 0 × inf, or a division by 0. {example}")
    weights = as_array(weights_of(lambda *inputs: tensor(function.array(inputs)), *arguments))
    right, sums = WEIGHTS.right(*arguments), weights.sum(axis=-1, keepdims=True)
    if not close(found, weights @ as_array(arguments[2])).all():
        return Failed("wrong-values", f"The result is more than a weighted sum of the values. {example}")
    if not close(sums, np.ones_like(sums)).all():
        row = weights[first_wrong_row(sums, np.ones_like(sums))]
        return Failed(
            "weights-not-normalised",
            f"One query's weights are {numbers(row)}, which add up to {row.sum():.3g} and not to 1. "
            "Look at the axis that is summed, and at what happens to the weights after the softmax.",
        )
    index = first_wrong_row(weights, right) if not close(weights, right).all() else (0, 0, 0)
    return Failed(
        "wrong-values",
        "The weights add up to 1 and mix the values, so look at the scores. "
        f"One query's row of weights{contrast(weights[index], right[index])}",
    )


_WRONG_NUMBERS = ("wrong-values", "mask-wrong", "weights-not-normalised")
_EASIER_CASES: list[tuple[dict[str, int], str, str]] = [
    (
        dict(queries=6),
        "needs-equal-lengths",
        "It only works with as many queries as keys. In cross-attention they differ, as here with 5 and 6.",
    ),
    (dict(batch=1), "needs-batch-of-one", "It only works for a batch of 1 sentence, and here there are 2."),
    (dict(heads=1), "needs-one-head", "It only works with 1 head, and here there are 3."),
    (
        dict(batch=1, heads=1),
        "needs-batch-of-one",
        "It only works for a batch of 1 sentence with 1 head, and here there are 2 sentences and 3 heads.",
    ),
]


def _find_easier_case(function: LearnerFunction, failed: Failed) -> Arguments:
    """The arguments of a special case that the function copes with. If there is none, `failed` is raised."""
    if failed.args[0] in ("crashes", "wrong-shape", "nan", *_WRONG_NUMBERS):
        for sizes, name, advice in _EASIER_CASES:
            try:
                _grade(function, arguments := _case(**sizes))  # type: ignore[arg-type]
            except Failed:
                continue
            function.report(name, f"{advice}\n{failed.args[1]}")
            return arguments
    if failed.args[0] in _WRONG_NUMBERS:
        function.report(*failed.args)
        function.check_gradients(_case(), 3, None)
    raise failed


def _check_other_cases(function: LearnerFunction) -> bool:
    cases = {
        "in self-attention with padding": _case(3, 2, 4, 4, 8, "padding"),
        "in the decoder's self-attention": _case(2, 2, 4, 4, 9, "causal"),
        "with more queries than keys": _case(2, 2, 5, 3, 6, "padding"),
        "with a single head": _case(2, 1, 2, 3, 6, "padding"),
        "for one sentence and one query": _case(1, 4, 1, 5, 32, "padding"),
        "for a single key": _case(1, 1, 1, 1, 64, "causal"),
        "when a query sees only its neighbours": _case(1, 2, 5, 5, 2, "window"),
        "for a long sentence": _case(1, 1, 2, 260, 2, "padding"),
        "for a long translation": _case(1, 1, 260, 3, 2, "padding"),
    }
    for when, arguments in cases.items():
        try:
            # The first case has ruled out the known wrong scales, even if one of them happens to fit here.
            if not _grade(function, arguments, DIVISORS[:1]):
                return False
        except Failed as failed:
            raise Failed(failed.args[0], f"It goes wrong {when}. {failed.args[1]}") from failed
    return True


def _with_scores_near(first: float, second: float) -> Arguments:
    """A case of two sentences, with all the scores of each near one of these."""
    q, k, v, mask = _case(heads=1)
    q[0, ..., 0], q[1, ..., 0], k[..., 0] = first / 5, second / 5, 10
    return q, k, v, mask


def _check_large_scores(function: LearnerFunction) -> None:
    """float32 holds the exp of these scores, so whatever is right on paper gets them right."""
    q, k, v, mask = _case(heads=1)
    for arguments in ((q * 6, k, v, mask), _with_scores_near(60, 60)):
        if not FORMULA.is_right(Result(arguments, found := function.array(arguments))):
            advice = "It goes wrong once scores are far from 0. Are they clipped, or is the mask too weak?"
            raise Failed("large-scores", f"{advice} {_result_example(found, arguments)}")


def _note_limits(function: LearnerFunction) -> None:
    """The starter model never meets these inputs, so an answer that goes wrong on them still passes."""

    def copes(*arguments: Any) -> bool:
        try:
            return FORMULA.is_right(Result(arguments, function.array(arguments)))
        except Failed:
            return False

    if not copes(*_with_scores_near(100, 100)):
        function.notes.append(
            "Your attention is right on paper, but it overflows on scores near 100, which some models have: "
            "exp(100) is 2.7e43, and float32 ends at 3.4e38. The softmax of [100, 101] is that of [0, 1], "
            "which is [0.269, 0.731], so it can be had without such numbers."
        )
    elif not copes(*_with_scores_near(100, -20)):
        function.notes.append(
            "Your attention is right on paper, but it underflows where one query's scores are near 100 and "
            "another's near -20. In float32, exp(-120) is 0, so each row needs its own guard against overflow."
        )
    q, k, v, mask = _case(heads=1)
    if not copes(q, k, v, mask + tensor(np.linspace(-2, 2, mask.shape[-1]))):
        function.notes.append(
            "Your attention is right for masks of 0 and -1e9. A model with relative positions, such as t5-small, "
            "also puts small biases into the mask, and needs them added to the scaled scores as they are."
        )
