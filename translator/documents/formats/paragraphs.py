"""Plain text that is wrapped over lines, with blank lines between its paragraphs."""

import re
from itertools import groupby, pairwise

from translator.documents.markup import Languages, Translate, find_markup, join
from translator.text.languages import UNSPACED

_ITEM = re.compile(r"\s*+(?:[-*+•>]|#++|\d{1,3}[.)])\s")
_CHINESE_WRAP = re.compile(f"(?<=[{UNSPACED}，。！？；：、])\n(?=[{UNSPACED}])")


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    """Each paragraph, and each item of a list, becomes one line."""
    lines, starts = text.split("\n"), [0]
    for number, (before, line) in enumerate(pairwise(lines), 1):
        goes_on = _is_text(before) and _is_text(line) and not _ITEM.match(line)
        starts.append(starts[-1] if goes_on else number)
    results = []
    for start, numbers in groupby(range(len(lines)), key=starts.__getitem__):
        first, *rest = (lines[number] for number in numbers)
        wrapped = "\n".join([first.rstrip() if rest else first, *map(str.strip, rest)])
        paragraph = _CHINESE_WRAP.sub("", wrapped).replace("\n", " ")
        results.append(join(translate(find_markup(paragraph), start + 1)))
    return "\n".join(results)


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
