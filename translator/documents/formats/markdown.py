"""Markdown, as CommonMark with GitHub's additions. The parser tells where each piece of prose is in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from translator.documents.formats import html
from translator.documents.formats.markdown_syntax import EMPHASIS, OPTIONS, escape, unpack, write
from translator.documents.markup import (
    Languages,
    Malformed,
    Mark,
    Translate,
    check_depth,
    find_copies,
    has_words,
    tag_mark,
)
from translator.documents.passage import Passage

_LEAVES = {"Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_INLINE = {*EMPHASIS, *_LEAVES, "Text", "Link", "Image"}
# Site generators add blocks of their own, which CommonMark reads as text: "::: tip" and "!!! note".
_DIRECTIVE = re.compile(r":::|(?:!!!|\?\?\?\+?) ")


class _Node(NamedTuple):
    """An element, with its place in the file's bytes."""

    name: str
    detail: Any
    start: int
    end: int
    children: list["_Node"]


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    return _Writer(text, translate, languages).rewrite()


class _Writer:
    def __init__(self, text: str, translate: Translate, languages: Languages) -> None:
        self.text, self.data, self.translate, self.languages = text, text.encode(), translate, languages
        self.linked = set(re.findall(r"""[(\s"']#([\w-]+)""", unquote(text)))  # the names in its own #links
        self.line_starts = [0, *(end.end() for end in re.finditer(b"\n", self.data))]

    def rewrite(self) -> str:
        results, done = [], 0
        for start, end, new in self._blocks(self._parse()):
            results += [self._raw(done, start), new]
            done = end
        return "".join(results) + self._raw(done, len(self.data))

    def _parse(self) -> _Node:
        opened = [_Node("Document", None, 0, len(self.data), [])]
        for event, place in pyromark.events_with_range(self.text, options=OPTIONS, merge_text=True):
            kind, detail = unpack(event)
            if kind == "End":
                opened.pop()
                continue
            name, detail = unpack(detail) if kind == "Start" else (kind, detail)
            node = _Node(name, detail, place["start"], place["end"], [])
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
                    start, end = self._extent(nodes := list(group))
                    new = self._prose(nodes, node.name == "TableCell")
                    yield start, end, new + (self._anchor(node) if new != self._raw(start, end) else "")
                    continue
                for child in group:
                    if not self._is_meant_as_code(child, node):
                        yield from self._blocks(child)

    def _anchor(self, node: _Node) -> str:
        """A heading's #name is made from its words. If the file links to it, the old name must still lead here."""
        if node.name != "Heading" or node.detail["id"]:
            return ""
        name = re.sub(r"[^\w -]", "", _plain(node).lower()).replace(" ", "-")
        return f'<a id="{name}"></a>' if name in self.linked else ""

    def _is_meant_as_code(self, node: _Node, parent: _Node) -> bool:
        """Whether it is indented code after a list, which CommonMark reads as a paragraph of the last item.

        Such code is indented deeper than the item's text, and neither begins nor ends as a sentence does.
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
                old, lambda parts, n: self.translate(parts, first + n - 1), self.languages
            )
        except Malformed:  # a blank line may end the block in the middle of a tag
            new = old
        prefix = self._raw(lines[0].end, lines[1].start) if lines[1:] else ""
        prefixed = re.sub("\n(?!$)", lambda _: f"\n{prefix}", new)
        return start, end, self._raw(start, end) if new == old else prefixed

    def _prose(self, nodes: list[_Node], in_cell: bool) -> str:
        passage = Passage(self._line(nodes[0].start))
        self._collect(passage, nodes, in_cell)
        return passage.translated(self.translate, partial(write, in_cell=in_cell))

    def _collect(self, passage: Passage, nodes: list[_Node], in_cell: bool) -> None:
        """Add inline nodes. What lies between two of them is the white space or the prefix of a line break."""
        start, end = self._extent(nodes)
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
            elif node.name == "Text" and _DIRECTIVE.match(raw):
                passage.add(raw, Mark("break", raw))
            elif node.name == "Text":
                # If the file spells this text with escapes, an address or a placeholder in it needs them again.
                respell = str if raw == node.detail else partial(escape, in_cell=in_cell)
                passage.add(raw, *find_copies(node.detail, respell))
            elif node.children and not _is_name(node):
                self._collect_pair(passage, node, in_cell)
            else:
                passage.add(raw, tag or Mark("point" if node.name == "FootnoteReference" else "copy", raw))

    def _collect_pair(self, passage: Passage, node: _Node, in_cell: bool) -> None:
        (start, end), inside = self._span(node), self._extent(node.children)
        opening, written = self._raw(start, inside[0]), self._raw(inside[1], end)
        # A link whose text is its label needs that label spelt out once the text is translated.
        closing = f"][{node.detail['id']}]" if _link_type(node) in ("Shortcut", "Collapsed") else written
        if node.name == "Image":
            alt = self._prose(node.children, in_cell)
            raw = opening + alt + (written if alt == self._raw(*inside) else closing)
            passage.add(raw, Mark("copy", raw))
        else:
            name = "a" if node.name == "Link" else node.name
            passage.add(opening, Mark("open", opening, name))
            self._collect(passage, node.children, in_cell)
            passage.add(written, Mark("close", closing, name))

    def _span(self, node: _Node) -> tuple[int, int]:
        """The parser leaves out the backslash of a first character that is escaped, and the [] of [label][]."""
        escaped = node.name == "Text" and self.data[node.start - 1 : node.start] == b"\\"
        return node.start - escaped, node.end + 2 * (_link_type(node) == "Collapsed")

    def _extent(self, nodes: list[_Node]) -> tuple[int, int]:
        return self._span(nodes[0])[0], self._span(nodes[-1])[1]

    def _raw(self, start: int, end: int) -> str:
        return self.data[start:end].decode()

    def _line(self, at: int) -> int:
        return bisect_right(self.line_starts, at)


def _plain(node: _Node) -> str:
    return node.detail if node.name in ("Text", "Code") else "".join(map(_plain, node.children))


def _link_type(node: _Node) -> str:
    return node.detail["link_type"] if node.name in ("Link", "Image") else ""


def _is_name(node: _Node) -> bool:
    """Whether it is a link that shows its own address, or a label such as [1.2.0]."""
    kind = _link_type(node)
    return kind in ("Autolink", "Email") or (kind == "Shortcut" and not has_words(node.detail["id"]))
