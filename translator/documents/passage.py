"""A paragraph, a heading or a cell as a reader collects it, and what its layout says about its sentences."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from typing import Literal

from translator.documents.markup import CUSTOM_TAG, Mark, Parts, Translate, check_length, has_words, join

_BREAK = Mark("break", "")


@dataclass
class Passage:
    line: int
    parts: Parts = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # how the file spells it, with its entities and escapes

    def add(self, written: str, *parts: str | Mark) -> None:
        self.written.append(written)
        self.parts += parts
        check_length(len(self.parts), self.line)

    def add_verbatim(self, written: str, kind: Literal["copy", "break"] = "copy") -> None:
        """Add a piece of an element whose text stays as it is. Neighbouring pieces become one mark."""
        self.written.append(written)
        last = self.parts[-1] if self.parts else ""
        # Joining without a bound would take quadratic time over a large <svg>.
        if isinstance(last, Mark) and last.name == "verbatim" and len(last.raw) < 10_000:
            written = last.raw + written
            self.parts.pop()
        self.parts.append(Mark(kind, written, "verbatim"))

    def translated(self, translate: Translate, write: Callable[[Parts], str]) -> str:
        """A passage that the model leaves as it is keeps the file's own spelling."""
        parts = _separate_custom(_hide_footnotes(self.parts))
        parts = _separate_links(_separate_controls(_separate_labels(parts)))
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


def _separate_custom(parts: Parts) -> Parts:
    """A custom element may be a word or a whole panel. It is part of a sentence that leads up to it or goes on after.

    Read <router-link>the guide</router-link> first.    one sentence
    <v-tab>Home</v-tab> <v-tab>Shop</v-tab>             two
    """
    tags = [
        (at, part) for at, part in enumerate(parts) if isinstance(part, Mark) and CUSTOM_TAG.match(part.raw)
    ]
    result, opened = parts[:], list[tuple[int, Mark, str]]()
    edges = [-1, *(at for at, _ in tags), len(parts)]
    gaps = [_words(parts[start + 1 : end]) for start, end in pairwise(edges)]
    for (at, tag), (before, after) in zip(tags, pairwise(gaps), strict=True):
        result[at] = Mark("break", tag.raw)
        if tag.kind == "open":
            opened.append((at, tag, before))
        elif tag.kind != "close":
            if _leads_on(before, after):
                result[at] = Mark("copy", tag.raw)
        elif opened and opened[-1][1].name == tag.name:
            start, opening, before = opened.pop()
            if _leads_on(before, after):
                result[start], result[at] = opening, tag
    return result


def _leads_on(before: str, after: str) -> bool:
    return before[-1:].isalnum() or before.endswith(",") or after[:1].islower()


def _separate_labels(parts: Parts) -> Parts:
    """A style sheet shows <span>New</span><span>On sale</span> as two labels, so they are two sentences."""
    result = Parts()
    for at, part in enumerate(parts):
        if _is(part, "open", "span"):
            before, after = join(parts[max(0, at - 3) : at]), join(parts[at + 1 : at + 2])
            if after[:1].isupper() and re.search(r"\w</span>\s*\Z", before):
                result.append(_BREAK)
        result.append(part)
    return result


def _separate_controls(parts: Parts) -> Parts:
    """A button, a label or a field is part of a sentence only where the words around it make one.

    Click <button>Save</button> to go on.              one sentence
    <button>Save</button> <button>Cancel</button>      two
    <label>Name <input></label>                        the field is no word of the label
    """
    result, after_control = Parts(), False
    for at, part in enumerate(parts):
        if isinstance(part, str):
            after_control = after_control and not has_words(part)
        elif part.name == "field":
            before, after = (_words(side) for side in (parts[max(0, at - 3) : at], parts[at + 1 : at + 4]))
            if not (before[-1:].isalnum() and (after[:1].islower() or after[:1] in (".", ",", "?"))):
                part = Mark("break", part.raw)
        elif part.name in ("button", "label"):
            if part.kind == "open" and after_control:
                result.append(_BREAK)
            after_control = part.kind == "close"
        result.append(part)
    return result


def _words(parts: Parts) -> str:
    return "".join(part for part in parts if isinstance(part, str)).strip()


def _separate_links(parts: Parts) -> Parts:
    """Links and buttons with no words between them are a menu, not a sentence."""
    result, inside = Parts(), False
    for part in parts:
        if isinstance(part, Mark) and part.name in ("a", "button"):
            inside = part.kind == "open"
            result += [_BREAK, part] if inside else [part, _BREAK]
        elif isinstance(part, str) and not inside and has_words(part):
            return parts
        else:
            result.append(part)
    return result


def _is(part: str | Mark, kind: str, name: str) -> bool:
    return isinstance(part, Mark) and (part.kind, part.name) == (kind, name)
