"""Cut a line into the sentences that a model gets, and the text around them that stays as it is."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import sentencex

from translator.languages import UNSPACED, language_code
from translator.store.checkpoint import Checkpoint
from translator.tokenizer import tidy

WINDOW, OVERLAP = 2000, 200  # characters
_BREAKS = r"\t\r\v\f\x1c-\x1e\x85\u2028\u2029"  # no sentence runs across these
# A match may begin only where the white space does. Otherwise a long run is read again from each place in it.
_GAP = re.compile(rf"(?<!\s)([^\S{_BREAKS}]*+[{_BREAKS}]\s*)")
_MARGIN = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,3}[.)])\s+)*")  # indentation and list marks
_CHINESE_STOP = re.compile(
    r"(?<=[。！？])(?=[^。！？”’」』）\s])"
)  # sentencex misses one before a Latin letter
_OPENER = re.compile(r"""[(\[{"“‘«„（「『]|(?<!\w)'""")
_GOES_ON = re.compile(r"""[)\],;]|(?<=[)\]"”’'»] )[a-zà-ÿ]""")  # as in: "Why?" she asked.
# Web and mail addresses, keycap emoji, and whatever looks like one of our stand-ins.
_VERBATIM = re.compile(
    r"(?:\b(?:https?|ftp)://|\bwww\.|(?<![\w.-])[\w.-]{1,64}\.[a-z]{2,3}/)"
    rf"[^\s<>\"“”，。！？；（）{UNSPACED}]*[\w/=#&%](?<![{UNSPACED}])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d\ufe0f?\u20e3|X\d+Q",
    re.ASCII,
)
_WORD = re.compile(rf"[^\W{UNSPACED}]+")
_TOKEN = re.compile(rf"[^\s{UNSPACED}，。！？；]+")
# Where to split a long sentence, from the best place to the worst.
_SEAMS = [re.compile(seam) for seam in (r"[.!?;:]\s|[；：]", r",\s|[，、]", r"\s", r".")]


@dataclass(frozen=True)
class Sentence:
    """`chunks` is what the model can read, around the `kept` text that it can't: one more than those."""

    chunks: list[str]
    kept: list[str]
    marked: bool  # whether a stand-in holds each place; a small model can't copy one

    @property
    def text(self) -> str:
        """What the model reads."""
        marks = [_mark(i) if self.marked and _stands_in(kept) else "" for i, kept in enumerate(self.kept)]
        return tidy("".join(chunk + mark for chunk, mark in zip(self.chunks, [*marks, ""], strict=True)))

    def restore(self, translation: str) -> str:
        """Put the kept text back: for its stand-in, or else about as far along as it stood."""
        places = []
        *passed, total = accumulate(map(len, self.chunks))
        last = max(i for i, chunk in enumerate(self.chunks) if has_words(chunk))
        gaps = [gap.end() for gap in re.finditer(rf" |[{UNSPACED}]", translation)] + [len(translation)]
        for i, kept in enumerate(self.kept):
            if self.marked and _stands_in(kept) and (at := translation.find(_mark(i))) >= 0:
                places.append((at, at + len(_mark(i)), kept))
                continue
            wanted = len(translation) * passed[i] / total
            if i < last:
                at = min([0, *gaps], key=lambda gap: abs(gap - wanted))
            else:
                at = len(translation.rstrip(".!?。！？ "))
            before = " " * (at > 0 and translation[at - 1] != " ")
            places.append((at, at, before + kept + " " * translation[at : at + 1].isalnum()))
        result, done = "", 0
        for start, end, text in sorted(places, key=lambda place: place[:2]):
            result, done = result + translation[done:start] + text, end
        return result + translation[done:]


@dataclass
class SplitLine:
    parts: list[str | Sentence]
    foreign: list[str]  # words with letters that the vocabulary lacks

    @property
    def sentences(self) -> list[Sentence]:
        return [part for part in self.parts if isinstance(part, Sentence)]


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def split(text: str, checkpoint: Checkpoint) -> SplitLine:
    line = SplitLine([], [])
    for stretch in _GAP.split(text):
        margin = _MARGIN.match(stretch)[0]  # type: ignore[index]
        line.parts.append(margin)
        for sentence in _sentences(
            stretch[len(margin) :], language_code(checkpoint.metadata.source_language)
        ):
            _add(line, sentence, checkpoint)
    line.parts = [part for part in line.parts if part]
    return line


def _sentences(text: str, language: str) -> Iterator[str]:
    """Joined, these are `text`."""
    in_addresses = {at for match in _VERBATIM.finditer(text) for at in range(match.start() + 1, match.end())}
    cuts = {match.end() for match in _CHINESE_STOP.finditer(text)}
    # sentencex keeps a whole quotation together, and a model that gets many sentences drops some.
    unquoted = _OPENER.sub(" ", text)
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


def _add(line: SplitLine, text: str, checkpoint: Checkpoint) -> None:
    if not has_words(text):
        line.parts.append(text)
        return
    # Python sorts a run of accents in quadratic time, so a long word is composed in parts.
    text = re.sub(r"\S{1,200}", lambda word: unicodedata.normalize("NFC", word[0]), text)
    marked = checkpoint.metadata.pretrained is not None
    shape, foreign = _shape(text, checkpoint, marked)
    if not has_words("".join(c for c, kind in zip(text, shape, strict=True) if kind == "t")):
        line.parts.append(text)
        line.foreign += foreign
        return
    start, end = shape.find("t"), shape.rfind("t") + 1
    # A word or an address at either end may be the subject or the object, so a stand-in keeps it inside.
    if marked and _stands_in(text[:start]):
        start = len(text) - len(text.lstrip())
    if marked and _stands_in(text[end:]):
        end = len(text.rstrip())
    spans = (run.span() for run in re.compile(r"k(?:[k ]*k)?").finditer(shape, start, end))
    runs = [text[a:b] for a, b in pairwise([start, *chain.from_iterable(spans), end])]
    sentence = Sentence(runs[::2], runs[1::2], marked)
    pieces = checkpoint.tokenizer.source_pieces(sentence.text)
    if len(pieces) > checkpoint.metadata.longest and (cut := _seam(text, shape)):
        _add(line, text[:cut], checkpoint)
        _add(line, text[cut:], checkpoint)
    else:
        line.parts += [text[:start], sentence, text[end:]]
        line.foreign += foreign


def _shape(text: str, checkpoint: Checkpoint, marked: bool) -> tuple[str, list[str]]:
    """For each character, "t" to translate it, "k" to keep it, or a space; and the words that can't be spelt."""
    shape = [" " if c.isspace() else "t" for c in text]

    def keep(start: int, end: int) -> None:
        shape[start:end] = "k" * (end - start)

    for piece in checkpoint.tokenizer.source_pieces(re.sub(r"\s", " ", text)):
        if not piece.known:
            keep(piece.start, piece.end)
    for token in _TOKEN.finditer(text) if marked else ():
        # A path or a formula stays in one piece. So does "1½", which T5's tokenizer would read as 112.
        kinds = zip(token[0], shape[token.start() : token.end()], strict=True)
        if any(unicodedata.category(c) == "No" or (kind == "k" and _technical(c)) for c, kind in kinds):
            keep(token.start(), token.start() + len(token[0].rstrip(".,;:!?")))
    for word in _WORD.finditer(text):  # half a word would mean nothing
        if "k" in shape[word.start() : word.end()]:
            keep(*word.span())
    unspelt = _VERBATIM.sub(lambda match: " " * len(match[0]), text)
    words = "".join(c if kind == "k" else " " for c, kind in zip(unspelt, shape, strict=True)).split()
    # Emoji hold joiners and variation marks that T5 would drop unseen.
    for match in chain(_VERBATIM.finditer(text), re.finditer("[\u200d\ufe0f]", text)):
        keep(*match.span())
    return "".join(shape), list(filter(has_words, words))


def _seam(text: str, shape: str) -> int | None:
    """The best place near the middle of what the model reads."""
    readable = [at for at, kind in enumerate(shape) if kind == "t"]
    low, middle, high = (readable[len(readable) * quarter // 4] for quarter in (1, 2, 3))
    for seam in _SEAMS:
        if cuts := [m.end() for m in seam.finditer(text, low, high) if shape[m.end() - 1] != "k"]:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return None


def _technical(character: str) -> bool:
    """A sign of mathematics, money or code, whose place matters more than an emoji's or a quote's."""
    return character in "\\{}^`" or unicodedata.category(character) in ("Sm", "Sc")


def _stands_in(kept: str) -> bool:
    return any(c.isalnum() or _technical(c) for c in kept)


def _mark(index: int) -> str:
    """A made-up name, which a pretrained model copies. No mark begins another."""
    return f"X{index + 1}Q"
