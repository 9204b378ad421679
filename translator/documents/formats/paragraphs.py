"""Plain text that is wrapped over lines, with blank lines between its paragraphs."""

import re
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise

from translator.documents.markup import Languages, Translate, check_length, find_markup, join
from translator.text.languages import UNSPACED

_ITEM = re.compile(r"\s*+(?:[-*+•>]|#++|\d{1,3}[.)])\s")
_CHINESE_WRAP = re.compile(f"(?<=[{UNSPACED}，。！？；：、])\n(?=[{UNSPACED}])")


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    """Each paragraph, and each item of a list, becomes one line."""
    result = StringIO()
    for number, (first, *rest) in _paragraphs(text):
        wrapped = "\n".join([first.rstrip() if rest else first, *map(str.strip, rest)])
        paragraph = _CHINESE_WRAP.sub("", wrapped).replace("\n", " ")
        check_length(len(paragraph), number)
        result.write(join(translate(find_markup(paragraph), number)) + "\n")
    return result.getvalue()[:-1]


def _paragraphs(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each paragraph's first line, and its lines."""
    first, paragraph = 1, list[str]()
    for number, found in enumerate(re.finditer("(?m)^.*", text), 1):
        line = found[0]
        if paragraph and not (_is_text(paragraph[-1]) and _is_text(line) and not _ITEM.match(line)):
            yield first, paragraph
            first, paragraph = number, []
        paragraph.append(line)
        check_length(len(paragraph), first)
    yield first, paragraph


def _is_text(line: str) -> bool:
    """Not blank, and not a rule such as ------."""
    return any(map(str.isalnum, line))


def looks_wrapped(lines: list[str]) -> bool:
    """Whether many long lines stop in the middle of a sentence, which the next line carries on."""
    broken = sum(
        40 <= len(line) <= 120 and (line[-1].isalpha() or line[-1] == ",") and following[:1].islower()
        for line, following in pairwise(map(str.strip, lines))
    )
    return broken >= max(2, sum(map(_is_text, lines)) / 4)
