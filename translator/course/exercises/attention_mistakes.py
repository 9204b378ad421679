"""Equation 1 in steps, with the ways in which each step goes wrong."""

import numpy as np

from translator.course.exercises.calling import Array
from translator.course.exercises.diagnosis import Way
from translator.model.config import MASKED


def softmax(x: Array, axis: int | tuple[int, ...] | None = -1) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _unit(x: Array) -> Array:
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def _ways(name: str, advice: str, **variants: object) -> list[Way]:
    """Wrong ways of one kind. Each keyword, with spaces for its underscores, fills the gap in `advice`."""
    return [Way(how, name, advice.format(words.replace("_", " "))) for words, how in variants.items()]


# From q, k and v to the dot products, and the vectors that their weights will mix.
PRODUCTS = [
    Way(lambda q, k, v: (q @ k.mT, v)),
    Way(
        lambda q, k, v: (k @ q.mT, v),
        "queries-and-keys-swapped",
        "The scores are transposed: they have a row for each key, and need one for each query.",
    ),
    Way(
        lambda q, k, v: (q @ k.reshape(k.mT.shape), v),
        "reshape-for-transpose",
        "The keys are reshaped, not transposed. That gives the right shape, but mixes the numbers of different keys.",
    ),
    Way(
        lambda q, k, v: (_unit(q) @ _unit(k).mT, v),
        "cosine-scores",
        "The queries and keys are cut to length 1, so the scores are cosines and not dot products.",
    ),
    *_ways(
        "wrong-operand",
        "The queries should be compared with the keys, and the weights should mix the values. Here {}.",
        the_weights_mix_the_keys=lambda q, k, v: (q @ k.mT, k),
        the_weights_mix_the_queries=lambda q, k, v: (q @ k.mT, q),
        the_queries_meet_the_values=lambda q, k, v: (q @ v.mT, v),
        the_queries_meet_themselves=lambda q, k, v: (q @ q.mT, v),
        the_keys_meet_themselves=lambda q, k, v: (k @ k.mT, v),
        keys_and_values_have_changed_places=lambda q, k, v: (q @ v.mT, k),
    ),
]

# From the sizes of the heads, queries, keys and d_k to what the dot products are divided by.
DIVISORS = [
    Way(lambda heads, queries, keys, d: d**0.5),
    Way(
        lambda heads, queries, keys, d: 1,
        "no-scaling",
        "The dot products are not divided by √d_k. They grow with d_k, so the softmax gets too sharp to learn.",
    ),
    Way(
        lambda heads, queries, keys, d: d,
        "no-square-root",
        "The dot products are divided by d_k itself, without the root, or by the root twice. The weights get too flat.",
    ),
    Way(
        lambda heads, queries, keys, d: (heads * d) ** 0.5,
        "wrong-d-model",
        "The wrong d: the scale comes from d_model, the width of all heads together. d_k is the width of one.",
    ),
    *_ways(
        "wrong-d-length",
        "The wrong d: the scale comes from the number of {}, so it changes with the sentence's length. "
        "d_k is how many numbers one key has.",
        keys=lambda heads, queries, keys, d: keys**0.5,
        queries=lambda heads, queries, keys, d: queries**0.5,
    ),
    Way(
        lambda heads, queries, keys, d: heads**0.5,
        "wrong-d",
        "The wrong d: the scale comes from the number of heads. d_k is how many numbers one key has.",
    ),
    Way(
        lambda heads, queries, keys, d: d**-0.5,
        "scale-multiplied",
        "The dot products are multiplied by √d_k, which makes them larger where they should get smaller.",
    ),
    Way(
        lambda heads, queries, keys, d: 8,
        "wrong-d",
        "The wrong d: the scale is always 8, which is right only for the paper's d_k of 64.",
    ),
]

