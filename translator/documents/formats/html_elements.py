"""HTML's tags, and which elements are open at a place in a page. Markdown's inline HTML is read with these too."""

import re
from html import unescape
from typing import NamedTuple

from translator.documents.markup import CUSTOM_TAG, check_depth, closes_itself
from translator.text.languages import is_tag, language_code


def names(text: str) -> set[str]:
    return set(text.split())


_CODE = names("code kbd samp tt var")
_VERBATIM = _CODE | names("script style pre xmp textarea svg math")
_INLINE = _CODE | names(
    "a abbr acronym b bdi bdo big br button cite data del dfn em font i img input ins label mark math meter nobr "
    "output progress q s select small span strike strong sub sup svg time u wbr"
)
_VOID = names("area base br col embed hr img input link meta param source track wbr")
_BLOCKS = names(
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr "
    "main menu nav ol p pre section table ul"
)
# Many end tags may be left out. For each start tag: the open elements that it ends, with whatever is inside
# them, and the elements past which it does not look for one.
_ENDS = {
    **dict.fromkeys(_BLOCKS, (names("p"), names("td th caption button"))),
    **dict.fromkeys(names("td th"), (names("td th caption colgroup"), names("table"))),
    "tr": (names("tr td th caption colgroup"), names("table")),
    **dict.fromkeys(names("thead tbody tfoot"), (names("thead tbody tfoot tr td th caption colgroup"), names("table"))),
    "li": (names("li p"), names("ul ol menu table")),
    **dict.fromkeys(names("dt dd"), (names("dt dd p"), names("dl table"))),
    "option": (names("option"), names("select")),
    "optgroup": (names("optgroup option"), names("select")),
    **dict.fromkeys(names("rt rp"), (names("rt rp"), names("ruby"))),
    "a": (names("a"), _BLOCKS),
    "body": (names("head"), set()),
}  # fmt: skip
# In an icon font, the text of <i class="material-icons">home</i> is the name of a picture, as in <mat-icon>.
_KEEPING_CLASS = re.compile(r"(?i)(?<!\S)(?:notranslate(?!\S)|material-(?:icons|symbols))")
_NAME = re.compile(r"</?([\w:-]*+)")
# A name stops at the end of a template's token, which may touch it: {% if a %}title="b"{% endif %}
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=⟧]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""")


class Attribute(NamedTuple):
    value: str
    start: int  # where the whole attribute is in its tag
    end: int


class Tag(NamedTuple):
    raw: str
    name: str
    attributes: dict[str, Attribute]

    @classmethod
    def of(cls, raw: str) -> "Tag":
        head, attributes = _NAME.match(raw), dict[str, Attribute]()
        assert head
        for found in _ATTRIBUTE.finditer(raw, head.end()):
            value = unescape(found[2] or found[3] or found[4] or "")
            attributes.setdefault(found[1].lower(), Attribute(value, *found.span()))
        return cls(raw, head[1].lower(), attributes)

    def value(self, name: str) -> str:
        return self.attributes[name].value if name in self.attributes else ""


class Element(NamedTuple):
    name: str
    opted_out: bool = False  # whether even its attributes stay as they are
    verbatim: bool = False  # whether its text stays as it is
    inline: bool = False  # whether it belongs to the sentence around it


class OpenElements:
    """The elements around the place that a reader has reached, outermost first."""

    def __init__(self, source_language: str) -> None:
        self.source = language_code(source_language)
        self.stack = [Element("")]

    def read(self, tag: Tag, line: int) -> Element:
        """Pass a start or an end tag, and return the element that it belongs to."""
        if tag.raw.startswith("</"):
            return self._end(tag)
        self._end_implied(tag.name)
        opted_out = self._opts_out(tag, inherited=self.stack[-1].verbatim)
        verbatim = opted_out or tag.name in _VERBATIM or tag.name.endswith("-icon")
        element = Element(tag.name, opted_out, verbatim, self._is_inline(tag))
        if tag.name not in _VOID and not closes_itself(tag.raw):
            self.stack.append(element)
            check_depth(len(self.stack) - 1, line)
        return element

    def _end(self, tag: Tag) -> Element:
        for depth in range(len(self.stack) - 1, 0, -1):
            if (element := self.stack[depth]).name == tag.name:
                del self.stack[depth:]
                return element
        return self.stack[-1]._replace(name=tag.name, inline=self._is_inline(tag))

    def _end_implied(self, name: str) -> None:
        ended, scope = _ENDS.get(name, ((), ()))
        for depth in range(len(self.stack) - 1, 0, -1) if ended else ():
            if self.stack[depth].name in scope:
                break
            if self.stack[depth].name in ended:
                del self.stack[depth:]

    def _is_inline(self, tag: Tag) -> bool:
        """Whatever is inside an <svg> or a <code> belongs to the same sentence as it does."""
        around = self.stack[-1]
        return tag.name in _INLINE or bool(CUSTOM_TAG.match(tag.raw)) or (around.verbatim and around.inline)

    def _opts_out(self, tag: Tag, inherited: bool) -> bool:
        """Whether the author asks for no translation of an element, or says that it is in another language."""
        wish = tag.value("translate").strip().lower()
        if "translate" in tag.attributes and wish in ("", "yes", "no"):
            return wish == "no"
        # A whole page's language is often its template's, whatever the text is in.
        language = "" if tag.name in ("html", "body") else tag.value("lang")
        foreign = is_tag(language) and self.source not in ("und", language_code(language))
        return inherited or foreign or bool(_KEEPING_CLASS.search(tag.value("class")))
