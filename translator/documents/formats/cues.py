"""What SRT and WebVTT share: blocks of lines, in which only a cue's text changes.

The cues that one sentence runs over are translated as one passage, in which each boundary is a line break.
"""

import re
from collections.abc import Callable, Iterator
from io import StringIO
from typing import NamedTuple

from translator.documents.markup import (
    Malformed,
    Mark,
    Parts,
    Translate,
    check_length,
    find_markup,
    has_words,
    join,
)

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,9})?"
TIMES = re.compile(rf"\s*+({_TIME})\s*+-->\s*+({_TIME})")
MAX_CUES = 12  # in one passage. Captions with no punctuation would otherwise drift far from their times
LONG_PAUSE, SHORT_PAUSE = 5.0, 1.0  # seconds

# YouTube's captions begin a cue's text with a line of spaces, which does not end the cue.
_LINE = r"(?:.*-->.*+\n[^\S\n]++$(?!(?:\n.*+)??\n.*-->)|[^\S\n]*+\S.*+)"
_BLOCK = re.compile(rf"(?m)^{_LINE}(?:\n{_LINE})*+")
# Many SRT files have the \N of the format that they were converted from.
_LINE_BREAK = re.compile(r"(\n|\\N)")
_TAGS = re.compile(r"<[^<>]*+>|\{\\[^{}]*+\}")
_SPEAKER = re.compile(r"\s*+(?:[-–—]|>>|&gt;&gt;|[A-Z][A-Z .']++:\s)")
_VOICE = re.compile(r"<v[ .][^<>]*+>")
_ENDS_NO_SENTENCE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|vs|e\.g|i\.e)\.\Z")
_ABBREVIATION = re.compile(rf"{_ENDS_NO_SENTENCE.pattern}|\b(?:\w\.\w|etc|Inc|Jr)\.\Z")
_SMALL_WORDS = ("a", "an", "the", "of", "and", "or", "in", "on", "at", "to", "for", "from", "by", "with")
_DOTS = ("...", "…")
_ENDINGS = tuple('.!?…。！？؟।:)]）♪♫"”»」')


class Cue(NamedTuple):
    start: int  # where its text is in the file
    text: str
    line: int
    begins: float  # seconds
    ends: float

    @property
    def words(self) -> str:
        return _TAGS.sub("", self.text).strip()


def rewrite_cues(
    text: str,
    translate: Translate,
    head_length: Callable[[list[str], int], int | None],
    unescape: Callable[[str], str] = str,
    escape: Callable[[str], str] = str,
) -> str:
    """`head_length` gives how many of a block's lines come before a cue's text, or None if it is no cue."""
    result, done = StringIO(), 0
    for cues in _passages(_cues(text, head_length)):
        contents = [[unescape(p) if isinstance(p, str) else p for p in _parts(cue.text)] for cue in cues]
        translated = _translate_together(contents, translate, cues[0].line)
        for cue, parts in zip(cues, translated, strict=False):
            result.write(text[done : cue.start] + join(parts, escape))
            done = cue.start + len(cue.text)
    return result.getvalue() + text[done:]


def _cues(text: str, head_length: Callable[[list[str], int], int | None]) -> Iterator[Cue]:
    number, counted = 1, 0
    for block in _BLOCK.finditer(text):
        number, counted = number + text.count("\n", counted, block.start()), block.start()
        lines = block[0].split("\n", 3)
        if (head := head_length(lines, number)) is None or not (payload := "\n".join(lines[head:])):
            continue
        if "-->" in payload:
            line = number + head + payload.count("\n", 0, payload.index("-->"))
            raise Malformed(line, "there is no blank line before this cue")
        check_length(len(payload), number + head)
        times = TIMES.match(lines[head - 1])
        assert times
        yield Cue(block.end() - len(payload), payload, number + head, *map(_seconds, times.groups()))


def _seconds(time: str) -> float:
    return sum(float(field) * 60**at for at, field in enumerate(reversed(time.replace(",", ".").split(":"))))


def _parts(text: str) -> Parts:
    """A line goes on with the sentence above it, unless another speaker says it."""
    pieces = _LINE_BREAK.split(text)
    parts = find_markup(pieces[0])
    for before, sign, line in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        apart = not before.strip() or _SPEAKER.match(_TAGS.sub("", line)) or _VOICE.match(line.lstrip())
        parts += [Mark("break" if apart else "wrap", sign), *find_markup(line)]
    return parts


def _passages(cues: Iterator[Cue]) -> Iterator[list[Cue]]:
    """The cues in groups that no sentence runs out of."""
    run: list[Cue] = []
    for cue in cues:
        if run and (len(run) == MAX_CUES or not _may_continue(run, cue)):
            yield from _split_unpunctuated(run)
            run = []
        run.append(cue)
    yield from _split_unpunctuated(run)