# From the scores to the weights. The second argument is d_k.
NORMALISERS = [
    Way(lambda scores, d: softmax(scores)),
    *_ways(
        "wrong-axis",
        "The softmax runs over the wrong axis: over {}. Each query should share a weight of 1 among the keys.",
        the_queries=lambda scores, d: softmax(scores, -2),
        the_heads=lambda scores, d: softmax(scores, 1),
        the_batch=lambda scores, d: softmax(scores, 0),
        queries_and_keys_together=lambda scores, d: softmax(scores, (-2, -1)),
        the_whole_tensor=lambda scores, d: softmax(scores, None),
    ),
    Way(
        lambda scores, d: softmax(scores).mT,
        "weights-transposed",
        "The weights are transposed before they mix the values.",
    ),
    Way(
        lambda scores, d: softmax(scores) / d**0.5,
        "scaled-after-softmax",
        "The division by √d_k comes after the softmax, where it shrinks the result and leaves the weights sharp.",
    ),
    Way(lambda scores, d: scores, "no-softmax", "There is no softmax: the raw scores mix the values."),
    Way(
        lambda scores, d: softmax(softmax(scores)),
        "softmax-twice",
        "The softmax is taken twice, which flattens the weights and gives some back to masked keys.",
    ),
    *_ways(
        "not-softmax",
        "The weights come from {}, and not from a softmax, which makes them positive with a sum of 1.",
        a_sigmoid=lambda scores, d: 1 / (1 + np.exp(-scores)),
        a_ReLU=lambda scores, d: scores.clip(min=0),
        exp_alone=lambda scores, d: np.exp(scores),
        the_log_of_the_softmax=lambda scores, d: scores - np.logaddexp.reduce(scores, -1, keepdims=True),
        the_scores_over_their_sum=lambda scores, d: scores / scores.sum(-1, keepdims=True),
        the_best_key_alone=lambda scores, d: 1.0 * (scores == scores.max(-1, keepdims=True)),
    ),
]


def _hide(scores: Array, mask: Array) -> Array:
    """The scores plus the mask. In float32, −1e9 swallows whatever is added to it."""
    return np.where(mask == MASKED, mask, scores + mask)


# From the scores, the mask and the normaliser to the weights.
MASKINGS = [
    Way(lambda scores, mask, weigh: weigh(_hide(scores, mask))),
    Way(
        lambda scores, mask, weigh: weigh(scores),
        "mask-ignored",
        "The mask is ignored, so a query sees padding, and the decoder sees the future.",
    ),
    *_ways(
        "mask-after-softmax",
        "The mask is applied after the softmax, where it {}. Masked keys have already taken their share by then.",
        is_added_to_the_weights=lambda scores, mask, weigh: weigh(scores) + mask,
        sets_weights_to_0=lambda scores, mask, weigh: weigh(scores) * (mask == 0),
        multiplies_the_weights=lambda scores, mask, weigh: weigh(scores) * mask,
        sets_the_visible_weights_to_0=lambda scores, mask, weigh: weigh(scores) * (mask != 0),
    ),
    Way(
        lambda scores, mask, weigh: weigh(scores * mask),
        "mask-multiplied",
        "The scores are multiplied by the mask. It is 0 where a query may look, so that wipes out the real scores.",
    ),
    Way(
        lambda scores, mask, weigh: weigh(scores * (mask == 0)),
        "mask-multiplied",
        "Masked scores are set to 0, or multiplied by 0. But exp(0) is 1, so those keys still get weight.",
    ),
    *_ways(
        "mask-inverted",
        "The mask is read the wrong way round: it {}. In this mask, 0 means that the query may look.",
        hides_the_keys_that_should_be_seen=lambda scores, mask, weigh: weigh(
            _hide(scores, np.where(mask == 0, mask.min(), 0))
        ),
        raises_the_scores_that_it_should_lower=lambda scores, mask, weigh: weigh(
            np.where(mask < 0, -mask, scores)
        ),
    ),
    Way(
        lambda scores, mask, weigh: weigh(np.where(mask == 0, MASKED, 2 * MASKED)),
        "mask-misread",
        "The mask is treated as ones and zeros, so the visible scores are swamped too. It holds 0 and -1e9 already.",
    ),
    Way(
        lambda scores, mask, weigh: weigh(_hide(scores, mask.mT)),
        "mask-transposed",
        "The mask is transposed, so the decoder would see the future and not the past.",
    ),
    *_ways(
        "mask-partly-used",
        "Only the mask of the {} is used, but each sentence and each query has its own.",
        first_sentence=lambda scores, mask, weigh: weigh(_hide(scores, mask[:1])),
        first_query=lambda scores, mask, weigh: weigh(_hide(scores, mask[:, :, :1])),
    ),
    *_ways(
        "always-causal",
        "It makes a causal mask of its own, {} the given one. The encoder uses this function too, and may look ahead.",
        in_the_place_of=lambda scores, mask, weigh: weigh(
            _hide(scores, np.triu(np.full(mask.shape, MASKED), 1))
        ),
        besides=lambda scores, mask, weigh: weigh(
            _hide(scores, mask + np.triu(np.full(mask.shape, MASKED), 1))
        ),
    ),
]

# The mask in its right forms. They differ only where another mistake takes the softmax of masked scores alone.
FILLS = [
    Way(lambda mask: mask),
    Way(lambda mask: 2 * mask),  # which swallows nothing, as in float64
    Way(lambda mask: np.where(mask <= MASKED, -np.inf, mask)),
]
