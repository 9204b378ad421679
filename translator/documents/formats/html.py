"""HTML. Every tag stays as it is written, but for the attributes that people read and the page's language."""

import re
from array import array
from collections.abc import Iterator
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser
from io import StringIO
from itertools import chain, pairwise

from translator.documents.formats import delimiters
from translator.documents.formats.html_elements import OpenElements, Tag, names
from translator.documents.formats.templates import TOKEN, Masked
from translator.documents.markup import (
    Languages,
    Malformed,
    Mark,
    Translate,
    find_copies,
    join,
    line_starts,
    mark_matches,
    tag_mark,
)
from translator.documents.passage import Passage
from translator.text.languages import is_tag, language_script

_PROSE_ATTRIBUTES = names("alt title placeholder aria-label")
_PROSE_META = names("description og:title og:description twitter:title twitter:description")
_RIGHT_TO_LEFT = names("Arab Hebr Thaa Syrc Nkoo Adlm Rohg")  # scripts
_OTHER_ENCODING = re.compile(
    r"""(?i)(<(?:meta|\?xml)\s[^<>]*?\b(?:charset|encoding)=["']?+)(?!utf-8)[\w-]+"""
)
_WRAP = re.compile(r"(?<![ \t])([ \t]*+\n[ \t\n]*)")
_TEXT, _TAG, _OTHER = range(3)  # the kinds of token. The last is a comment or a declaration

Tokens = Iterator[tuple[int, str, int]]  # each token's kind, text and line


class UnfinishedTag(Malformed):
    """A tag, a comment or a declaration that the parser can't read to its end."""


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    def rewrite_masked(masked: str, translate: Translate) -> str:
        return Writer(translate, languages).fragment(masked)

    page = _OTHER_ENCODING.sub(r"\1utf-8", Masked(text, delimiters.HTML).rewrite(rewrite_masked, translate))
    # A browser may guess that a page which names no encoding is Latin-1.
    if text.isascii() and not page.isascii() and "charset" not in text.lower():
        return re.sub(r"(?i)<head(?:\s[^<>]*+)?>", r'\g<0><meta charset="utf-8">', page, count=1)
    return page


class Writer:
    """It remembers the open elements from one fragment to the next, as the HTML blocks in Markdown need."""

    def __init__(self, translate: Translate, languages: Languages) -> None:
        self.translate, self.target = translate, languages.target
        self.elements = OpenElements(languages.source)

    def fragment(self, text: str, first_line: int = 1) -> str:
        return self._write(_tokens(text, first_line), first_line)

    def _write(self, tokens: Tokens, first_line: int, in_select: bool = False) -> str:
        """The translation of the tokens, or of those up to the end of the <select> that they are in."""
        result, block, passage = StringIO(), Tag("", "", {}), Passage(first_line)
        for kind, raw, line in tokens:
            element = self.elements.stack[-1]
            if kind == _TAG:
                element = self.elements.read(tag := Tag.of(raw), line)
                raw = raw if element.opted_out else self.start_tag(tag, line)
                if in_select and tag.name == "select":
                    return result.getvalue() + self._block(block, passage) + raw
                if not element.inline:
                    result.write(self._block(block, passage))
                    block, passage = tag._replace(raw=raw), Passage(line)
                    continue
                if tag.name == "select" and not raw.startswith("</"):
                    raw += self._write(tokens, line, in_select=True)
                if tag.name in ("input", "select"):
                    passage.add(raw, Mark("copy", raw, "field"))
                    continue
            if element.verbatim:
                passage.add_verbatim(raw, "copy" if element.inline else "break")
            elif kind == _TEXT:
                passage.add(raw, *mark_matches(find_copies(unescape(raw), _escape), _WRAP, "wrap"))
            else:
                passage.add(raw, tag_mark(raw))
        return result.getvalue() + self._block(block, passage)

    def _block(self, tag: Tag, passage: Passage) -> str:
        """A tag that no sentence runs across, and the translation of the text after it."""
        old, new = "".join(passage.written), passage.translated(self.translate, partial(join, escape=_escape))
        # A form sends the text of an <option> that has no value, and the server expects the old text.
        if tag.raw.lower().startswith("<option") and "value" not in tag.attributes and new != old:
            value = " ".join(filter(None, re.split("[ \t\n]", unescape(re.sub("<[^<>]*+>", "", old)))))
            return _with_attributes(Tag.of(tag.raw), {"value": value}) + new
        return tag.raw + new

    def start_tag(self, tag: Tag, line: int) -> str:
        """The tag with its prose translated and its language set."""
        prose, values = set(_PROSE_ATTRIBUTES), self._language(tag)
        if tag.name == "meta" and (tag.value("name") or tag.value("property")).lower() in _PROSE_META:
            prose.add("content")
        if tag.name in ("option", "optgroup"):
            prose.add("label")
        # A form sends the value of a submit button that has a name.
        shown_only = ("button", "reset") if "name" in tag.attributes else ("button", "reset", "submit")
        if tag.name == "input" and tag.value("type").lower() in shown_only:
            prose.add("value")
        for name in (name for name in tag.attributes if name in prose):
            parts = mark_matches(find_copies(tag.value(name), str), _WRAP, "wrap")
            values[name] = join(self.translate(parts, line))
        return _with_attributes(tag, values)

    def _language(self, tag: Tag) -> dict[str, str]:
        """New values for `lang` and `dir`. One that a template fills in is left to it."""
        is_page = tag.name in ("html", "body") and not tag.raw.startswith("</")
        named = [name for name in ("lang", "xml:lang") if name in tag.attributes]
        # On other elements `lang` may name a programming language, as in <pre lang="python">.
        named = [name for name in named if is_page or is_tag(tag.value(name))]
        if not ((named or is_page) and is_tag(self.target)):
            return {}
        values: dict[str, str] = {name: self.target for name in named if not TOKEN.search(tag.value(name))}
        direction = "rtl" if language_script(self.target) in _RIGHT_TO_LEFT else "ltr"
        is_missing = "dir" not in tag.attributes and direction == "rtl" and (named or tag.name == "html")
        if is_missing or tag.value("dir").lower() in ("ltr", "rtl"):
            values["dir"] = direction
        return values


