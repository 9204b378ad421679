"""Which words and source sentences a model was trained on, as hashes: the text itself is not stored."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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

    def count_trained(self, sources: Iterable[str]) -> int:
        return int(self.trained_on(sources).sum())


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<i8")


def _among(known: NDArray[np.int64], texts: Iterable[str]) -> NDArray[np.bool_]:
    hashes = _hashes(texts)
    return known.searchsorted(hashes, "right") > known.searchsorted(hashes, "left")
