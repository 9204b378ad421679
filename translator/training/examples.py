"""Sentence pairs as piece ids, in flat arrays: a million pairs as lists would fill a gigabyte."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from translator.corpus.pairs import Pair, Span
from translator.tokenizer import Tokenizer

MAX_PIECES = 256
Ints = NDArray[np.integer]


@dataclass(frozen=True)
class Examples:
    ids: Ints  # every sentence, one after another, each with the end id
    starts: Ints  # (pairs, 2): where each pair's source and target begin in `ids`
    lengths: Ints  # (pairs, 2)
    links: dict[int, tuple[int, int, int]]  # by pair: the pronoun's piece, and the range of its referent's
    too_long: list[int]  # the indices, among the given pairs, of those that were left out
    unspellable: int  # pairs with a character that the vocabulary has no piece for

    def __len__(self) -> int:
        return len(self.lengths)


def encode(
    pairs: Sequence[Pair],
    tokenizer: Tokenizer,
    prefix: list[int],
    end_id: int,
    referents: Mapping[str, tuple[Span, Span]],
) -> Examples:
    ids, too_long, unspellable = [], [], 0
    lengths: list[int] = []
    links: dict[int, tuple[int, int, int]] = {}
    for first in range(0, len(pairs), 10_000):
        texts, references = zip(*pairs[first : first + 10_000], strict=True)
        rows = []
        for i, (source, target) in enumerate(
            zip(tokenizer.encode_sources(texts), tokenizer.target.encode(references), strict=True)
        ):
            if max(len(source), len(target)) > MAX_PIECES:
                too_long.append(first + i)
                continue
            unspellable += not (tokenizer.source.spells(source) and tokenizer.target.spells(target))
            if spans := referents.get(texts[i]):
                pieces = tokenizer.source_pieces(texts[i])
                pronoun, noun = (
                    [n for n, piece in enumerate(pieces) if piece.start < end and piece.end > start]
                    for start, end in spans
                )
                links[len(lengths) // 2] = pronoun[0], noun[0], noun[-1] + 1
            rows += [prefix + source + [end_id], target + [end_id]]
            lengths += map(len, rows[-2:])
        ids.append(np.fromiter(chain.from_iterable(rows), np.int32))
    sizes = np.array(lengths, np.int64)
    starts = sizes.cumsum() - sizes
    return Examples(
        np.concatenate(ids), starts.reshape(-1, 2), sizes.reshape(-1, 2), links, too_long, unspellable
    )
