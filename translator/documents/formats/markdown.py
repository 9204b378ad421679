"""Markdown, as CommonMark with GitHub's additions. The parser tells where each piece of prose is in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pyromark
from pyromark import Options

from translator.documents.formats import html
from translator.documents.markup import (
    Malformed,
    Mark,
    Parts,
    Passage,
    Translate,
    check_depth,
    find_copies,
    has_words,
    tag_mark,
)

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
_STRESS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_LEAVES = {"Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_INLINE = {*_STRESS, *_LEAVES, "Text", "Link", "Image"}
# What would be read as markup anywhere, and what would at the start of a line.
_SPECIAL = re.compile(
    r"[`\[\]]|\\(?![^\W_])|(?<!\s)[*~]|[*~](?!\s)|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w++;)"
)
_BLOCK_START = re.compile(r" *+(?:\d{1,9}(?=[.)](?!\S))|(?=[-+*=>#|]))")


class _Node(NamedTuple):
    """An element, with its place in the file's bytes."""

    name: str
    detail: Any
    start: int
    end: int
    children: list["_Node"]


def rewrite(text: str, translate: Translate, language: str) -> str:
    return _Writer(text, translate, language).rewrite()


class _Writer:
    def __init__(self, text: str, translate: Translate, language: str) -> None:
        self.text, self.data, self.translate, self.language = text, text.encode(), translate, language
        self.line_starts = [0, *(end.end() for end in re.finditer(b"\n", self.data))]

    def rewrite(self) -> str:
        results, done = [], 0
        for start, end, new in self._blocks(self._parse()):
            results += [self._raw(done, start), new]
            done = end
        return "".join(results) + self._raw(done, len(self.data))

    def _parse(self) -> _Node:
        opened = [_Node("Document", None, 0, len(self.data), [])]
        for event, place in pyromark.events_with_range(self.text, options=_OPTIONS, merge_text=True):
            kind, detail = _unpack(event)
            if kind == "End":
                opened.pop()
                continue
            node = _Node(
                *(_unpack(detail) if kind == "Start" else (kind, detail)), place["start"], place["end"], []
            )
            opened[-1].children.append(node)
            if kind == "Start":
                opened.append(node)
                check_depth(len(opened) - 1, self._line(node.start))
        return opened[0]

    def _blocks(self, node: _Node) -> Iterator[tuple[int, int, str]]:
        """The stretches of the file to replace, each with its new text."""
        if node.name == "HtmlBlock":
            yield self._html_block(node.children)
        elif node.name not in ("CodeBlock", "MetadataBlock"):
            for inline, group in groupby(node.children, key=lambda child: child.name in _INLINE):
                if inline:
                    nodes = list(group)
                    start, end = self._span(nodes[0])[0], self._span(nodes[-1])[1]
                    yield start, end, self._prose(nodes, start, end, node.name == "TableCell")
                else:
                    yield from (
                        edit
                        for child in group
                        if not self._is_meant_as_code(child, node)
                        for edit in self._blocks(child)
                    )

    def _is_meant_as_code(self, node: _Node, parent: _Node) -> bool:
        """Indented code right after a list is, to the parser, one more paragraph of the last item.

        It gives itself away by an indentation that is deeper than the item's text, and by being no sentence.
        """
        if (parent.name, node.name) != ("Item", "Paragraph"):
            return False
        item, own = (n.start - self.line_starts[self._line(n.start) - 1] for n in (parent.children[0], node))
        text = self._raw(node.start, node.end).strip()
        return own >= max(4, item + 1) and (text[0].islower() or text[0] == "$") and not text.endswith(".")

    def _html_block(self, nodes: list[_Node]) -> tuple[int, int, str]:
        """In a quotation or a list, each line of the block has a prefix that is no part of the HTML."""
        lines = [node for node in nodes if node.name == "Html"]
        start, end, first = lines[0].start, lines[-1].end, self._line(lines[0].start)
        old = "".join(self._raw(line.start, line.end) for line in lines)
        try:
            new = html.rewrite_fragment(
                old, lambda parts, n: self.translate(parts, first + n - 1), self.language
            )
        except Malformed:  # a blank line may end the block in the middle of a tag
            new = old
        prefix = self._raw(lines[0].end, lines[1].start) if lines[1:] else ""
        return (
            start,
            end,
            self._raw(start, end) if new == old else re.sub("\n(?!$)", lambda _: f"\n{prefix}", new),
        )

    def _prose(self, nodes: list[_Node], start: int, end: int, in_cell: bool) -> str:
        passage = Passage(self._line(start))
        self._collect(passage, nodes, start, end, in_cell)
        return passage.translated(self.translate, partial(_write, in_cell=in_cell))

    def _collect(self, passage: Passage, nodes: list[_Node], start: int, end: int, in_cell: bool) -> None:
        """Add inline nodes. What lies between two of them is the white space or the prefix of a line break."""
        spans = [(start, start), *map(self._span, nodes), (end, end)]
        in_code = False
        for node, before, own, after in zip(nodes, spans, spans[1:], spans[2:], strict=False):
            breaks = node.name in ("SoftBreak", "HardBreak")
            raw = self._raw(before[1], after[0]) if breaks else self._raw(*own)
            tag = tag_mark(raw) if node.name == "InlineHtml" else None
            if breaks:
                passage.add(raw, Mark("wrap" if node.name == "SoftBreak" else "break", raw))
            elif in_code or (tag and tag.name in html.CODE):
                passage.add(raw, Mark("copy", raw))
                in_code = tag.kind == "open" if tag and tag.name in html.CODE else in_code
            elif node.name == "Text":
                spelt = raw == node.detail  # or else it has escapes, which a copy needs again
                passage.add(
                    raw, *find_copies(node.detail, str if spelt else partial(_escape, in_cell=in_cell))
                )
            elif node.children and not _is_name(node):
                self._collect_pair(passage, node, in_cell)
            else:
                passage.add(raw, tag or Mark("point" if node.name == "FootnoteReference" else "copy", raw))

    def _collect_pair(self, passage: Passage, node: _Node, in_cell: bool) -> None:
        (start, end), inside = (
            self._span(node),
            (self._span(node.children[0])[0], self._span(node.children[-1])[1]),
        )
        opening, written = self._raw(start, inside[0]), self._raw(inside[1], end)
        # A link whose text is its label needs that label spelt out once the text is translated.
        closing = f"][{node.detail['id']}]" if _link_type(node) in ("Shortcut", "Collapsed") else written
        if node.name == "Image":
            alt = self._prose(node.children, *inside, in_cell)
            raw = opening + alt + (written if alt == self._raw(*inside) else closing)
            passage.add(raw, Mark("copy", raw))
        else:
            name = "a" if node.name == "Link" else node.name
            passage.add(opening, Mark("open", opening, name))
            self._collect(passage, node.children, *inside, in_cell)
            passage.add(written, Mark("close", closing, name))

    def _span(self, node: _Node) -> tuple[int, int]:
        """The parser leaves out the backslash of a first character that is escaped, and the [] of [label][]."""
        escaped = node.name == "Text" and self.data[node.start - 1 : node.start] == b"\\"
        return node.start - escaped, node.end + 2 * (_link_type(node) == "Collapsed")

    def _raw(self, start: int, end: int) -> str:
        return self.data[start:end].decode()

    def _line(self, at: int) -> int:
        return bisect_right(self.line_starts, at)


