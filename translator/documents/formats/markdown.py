"""Markdown, as CommonMark with GitHub's additions. The parser tells where each piece of prose is in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from io import StringIO
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from translator.documents.formats import delimiters, html
from translator.documents.formats.html_elements import Tag
from translator.documents.formats.markdown_syntax import EMPHASIS, OPTIONS, escape, unpack, write
from translator.documents.formats.templates import Masked
from translator.documents.markup import (
    Languages,
    Mark,
    Translate,
    check_depth,
    check_length,
    find_copies,
    has_words,
    line_starts,
    tag_mark,
)
from translator.documents.passage import Passage

_LEAVES = {"Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
_INLINE = {*EMPHASIS, *_LEAVES, "Text", "Link", "Image"}
# What code has and prose lacks: a prompt, an assignment, a call, or a command with an option or a common verb.
_CODE = re.compile(
    r"\$ |[\w.\[\]]++ [-+:]?= \S|[^\n]{0,80}?\w\([^()\n]*+\)[:;]?(?<!\(s\))$|[\w./-]++(?: [\w./-]++)? --?[a-zA-Z]"
    r"|(?:for|if|while) [^\n]*+(?<=[:{])\n[ \t]{6}|(?:sudo|cd|git|pip3?|npm|npx|apt|apt-get|brew|docker|python3?) \S",
    re.MULTILINE,
)


class _Node(NamedTuple):
    """An element, with its place in the file's bytes."""

    name: str
    detail: Any
    start: int
    end: int
    children: list["_Node"]


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    linked = {link[1] for link in re.finditer(r"""[(\s"']#([\w-]+)""", unquote(text))}

    def rewrite_masked(masked: str, translate: Translate) -> str:
        return _Writer(masked, translate, languages, linked).rewrite()

    return Masked(text, delimiters.MARKDOWN, markdown=True).rewrite(rewrite_masked, translate)


