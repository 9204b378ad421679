"""HTML. Every tag stays as it is written, but for the attributes that people read and the page's language."""

import re
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser
from typing import NamedTuple

from translator.documents.markup import (
    Languages,
    Malformed,
    Mark,
    Translate,
    check_depth,
    find_copies,
    find_wraps,
    join,
    tag_mark,
)
from translator.documents.passage import Passage
from translator.text.languages import language_code


def _names(text: str) -> set[str]:
    return set(text.split())


CODE = _names("code kbd samp tt var")
_KEPT = CODE | _names("script style pre textarea svg math")
_INLINE = CODE | _names(
    "a abbr b bdi bdo big br cite data del dfn em font i img ins mark math q s small span strike strong sub sup "
    "svg time u wbr"
)
_VOID = _names("area base br col embed hr img input link meta source track wbr")
# The end tags of these may be left out. Each then ends where one of its set begins.
_ENDED_BY = {
    **dict.fromkeys(("dt", "dd"), _names("dt dd")),
    **dict.fromkeys(("td", "th"), _names("td th tr")),
    **{name: {name} for name in ("li", "tr", "option", "rt")},
    "p": _names("p div ul ol dl li dt dd table td th tr pre blockquote section hr h1 h2 h3 h4 h5 h6"),
}
_PROSE_ATTRIBUTES = _names("alt title placeholder aria-label")
_PROSE_META = _names("description og:title og:description twitter:title twitter:description")
_ATTRIBUTE = re.compile(r"""(?<=[\s"'])([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")
_OTHER_ENCODING = re.compile(
    r"""(?i)(<(?:meta|\?xml)\s[^<>]*?\b(?:charset|encoding)=["']?+)(?!utf-8)[\w-]+"""
)

Attributes = dict[str, str | None]


class _Element(NamedTuple):
    tag: str
    kept: bool  # whether its text stays as it is
    inline: bool  # whether it belongs to the sentence around it


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    page = _OTHER_ENCODING.sub(r"\1utf-8", rewrite_fragment(text, translate, languages))
    # A browser may guess that a page which names no encoding is Latin-1.
    if text.isascii() and not page.isascii() and "charset" not in text.lower():
        return re.sub(r"(?i)<head(?:\s[^<>]*+)?>", r'\g<0><meta charset="utf-8">', page, count=1)
    return page


def rewrite_fragment(text: str, translate: Translate, languages: Languages) -> str:
    results: list[str] = []
    opened = [_Element("", kept=False, inline=False)]
    passage, write = Passage(1), partial(join, escape=_escape)
    for kind, tag, attributes, raw, line in _tokens(text):
        while kind == "start" and tag in _ENDED_BY.get(opened[-1].tag, ()):
            opened.pop()
        _, kept, inline = opened[-1]
        inline = tag in _INLINE or (kept and inline)  # whatever is inside an <svg> or a <code> belongs to it
        if kind == "start":
            if not (kept := _opts_out(tag, attributes, kept, languages.source)):
                raw = _rewrite_tag(raw, tag, attributes, translate, languages.target, line)
            kept = kept or tag in _KEPT
            if tag not in _VOID and not raw.endswith("/>"):
                opened.append(_Element(tag, kept, inline))
                check_depth(len(opened) - 1, line)
        elif kind == "end" and (depths := [depth for depth, each in enumerate(opened) if each.tag == tag]):
            _, kept, inline = opened[depths[-1]]
            del opened[depths[-1] :]
        if tag and not inline:
            results += [passage.translated(translate, write), raw]
            passage = Passage(line)
        elif kept:
            passage.add(raw, Mark("copy", raw))
        elif kind == "text":
            passage.add(raw, *find_wraps(find_copies(unescape(raw), _escape)))
        else:
            passage.add(raw, tag_mark(raw))
    return "".join(results) + passage.translated(translate, write)


def _opts_out(tag: str, attributes: Attributes, inherited: bool, source: str) -> bool:
    """Whether the author asks for no translation of an element, or says that it is in another language."""
    if (wish := attributes.get("translate")) in ("yes", "no"):
        return wish == "no"
    # A whole page's language is often its template's, whatever the text is in.
    language = "" if tag in ("html", "body") else (attributes.get("lang") or "").lower().partition("-")[0]
    foreign = bool(language) and language_code(source) not in ("und", language)
    return inherited or foreign or "notranslate" in (attributes.get("class") or "").split()


def _rewrite_tag(
    raw: str, tag: str, attributes: Attributes, translate: Translate, target: str, line: int
) -> str:
    prose = set(_PROSE_ATTRIBUTES)
    if tag == "meta" and (attributes.get("name") or attributes.get("property") or "").lower() in _PROSE_META:
        prose.add("content")
    if tag == "input" and attributes.get("type") in ("button", "submit", "reset"):
        prose.add("value")

    def rewrite_attribute(match: re.Match[str]) -> str:
        name = match[1].lower()
        new = old = attributes.get(name) or ""
        if name in prose:
            new = join(translate(list(find_wraps(find_copies(old, str))), line))
        elif name in ("lang", "xml:lang") and target != "und":
            new = target
        return match[0] if new == old else f'{match[1]}="{escape(new)}"'

    return _ATTRIBUTE.sub(rewrite_attribute, raw)


def _escape(text: str) -> str:
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


class _Tokenizer(HTMLParser):
    """Notes where each tag, comment and text begins."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str, Attributes, tuple[int, int]]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append(("start", tag, dict(attrs), self.getpos()))

    def handle_endtag(self, tag: str) -> None:
        self.found.append(("end", tag, {}, self.getpos()))

    def handle_data(self, data: str) -> None:
        self.found.append(("text", "", {}, self.getpos()))

    def handle_comment(self, data: str) -> None:
        self.found.append(("other", "", {}, self.getpos()))

    handle_startendtag = handle_starttag
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def _tokens(text: str) -> list[tuple[str, str, Attributes, str, int]]:
    """For each token its kind, tag, attributes, own text and line. Joined, their texts are `text`."""
    parser = _Tokenizer()
    try:
        parser.feed(text)
        # Older Pythons take quadratic time over a tag that never ends, and newer ones drop it.
        if re.match("<[!/?A-Za-z]", parser.rawdata) and not parser.cdata_elem:
            raise Malformed(parser.getpos()[0], "a tag or a comment begins here and never ends")
        parser.close()
    except AssertionError as error:  # this is how the parser rejects a declaration
        raise Malformed(parser.getpos()[0], str(error)) from None
    line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
    found = [("other", "", Attributes(), (1, 0)), *parser.found]
    starts = [*(line_starts[line - 1] + column for *_, (line, column) in found), len(text)]
    return [
        (kind, tag, attributes, text[start:end], line)
        for (kind, tag, attributes, (line, _)), start, end in zip(found, starts, starts[1:], strict=False)
        if start < end
    ]
