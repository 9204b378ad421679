"""The checks of `causal_mask`."""

import numpy as np

from translator.course.exercises.calling import Arguments, Array, LearnerFunction, numbers
from translator.course.exercises.diagnosis import Formula, Way, compare, first_wrong_row
from translator.model.config import MASKED

STRONG = 1000  # A score that is lowered by this much gets a weight of exactly 0.

# Whether a key is hidden from a query.
PATTERNS = [
    Way(lambda query, key: key > query),
    Way(
        lambda query, key: key >= query,
        "hides-itself",
        "The diagonal is hidden, so a query can't see its own position, and the first can see nothing at all.",
    ),
    Way(
        lambda query, key: key > query + 1,
        "sees-one-ahead",
        "A query sees one position ahead, which holds the very piece that it should predict.",
    ),
    Way(
        lambda query, key: key < query,
        "hides-the-past",
        "The wrong triangle is hidden: the past, and not the future. Rows are queries, and columns are keys.",
    ),
    Way(
        lambda query, key: key <= query,
        "mask-inverted",
        "The mask is inverted: it hides just what a query may see, and shows the future.",
    ),
    Way(lambda query, key: key < 0, "hides-nothing", "Nothing is hidden, so the decoder sees the future."),
    Way(lambda query, key: key != query, "hides-the-past", "A query sees only itself, and not the past."),
]
# The number for a visible key, and that for a hidden one.
_ADDED = "The mask is added to the scores, so True and False, or 1 and 0, would move a score by 1 and hide nothing."
VALUES = [
    Way((0, MASKED)),
    Way((1, 0), "ones-and-zeros", _ADDED),
    Way((0, 1), "ones-and-zeros", _ADDED),
    Way((1, MASKED), "visible-not-zero", "Where a query may look, the mask should leave the score as it is."),
    Way((0, -MASKED), "wrong-sign", "The sign is wrong: a huge positive score takes all the weight."),
    Way((0, -1), "mask-too-weak", "Hidden scores are lowered too little, so the future keeps some weight."),
    Way((np.nan, MASKED), "nan", "0 × inf is NaN, so a product with infinity spoils the visible places."),
]


def _kind_of_number(mask: Array) -> Array:
    """−1e4, −1e9 and −inf all hide a key, so they count as one."""
    return np.sign(mask) * np.where(abs(mask) >= STRONG, 2, 1)


FORMULA = Formula(
    lambda length, hidden, values: np.array(values, float)[hidden(*np.indices((length, length))).astype(int)],
    [PATTERNS, VALUES],
    _kind_of_number,
)


def check_causal_mask(function: LearnerFunction) -> None:
    def example(arguments: Arguments, found: Array, expected: Array) -> str:
        found_kinds, expected_kinds = _kind_of_number(found), _kind_of_number(expected)
        (query,) = first_wrong_row(found_kinds, expected_kinds)
        key = np.argmax(found_kinds[query] != expected_kinds[query])
        return (
            f"In causal_mask({arguments[0]}), row {query} is {numbers(found[query])}. Query {query} "
            f"{'must not' if key > query else 'may'} see key {key}, but has {numbers(found[query, [key]])[1:-1]} there."
        )

    compare(function, FORMULA, [(length,) for length in (3, 1, 2, 8, 260, 5)], example)
