"""Take the markup out of a passage, and put it back around the right words of the translation.

the <b>red</b> car    `Stripped` gives the model "the red car", and notes that the pair held characters 4 to 7.
la voiture rouge      The word alignment links "red" to "rouge", so `Placement` puts the pair there.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count, groupby
from typing import NamedTuple

from translator.documents.alignment import Segment, Span
from translator.documents.markup import MAX_DEPTH, Mark, Parts, clean
from translator.documents.sentences import PRIVATE
from translator.text.languages import UNSPACED

_UNNUMBERED = re.compile(r"%[^($%{]*[A-Za-z@>]|\{(?:[!:].*)?\}")  # a program fills %s and {} in their order
_CHINESE = re.compile(f"[{UNSPACED}，。！？；：、]")
_LINE_END = re.compile(rf" (?=[^\W\d_])|(?<={_CHINESE.pattern})(?=[{UNSPACED}])")
_NEXT_WORD = re.compile(r"\S")

Placed = list[str | int]  # a translation's texts, and for each mark its index in the passage

_WHOLE = -1  # it stands for the passage itself, as if that were the outermost pair of tags
_CLOSES, _OPENS, _REPLACES = range(3)  # the order of marks that fall on one place


class _Edit(NamedTuple):
    """A mark goes at `start` in the translation, and replaces the text up to `end`."""

    start: int
    rank: int
    mark: int
    end: int


@dataclass
class Stripped:
    """A passage without its markup."""

    parts: Parts
    text: str  # a copy is one private character in it, a wrap is a space, and a break is a vertical tab
    starts: list[int]  # where each part begins in `text`, and where the last one ends
    closes: dict[int, int]  # for each opening mark around some text, the index of its closing mark
    copies: dict[str, int]  # the part that each private character stands for

    @classmethod
    def of(cls, parts: Parts) -> "Stripped":
        closes, copies, texts = _pair(parts), {}, []
        used = {character for part in parts if isinstance(part, str) for character in part}
        private = (character for character in map(chr, count(PRIVATE)) if character not in used)
        for i, part in enumerate(parts):
            before, after = _neighbour(parts, i - 1)[-1:], _neighbour(parts, i + 1)[:1]
            if isinstance(part, str):
                texts.append(clean(part))
            elif part.kind == "wrap":
                texts.append("" if _CHINESE.match(before) and _CHINESE.match(after) else " ")
            # A lone tag that stands as a word does is a placeholder: "Copy <file> here."
            elif part.kind == "copy" or (
                part.raw == f"<{part.name}>" and i not in closes and before in " (" and after in " .,:;)"
            ):
                texts.append(next(private))
                copies[texts[-1]] = i
            else:
                texts.append("\v" if part.kind == "break" else "")
        text, starts = "".join(texts), [0, *accumulate(map(len, texts))]
        closes = {i: j for i, j in sorted(closes.items()) if text[starts[i] : starts[j]].strip()}
        return cls(parts, text, starts, closes, copies)

    def mark(self, index: int) -> Mark:
        assert isinstance(mark := self.parts[index], Mark)
        return mark

    def spell(self, text: str) -> str:
        """Some of `self.text` as the file spells it: each private character becomes its markup again."""
        return "".join(self.mark(self.copies[c]).raw if c in self.copies else c for c in text)


class Placement:
    """A passage's marks in one translation of it. `segments` cover the passage and the translation in order."""

    def __init__(self, passage: Stripped, segments: Sequence[Segment]) -> None:
        self.passage, self.segments = passage, segments
        self.text = "".join(segment.target for segment in segments)
        self.unplaced: list[str] = []  # tagged source words for which no translated words were found
        self.reordered: list[str] = []  # the placeholders that were put back into their first order
        self._sources = [0, *accumulate(len(segment.source) for segment in segments)]
        self._targets = [0, *accumulate(len(segment.target) for segment in segments)]
        self._owners = [_WHOLE] * len(self.text)  # for each character, the innermost pair around it so far
        self._spans: dict[int, Span] = {_WHOLE: (0, len(self.text))}  # each pair's words, by its open's index
        self._line_ends: set[Span] = set()
        self.parts = self._keep_order(self._place())

    def _place(self) -> Placed:
        passage = self.passage
        copied = {passage.copies[c]: at for at, c in enumerate(self.text) if c in passage.copies}
        edits: list[_Edit] = []
        around = [_WHOLE]  # the pairs that are open, outermost first
        for i, part in enumerate(passage.parts):
            if isinstance(part, str):
                continue
            if i in passage.closes:
                start, end = self._spans[i] = self._pair_span(i, around[-1])
                self._owners[start:end] = [i] * (end - start)
                edits.append(_Edit(start, _OPENS if start < end else self._rank_at_end(around), i, start))
                around.append(i)
            elif i == passage.closes.get(around[-1]):
                end, rank = self._spans[around[-1]][1], self._rank_at_end(around)
                edits.append(_Edit(end, rank, i, end))
                around.pop()
            elif i in copied:
                edits.append(_Edit(copied[i], _REPLACES, i, copied[i] + 1))
            elif part.kind in ("wrap", "break"):
                for start, end in self._line_end(i):
                    edits.append(_Edit(start, _REPLACES if start < end else _OPENS, i, end))
            else:
                at = self._point(i, around[-1])
                inside = at < self._spans[around[-1]][1]
                edits.append(_Edit(at, _OPENS if inside else self._rank_at_end(around), i, at))
        placed, done = Placed(), 0
        for start, _, i, end in sorted(edits):
            placed += [self.text[done:start], i]
            done = end
        return [part for part in [*placed, self.text[done:]] if part != ""]

    def _rank_at_end(self, around: list[int]) -> int:
        """The rank of a mark that falls on the end of a pair. Ranked with the closing tags, it stays inside."""
        has_words = any(self._spans[i][0] < self._spans[i][1] for i in around[1:])
        return _CLOSES if has_words else _OPENS

    def _pair_span(self, first: int, parent: int) -> Span:
        """Where a pair of tags goes: inside the pair that held it, and clear of those placed before it."""
        start, end = self.passage.starts[first], self.passage.starts[self.passage.closes[first]]
        low, high = self._project(start, end, parent)
        runs = groupby(range(low, high), key=lambda at: self._owners[at] == parent)
        free = max((list(run) for is_free, run in runs if is_free), key=len, default=[])
        if not (text := "".join(self.text[at] for at in free)).strip():
            self.unplaced.append(self.passage.spell(self.passage.text[start:end]))
            return self._spans[parent][1], self._spans[parent][1]
        if len(free) == high - low:
            return low, high
        return free[0] + len(text) - len(text.lstrip()), free[0] + len(text.rstrip())

    def _project(self, start: int, end: int, parent: int | None = None) -> Span:
        """The part of the translation that came from a part of the passage's text."""

        def within(n: int) -> list[int]:
            source, target = self._sources[n], self._targets[n]
            span = max(start - source, 0), min(end, self._sources[n + 1]) - source
            found = self.segments[n].project(span, lambda at: parent in (None, self._owners[target + at]))
            return [target + at for at in found]

        first, last = bisect_right(self._sources, start) - 1, bisect_left(self._sources, end) - 1
        return within(first)[0], within(last)[1]

    def _point(self, index: int, parent: int) -> int:
        """Where a mark that encloses no words goes, such as a footnote's number or an unclosed tag.

        At the start or end of a sentence or of the tags around it, it stays there. Anywhere else it goes
        beside the translation of the word that it touched in the source.
        """
        passage, at = self.passage, self.passage.starts[index]
        low, high = self._spans[parent]
        if parent != _WHOLE and at in (passage.starts[parent], passage.starts[passage.closes[parent]]):
            return low if at == passage.starts[parent] else high
        if self._sources[n := bisect_left(self._sources, at)] == at:
            place = self._targets[n]
        elif passage.text[at - 1].isspace():
            # A space is linked to nothing, so a mark between two spaces goes by the next word.
            word = _NEXT_WORD.search(passage.text, at)
            place = self._project(*word.span())[0] if word else high
        else:
            place = self._project(at - 1, at)[1]
        return min(max(place, low), high)

    def _line_end(self, index: int) -> list[Span]:
        """The characters of the translation that a line break replaces: one stretch, or none if it has no room.

        Between sentences it keeps its place. A break that stood a third of the way through a sentence
        replaces the free space that is nearest to a third of the way through the translation.
        """
        start, end = self.passage.starts[index : index + 2]
        n = min(bisect_right(self._sources, start), len(self.segments)) - 1
        segment, offset, target = self.segments[n], start - self._sources[n], self._targets[n]
        if segment.target in (segment.source, "") or start == end == self._sources[n]:
            return [(target + offset, target + offset + end - start) if segment.target else (target, target)]
        wanted = target + len(segment.target) * offset / len(segment.source)
        gaps = {gap.span() for gap in _LINE_END.finditer(self.text, target, self._targets[n + 1])}
        nearest = sorted(gaps - self._line_ends, key=lambda gap: (abs(gap[0] - wanted), gap))[:1]
        self._line_ends.update(nearest)
        return nearest

    def _keep_order(self, placed: Placed) -> Placed:
        """Put unnumbered placeholders back into the source's order, wherever the model has moved them."""
        passage = self.passage
        unnumbered = {i for i in passage.copies.values() if _UNNUMBERED.fullmatch(passage.mark(i).raw)}
        ordered = iter(sorted(unnumbered))
        result = [next(ordered) if part in unnumbered else part for part in placed]
        self.reordered = [
            passage.mark(new).raw
            for old, new in zip(placed, result, strict=True)
            if isinstance(new, int) and new != old
        ]
        return result


def _neighbour(parts: Parts, index: int) -> str:
    """The text of a neighbouring part: "" past either end of the passage, and a letter for a mark."""
    part = parts[index] if 0 <= index < len(parts) else ""
    return part if isinstance(part, str) else "x"


def _pair(parts: Parts) -> dict[int, int]:
    """The closing mark of each opening one. Tags that are left over, or that cross a pair, are placed as points."""
    closes: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for i, part in enumerate(parts):
        if isinstance(part, Mark) and part.kind == "open":
            opened = [*opened[1 - MAX_DEPTH :], (part.name, i)]
        elif isinstance(part, Mark) and part.kind == "close" and part.name in (latest := dict(opened)):
            closes[latest[part.name]] = i
            del opened[opened.index((part.name, latest[part.name])) :]
    return closes
