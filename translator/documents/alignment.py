"""Which words of a translation came from a given stretch of its source."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from translator.documents.protection import ALIAS, Sentence
from translator.text.languages import UNSPACED

Span = tuple[int, int]  # a start and an end, in characters

_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|\S")
# A word belongs to a stretch if more than this share of it came from there. Attention is diffuse, so half would
# be too strict. The value is the best on the first half of the sentences in `benchmarks/tags.py`.
INSIDE = 0.375


class WordLinks(NamedTuple):
    sources: list[Span]  # the words of a sentence
    targets: list[Span]  # the words of its translation
    weights: NDArray[np.float64]  # (targets, sources)


# It takes a sentence and its translation, and gives None if it can't align them.
Aligner = Callable[[str, str], WordLinks | None]


def diagonal(source: str, target: str) -> WordLinks:
    """An alignment that needs no model: it links words at similar relative positions in the two sentences."""
    words = [[word.span() for word in _WORD.finditer(text)] for text in (source, target)]
    before, after = (np.mean(spans, axis=1) / spans[-1][1] for spans in words)
    return WordLinks(words[0], words[1], np.exp(-20 * np.abs(after[:, None] - before)))


@dataclass
class Segment:
    """A sentence and its translation, or the text between sentences and what has become of it."""

    source: str
    target: str
    sentence: Sentence | None = None
    written: str = ""  # the translation as the model wrote it, with aliases
    align: Aligner = diagonal

    def project(self, span: Span, is_free: Callable[[int], bool]) -> Span:
        """The stretch of `target` that translates a stretch of `source`, among those that no tag has taken."""
        if self.source == self.target:
            return span
        if not self.written or span == (0, len(self.source)):
            return 0, len(self.target)
        if (same := self._unchanged(span)) and is_free(same[0]):
            return same
        sources, targets, weights = self._links
        inside = [start < span[1] and span[0] < end for start, end in sources]
        gains = weights[:, inside].sum(axis=1) - INSIDE * weights.sum(axis=1)
        first, last = _best_run(np.where([is_free(start) for start, _ in targets], gains, -np.inf))
        start, end = targets[first][0], targets[last][1]
        # Punctuation joins the edge of a stretch only if the source had some there.
        text, wanted = self.target[start:end], self.source[span[0] : span[1]].strip()
        if wanted[:1].isalnum() and (rest := text.lstrip(" .,;:!?，。")):
            start, text = end - len(rest), rest
        if wanted[-1:].isalnum() and (rest := text.rstrip(" .,;:!?，。")):
            end = start + len(rest)
        return start, end

    def _unchanged(self, span: Span) -> Span | None:
        """A name, a number or a piece of code that occurs once on each side needs no alignment."""
        start, end = span
        before = "" if start and re.match(_LETTER, self.source[start - 1]) else f"(?<!{_LETTER})"
        after = "" if re.match(_LETTER, self.source[end : end + 1]) else f"(?!{_LETTER})"
        pattern = re.compile(before + re.escape(self.source[start:end]) + after)
        ours, theirs = (list(pattern.finditer(text)) for text in (self.source, self.target))
        return theirs[0].span() if len(ours) == len(theirs) == 1 else None

    @cached_property
    def _links(self) -> WordLinks:
        """Aligned as the model read and wrote them, then moved to their places in `source` and `target`."""
        assert self.sentence
        read, written = self.sentence.text, self.written
        sources, targets, weights = self.align(read, written) or diagonal(read, written)
        # A link is strong only if each of its two words prefers the other, so both shares are multiplied.
        weights = weights.clip(min=1e-9)
        weights = np.sqrt(weights / weights.sum(axis=1, keepdims=True) * weights / weights.sum(axis=0))
        # An alias is spelt alike on both sides, so its link is certain.
        for s, (start, end) in enumerate(sources):
            if alias := ALIAS.search(read, start, end):
                for t in (t for t, (a, b) in enumerate(targets) if alias[0] in written[a:b]):
                    weights[t], weights[:, s], weights[t, s] = 0, 0, 1
        origins = [at for at, cell in enumerate(self.sentence.read) for _ in cell]
        places = [0, *accumulate(map(len, self.sentence.write(written)))]
        moved = [_trimmed(self.target, places[start], places[end]) for start, end in targets]
        return WordLinks([(origins[a], origins[b - 1] + 1) for a, b in sources], moved, weights)


def _trimmed(text: str, start: int, end: int) -> Span:
    start = min(end - len(text[start:end].lstrip()), len(text) - 1)
    return start, start + len(text[start:end].rstrip())


def _best_run(gains: NDArray[np.float64]) -> tuple[int, int]:
    """The first and last of the neighbours whose gains have the largest sum (Kadane's algorithm)."""
    best, run, total, first = -np.inf, (0, 0), 0.0, 0
    for last, gain in enumerate(gains):
        first, total = (first, total + gain) if total > 0 else (last, gain)
        if total > best:
            best, run = total, (first, last)
    return run
