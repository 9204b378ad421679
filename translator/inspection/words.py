"""A model reads pieces and people read words. This groups the one into the other."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from translator.errors import UsageError
from translator.text.languages import UNSPACED
from translator.text.segmentation import HAN, chinese_words
from translator.text.tokenizer import Piece, Tokenizer, tidy

TASK, START, END = "<task>", "<start>", "<end>"
SPACE = "▁"  # a piece of its own before a word whose first letters have no piece that includes it

_LETTER = rf"[^\W{UNSPACED}]"
# An elided French word stands apart, so that the "il" of "qu'il" has a row of its own; "didn't" is whole.
_WORD = re.compile(
    rf"(?:[cdjlmnst]|{_LETTER}*qu)['’](?={_LETTER})|{_LETTER}+(?:(?:['’-]|(?<=\d)[.,](?=\d)){_LETTER}+)*|\S",
    re.IGNORECASE,
)


class Word(NamedTuple):
    """One row or column of a map: a word, a piece, or a token that the user did not type."""

    text: str
    positions: range  # of its pieces, in the model's input
    start: int | None = None  # its place in the sentence, in characters

    @property
    def special(self) -> bool:
        return self.start is None


def group(text: str, pieces: Sequence[Piece], first: int, by_piece: bool) -> list[Word]:
    """The words of `text`, whose pieces begin at position `first`; or with `by_piece`, the pieces themselves.

    A piece is never cut, so words that share one stay together.
    """
    if by_piece:
        return [Word(p.text, range(at, at + 1), p.start) for at, p in enumerate(pieces, first)]
    # Vowel signs and accents belong to their letter, though \w leaves them out.
    letters = "".join("a" if unicodedata.category(c).startswith("M") else c for c in text)
    ends = {match.end() for match in _WORD.finditer(letters)}
    for end, part in zip(accumulate(map(len, parts := chinese_words(text))), parts, strict=True):
        if re.fullmatch(f"[{HAN}]+", part):  # so far, each of its characters has counted as a word
            ends -= set(range(end - len(part) + 1, end))
    words: list[Word] = []
    begin, start = first, 0
    for after, piece in enumerate(pieces, first + 1):
        span = text[start : piece.end]
        if span.strip() and (start + len(span.rstrip()) in ends or span[-1] == " "):
            words.append(Word(span.strip(), range(begin, after), piece.end - len(span.lstrip())))
            begin, start = after, piece.end
    if begin < (after := first + len(pieces)):  # the last pieces end no word
        if rest := text[start:].strip():
            words.append(Word(rest, range(begin, after), text.index(rest, start)))
        elif words:
            words[-1] = words[-1]._replace(positions=range(words[-1].positions.start, after))
        else:
            words.append(Word("<blank>", range(begin, after), 0))
    return words


def spell(tokenizer: Tokenizer, ids: Sequence[int], source: str) -> tuple[str, list[Piece]]:
    """The text of `ids`, and their places in it. Encoding that text again might give other pieces."""
    text = tokenizer.decode(ids, source)
    pieces, start = [], 0
    for count, piece_id in enumerate(ids, 1):
        # Half a character decodes to something else, so its bytes wait for the last of them.
        end = max(start, len(commonprefix([text, tokenizer.decode(ids[:count], source)])))
        pieces.append(Piece(piece_id, tokenizer.target.name(piece_id), start, end, True))
        start = end
    return re.sub(r"[\s\x00-\x1f]", " ", text), pieces


def locate(name: str, words: Sequence[Word], where: str) -> int:
    """The index of the word that a user names. `it#2` is the second "it"."""
    if not (found := matches(name, words)):
        choices = " ".join(name for name, word in zip(names(words), words, strict=True) if not word.special)
        raise UsageError(f"There is no '{name}' in the {where}. Choose one of: {choices}")
    return found[0]


def matches(name: str, words: Sequence[Word]) -> list[int]:
    """The indices of the words that `name` fits, from the one that its number picks."""
    match = re.fullmatch(r"(.+)#(\d{1,9})", name)
    text, nth = (match[1], int(match[2])) if match else (name, 1)
    text, texts = normalised(text), [normalised(word.text) for word in words]
    found = [i for i, each in enumerate(texts) if each == text]
    if not found:  # several groups may spell it, as in "l'animal" or with --pieces: take the longest
        runs = (range(i, j + 1) for j in range(len(texts)) for i in range(j))
        spelling = (run for run in runs if "".join(texts[run.start : run.stop]) == text)
        found = [max(run, key=lambda i: len(texts[i])) for run in spelling]
    if not found and re.fullmatch(f"[{UNSPACED}]+", text):  # a Chinese group may hold several words
        found = [i for i, each in enumerate(texts) if text in each]
    return found[nth - 1 :] if nth else []


def names(words: Sequence[Word]) -> list[str]:
    """What to type for each word."""
    texts = [normalised(word.text) for word in words]
    counts = [texts[: i + 1].count(text) for i, text in enumerate(texts)]
    return [word.text + (f"#{n}" if n > 1 else "") for word, n in zip(words, counts, strict=True)]


def distinct(words: Sequence[Word]) -> list[Word]:
    """`words` with repeats numbered, for a view that takes them out of their order."""
    texts, numbered = [word.text for word in words], zip(words, names(words), strict=True)
    return [word._replace(text=name) if texts.count(word.text) > 1 else word for word, name in numbered]


def normalised(text: str) -> str:
    return tidy(text).casefold().replace("’", "'").lstrip("▁") or text