def _with_attributes(tag: Tag, values: dict[str, str]) -> str:
    """The tag with these attributes set. A new one goes last, and one that keeps its value keeps its spelling."""
    end = max((attribute.end for attribute in tag.attributes.values()), default=len(tag.name) + 1)
    if "⟦" in tag.raw:  # the last attribute may be inside a template's condition
        end = len(tag.raw) - 1
    edits = []
    for name, value in values.items():
        if (old := tag.attributes.get(name)) is None:
            edits.append((end, end, f' {name}="{escape(value)}"'))
        elif old.value != value:
            edits.append((old.start + len(name), old.end, f'="{escape(value)}"'))
    raw = tag.raw
    for start, stop, text in sorted(edits, reverse=True):
        raw = raw[:start] + text + raw[stop:]
    return raw


def _escape(text: str) -> str:
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


class _Tokenizer(HTMLParser):
    """Notes the kind of each token and where it begins, in arrays, since a large page has millions."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.line_starts, self.kinds, self.starts = line_starts(text), array("b", [_OTHER]), array("i", [0])

    def _note(self, kind: int) -> None:
        line, column = self.getpos()
        if not kind == self.kinds[-1] == _TEXT:  # the parser cuts a text at each "<" that begins no tag
            self.kinds.append(kind)
            self.starts.append(self.line_starts[line - 1] + column)

    def handle_starttag(self, tag: str, attrs: object = None) -> None:
        self._note(_TAG)

    def handle_data(self, data: str) -> None:
        self._note(_TEXT)

    def handle_comment(self, data: str) -> None:
        self._note(_OTHER)

    handle_startendtag = handle_endtag = handle_starttag
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def _tokens(text: str, line: int) -> Tokens:
    """Joined, their texts are `text`, whose first line has the number `line`."""
    parser = _Tokenizer(text)
    try:
        parser.feed(text)
        # Older Pythons take quadratic time over a tag that never ends, and newer ones drop it.
        if re.match("<[!/?A-Za-z]", parser.rawdata) and not parser.cdata_elem:
            line += parser.getpos()[0] - 1
            raise UnfinishedTag(line, "a tag or a comment begins here and never ends")
        parser.close()
    except AssertionError as error:  # this is how the parser rejects a declaration
        raise UnfinishedTag(line + parser.getpos()[0] - 1, str(error)) from None
    for kind, (start, end) in zip(parser.kinds, pairwise(chain(parser.starts, [len(text)])), strict=True):
        if start < end:
            yield kind, text[start:end], line
            line += text.count("\n", start, end)