def _may_continue(run: list[Cue], cue: Cue) -> bool:
    before, after, pause = run[-1].words, cue.words, cue.begins - run[-1].ends
    voices = [voice for each in run for voice in _VOICE.findall(each.text)]
    other_voice = (voice := _VOICE.match(cue.text)) and [voice[0]] != voices[-1:]
    # YouTube's rolling captions repeat the last line of the cue before, or begin with a blank one.
    rolls = cue.text[0].isspace() or after.partition("\n")[0] == before.rpartition("\n")[2]
    if other_voice or rolls or _SPEAKER.match(after) or pause > LONG_PAUSE or cue.begins <= run[-1].begins:
        return False
    # A cue may be a bare number, such as a year, but no sentence begins with such a cue.
    if not (has_words(run[0].words) and any(map(str.isalnum, after))) or after.startswith(tuple("[(（♪♫")):
        return False
    if _plainly_continues(before, after):
        return True
    # "I went to" may go on with "Paris.", but a title does not go on, and nor does a sign in capitals.
    same_case = before.isupper() == after.isupper() or not (has_words(before) and has_words(after))
    return same_case and pause <= SHORT_PAUSE and not (before.endswith(_ENDINGS) or _is_title(before))


def _is_title(text: str) -> bool:
    """Whether its words have capitals as in "The Lord of the Rings". A text all in capitals does not count."""
    words = text.split()
    capitalized = all(not word[0].islower() or word in _SMALL_WORDS for word in words)
    return capitalized and words[-1][0].isupper() and not text.isupper()


def _plainly_continues(before: str, after: str) -> bool:
    if before.endswith(_DOTS):
        return after.startswith(_DOTS) or after[0].islower()
    if before.endswith("."):
        abbreviation = _ABBREVIATION if after[0].islower() else _ENDS_NO_SENTENCE
        return bool(abbreviation.search(before[-8:]))
    goes_on_in_lower_case = after[0].islower() and not before.endswith(tuple("!?)]♪♫"))
    return goes_on_in_lower_case or before.endswith((",", "，", "、", "،"))


def _split_unpunctuated(run: list[Cue]) -> Iterator[list[Cue]]:
    """Cut a run in which no cue has a full stop, except where a sentence plainly goes on.

    Lyrics and most Chinese subtitles never have one, so its lack does not show an unfinished sentence there.
    """
    start = 0
    if run and not any(cue.words.endswith(_ENDINGS) for cue in run):
        for at in range(1, len(run)):
            if not _plainly_continues(run[at - 1].words, run[at].words):
                yield run[start:at]
                start = at
    if run:
        yield run[start:]


def _translate_together(cues: list[Parts], translate: Translate, line: int) -> list[Parts]:
    """The translation of each cue's text. The list is empty if nothing changes."""
    if len(cues) == 1:
        return [] if (result := translate(cues[0], line)) is cues[0] else [result]
    frames = [_frame(cue, first=at == 0, last=at == len(cues) - 1) for at, cue in enumerate(cues)]
    passage = Parts()
    for at, (_, text, _) in enumerate(frames):
        # The line break before a cue is named after the cue's index.
        passage += [Mark("wrap", "", str(at)), *text] if at else text
    if (result := translate(passage, line)) is passage:
        return []
    # A translation may have too few words for every cue. Then a cue keeps showing the text of the one before.
    texts, shown, spread = _cut(result, passage), Parts(), []
    for at, (opening, _, closing) in enumerate(frames):
        shown = texts.get(at, shown)
        spread.append([*opening, *shown, *closing])
    return spread


def _frame(cue: Parts, first: bool, last: bool) -> tuple[Parts, Parts, Parts]:
    """A cue as what opens it, its text, and what closes it.

    Its position, its voice, tags around all of it, and the dots that lead on to another cue stay with the cue.
    """
    start, end = 0, len(cue)
    while isinstance(mark := cue[start], Mark) and mark.kind in ("open", "point"):
        closes = [at for at in range(start, end) if _closes(cue[at], mark)]
        if closes not in ([], [end - 1]):
            break
        start, end = start + 1, end - len(closes)
    opening, text, closing = cue[:start], cue[start:end], cue[end:]
    if not first and isinstance(words := text[0], str):
        text[0] = kept = words.lstrip(" .…") if words.lstrip().startswith(_DOTS) else words.lstrip()
        opening.append(words.removesuffix(kept))
    if not last and isinstance(words := text[-1], str):
        text[-1] = kept = words.rstrip(" .…") if words.rstrip().endswith(_DOTS) else words.rstrip()
        closing.insert(0, words.removeprefix(kept))
    return opening, text, closing


def _cut(translation: Parts, passage: Parts) -> dict[int, Parts]:
    """The text of each cue by its index. A pair of tags that crosses a boundary is closed, and opened again."""
    # The line breaks were placed one by one, so they may have overtaken each other.
    placed = {id(part) for part in translation}
    wraps = (one for one in passage if isinstance(one, Mark) and one.kind == "wrap" and id(one) in placed)
    text, opened = Parts(), list[tuple[Mark, str | Mark]]()
    texts = {0: text}
    for at, part in enumerate(translation):
        if isinstance(part, str):
            pass
        elif part.kind == "wrap" and (part := next(wraps)).name:
            text += [close for _, close in reversed(opened)]
            text = texts[int(part.name)] = [mark for mark, _ in opened]
            continue
        elif part.kind == "open" and (close := next((p for p in translation[at:] if _closes(p, part)), None)):
            opened.append((part, close))
        elif opened and _closes(part, opened[-1][0]):
            opened.pop()
        text.append(part)
    return texts


def _closes(part: str | Mark, opening: Mark) -> bool:
    return isinstance(part, Mark) and part.kind == "close" and part.name == opening.name
