"""Prose with inline markup, in the one form that every format is read into: a list of texts and marks."""

import re
import unicodedata
from array import array
from collections.abc import Callable
from itertools import chain
from typing import Literal, NamedTuple

from translator.documents.lines import MAX_LINE
from translator.text.languages import UNSPACED

Kind = Literal["open", "close", "copy", "point", "wrap", "break"]

MAX_DEPTH = 200
CUSTOM_TAG = re.compile(r"</?(?:[a-zA-Z]\w*+-|[A-Z][a-z]++[A-Z])")  # <router-link>, or Vue's <RouterLink>


class Mark(NamedTuple):
    """Markup, which the model never reads.

    open, close: a pair that goes around words, such as <b> and </b>
    copy: it takes a word's place in the sentence, such as `code` or {name}
    point: it sits between words, such as a footnote's number
    wrap: a line break that counts as a space
    break: it ends the sentence, such as <br>
    """

    kind: Kind
    raw: str  # as it is written in the file
    name: str = ""  # an opening and a closing mark of one name make a pair


Parts = list[str | Mark]
# It takes a passage and the number of its line. The result is the same list if nothing has changed.
Translate = Callable[[Parts, int], Parts]


class Languages(NamedTuple):
    """Language tags. A model of one's own may name no language, and then they are "und"."""

    source: str
    target: str


class Malformed(Exception):
    """A file that can't be read in its format."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise Malformed(line, f"it is nested more than {MAX_DEPTH} deep")


def check_length(size: int, line: int) -> None:
    if size > MAX_LINE:
        raise Malformed(line, f"the paragraph there has more than {MAX_LINE:,} characters")


def length(parts: Parts) -> int:
    """In characters, with each mark counted as one."""
    return sum(len(part) if isinstance(part, str) else 1 for part in parts)


def line_starts(text: str | bytes) -> "array[int]":
    breaks = re.finditer("\n", text) if isinstance(text, str) else re.finditer(b"\n", text)
    return array("i", chain([0], (found.end() for found in breaks)))


def join(parts: Parts, escape: Callable[[str], str] = str) -> str:
    return "".join(escape(part) if isinstance(part, str) else part.raw for part in parts)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def clean(text: str) -> str:
    """Without soft hyphens and zero-width spaces, and with composed accents."""
    # Python sorts a run of accents in quadratic time, so a long word is composed in parts.
    visible = re.sub("[\xad\u200b\u2060\ufeff]", "", text)
    return re.sub(r"\S{1,200}", lambda word: unicodedata.normalize("NFC", word[0]), visible)


# These patterns take linear time: each repeat is bounded, or stops at the sign that would begin the next match.
ADDRESS = (
    r"(?a:(?:\b(?:https?|ftp)://|\bwww\.|(?<![\w.-])[\w.-]{1,64}\.[a-z]{2,3}/)"
    rf"[^\s\x1b<>\"“”，。！？；（）{UNSPACED}]*[\w/=#&%]"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
)
_PLACEHOLDER = (
    r"\{\{[^{}]*+\}\}|\{%[^{}]*%\}"  # {{ user }} and {% if user %}
    r"|[$%]?\{/?[\w.\[\]]*+(?:[!:][^{}\s]*+)?\}|(?<!\w)\$[A-Za-z_]{2}\w*"  # {name}, {0:>4}, ${name} and $name
    r"|%[A-Za-z]\w++%(?![-+#.*']*+[\w%(])|%[a-z]++_\w++"  # Symfony's %count%, and Drupal's %site_name
    r"|(?<!\d)%(?:\(\w++\)|\d++\$)?[-+#'\d.*]*+(?:<PRI\w++>|(?:hh|ll|[hlLjzt])?[A-Za-z@])"  # %s, %1$d, %(n).2f
    r"|%<\w++>[-+#\d.]*+[a-z]"  # Ruby's %<name>s
    r"|\$t\([^()\s]++\)|\[_\d\]"  # i18next's $t(key), and Maketext's [_1]
    r"|(?a:\b\w++(?:(?:~[\w+-]{1,9}~|\^[\w+-]{1,9}\^)\w*+)+)"  # Markdown's H~2~O and x^2^
    r"|(?<!\d)%\d(?!\d)|%%"  # Qt's %1, and printf's own percent sign
    r"|(?<![^\s(\[])--[a-z][\w-]*\w"  # a command's --option
)
_RESET = r"\x1b\[(?:(?:0{0,2}|2[1-9]|[34]9)[;m])+(?<=m)"
_COPIED = re.compile(f"({ADDRESS}|{_PLACEHOLDER})")
_INLINE = re.compile(
    rf"(?P<copy>{ADDRESS}|{_PLACEHOLDER}|<code>[^<>]*+</code>|<https?://[^\s<>]*+>"
    r"|(?<![A-Za-z0-9`])(?:(?::[\w:-]{1,30}:)?`[^`\n]++(?<! )`_{0,2}|(?P<ticks>```?)(?!`).{1,1000}?(?P=ticks))(?!`))"
    r"|(?P<tag></?[A-Za-z0-9][\w:.-]*+(?:\s[^<>=]*+=[^<>]*+| ?/)?>|<(?:v|lang)[ .][^<>]*+>)"
    rf"|(?P<close>(?:{_RESET}(?:\x1b\[K)?)+)|(?P<open>(?:(?!{_RESET})\x1b\[[\d;:]*+m(?:\x1b\[K)?)+)"
    r"|(?P<point>\x1b\[[\d;:?]*+[@-~]|\x1b\][^\x1b\x07]*+(?:\x07|\x1b\\)|\x1b\(B|\{\\[^{}]*+\})"
    r"|(?<![A-Za-z0-9*])(?P<stars>\*{1,3})(?P<stressed>[^\s*][^*]*+)(?<=\S)(?P=stars)(?!\*)"
    r"|(?P<bracket>!?\[)(?P<label>[^\[\]]++)(?P<target>\]\([^\s()]++(?: \"[^\"]*+\")?\))"
)


def find_markup(text: str) -> Parts:
    """The tags, terminal colours, links, emphasis, code and placeholders in text of no particular format."""
    parts, done = Parts(), 0
    for match in _INLINE.finditer(text):
        parts += [text[done : match.start()], *_marks(match)]
        done = match.end()
    return [part for part in [*parts, text[done:]] if part]


def _marks(match: re.Match[str]) -> Parts:
    if stars := match["stars"]:
        return [Mark("open", stars, stars), *find_markup(match["stressed"]), Mark("close", stars, stars)]
    if label := match["label"]:
        return [Mark("open", match["bracket"], "["), *find_markup(label), Mark("close", match["target"], "[")]
    if match["tag"]:
        return [tag_mark(match[0])]
    if match["open"] or match["close"]:
        return [Mark("open" if match["open"] else "close", match[0], "colour")]
    return [_copy(match[0]) if match["copy"] else Mark("point", match[0])]


def _copy(raw: str) -> Mark:
    """A template's {% if %} and {% endif %} must stay in order, so no sentence may carry one elsewhere."""
    return Mark("break" if raw.startswith("{%") else "copy", raw)


