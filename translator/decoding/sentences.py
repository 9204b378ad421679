"""Cut a line into the sentences that a model gets, and the text around them that stays as it is."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import sentencex

from translator.corpus.languages import language_code
from translator.store.bundle import Bundle
from translator.store.seen import UNSPACED
from translator.tokenizer import tidy

_GAP = re.compile(r"(\s*[\t\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*)")  # no sentence runs across these
_MARGIN = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,3}[.)])\s+)*")  # indentation and list marks
_CHINESE_STOP = re.compile(
    r"(?<=[。！？])(?=[^。！？”’」』）\s])"
)  # sentencex misses one before a Latin letter
_ADDRESS = re.compile(
    rf"(?:\b(?:https?|ftp)://|\bwww\.)[^\s<>\"“”，。！？；（）{UNSPACED}]*[\w/=#&%](?<![{UNSPACED}])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    re.ASCII,
)
_WORD = re.compile(rf"[^\W{UNSPACED}]+")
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
        total = sum(map(len, self.chunks))
        gaps = [gap.end() for gap in re.finditer(rf" |[{UNSPACED}]", translation)] + [len(translation)]
        for i, kept in enumerate(self.kept):
            if self.marked and _stands_in(kept) and (at := translation.find(_mark(i))) >= 0:
                places.append((at, at + len(_mark(i)), kept))
                continue
            wanted = len(translation) * sum(map(len, self.chunks[: i + 1])) / total
            if has_words("".join(self.chunks[i + 1 :])):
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
class Line:
    parts: list[str | Sentence]
    foreign: list[str]  # words with letters that the vocabulary lacks

    @property
    def sentences(self) -> list[Sentence]:
        return [part for part in self.parts if isinstance(part, Sentence)]


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def split(text: str, bundle: Bundle) -> Line:
    line = Line([], [])
    for stretch in _GAP.split(text):
        margin = _MARGIN.match(stretch)[0]  # type: ignore[index]
        line.parts.append(margin)
        for sentence in _sentences(stretch[len(margin) :], language_code(bundle.card.source_language)):
            _add(line, sentence, bundle)
    line.parts = [part for part in line.parts if part]
    return line


def _sentences(text: str, language: str) -> Iterator[str]:
    """Joined, these are `text`."""
    addresses = [match.span() for match in _ADDRESS.finditer(text)]
    cuts, at = {match.end() for match in _CHINESE_STOP.finditer(text)}, 0
    for sentence in sentencex.segment(language, text):
        at = max(at, text.find(sentence.strip(), at))
        cuts.add(at)
        at += len(sentence.strip())
    inner = sorted(cut for cut in cuts if not any(start < cut < end for start, end in addresses))
    return (text[start:end] for start, end in zip([0, *inner], [*inner, len(text)], strict=True))


def _add(line: Line, text: str, bundle: Bundle) -> None:
    if not has_words(text):
        line.parts.append(text)
        return
    text = unicodedata.normalize("NFC", text)
    pieces = bundle.tokenizer.source_pieces(re.sub(r"\s", " ", text))
    keep = [False] * len(text)

    def protect(start: int, end: int) -> None:
        keep[start:end] = [True] * (end - start)

    for piece in pieces:
        if not piece.known:
            protect(piece.start, piece.end)
    for word in _WORD.finditer(text):  # half a word would mean nothing
        if any(keep[word.start() : word.end()]):
            protect(*word.span())
    letters = keep.copy()
    for address in _ADDRESS.finditer(text):
        protect(*address.span())
        letters[address.start() : address.end()] = [False] * len(address[0])
    # "k" for each character to keep. Emoji hold joiners and variation marks that T5 would drop unseen.
    shape = "".join(
        "k" if k or c in "\u200d\ufe0f" else " " if c.isspace() else "t"
        for c, k in zip(text, keep, strict=True)
    )

    readable = "".join(c for c, kind in zip(text, shape, strict=True) if kind != "k")
    if len(bundle.tokenizer.encode_sources([readable])[0]) > bundle.card.longest and (
        cut := _seam(text, shape)
    ):
        _add(line, text[:cut], bundle)
        _add(line, text[cut:], bundle)
        return
    line.foreign += filter(
        has_words, "".join(c if k else " " for c, k in zip(text, letters, strict=True)).split()
    )
    start, end = shape.find("t"), shape.rfind("t") + 1
    if not has_words(readable):
        line.parts.append(text)
        return
    # A word or an address at either end may be the subject or the object, so a stand-in keeps it inside.
    marked = bundle.card.pretrained is not None
    if marked and _stands_in(text[:start]):
        start = len(text) - len(text.lstrip())
    if marked and _stands_in(text[end:]):
        end = len(text.rstrip())
    edges = [
        start,
        *(at for run in re.compile(r"k(?:[k ]*k)?").finditer(shape, start, end) for at in run.span()),
        end,
    ]
    runs = [text[a:b] for a, b in zip(edges, edges[1:], strict=False)]
    line.parts += [text[:start], Sentence(runs[::2], runs[1::2], marked), text[end:]]


def _seam(text: str, shape: str) -> int | None:
    """The best place near the middle of what the model reads."""
    readable = [at for at, kind in enumerate(shape) if kind == "t"]
    low, middle, high = (readable[len(readable) * quarter // 4] for quarter in (1, 2, 3))
    for seam in _SEAMS:
        if cuts := [m.end() for m in seam.finditer(text, low, high) if shape[m.end() - 1] != "k"]:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return None


def _stands_in(kept: str) -> bool:
    return any(map(str.isalnum, kept))


def _mark(index: int) -> str:
    """A made-up name, which a pretrained model copies. No mark begins another."""
    return f"X{index + 1}Q"
