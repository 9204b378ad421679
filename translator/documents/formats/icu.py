"""ICU messages, as Lingui, FormatJS and Java write them.

We found {n, plural, one {# house} other {# houses}} nearby.

Each branch is translated as a passage of its own. In the sentence around it, the whole argument is one copy.
"""

import re
from collections.abc import Callable

from translator.documents.markup import Mark, Parts, check_depth

# An argument with a type shows that a catalogue is in this syntax. A bare {name} could be Python's,
# and {{price, number}} is i18next's.
TYPED_ARGUMENT = re.compile(
    r"(?<!\{)\{\s*+[\w.]++\s*+,\s*+"
    r"(?i:plural|select|selectordinal|choice|number|date|time|duration|ordinal|spellout)\s*+[,}]"
)
_SIMPLE = re.compile(r"\{\s*+[\w.]++\s*+(?:,\s*+\w++\s*+(?:,(?:[^{}]++|\{[^{}]*+\})*+)?)?\}")
_BRANCHING = re.compile(
    r"\{\s*+[\w.]++\s*+,\s*+(?P<type>(?i:plural|selectordinal|select))\s*+,(?:\s*+offset\s*+:\s*+\d++)?"
)
_SELECTOR = re.compile(r"\s*+[^\s{}]++\s*+\{")
_END = re.compile(r"\s*+\}")
# An apostrophe before a sign of the syntax quotes everything up to the next single apostrophe.
_QUOTED = r"'[{}%s](?:[^']++|'')*+'?"
_COUNT = r"#(?:(?:st|nd|rd|th)\b)?"  # an ordinal's ending is no word that a model could translate


class _NotIcu(Exception):
    pass


def rewrite(message: str, translate: Callable[[Parts], Parts], line: int) -> str | None:
    """The translated message, or None if it is not valid ICU."""

    def branch(at: int, depth: int, counted: bool) -> tuple[str, int]:
        """The translation of the text from `at` to its closing brace, and where that is. `counted`: # is a number."""
        check_depth(depth, line)
        syntax = re.compile(
            rf"''|{_QUOTED % '#'}|{_COUNT}|[{{}}]|\Z" if counted else rf"''|{_QUOTED % ''}|[{{}}]|\Z"
        )
        start, parts, text = at, Parts(), ""
        while True:
            found = syntax.search(message, at)
            assert found
            text, raw, at = text + message[at : found.start()], found[0], found.end()
            if raw == "''":
                text += "'"
                continue
            parts += [text] if text else []
            if raw in ("}", ""):
                break
            if raw == "{":
                raw, at = argument(found.start(), depth, counted)
            parts.append(Mark("copy", raw))
            text = ""
        if (raw == "}") != (depth > 0):
            raise _NotIcu
        return _write(translate(parts), counted, always_double="''" in message[start:at]), found.start()

    def argument(at: int, depth: int, counted: bool) -> tuple[str, int]:
        if not (head := _BRANCHING.match(message, at)):
            if not (simple := _SIMPLE.match(message, at)):
                raise _NotIcu
            return simple[0], simple.end()
        raw, at = head[0], head.end()
        while selector := _SELECTOR.match(message, at):
            text, at = branch(selector.end(), depth + 1, counted or head["type"].lower() != "select")
            raw, at = f"{raw}{selector[0]}{text}}}", at + 1
        if not (end := _END.match(message, at)):
            raise _NotIcu
        return raw + end[0], end.end()

    try:
        return branch(0, 0, counted=False)[0]
    except _NotIcu:
        return None


def _write(parts: Parts, counted: bool, always_double: bool) -> str:
    """Quote what would be read as syntax. In French, the apostrophe of d'{name} would hide the name."""
    signs = "[{}#]" if counted else "[{}]"
    apostrophe = "'" if always_double else r"(?<!\w)'|'(?!\w)"

    def quote(text: str) -> str:
        return re.sub(f"{signs}(?:'*{signs})*'*", r"'\g<0>'", re.sub(apostrophe, "''", text))

    return "".join(quote(part) if isinstance(part, str) else part.raw for part in parts)
