"""Cut a line into the sentences that a model gets, and the text around them that stays as it is."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, compress, count

from translator.documents.boundaries import cut_sentences
from translator.documents.letters import rules_for
from translator.documents.markup import ADDRESS, has_words
from translator.documents.protection import ALIAS, Protected, Sentence, cells_for, made_up_name
from translator.store.checkpoint import Checkpoint
from translator.text.languages import UNSPACED, language_code
from translator.text.literals import NUMBER, PATH

PRIVATE = 0xF0000  # Unicode leaves the characters from here on to each program. Ours stand for copied markup.
LONGEST_NUMBER = 32  # characters; a longer one is protected as an address is
_BREAKS = r"\t\r\v\f\x1c-\x1e\x85\u2028\u2029"  # no sentence runs across these
# A match may begin only where the white space does. Otherwise a long run is read again from each place in it.
_GAP = re.compile(rf"(?<!\s)([^\S{_BREAKS}]*+[{_BREAKS}]\s*)")
_MARGIN = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,3}[.)])\s+)*")  # indentation and list marks
# Web and mail addresses, paths, keycap emoji, copied markup, and whatever looks like one of our aliases.
_VERBATIM = re.compile(rf"{ADDRESS}|{PATH}|[0-9]\ufe0f?\u20e3|[{chr(PRIVATE)}-\U0010ffff]|{ALIAS.pattern}")
# Chinese counts in ten thousands and numbers its months: 500万 is 5 million, and 3月 is March.
_CONVERTED = re.compile(r"\s?[万萬亿億千百兆月만억월]")
_SCALE = re.compile(r"\s?(?:thousand|[bm]illi[oa]|trillion)", re.IGNORECASE)
_WORD = re.compile(rf"[^\W{UNSPACED}]+")
_TOKEN = re.compile(rf"[^\s{UNSPACED}，。！？；]+")
# Where to split a long sentence, from the best place to the worst.
_SEAMS = [re.compile(seam) for seam in (r"[.!?;:]\s|[；：]", r",\s|[，、]", r"\s", r".")]


@dataclass
class SplitLine:
    """Joined, `parts` are the line. The other fields are what the warnings about it are made from."""

    parts: list[str | Sentence] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)  # words with letters that the vocabulary lacks
    miscopied: list[str] = field(default_factory=list)  # numbers and protected texts that the model lost
    unplaced: list[str] = field(default_factory=list)  # words whose tags found none to go around
    reordered: list[str] = field(default_factory=list)  # placeholders that the model wanted in another order

    @property
    def sentences(self) -> list[Sentence]:
        return [part for part in self.parts if isinstance(part, Sentence)]


class Splitter:
    """Splits lines for one model, which is to translate them into the language that --to names."""

    def __init__(self, checkpoint: Checkpoint, to: str | None) -> None:
        self.metadata, self.tokenizer = checkpoint.metadata, checkpoint.tokenizer
        self.target = language_code(self.metadata.target(to))
        self.letters = rules_for(self.target, self.tokenizer.target, self.metadata.pretrained)
        # A pretrained model spells a made-up name again. One of ours reads it as a new name, and copies that.
        self.copies_aliases = self.metadata.pretrained is not None or self.tokenizer.copies
        self.keeps_numbers = not (self.tokenizer.copier and self.tokenizer.copier.rewrites_numbers)

    def split(self, text: str) -> SplitLine:
        line, language = SplitLine(), language_code(self.metadata.source_language)
        for stretch in _GAP.split(text):
            margin = _MARGIN.match(stretch)[0]  # type: ignore[index]
            line.parts.append(margin)
            stretch = stretch[len(margin) :]
            unbreakable = _inside(_VERBATIM, stretch) | _inside(NUMBER, stretch)
            for sentence in cut_sentences(stretch, language, unbreakable):
                self._add(line, sentence)
        line.parts = [part for part in line.parts if part]
        return line

    def simplify_lost_numbers(self, sentence: Sentence, translation: str) -> Sentence:
        """`sentence`, with a plain made-up number for each one that `translation` lacks. Any model copies those."""
        copier, read, numbers = self.tokenizer.copier, list(sentence.read), list(sentence.numbers)
        unused = (text for text in map(str, count(731)) if text not in sentence.text)
        plain = (text for text in unused if not (copier and copier.knows(text)))
        for index, place in enumerate(sentence.find_numbers(translation)):
            if not place and self.copies_aliases:
                number = numbers[index] = numbers[index]._replace(alias=next(plain))
                length = len(number.text)
                read[number.start : number.start + length] = cells_for(number.alias, length)
        return replace(sentence, read=read, numbers=numbers)

    def _add(self, line: SplitLine, text: str) -> None:
        if not has_words(text):
            line.parts.append(text)
            return
        mask, foreign = self._mask(text)
        if not has_words(NUMBER.sub("", _readable(text, mask))):
            line.parts.append(text)
            line.foreign += foreign
            return
        start, end = mask.find("t"), mask.rfind("t") + 1
        # A word or an address at either end may be the subject or the object, so an alias keeps it inside.
        if self.copies_aliases and _needs_alias(text[:start]):
            start = len(text) - len(text.lstrip())
        if self.copies_aliases and _needs_alias(text[end:]):
            end = len(text.rstrip())
        sentence = self._sentence(text[start:end], mask[start:end])
        too_long = len(self.tokenizer.source_pieces(sentence.text)) > self.metadata.longest
        if too_long and (cut := _seam(text, mask)):
            self._add(line, text[:cut])
            self._add(line, text[cut:])
        else:
            line.parts += [text[:start], sentence, text[end:]]
            line.foreign += foreign

    def _sentence(self, text: str, mask: str) -> Sentence:
        readable = _readable(text, mask)
        capitals = all(c.isupper() for c in NUMBER.sub("", readable) if c.isalpha())
        read, protected = list(self._ordinary_case(readable) if capitals else readable), []
        for index, run in enumerate(re.finditer(r"k(?:[k ]*k)?", mask), 1):
            start, end = run.span()
            alias = made_up_name(index) if self.copies_aliases and _needs_alias(text[start:end]) else ""
            protected.append(Protected(start, text[start:end], alias))
            read[start:end] = cells_for(alias, end - start)
        # The model reads single spaces, and none at either end.
        previous, last = " ", max(at for at, cell in enumerate(read) if cell.strip())
        for at, cell in enumerate(read):
            if cell == " " and (previous == " " or at > last):
                read[at] = ""
            previous = cell or previous
        translated = (number for number in self._numbers(text) if mask[number.start()] == "t")
        numbers = [Protected(number.start(), number[0], number[0]) for number in translated]
        sentence = Sentence(text, read, protected, capitals, self.letters, numbers)
        # Two numbers that only an emoji parts are read as one, so neither can be looked for.
        return replace(sentence, numbers=list(compress(numbers, sentence.find_numbers(sentence.text))))

    def _numbers(self, text: str) -> Iterator[re.Match[str]]:
        """The numbers that the translation must repeat."""
        for number in NUMBER.finditer(text) if self.keeps_numbers else ():
            scaled = self.target in ("zh", "ja", "ko") and _SCALE.match(text, number.end())
            if not (scaled or _CONVERTED.match(text, number.end())):
                yield number

    def _ordinary_case(self, text: str) -> str:
        """Each word in the case that takes the fewest pieces, which is the one that the vocabulary saw most."""

        def usual(word: re.Match[str]) -> str:
            forms = [word[0].capitalize(), word[0]]
            if word.start() != first:  # A sentence's first word keeps its capital.
                forms.insert(0, word[0].lower())
            forms = [form for form in forms if len(form) == len(word[0])]
            return min(forms, key=lambda form: len(self.tokenizer.source_pieces(form)))

        words = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
        first = next((word.start() for word in words.finditer(text)), 0)
        return words.sub(usual, text)

    def _mask(self, text: str) -> tuple[str, list[str]]:
        """For each character, "t" to translate it, "k" to keep it, or a space; and the words that can't be spelt."""
        mask = [" " if c.isspace() else "t" for c in text]

        def keep(start: int, end: int) -> None:
            mask[start:end] = "k" * (end - start)

        # If the model can't spell a number, it gets a plain one in a second try.
        numbers = [number.span() for number in self._numbers(text)]
        exempt = {at for span in numbers for at in range(*span)} if self.copies_aliases else set()
        for piece in self.tokenizer.source_pieces(re.sub(r"\s", " ", text)):
            if not piece.known and not exempt.issuperset(range(piece.start, piece.end)):
                keep(piece.start, piece.end)
        if text.isascii() and not (numbers or "k" in mask or _VERBATIM.search(text)):
            return "".join(mask), []  # Most sentences keep nothing.
        for token in _TOKEN.finditer(text) if self.copies_aliases else ():
            # A formula stays in one piece. So does "1½", which T5's tokenizer would read as 112.
            kinds = zip(token[0], mask[token.start() : token.end()], strict=True)
            if any(unicodedata.category(c) == "No" or (kind == "k" and _technical(c)) for c, kind in kinds):
                keep(token.start(), token.start() + len(token[0].rstrip(".,;:!?")))
        for word in _WORD.finditer(text):  # Half a word would mean nothing.
            if "k" in mask[word.start() : word.end()]:
                keep(*word.span())
        unspelt = NUMBER.sub(_blank, _VERBATIM.sub(_blank, text))
        words = "".join(c if kind == "k" else " " for c, kind in zip(unspelt, mask, strict=True)).split()
        # Emoji hold joiners and variation marks that T5 would drop unseen.
        for match in chain(_VERBATIM.finditer(text), re.finditer("[\u200d\ufe0f]", text)):
            keep(*match.span())
        for start, end in numbers:
            if "k" in mask[start:end] or end - start > LONGEST_NUMBER:
                keep(start, end)
        return "".join(mask), list(filter(has_words, words))


