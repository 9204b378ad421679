"""A paragraph, a heading or a cell as a reader collects it, and what its layout says about its sentences."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape

from translator.documents.markup import Mark, Parts, Translate, has_words, join

_BREAK = Mark("break", "")


@dataclass
class Passage:
    line: int
    parts: Parts = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # how the file spells it, with its entities and escapes

    def add(self, written: str, *parts: str | Mark) -> None:
        self.written.append(written)
        self.parts += parts

    def translated(self, translate: Translate, write: Callable[[Parts], str]) -> str:
        """A passage that the model leaves as it is keeps the file's own spelling."""
        parts = _separate_links(_separate_labels(_hide_footnotes(self.parts)))
        result = translate(parts, self.line)
        return "".join(self.written) if result is parts else write(result)


def _hide_footnotes(parts: Parts) -> Parts:
    """A <sup> without letters, such as a footnote's number, is no part of the word before it."""
    result, opened = Parts(), None
    for part in parts:
        result.append(part)
        if _is(part, "open", "sup"):
            opened = len(result) - 1
        elif isinstance(part, str) and has_words(part):
            opened = None
        elif _is(part, "close", "sup") and opened is not None:
            result[opened:], opened = [Mark("point", join(result[opened:], escape))], None
    return result


def _separate_labels(parts: Parts) -> Parts:
    """A style sheet shows <span>New</span><span>On sale</span> as two labels, so they are two sentences."""
    result = Parts()
    for at, part in enumerate(parts):
        if _is(part, "open", "span"):
            before, after = join(parts[max(0, at - 3) : at]), join(parts[at + 1 : at + 2])
            result += [_BREAK] * bool(after[:1].isupper() and re.search(r"\w</span>\s*\Z", before))
        result.append(part)
    return result


def _separate_links(parts: Parts) -> Parts:
    """Links with no words between them are a menu, not a sentence."""
    result, inside = Parts(), False
    for part in parts:
        if isinstance(part, Mark) and part.name == "a":
            inside = part.kind == "open"
            result += [_BREAK, part] if inside else [part, _BREAK]
        elif isinstance(part, str) and not inside and has_words(part):
            return parts
        else:
            result.append(part)
    return result


def _is(part: str | Mark, kind: str, name: str) -> bool:
    return isinstance(part, Mark) and (part.kind, part.name) == (kind, name)
