"""ICU messages, as Lingui, FormatJS and Java write them.

We found {n, plural, one {# house} other {# houses}} nearby.
We found {0,choice,0#no houses|1#one house|1<{0} houses} nearby.

Each branch is translated as a passage of its own. In the sentence around it, the whole argument is one copy.
"""

import re
from collections.abc import Callable

from translator.documents.markup import Mark, Parts, check_depth, join, tag_mark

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
_CHOICE = re.compile(r"\{\s*+[\w.]++\s*+,\s*+(?i:choice)\s*+(?=,)")
_LIMIT = re.compile(r"[,|][^#<≤|{}]++[#<≤]")
_END = re.compile(r"\|?\s*+\}")
# An apostrophe before a sign of the syntax quotes everything up to the next single apostrophe.
_QUOTED = r"'[{}%s](?:[^']++|'')*+'?"
_TAG = r"<\w++ (?:[^<>{}]*+\{\w++\})++[^<>{}]*+>"  # one that holds an argument: <a href="{url}">
_IN_PLURAL, _IN_CHOICE = "#", "|#<≤"
_COUNT = r"#(?:(?:st|nd|rd|th)\b)?"  # an ordinal's ending is no word that a model could translate


class _NotIcu(Exception):
    pass


def rewrite(message: str, translate: Callable[[Parts], Parts], line: int, flags: set[str]) -> str | None:
    """The translated message, or None if it is not valid ICU. `flags` are those of its entry."""
    is_java = "java-format" in flags or ("icu-format" not in flags and bool(_CHOICE.search(message)))

    def branch(at: int, depth: int, signs: str) -> tuple[str, int]:
        """The translation of the text from `at` to its end, and where that is. `signs` are syntax, as braces are."""
        check_depth(depth, line)
        own = {_IN_PLURAL: f"{_COUNT}|", _IN_CHOICE: r"\||'{4}|"}.get(signs, "")
        syntax = re.compile(rf"{own}''|{_QUOTED % signs}|{_TAG}|[{{}}]|\Z")
        start, parts, text = at, Parts(), ""
        while True:
            found = syntax.search(message, at)
            assert found
            text, raw, at = text + message[at : found.start()], found[0], found.end()
            if raw in ("''", "''''"):
                text += "'"
                continue
            parts += [text] if text else []
            if raw in ("}", "|", ""):
                break
            if raw == "{":
                raw, at = argument(found.start(), depth, signs)
            parts.append(tag_mark(raw) if raw[0] == "<" else Mark("copy", raw))
            text = ""
        if bool(raw) != (depth > 0):
            raise _NotIcu
        parts = translate(parts)
        # Java reads a choice that holds a brace for a second time, and each reading takes away one layer of quotes.
        if is_java and signs == _IN_CHOICE and "{" in join(parts):
            parts = _quote(parts, "", always_double=True)
        return join(_quote(parts, signs, always_double=is_java or "''" in message[start:at])), found.start()

    def argument(at: int, depth: int, signs: str) -> tuple[str, int]:
        if not (head := _BRANCHING.match(message, at) or _CHOICE.match(message, at)):
            if not (simple := _SIMPLE.match(message, at)):
                raise _NotIcu
            return simple[0], simple.end()
        raw, at = head[0], head.end()
        while head.re is _CHOICE and (limit := _LIMIT.match(message, at)):
            text, at = branch(limit.end(), depth + 1, _IN_CHOICE)
            raw += limit[0] + text
        while head.re is _BRANCHING and (selector := _SELECTOR.match(message, at)):
            counted = signs == _IN_PLURAL or head["type"].lower() != "select"
            text, at = branch(selector.end(), depth + 1, _IN_PLURAL if counted else "")
            raw, at = f"{raw}{selector[0]}{text}}}", at + 1
        if not (end := _END.match(message, at)):
            raise _NotIcu
        return raw + end[0], end.end()

    try:
        return branch(0, 0, "")[0]
    except _NotIcu:
        return None


def _quote(parts: Parts, signs: str, always_double: bool) -> Parts:
    """Quote what would be read as syntax. In French, the apostrophe of d'{name} would hide the name."""
    apostrophe = "'" if always_double else r"(?<!\w)'|'(?!\w)"

    def quote(text: str) -> str:
        return re.sub(f"[{{}}{signs}](?:'*[{{}}{signs}])*'*", r"'\g<0>'", re.sub(apostrophe, "''", text))

    return [quote(part) if isinstance(part, str) else part for part in parts]
