"""Hide template and site syntax from a format's parser, and put it back afterwards.

<p>{% if a < b %}Less{% endif %}</p>    The parser would stumble over the "<", so it is given
<p>⟦0⟧Less⟦1⟧</p>                       in which each token is ordinary text, and later becomes a mark.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
from io import StringIO
from itertools import groupby
from typing import Literal, NamedTuple

import regex

from translator.documents.formats.delimiters import Delimiters, Kind
from translator.documents.markup import Malformed, Mark, Parts, Translate, check_length, join, length

# A token's number is written in noncharacters, which Unicode reserves for a program's internal use.
_DIGITS = "".join(map(chr, range(0xFDD0, 0xFDDA)))
_ENCODE, _DECODE = str.maketrans("0123456789", _DIGITS), str.maketrans(_DIGITS, "0123456789")
TOKEN = re.compile(f"⟦([{_DIGITS}]++)⟧")
_COMMENT = re.compile(f"<!--{TOKEN.pattern}-->")
_MARKS: dict[Kind, Literal["copy", "open", "close"]] = {"value": "copy", "open": "open", "close": "close"}
_LINE_END = re.compile(r"[ \t]*+(?:\n|\Z)")
_BLOCK_MAY_FOLLOW = re.compile(r"[ \t]*+\n[^\s|]")  # a line with a pipe may be the next row of a table


class _Hidden(NamedTuple):
    kind: Kind
    raw: str
    before: str = ""  # what the parser is shown before the token
    after: str = ""


class Masked:
    """A document with a token in the place of everything that a table of delimiters finds in it."""

    def __init__(self, text: str, table: list[Delimiters], markdown: bool = False) -> None:
        if token := TOKEN.search(text):
            raise Malformed(text.count("\n", 0, token.start()) + 1, "it holds Unicode's noncharacters")
        numbers: dict[_Hidden, int] = {}
        self._lines = [0]  # the lines of the masked text on which a token hides line breaks
        self._lost = [0]  # and how many line breaks are hidden up to each
        masked, done, line = StringIO(), 0, 1
        for kind, start, end in _find(text, table):
            hidden = _Hidden(kind, text[start:end], *(_disguise(kind, text, start, end) if markdown else ()))
            number = str(numbers.setdefault(hidden, len(numbers))).translate(_ENCODE)
            masked.write(f"{text[done:start]}{hidden.before}⟦{number}⟧{hidden.after}")
            line += text.count("\n", done, start)
            if breaks := hidden.raw.count("\n"):
                self._lines.append(line)
                self._lost.append(self._lost[-1] + breaks)
            done = end
        self.text, self._hidden = masked.getvalue() + text[done:], list(numbers)

    def rewrite(self, rewrite: Callable[[str, Translate], str], translate: Translate) -> str:
        """Run a format's `rewrite` on the masked text. `translate` sees the file's own syntax and line numbers."""

        def translate_masked(parts: Parts, line: int) -> Parts:
            check_length(length(parts), line)  # before its tokens become marks, which take more memory
            shown, originals = self._to_marks(parts)
            result = translate(shown, self._line_in_file(line))
            if result is shown:
                return parts
            return [original for part in result for original in originals.get(id(part), [part])]

        try:
            return self._reveal(rewrite(self.text, translate_masked))
        except Malformed as error:
            raise Malformed(self._line_in_file(error.line), error.cause) from None

    def _to_marks(self, parts: Parts) -> tuple[Parts, dict[int, Parts]]:
        """The parts with each token as a mark, and by the id of each mark, the masked parts that it stands for."""
        shown, originals, in_title = Parts(), dict[int, Parts](), False
        for part, hidden in self._split(parts):
            last = shown[-1] if shown else ""
            if isinstance(part, str):
                shown.append(part)
                continue
            takes_suffix = isinstance(last, Mark) and last.kind in ("close", "copy")
            if hidden and hidden.kind == "suffix" and takes_suffix:
                originals[id(last)].append(part)
                continue
            if hidden:
                mark = Mark(_MARKS.get(hidden.kind, "break"), hidden.raw, "template")
                in_title = in_title or hidden.kind == "title"
            elif in_title and part.kind == "wrap":
                mark, in_title = Mark("break", part.raw), False
            else:
                mark = part._replace(raw=self._reveal(part.raw))
            shown.append(mark)
            originals[id(mark)] = [part]
        return shown, originals

    def _split(self, parts: Parts) -> Iterator[tuple[str | Mark, _Hidden | None]]:
        """The parts with each token apart from the text around it, and what it hides.

        Where the parser did not take a disguise for a block, it is part of the token and never of the text.
        """

        def is_text(part: str | Mark) -> bool:
            comment = isinstance(part, Mark) and _COMMENT.fullmatch(part.raw)
            return isinstance(part, str) or bool(comment and self._look_up(comment).after)

        for textual, group in groupby(parts, key=is_text):
            if not textual:
                yield from ((mark, None) for mark in group)
                continue
            for text, hidden in self._pieces(join(list(group))):
                yield Mark("point", text) if hidden else text, hidden

    def _pieces(self, text: str) -> Iterator[tuple[str, _Hidden | None]]:
        """Joined, these are `text`: each token with as much of its disguise as is there, and the texts between."""
        done = 0
        for token in TOKEN.finditer(text):
            hidden, (start, end) = self._look_up(token), token.span()
            forms = (hidden.before, hidden.before.removeprefix("- "), "")
            start -= next(len(form) for form in forms if text.endswith(form, done, start))
            end += len(hidden.after) if text.startswith(hidden.after, end) else 0
            if done < start:
                yield text[done:start], None
            yield text[start:end], hidden
            done = end
        if done < len(text):
            yield text[done:], None

    def _reveal(self, text: str) -> str:
        result = StringIO()
        result.writelines(hidden.raw if hidden else piece for piece, hidden in self._pieces(text))
        return result.getvalue()

    def _look_up(self, token: re.Match[str]) -> _Hidden:
        return self._hidden[int(token[1].translate(_DECODE))]

    def _line_in_file(self, line: int) -> int:
        return line + self._lost[bisect_left(self._lines, line) - 1]


def _disguise(kind: Kind, text: str, start: int, end: int) -> tuple[str, str]:
    """What goes around a token so that Markdown's parser finds the blocks that the site generator does.

    A list item makes the indented lines below it prose. A comment lets any block begin on the next line.
    """
    if kind == "attribute":
        return "_=", ""
    if kind == "container":
        return ("- <!--", "-->") if _LINE_END.match(text, end) else ("- ", "")
    begins_line = start == 0 or text[start - 1] == "\n"
    is_block = kind in ("statement", "title") and begins_line and _BLOCK_MAY_FOLLOW.match(text, end)
    return ("<!--", "-->") if is_block else ("", "")


def _find(text: str, table: list[Delimiters]) -> Iterator[tuple[Kind, int, int]]:
    """The kind, start and end of each stretch to hide."""
    found: dict[str, regex.Match | None] = {}

    def following(pattern: str, at: int) -> regex.Match | None:
        """The next match. It is remembered, so that many unclosed openers don't each search the whole file."""
        if pattern not in found or ((known := found[pattern]) and known.start() < at):
            found[pattern] = _compile(pattern).search(text, at)
        return found[pattern]

    def closer_of(row: Delimiters, opening: regex.Match) -> regex.Match | None:
        if not row.closer:
            return opening
        name = regex.escape(opening.groupdict().get("name") or "")
        closing = following(row.closer.replace("NAME", name), opening.end())
        limit = following(row.limit.replace("NAME", name), opening.end()) if row.limit else None
        return closing if closing and not (limit and limit.start() < closing.start()) else None

    # Every opener begins a line or begins with a sign, so the search passes quickly over words.
    any_opener = rf"(?:^|(?=[^\w\s]))(?:{'|'.join(row.opener for row in table)})"
    openers, at = [(row, _compile(row.opener)) for row in table], 0
    fences = [(len(text), len(text))]  # where the closer of each open fence is, the innermost last
    while fences:
        if not (candidate := following(any_opener, at)) or candidate.start() >= fences[-1][0]:
            start, at = fences.pop()
            if start < at:
                yield "statement", start, at
            continue
        start = candidate.start()
        at = start + 1
        for row, opener in openers:
            closing = (opening := opener.match(text, start)) and closer_of(row, opening)
            if opening and closing and closing.end() <= fences[-1][0]:
                if row.kind == "fence":
                    fences.append(closing.span())
                    yield "title", start, (at := opening.end())
                else:
                    at = closing.end()
                    if row.kind != "literal":
                        yield row.kind, start, at
                break


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> regex.Pattern:
    return regex.compile(pattern, regex.MULTILINE)
