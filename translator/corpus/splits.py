"""Holding sentences out. The unit is the source sentence, which often has several translations."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from translator.corpus.pairs import Pair

Split = Literal["train", "valid", "test"]

_END_PUNCTUATION = ".!?…,;:。！？，；：．｡؟।¡¿\"'“”‘’«»「」"


def sentence_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing and the punctuation at their ends."""
    return "".join(text.casefold().split()).strip(_END_PUNCTUATION)


def hold_out(pairs: Sequence[Pair], count: int, seed: int) -> tuple[list[int], list[int]]:
    """Indices of (train, valid), with about `count` in valid. No source sentence is in both."""
    # Equal sentences have equal checksums, and a chance collision only ties two sentences to one side.
    keys = [_checksum(source) for source, _ in pairs]
    sizes = Counter(keys)
    held: set[int] = set()
    total = 0
    candidates = random.Random(seed).sample(list(sizes), max(0, min(2 * count, len(sizes))))
    for key in candidates:
        # A much-repeated sentence would make up most of the validation set by itself.
        if total < count and len(held) < len(sizes) - 1 and total + sizes[key] <= 1.25 * count:
            held.add(key)
            total += sizes[key]
    if not held and len(candidates) > 1:
        held.add(min(candidates, key=sizes.__getitem__))
    train = [i for i, key in enumerate(keys) if key not in held]
    return train, [i for i, key in enumerate(keys) if key in held]


def split_of(source: str) -> Split:
    """A sentence's split, 1% each for valid and test, whatever else the corpus holds and in any order."""
    bucket = _checksum(source) % 100
    return "test" if bucket == 0 else "valid" if bucket == 1 else "train"


def _checksum(source: str) -> int:
    return zlib.crc32(sentence_key(source).encode())
