"""A sentence as a model reads it, and the way back: what must not change is put into the translation again.

the source        It is -12°C in notes/blue.txt.
the model reads   It is 731 in X1Q.       A path has an alias at once, and a number if a first try has lost it.
the model writes  Il fait 731 dans X1Q.
the result        Il fait -12°C dans notes/blue.txt.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from translator.documents.letters import Rules, respell
from translator.text.languages import UNSPACED
from translator.text.literals import AMBIGUOUS, AMOUNT, NUMBER, find_again

# A model may change the case of a made-up name, or put a space into it.
ALIAS = re.compile(r"[Xx] ?([0-9]{1,6}) ?[Qq]")


class Protected(NamedTuple):
    """Text inside a sentence that the model can't read, or must not change."""

    start: int
    text: str
    alias: str  # what the model reads in its place, which may be nothing


@dataclass(frozen=True)
class Sentence:
    source: str
    read: list[str]  # what the model reads for each character of `source`
    protected: list[Protected]
    capitals: bool  # whether the model reads it in ordinary case, so that its translation needs them back
    letters: Rules
    numbers: Sequence[Protected] = ()  # At first, each is its own alias.

    @cached_property
    def text(self) -> str:
        """What the model reads."""
        return "".join(self.read)

    def find_numbers(self, translation: str) -> list[tuple[int, int] | None]:
        return find_again([number.alias for number in self.numbers], _without_aliases(translation))

    def miscopied(self, translation: str) -> list[str]:
        """The protected texts whose aliases are not in `translation` exactly once, and the numbers that it lacks."""
        counts = Counter(made_up_name(match[1]) for match in ALIAS.finditer(translation))
        places = zip(self.numbers, self.find_numbers(translation), strict=True)
        return [
            *(span.text for span in self.protected if span.alias and counts[span.alias] != 1),
            *(number.text for number, place in places if not place),
        ]

    def restore(self, translation: str) -> str:
        return self.source if translation == self.text else "".join(self.write(translation))

    def write(self, translation: str) -> list[str]:
        """What each character of the model's translation becomes, and then its end.

        Protected text goes back for its alias, or else about as far along as it stood.
        """
        cells = [*(c.upper() if self.capitals else c for c in respell(translation, self.letters)), ""]
        waiting = {span.alias: span for span in self.protected if span.alias}
        for match in ALIAS.finditer(translation) if waiting else ():
            found = waiting.pop(made_up_name(match[1]), None)
            cells[match.start() : match.end()] = cells_for(found.text if found else "", len(match[0]))
        lost = [span for span in self.protected if not span.alias or span.alias in waiting]
        if lost := lost + self._write_numbers(translation, cells):
            self._guess_places(sorted(lost), translation, cells)
        return cells

    def _write_numbers(self, translation: str, cells: list[str]) -> list[Protected]:
        """Spell each number as the source does. Returns those that have no place in `translation`."""
        if not self.numbers:
            return []
        places = self.find_numbers(translation)
        written = list(NUMBER.finditer(_without_aliases(translation)))
        # Around a made-up number, a model may add the unit that it expects. The real number has its own.
        with_unit = {at: match.span() for match in written for at in range(*match.span())}
        for index, (number, place) in enumerate(zip(self.numbers, places, strict=True)):
            if place and number.alias != number.text and re.search(r"[^-+−\d.,:\s]", number.text):
                start, end = with_unit.get(place[0], place)
                if re.findall("[0-9]+", translation[start:end]) == [number.alias]:
                    places[index] = start, end
        taken = {at for place in places if place for at in range(*place)}
        # A number that the source lacks is most likely what has become of a lost one.
        strays = (match for match in written if taken.isdisjoint(range(*match.span())))
        lost = []
        for number, place in zip(self.numbers, places, strict=True):
            if place and number.alias == number.text and _may_stand(number.text, translation, *place):
                continue
            if place := place or next((stray.span() for stray in strays), None):
                cells[place[0] : place[1]] = cells_for(number.text, place[1] - place[0])
            else:
                lost.append(number)
        made_up = {number.alias: number.text for number in self.numbers if number.alias != number.text}
        for stray in strays:  # The model may repeat a made-up number, which no reader should see.
            if alias := next((alias for alias in made_up if alias in stray[0]), None):
                cells[stray.start() : stray.end()] = cells_for(made_up[alias], len(stray[0]))
        return lost

    def _guess_places(self, lost: list[Protected], translation: str, cells: list[str]) -> None:
        ends = (gap.end() for gap in re.finditer(rf" |[{UNSPACED}]", translation))
        # An empty cell is inside something that has been put back already.
        gaps = [0, *(end for end in ends if cells[end]), len(translation)]
        passed = [0, *accumulate(map(len, self.read))]
        last_word = max((at for at, cell in enumerate(self.read) if cell.isalpha()), default=0)
        inserted = defaultdict(list)
        for span in lost:
            wanted = len(translation) * passed[span.start] / passed[-1]
            nearest = min(gaps, key=lambda gap: abs(gap - wanted))
            at = nearest if span.start < last_word else len(translation.rstrip(".!?。！？ "))
            inserted[at].append(span.text)
        for at, texts in inserted.items():
            before = " " if translation[:at].strip() and translation[at - 1] != " " else ""
            after = " " if cells[at][:1].strip(" .,;:!?。，！？") else ""
            cells[at] = before + " ".join(texts) + after + cells[at]


def _may_stand(number: str, translation: str, start: int, end: int) -> bool:
    """Whether the model's own spelling of `number`, from `start` to `end`, suits its language better."""
    amount = AMOUNT.search(translation, start, end + len(" Milliarden"))
    return bool(AMBIGUOUS.fullmatch(number) or (amount and amount.start() <= end))


def made_up_name(number: int | str) -> str:
    """An alias that a model copies as it would any name. None of them begins another."""
    return f"X{number}Q"


def cells_for(text: str, length: int) -> list[str]:
    """What `length` characters become when `text` replaces them."""
    return [text, *[""] * (length - 1)]


def _without_aliases(translation: str) -> str:
    return ALIAS.sub(lambda match: "\0" * len(match[0]), translation)
