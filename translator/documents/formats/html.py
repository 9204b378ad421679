"""HTML. Every tag stays as it is written, but for the attributes that people read and the page's language."""

import re
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser

from translator.documents.markup import (
    Malformed,
    Mark,
    Passage,
    Translate,
    check_depth,
    find_copies,
    find_wraps,
    join,
    tag_mark,
)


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
_ATTRIBUTE = re.compile(r"""(?<=[\s"'])([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")

Attributes = dict[str, str | None]


def rewrite(text: str, translate: Translate, language: str) -> str:
    page = rewrite_fragment(text, translate, language)
    # A browser may guess that a page which names no encoding is Latin-1.
    if text.isascii() and not page.isascii() and "charset" not in text.lower():
        return re.sub(r"(?i)<head(?:\s[^<>]*+)?>", r'\g<0><meta charset="utf-8">', page, count=1)
    return page


def rewrite_fragment(text: str, translate: Translate, language: str) -> str:
    results: list[str] = []
    opened: list[tuple[str, bool, bool]] = [("", False, False)]  # each element, if it is kept, and if inline
    passage, write = Passage(1), partial(join, escape=_escape)
    for kind, tag, attributes, raw, line in _tokens(text):
        while kind == "start" and tag in _ENDED_BY.get(opened[-1][0], ()):
            opened.pop()
        _, kept, inline = opened[-1]
        inline = tag in _INLINE or (kept and inline)  # whatever is inside an <svg> or a <code> belongs to it
        if kind == "start":
            kept = _is_kept(tag, attributes, kept)
            raw = raw if kept else _rewrite_tag(raw, tag, attributes, translate, language, line)
            if tag not in _VOID and not raw.endswith("/>"):
                opened.append((tag, kept, inline))
                check_depth(len(opened) - 1, line)
        elif kind == "end" and (depths := [depth for depth, each in enumerate(opened) if each[0] == tag]):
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


def _is_kept(tag: str, attributes: Attributes, inherited: bool) -> bool:
    if (wish := attributes.get("translate", "")) in ("yes", "no"):
        return wish == "no"
    return inherited or tag in _KEPT or "notranslate" in (attributes.get("class") or "").split()


def _rewrite_tag(
    raw: str, tag: str, attributes: Attributes, translate: Translate, language: str, line: int
) -> str:
    def rewrite_attribute(match: re.Match[str]) -> str:
        name, old = match[1].lower(), attributes.get(match[1].lower()) or ""
        if (
            name in _PROSE_ATTRIBUTES
            or (name == "content" and attributes.get("name") == "description")
            or (
                name == "value" and tag == "input" and attributes.get("type") in ("button", "submit", "reset")
            )
        ):
            new = join(translate(list(find_wraps(find_copies(old, str))), line))
        elif tag == "html" and name in ("lang", "xml:lang") and language != "und":
            new = language
        elif tag == "meta" and name == "charset" and old.lower() != "utf-8":
            new = "utf-8"
        elif tag == "meta" and "http-equiv" in attributes:
            new = re.sub(r"(?i)charset=(?!utf-8)[\w-]+", "charset=utf-8", old)
        else:
            new = old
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