def _unpack(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _link_type(node: _Node) -> str:
    return node.detail["link_type"] if node.name in ("Link", "Image") else ""


def _is_name(node: _Node) -> bool:
    """Whether it is a link that shows its own address, or a label such as [1.2.0]."""
    kind = _link_type(node)
    return kind in ("Autolink", "Email") or (kind == "Shortcut" and not has_words(node.detail["id"]))


def _escape(text: str, in_cell: bool) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace("|", r"\|" if in_cell else "|")


def _write(parts: Parts, in_cell: bool) -> str:
    texts: list[str] = []
    for before, part in pairwise(
        [Mark("break", ""), *(parts if _stress_holds(parts) else map(_as_tag, parts))]
    ):
        text = _escape(part, in_cell) if isinstance(part, str) else part.raw
        starts_line = (
            isinstance(before, Mark)
            and before.kind in ("wrap", "break")
            and before.raw.count("\n") >= bool(texts)
        )
        if isinstance(part, str) and starts_line and not in_cell and (block := _BLOCK_START.match(text)):
            text = f"{block[0]}\\{text[block.end() :]}"
        if (
            isinstance(before, str) and before.endswith("!") and text.startswith("[")
        ):  # or it would be an image
            texts[-1] = texts[-1][:-1] + r"\!"
        texts.append(text)
    return "".join(texts)


def _stress_holds(parts: Parts) -> bool:
    """Whether each * and _ still opens or closes. That depends on its neighbours, which are new."""
    stress = [part for part in parts if isinstance(part, Mark) and part.name in _STRESS]
    sketch = "".join(
        _escape(part, False) if isinstance(part, str) else part.raw if part.name in _STRESS else _edges(part)
        for part in parts
    )
    events = map(_unpack, pyromark.events(f"Text {sketch}", options=_OPTIONS))
    found = [(kind, name) for kind, name in events if kind in ("Start", "End") and name in list(_STRESS)]
    return found == [("Start" if mark.kind == "open" else "End", mark.name) for mark in stress]


def _edges(mark: Mark) -> str:
    """A mark as its neighbours see it: letters, punctuation or a space."""
    if mark.kind in ("wrap", "break"):
        return " " * bool(mark.raw)
    return "".join("a" if edge.isalnum() else "." for edge in mark.raw[:1] + mark.raw[-1:])


def _as_tag(part: str | Mark) -> str | Mark:
    if isinstance(part, str) or part.name not in _STRESS:
        return part
    return part._replace(raw=f"<{'/' * (part.kind == 'close')}{_STRESS[part.name]}>")
