"""The checks of `split_heads` and `join_heads`."""

import numpy as np

from translator.course.exercises.calling import Arguments, Array, LearnerFunction, as_array, numbers, tensor
from translator.course.exercises.diagnosis import Formula, Way, compare, contrast, first_wrong_row

# The batch, heads, positions and d_k.
SIZES = [(1, 2, 3, 2), (2, 3, 5, 4), (3, 4, 4, 4), (1, 4, 1, 8), (2, 1, 3, 6), (1, 8, 2, 1)]

SPLITS = [
    Way(lambda x, b, h, n, d: x.reshape(b, n, h, d).swapaxes(1, 2)),
    Way(
        lambda x, b, h, n, d: x.reshape(b, h, n, d),
        "split-mixes-positions",
        "A reshape alone gives the right shape, but it only cuts the numbers up in the order that they have. "
        "So a head gets parts of other positions' vectors.",
    ),
    Way(
        lambda x, b, h, n, d: x.reshape(b, n, h, d),
        "split-axes-order",
        "The vectors are cut rightly, but the heads' axis still comes after the positions'.",
    ),
    Way(
        lambda x, b, h, n, d: x.reshape(b, n, h, d).transpose(2, 0, 1, 3),
        "split-axes-order",
        "The vectors are cut rightly, but the heads' axis comes before the batch.",
    ),
    Way(
        lambda x, b, h, n, d: x.reshape(b, n, d, h).transpose(0, 3, 1, 2),
        "split-interleaved",
        "The numbers are dealt to the heads in turn, like cards. Each head should get d_k neighbouring numbers.",
    ),
    Way(
        lambda x, b, h, n, d: x.reshape(b, n, h, d).swapaxes(1, 2)[:, ::-1],
        "split-heads-reversed",
        "The heads come in reverse order.",
    ),
    Way(
        lambda x, b, h, n, d: x[:, None, :, :d].repeat(h, axis=1),
        "split-heads-equal",
        "Every head gets the numbers of the first.",
    ),
]
JOINS = [
    Way(lambda x, b, h, n, d: x.swapaxes(1, 2).reshape(b, n, h * d)),
    Way(
        lambda x, b, h, n, d: x.reshape(b, n, h * d),
        "join-mixes-positions",
        "A reshape alone gives the right shape, but it joins several positions of one head. "
        "A position's vector should join all the heads at that position.",
    ),
    Way(
        lambda x, b, h, n, d: x.transpose(0, 2, 3, 1).reshape(b, n, h * d),
        "join-interleaved",
        "The heads' numbers alternate. Each head's d_k numbers should stay together.",
    ),
    Way(
        lambda x, b, h, n, d: x[:, ::-1].swapaxes(1, 2).reshape(b, n, h * d),
        "join-heads-reversed",
        "The heads are joined in reverse order.",
    ),
    Way(lambda x, *sizes: x.sum(1), "join-adds-heads", "The heads are added up, not set side by side."),
    Way(lambda x, *sizes: x.mean(1), "join-adds-heads", "The heads are averaged, not set side by side."),
]
SPLIT = Formula(lambda x, heads, split: split(x, len(x), heads, x.shape[1], x.shape[2] // heads), [SPLITS])
JOIN = Formula(lambda x, join: join(x, *x.shape), [JOINS])


def check_split_heads(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        sentence, head, position = row = first_wrong_row(found, expected)
        x, heads = arguments
        return (
            f"With {heads} heads and x[{sentence}, {position}] = {numbers(as_array(x)[sentence, position])}, "
            f"result[{sentence}, {head}, {position}]{contrast(found[row], expected[row])}"
        )

    cases = [(tensor(_counting(b, n, h * d)), h) for b, h, n, d in SIZES]
    if compare(function, SPLIT, cases, example):
        function.check_gradients(cases[1], 1, SPLIT.right)


def check_join_heads(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        sentence, position = row = first_wrong_row(found, expected)
        heads = " and ".join(map(numbers, as_array(arguments[0])[sentence, :, position]))
        return f"Where the heads hold {heads}, result[{sentence}, {position}]{contrast(found[row], expected[row])}"

    cases = [(tensor(_counting(*sizes)),) for sizes in SIZES]
    if compare(function, JOIN, cases, example):
        function.check_gradients(cases[1], 1, JOIN.right)


def _counting(*shape: int) -> Array:
    """0, 1, 2 and so on, so that every number shows where it came from."""
    return np.arange(np.prod(shape)).reshape(shape)
