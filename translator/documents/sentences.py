"""Cut a line into the sentences that a model gets, and the text around them that stays as it is."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import sentencex

from translator.documents.letters import Rules, restore_letters
from translator.documents.markup import ADDRESS, has_words
from translator.store.checkpoint import Checkpoint
from translator.text.languages import UNSPACED, language_code

PRIVATE = 0xF0000  # Unicode leaves the characters from here on to each program. Ours stand for copied markup.
_PRIVATE = re.compile(f"[{chr(PRIVATE)}-\U0010ffff]")
WINDOW, OVERLAP = 2000, 200  # characters
_BREAKS = r"\t\r\v\f\x1c-\x1e\x85\u2028\u2029"  # no sentence runs across these
# A match may begin only where the white space does. Otherwise a long run is read again from each place in it.
_GAP = re.compile(rf"(?<!\s)([^\S{_BREAKS}]*+[{_BREAKS}]\s*)")
_MARGIN = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,3}[.)])\s+)*")  # indentation and list marks
# sentencex misses a Chinese stop before a Latin letter.
_CHINESE_STOP = re.compile(r"(?<=[。！？])(?=[^。！？”’」』）\s])")
_OPENER = re.compile(r"""[(\[{"“‘«„（「『]|(?<!\w)'""")
# A sentence goes on after a quotation in: "Why?" she asked. In Japanese a particle follows the bracket.
_GOES_ON = re.compile(r"""[)\],;」』]|(?<=[)\]"”’'»] )[a-zà-ÿ]|(?<=[」』）])(?:と|って|[をがはの]|など)""")
# A model may change the case of an alias, or put a space into it.
ALIAS = re.compile(r"[Xx] ?([0-9]{1,6}) ?[Qq]")
# Web and mail addresses, keycap emoji, copied markup, and whatever looks like one of our aliases.
_VERBATIM = re.compile(rf"{ADDRESS}|[0-9]\ufe0f?\u20e3|{_PRIVATE.pattern}|{ALIAS.pattern}")
_WORD = re.compile(rf"[^\W{UNSPACED}]+")
_TOKEN = re.compile(rf"[^\s{UNSPACED}，。！？；]+")
# Where to split a long sentence, from the best place to the worst.
_SEAMS = [re.compile(seam) for seam in (r"[.!?;:]\s|[；：]", r",\s|[，、]", r"\s", r".")]


class Protected(NamedTuple):
    """Text inside a sentence that the model can't read, or must not change."""

    start: int
    text: str
    alias: str  # the made-up name that the model reads in its place, or none


@dataclass(frozen=True)
class Sentence:
    source: str
    read: list[str]  # what the model reads for each character of `source`
    protected: list[Protected]
    capitals: bool  # whether the model reads it in ordinary case, so that its translation needs them back
    letters: Rules

    @cached_property
    def text(self) -> str:
        """What the model reads."""
        return "".join(self.read)

    def miscopied(self, translation: str) -> list[str]:
        """The protected texts whose aliases are not in `translation` exactly once."""
        counts = Counter(_alias(match[1]) for match in ALIAS.finditer(translation))
        return [span.text for span in self.protected if span.alias and counts[span.alias] != 1]

    def restore(self, translation: str) -> str:
        return self.source if translation == self.text else "".join(self.write(translation))

    def write(self, translation: str) -> list[str]:
        """What each character of the model's translation becomes, and then its end.

        Protected text goes back for its alias, or else about as far along as it stood.
        """
        cells = [*(c.upper() if self.capitals else c for c in restore_letters(translation, self.letters)), ""]
        waiting = {span.alias: span for span in self.protected if span.alias}
        for match in ALIAS.finditer(translation) if waiting else ():
            found = waiting.pop(_alias(match[1]), None)
            cells[match.start() : match.end()] = [found.text if found else "", *[""] * (len(match[0]) - 1)]
        gaps = [0, *(gap.end() for gap in re.finditer(rf" |[{UNSPACED}]", translation)), len(translation)]
        passed = [0, *accumulate(map(len, self.read))]
        last_word = max(at for at, cell in enumerate(self.read) if cell.isalpha())
        inserted = defaultdict(list)
        for span in self.protected:
            if not span.alias or span.alias in waiting:
                wanted = len(translation) * passed[span.start] / passed[-1]
                nearest = min(gaps, key=lambda gap: abs(gap - wanted))
                at = nearest if span.start < last_word else len(translation.rstrip(".!?。！？ "))
                inserted[at].append(span.text)
        for at, texts in inserted.items():
            before, after = at > 0 and translation[at - 1] != " ", translation[at : at + 1].isalnum()
            cells[at] = " " * before + " ".join(texts) + " " * after + cells[at]
        return cells


@dataclass
class SplitLine:
    """Joined, `parts` are the line. The other fields are what the warnings about it are made from."""

    parts: list[str | Sentence] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)  # words with letters that the vocabulary lacks
    miscopied: list[str] = field(default_factory=list)  # protected texts that the model dropped or repeated
    unplaced: list[str] = field(default_factory=list)  # words whose tags found none to go around
    reordered: list[str] = field(default_factory=list)  # placeholders that the model wanted in another order

    @property
    def sentences(self) -> list[Sentence]:
        return [part for part in self.parts if isinstance(part, Sentence)]


def copies_aliases(checkpoint: Checkpoint) -> bool:
    """Whether the model can be trusted to carry a made-up name into its translation.

    A pretrained model spells it again. One of our own reads it as a new name, and so as a placeholder.
    """
    return checkpoint.metadata.pretrained is not None or checkpoint.tokenizer.copies


def split(text: str, checkpoint: Checkpoint, letters: Rules = ()) -> SplitLine:
    line, language = SplitLine(), language_code(checkpoint.metadata.source_language)
    for stretch in _GAP.split(text):
        margin = _MARGIN.match(stretch)[0]  # type: ignore[index]
        line.parts.append(margin)
        for sentence in _sentences(stretch[len(margin) :], language):
            _add(line, sentence, checkpoint, letters)
    line.parts = [part for part in line.parts if part]
    return line


def _sentences(text: str, language: str) -> Iterator[str]:
    """Joined, these are `text`."""
    in_addresses = {at for match in _VERBATIM.finditer(text) for at in range(match.start() + 1, match.end())}
    cuts = {match.end() for match in _CHINESE_STOP.finditer(text)}
    # sentencex keeps a whole quotation together, and a model that gets many sentences drops some.
    unquoted = _PRIVATE.sub("X", _OPENER.sub(" ", text))
    for start in _starts(unquoted, language):
        cut = start
        while cut and text[cut - 1] != unquoted[cut - 1]:
            cut -= 1
        if not _GOES_ON.match(text, start):
            cuts.add(cut)
    inner = sorted(cuts - in_addresses)
    return (text[start:end] for start, end in zip([0, *inner], [*inner, len(text)], strict=True))


def _starts(text: str, language: str) -> Iterator[int]:
    """Where sentences begin. sentencex's time can grow with the square of its text, so it reads a window at a time."""
    for first in range(0, len(text), WINDOW):
        # Each window overlaps its neighbours, so that a stop near its edge is judged with the words around it.
        offset = max(0, first - OVERLAP)
        window, at = text[offset : first + WINDOW + OVERLAP], 0
        for sentence in map(str.strip, sentencex.segment(language, window)):
            at = max(at, window.find(sentence, at))
            if first <= offset + at < first + WINDOW:
                yield offset + at
            at += len(sentence)


def _add(line: SplitLine, text: str, checkpoint: Checkpoint, letters: Rules) -> None:
    if not has_words(text):
        line.parts.append(text)
        return
    aliased = copies_aliases(checkpoint)
    mask, foreign = _mask(text, checkpoint, aliased)
    if not has_words("".join(c for c, kind in zip(text, mask, strict=True) if kind == "t")):
        line.parts.append(text)
        line.foreign += foreign
        return
    start, end = mask.find("t"), mask.rfind("t") + 1
    # A word or an address at either end may be the subject or the object, so an alias keeps it inside.
    if aliased and _needs_alias(text[:start]):
        start = len(text) - len(text.lstrip())
    if aliased and _needs_alias(text[end:]):
        end = len(text.rstrip())
    sentence = _sentence(text[start:end], mask[start:end], checkpoint, letters)
    pieces = checkpoint.tokenizer.source_pieces(sentence.text)
    if len(pieces) > checkpoint.metadata.longest and (cut := _seam(text, mask)):
        _add(line, text[:cut], checkpoint, letters)
        _add(line, text[cut:], checkpoint, letters)
    else:
        line.parts += [text[:start], sentence, text[end:]]
        line.foreign += foreign


def _sentence(text: str, mask: str, checkpoint: Checkpoint, letters: Rules) -> Sentence:
    readable = "".join(c if kind == "t" else " " for c, kind in zip(text, mask, strict=True))
    capitals = all(c.isupper() for c in readable if c.isalpha())
    read, protected = list(_ordinary_case(readable, checkpoint) if capitals else readable), []
    for number, run in enumerate(re.finditer(r"k(?:[k ]*k)?", mask), 1):
        start, end = run.span()
        alias = _alias(number) if copies_aliases(checkpoint) and _needs_alias(text[start:end]) else ""
        protected.append(Protected(start, text[start:end], alias))
        read[start:end] = [alias, *[""] * (end - start - 1)]
    # The model reads single spaces, and none at either end.
    previous, last = " ", max(at for at, cell in enumerate(read) if cell.strip())
    for at, cell in enumerate(read):
        if cell == " " and (previous == " " or at > last):
            read[at] = ""
        previous = cell or previous
    return Sentence(text, read, protected, capitals, letters)


def _ordinary_case(text: str, checkpoint: Checkpoint) -> str:
    """Each word in the case that takes the fewest pieces, which is the one that the vocabulary saw most."""

    def usual(word: re.Match[str]) -> str:
        forms = [word[0].lower(), word[0].capitalize(), word[0]][word.start() == first :]
        forms = [form for form in forms if len(form) == len(word[0])]
        return min(forms, key=lambda form: len(checkpoint.tokenizer.source_pieces(form)))

    words = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
    first = next((word.start() for word in words.finditer(text)), 0)
    return words.sub(usual, text)


def _mask(text: str, checkpoint: Checkpoint, aliased: bool) -> tuple[str, list[str]]:
    """For each character, "t" to translate it, "k" to keep it, or a space; and the words that can't be spelt."""
    mask = [" " if c.isspace() else "t" for c in text]

    def keep(start: int, end: int) -> None:
        mask[start:end] = "k" * (end - start)

    for piece in checkpoint.tokenizer.source_pieces(re.sub(r"\s", " ", text)):
        if not piece.known:
            keep(piece.start, piece.end)
    if text.isascii() and "k" not in mask and not _VERBATIM.search(text):  # most sentences keep nothing
        return "".join(mask), []
    for token in _TOKEN.finditer(text) if aliased else ():
        # A path or a formula stays in one piece. So does "1½", which T5's tokenizer would read as 112.
        kinds = zip(token[0], mask[token.start() : token.end()], strict=True)
        if any(unicodedata.category(c) == "No" or (kind == "k" and _technical(c)) for c, kind in kinds):
            keep(token.start(), token.start() + len(token[0].rstrip(".,;:!?")))
    for word in _WORD.finditer(text):  # half a word would mean nothing
        if "k" in mask[word.start() : word.end()]:
            keep(*word.span())
    unspelt = _VERBATIM.sub(lambda match: " " * len(match[0]), text)
    words = "".join(c if kind == "k" else " " for c, kind in zip(unspelt, mask, strict=True)).split()
    # Emoji hold joiners and variation marks that T5 would drop unseen.
    for match in chain(_VERBATIM.finditer(text), re.finditer("[\u200d\ufe0f]", text)):
        keep(*match.span())
    return "".join(mask), list(filter(has_words, words))


def _seam(text: str, mask: str) -> int | None:
    """The best place near the middle of what the model reads."""
    readable = [at for at, kind in enumerate(mask) if kind == "t"]
    low, middle, high = (readable[len(readable) * quarter // 4] for quarter in (1, 2, 3))
    for seam in _SEAMS:
        if cuts := [m.end() for m in seam.finditer(text, low, high) if mask[m.end() - 1] != "k"]:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return None


def _technical(character: str) -> bool:
    """A sign of mathematics, money or code, whose place matters more than an emoji's or a quote's."""
    return character in "\\{}^`" or unicodedata.category(character) in ("Sm", "Sc")


def _needs_alias(text: str) -> bool:
    return any(c.isalnum() or _technical(c) or ord(c) >= PRIVATE for c in text)


def _alias(number: int | str) -> str:
    """A made-up name, which the model copies. None of them begins another."""
    return f"X{number}Q"
