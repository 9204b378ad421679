"""Which words and source sentences a model was trained on, as hashes: the text itself is not stored."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from translator.corpus import sentence_key
from translator.text.languages import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+")


@dataclass(frozen=True)
class TrainingHashes:
    words: NDArray[np.int64]  # sorted; empty if they are not known, as for a model that began pretrained
    sentences: NDArray[np.int64]
    # The targets' `trigrams`, sorted. Only the starter's are kept, since a private text could be rebuilt from them.
    trigrams: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def of(cls, sources: Sequence[str], earlier: "TrainingHashes | None" = None) -> "TrainingHashes":
        words = _hashes({word for source in sources for word in _WORD.findall(source.lower())})
        sentences = _hashes(map(sentence_key, sources))
        if earlier:
            words = np.append(words, earlier.words) if len(earlier.words) else earlier.words
            sentences = np.append(sentences, earlier.sentences)
        return cls(np.unique(words), np.unique(sentences))

    @classmethod
    def unknown(cls) -> "TrainingHashes":
        return cls(_hashes([]), _hashes([]))

    def new_words(self, text: str) -> list[str]:
        words = list(dict.fromkeys(_WORD.findall(text))) if len(self.words) else []
        known = _among(self.words, (word.lower() for word in words))
        return [word for word, is_known in zip(words, known, strict=True) if not is_known]

    def trained_on(self, sources: Iterable[str]) -> NDArray[np.bool_]:
        return _among(self.sentences, map(sentence_key, sources))

    def new_share(self, ids: Sequence[int], end_id: int) -> float:
        """The share of a translation's trigrams that no training target had; 0 if those are not known."""
        if not (len(self.trigrams) and ids):
            return 0.0
        return 1 - float(_holds(self.trigrams, trigrams(np.array([*ids, end_id]), end_id)).mean())


def trigrams(ids: NDArray[np.integer], end_id: int) -> NDArray[np.int64]:
    """A number for each piece together with its two neighbours. `ids` are sentences that each end in `end_id`."""
    wide = ids.astype(np.int64)
    return (np.roll(wide, 1) << 40 | wide << 20 | np.roll(wide, -1))[ids != end_id]


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<i8")


def _among(known: NDArray[np.int64], texts: Iterable[str]) -> NDArray[np.bool_]:
    return _holds(known, _hashes(texts))


def _holds(known: NDArray[np.int64], hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
    return known.searchsorted(hashes, "right") > known.searchsorted(hashes, "left")
