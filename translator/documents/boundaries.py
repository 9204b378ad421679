"""Where one sentence ends and the next begins."""

import re
from collections.abc import Container, Iterator

import sentencex

WINDOW, OVERLAP = 2000, 200  # characters
# sentencex misses a Chinese stop before a Latin letter.
_CHINESE_STOP = re.compile(r"(?<=[。！？])(?=[^。！？”’」』）\s])")
_COPIED_MARKUP = re.compile("[\U000f0000-\U0010ffff]")  # see sentences.PRIVATE
_OPENER = re.compile(r"""[(\[{"“‘«„（「『]|(?<!\w)'""")
# A sentence goes on after a quotation in: "Why?" she asked. In Japanese a particle follows the bracket.
_GOES_ON = re.compile(r"""[)\],;」』]|(?<=[)\]"”’'»] )[a-zà-ÿ]|(?<=[」』）])(?:と|って|[をがはの]|など)""")


def cut_sentences(text: str, language: str, unbreakable: Container[int] = ()) -> list[str]:
    """Joined, these are `text`. None of them begins at a place in `unbreakable`."""
    cuts = {match.end() for match in _CHINESE_STOP.finditer(text)}
    # sentencex keeps a whole quotation together, and a model that gets many sentences drops some.
    unquoted = _COPIED_MARKUP.sub("X", _OPENER.sub(" ", text))
    for start in _starts(unquoted, language):
        cut = start
        while cut and text[cut - 1] != unquoted[cut - 1]:
            cut -= 1
        if not _GOES_ON.match(text, start):
            cuts.add(cut)
    inner = sorted(cut for cut in cuts if cut not in unbreakable)
    return [text[start:end] for start, end in zip([0, *inner], [*inner, len(text)], strict=True)]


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