def tag_mark(raw: str) -> Mark:
    """The mark for an HTML tag or comment."""
    name = match[1].lower() if (match := re.match(r"</?([\w:-]+)", raw)) else ""
    if name in ("br", "img"):
        return Mark("break" if name == "br" else "copy", raw)
    if closes_itself(raw) or not name:
        return Mark("point", raw, name)
    return Mark("close" if raw[1] == "/" else "open", raw, name)


def closes_itself(tag: str) -> bool:
    """As <path d="M0"/> does. In <a href=/docs/>, the last slash is part of the address."""
    return tag.endswith("/>") and not re.search(r"""=\s*+[^\s"'=]*+(?<=/>)\Z""", tag)


def find_copies(text: str, escape: Callable[[str], str]) -> Parts:
    """Only the addresses and placeholders, for a format whose parser has found the rest."""
    texts = enumerate(_COPIED.split(text))
    return [_copy(escape(part)) if i % 2 else part for i, part in texts if part]


def mark_matches(parts: Parts, pattern: re.Pattern[str], kind: Kind) -> Parts:
    """`parts`, with a mark for each match of `pattern`, which must be one group, in their texts."""
    result = Parts()
    for part in parts:
        pieces = pattern.split(part) if isinstance(part, str) else [part]
        result += [Mark(kind, str(piece)) if i % 2 else piece for i, piece in enumerate(pieces) if piece]
    return result