def _seam(text: str, mask: str) -> int | None:
    """The best place near the middle of what the model reads."""
    readable = [at for at, kind in enumerate(mask) if kind == "t"]
    low, middle, high = (readable[len(readable) * quarter // 4] for quarter in (1, 2, 3))
    in_numbers = _inside(NUMBER, text, LONGEST_NUMBER)
    for seam in _SEAMS:
        ends = (match.end() for match in seam.finditer(text, low, high))
        if cuts := [end for end in ends if mask[end - 1] != "k" and end not in in_numbers]:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return None


def _inside(pattern: re.Pattern[str], text: str, longest: float = math.inf) -> set[int]:
    """The places where a cut would part a match."""
    matches = (match for match in pattern.finditer(text) if len(match[0]) <= longest)
    return {at for match in matches for at in range(match.start() + 1, match.end())}


def _readable(text: str, mask: str) -> str:
    return "".join(c if kind == "t" else " " for c, kind in zip(text, mask, strict=True))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _technical(character: str) -> bool:
    """A sign of mathematics, money or code, whose place matters more than an emoji's or a quote's."""
    return character in "\\{}^`" or unicodedata.category(character) in ("Sm", "Sc")


def _needs_alias(text: str) -> bool:
    return any(c.isalnum() or _technical(c) or ord(c) >= PRIVATE for c in text)
