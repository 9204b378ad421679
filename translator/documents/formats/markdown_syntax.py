"""Write a translated passage as Markdown, so that its text stays text and its emphasis still holds."""

import re
from itertools import pairwise
from typing import Any

import pyromark
from pyromark import Options

from translator.documents.markup import Mark, Parts

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
)
EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}  # the parser's names, and HTML's
# What would be read as markup anywhere, and what would at the start of a line.
_SPECIAL = re.compile(
    r"[`\[\]]|\\(?![^\W_])|(?<!\s)[*~]|[*~](?!\s)|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w++;)"
)
_BLOCK_START = re.compile(r" *+(?:\d{1,9}(?=[.)](?!\S))|(?=[-+*=>#|]))")


def unpack(event: Any) -> tuple[str, Any]:
    """The name and the details of one of the parser's events."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def escape(text: str, in_cell: bool) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace("|", r"\|" if in_cell else "|")


def write(parts: Parts, in_cell: bool) -> str:
    parts = parts if _emphasis_holds(parts) else list(map(_as_html, parts))
    texts, starts_line = [], not in_cell
    for part, following in pairwise([*parts, ""]):
        text = escape(part, in_cell) if isinstance(part, str) else part.raw
        if isinstance(part, str):
            if starts_line and (block := _BLOCK_START.match(text)):
                text = f"{block[0]}\\{text[block.end() :]}"
            if text.endswith("!") and isinstance(following, Mark) and following.raw.startswith("["):
                text = text[:-1] + r"\!"  # otherwise the link that follows would become an image
        texts.append(text)
        starts_line = "\n" in text if text else starts_line
    return "".join(texts)


def _emphasis_holds(parts: Parts) -> bool:
    """Whether each * and _ still opens or closes. That depends on its neighbours, so the parser is asked."""
    marks = [part for part in parts if isinstance(part, Mark) and part.name in EMPHASIS]
    sketch = "".join(escape(part, False) if isinstance(part, str) else _sketch(part) for part in parts)
    events = map(unpack, pyromark.events(f"Text {sketch}", options=OPTIONS))
    found = [(kind, name) for kind, name in events if kind in ("Start", "End") and name in list(EMPHASIS)]
    return found == [("Start" if mark.kind == "open" else "End", mark.name) for mark in marks]


def _sketch(mark: Mark) -> str:
    """A short substitute for a mark. Emphasis beside it sees only a letter, punctuation or a space."""
    if mark.name in EMPHASIS:
        return mark.raw
    if "\n" in mark.raw and mark.kind in ("wrap", "break"):
        return " "
    return "".join("a" if end.isalnum() else "." for end in mark.raw[:1] + mark.raw[-1:])


def _as_html(part: str | Mark) -> str | Mark:
    if isinstance(part, str) or part.name not in EMPHASIS:
        return part
    tag = EMPHASIS[part.name]
    return part._replace(raw=f"</{tag}>" if part.kind == "close" else f"<{tag}>")