class _Writer:
    def __init__(self, text: str, translate: Translate, languages: Languages, linked: set[str]) -> None:
        self.text, self.data, self.translate = text, text.encode(), translate
        self.linked = linked  # the names in the file's own #links
        self.line_starts = line_starts(self.data)
        self.html = html.Writer(translate, languages)

    def rewrite(self) -> str:
        result, done, elements = StringIO(), 0, self.html.elements.stack
        for parents, nodes in self._runs():
            if parents[-1].name == "HtmlBlock":
                start, end, new = self._html_block(nodes)
            elif elements[-1].verbatim or self._is_meant_as_code(parents):
                continue
            else:
                start, end = self._extent(nodes)
                around, new = elements[:], self._prose(nodes, parents[-1].name == "TableCell")
                elements[:] = around  # an inline tag that is left open ends with its paragraph
                new += self._anchor(parents[-1], nodes) if new != self._raw(start, end) else ""
            # Only elements that keep their text matter to later blocks, and unclosed others would pile up.
            if not any(element.verbatim for element in elements):
                del elements[1:]
            result.write(self._raw(done, start) + new)
            done = end
        return result.getvalue() + self._raw(done, len(self.data))

    def _runs(self) -> Iterator[tuple[list[_Node], list[_Node]]]:
        """Each run of inline nodes or of lines of HTML, with the blocks around it.

        No tree of the whole file is built, since it would take a hundred times the file's size.
        """
        blocks, run = [_Node("Document", None, 0, 0, [])], _Node("Run", None, 0, 0, [])
        inlines, size = [run], 0
        events = pyromark.events_with_range(
            self.text, options=OPTIONS, merge_text=True, broken_link_callback=_defined_elsewhere
        )
        for event, place in events:
            kind, detail = unpack(event)
            name, detail = unpack(detail) if kind in ("Start", "End") else (kind, detail)
            node = _Node(name, detail, place["start"], place["end"], [])
            if name not in _INLINE and name != "Html":
                if run.children:
                    yield blocks, run.children
                    run.children.clear()
                opened, size = blocks, 0
            elif blocks[-1].name == "CodeBlock" or (blocks[-1].name, name) == ("HtmlBlock", "Text"):
                continue
            else:
                opened, size = inlines, size + 1
                if kind != "End":
                    inlines[-1].children.append(node)
                if name != "Html":
                    check_length(size, self._line(run.children[0].start))
            if kind == "End":
                opened.pop()
            elif kind == "Start":
                opened.append(node)
                check_depth(len(blocks) + len(inlines) - 2, self._line(node.start))

    def _anchor(self, block: _Node, nodes: list[_Node]) -> str:
        """A heading's #name is made from its words. If the file links to it, the old name must still lead here."""
        # A heading that ends in a hidden token, such as {#name}, has a name of its own.
        if block.name != "Heading" or (text := "".join(map(_plain, nodes))).endswith("⟧"):
            return ""
        name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        return f'<a id="{name}"></a>' if name in self.linked else ""

    def _is_meant_as_code(self, parents: list[_Node]) -> bool:
        """Whether a block is indented code after a list, which CommonMark reads as a paragraph of the last item."""
        if [parent.name for parent in parents[-2:]] != ["Item", "Paragraph"]:
            return False
        item, paragraph = parents[-2:]
        line = self._line(paragraph.start)
        indented = line > self._line(item.start) and paragraph.start - self.line_starts[line - 1] >= 4
        text = self._raw(paragraph.start, paragraph.end).strip()
        return indented and not text[0].isupper() and text[-1] not in ".!?。" and bool(_CODE.match(text))

    def _html_block(self, lines: list[_Node]) -> tuple[int, int, str]:
        """In a quotation or a list, each line of the block has a prefix that is no part of the HTML."""
        start, end = lines[0].start, lines[-1].end
        old = "".join(self._raw(line.start, line.end) for line in lines)
        try:
            new = self.html.fragment(old, self._line(start))
        except html.UnfinishedTag:  # a blank line may end the block in the middle of a tag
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
        for node, before, own, after in zip(nodes, spans, spans[1:], spans[2:], strict=False):
            breaks = node.name in ("SoftBreak", "HardBreak")
            raw = self._raw(before[1], after[0]) if breaks else self._raw(*own)
            element = self.html.elements.stack[-1]
            if node.name == "InlineHtml" and raw[1] not in "!?":
                element = self.html.elements.read(tag := Tag.of(raw), passage.line)
                raw = raw if element.opted_out else self.html.start_tag(tag, passage.line)
            if element.verbatim:
                passage.add_verbatim(raw)
            elif breaks:
                passage.add(raw, Mark("wrap" if node.name == "SoftBreak" else "break", raw))
            elif node.name == "InlineHtml":
                passage.add(raw, tag_mark(raw))
            elif node.name == "Text":
                # If the file spells this text with escapes, an address or a placeholder in it needs them again.
                respell = str if raw == node.detail else partial(escape, in_cell=in_cell)
                passage.add(raw, *find_copies(node.detail, respell))
            elif node.children and not _is_name(node):
                self._collect_pair(passage, node, in_cell)
            else:
                passage.add(raw, Mark("point" if node.name == "FootnoteReference" else "copy", raw))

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
        start = node.start - 1 if escaped else node.start
        end = node.end + len("[]") if _link_type(node).startswith("Collapsed") else node.end
        return start, end

    def _extent(self, nodes: list[_Node]) -> tuple[int, int]:
        return self._span(nodes[0])[0], self._span(nodes[-1])[1]

    def _raw(self, start: int, end: int) -> str:
        return self.data[start:end].decode()

    def _line(self, at: int) -> int:
        return bisect_right(self.line_starts, at)


def _defined_elsewhere(link: Any) -> tuple[str, str] | None:
    """A site may define the label of [text][label] in another file. A lone [text] is more often prose."""
    return None if link["link_type"] == "Shortcut" else ("", "")


def _plain(node: _Node) -> str:
    return node.detail if node.name in ("Text", "Code") else "".join(map(_plain, node.children))


def _link_type(node: _Node) -> str:
    return node.detail["link_type"] if node.name in ("Link", "Image") else ""


def _is_name(node: _Node) -> bool:
    """Whether it is a link that shows its own address, or a label such as [1.2.0] or [os.path][]."""
    kind = _link_type(node)
    return kind in ("Autolink", "Email", "CollapsedUnknown") or (
        kind == "Shortcut" and not has_words(node.detail["id"])
    )
