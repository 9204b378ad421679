"""Languages and their varieties as BCP 47 tags, however a file or a user spells them.

A code is a bare language, such as "zh". A tag may add a script and a region: "zh-Hant", "pt-PT".
langcodes is imported where it is needed, and its data on names is read only if a name is used.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langcodes import Language

# Scripts without spaces count character by character.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

# Spellings that are in use but not in the library. Marian calls Japanese "jap", and Brazilian Portuguese "pob".
_ALIASES = {
    "jp": "ja",
    "jap": "ja",
    "cn": "zh",
    "汉语": "zh",
    "漢語": "zh",
    "norsk": "no",
    "zh-yue": "yue",
    "pob": "pt-BR",
}
# The standard tells these apart, but corpora and models use either for the same text.
_USUAL = {"nb": "no", "fil": "tl"}
# A language is known by its own name for itself, and by its name in these.
_NAMED_IN = ("en", "fr", "de", "es", "it", "pt", "nl", "ru", "zh", "ja", "ko")
# Codes and names that far more often are a word or an abbreviation at the head of a column.
_WORDS = """
aa ab am an as av ba bi bo br ce ch co cr cu cv dv ee ff ha ho ia ie ii in io iu ji kg ki kr kw lb lg li ln lo lu
mh mi mo mt my na nd ng nr nv oc oj om or os pa pi ps qu rm rn rw sa sc sd se sg sh si sm sn so ss st ti tk tn to
ts tt tw ty ve vo wa za aka arg arm asm ave bak bam bis bur cha che cor cos cre div ewe fry geo hat her ice ido
ile kin lim lin lug mac may mol mon nav pan per pus run sag san scr sin slo sme som sot tat tib tir ton ven vol
wel als fat gaz que fries iron lets
"""


def language_tag(text: str) -> str:
    """zh_tw and "Chinese (Taiwan)" are "zh-TW". A name not known here comes back lower-cased."""
    return str(_parse(text) or _tidy(text))


def language_code(text: str) -> str:
    """French, FR-fr and fra are all "fr". A name not known here comes back lower-cased."""
    language = _parse(text)
    return str(language.language) if language else _tidy(text)


def language_name(text: str) -> str:
    """The English name, such as "Chinese (Taiwan)", else the text."""
    language = _parse(text)
    return language.display_name() if language else text


def language_script(text: str) -> str | None:
    """The ISO 15924 code of the script that the tag names or implies: "Hant" for zh-TW, "Latn" for fr."""
    language = _parse(text)
    return language.maximize().script if language else None


def has_variety(text: str) -> bool:
    return language_tag(text) != language_code(text)


def short_tag(text: str) -> str:
    """The bare code if the rest goes without saying, as in fr-FR and zh-Hans. Otherwise the whole tag."""
    language, bare = _parse(text), _parse(language_code(text))
    # The standard takes "pt" to be Brazilian, but many people mean European by it.
    implied = language and bare and language.maximize() == bare.maximize() and str(language) != "pt-BR"
    return language_code(text) if implied else language_tag(text)


def same_language(asked: str, known: str) -> bool:
    """Whether `known` is the language that was asked for, and in no other script or region.

    Every variety answers to a bare language. A bare language answers to any region, in its usual script.
    """
    ours, theirs = _parse(asked), _parse(known)
    if not (ours and theirs and has_variety(asked)):
        return language_code(asked) == language_code(known)
    return (
        ours.language == theirs.language
        and language_script(asked) == language_script(known)
        and len({ours.territory, theirs.territory} - {None}) < 2
    )


def closest_language(asked: str, offered: Iterable[str]) -> str | None:
    """The one of a model's languages that best answers to `asked`, if any does."""

    def distance(known: str) -> tuple[bool, bool, bool, bool, int]:
        return (
            known != "cmn_Hans",  # Marian has a bare "cmn" too, which mixes the two scripts
            language_tag(known) != language_tag(asked),
            language_script(known) != language_script(asked),
            getattr(_parse(known), "territory", None) != getattr(_parse(asked), "territory", None),
            len(known),
        )

    return min((known for known in offered if same_language(asked, known)), key=distance, default=None)


def is_tag(text: str) -> bool:
    """Whether `text` can be read as a language at all. Half of all three-letter words can."""
    return _parse(text) is not None


def is_language(text: str) -> bool:
    """Whether `text` plainly names a language, even where it could be any word, as in a table's header."""
    language = _parse(text)
    if language is None:
        return False
    major = len(str(language.language)) == 2 or language.language == "yue"
    ordinary = re.split(r"[-_ (]", _tidy(text))[0] in _WORDS.split()
    return bool(language.script) or (major and not ordinary)


def is_group(text: str) -> bool:
    """Whether `text` is "mul" or a family of languages, such as "roa" for Romance."""
    from langcodes.registry_parser import parse_registry

    code = language_code(text)
    return code == "mul" or any(
        entry.get("Subtag") == code and entry.get("Scope") == "collection" for entry in parse_registry()
    )


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().lower()


@lru_cache(maxsize=1024)  # a TMX file names a language for every sentence
def _parse(text: str) -> Language | None:
    name = _tidy(text)
    if name in ("und", "src", "tgt", "trg"):  # the last three are codes too, but everyone means a side
        return None
    if len(name) > 80:  # No name is this long, and looking one up takes quadratic time.
        return None
    if language := _from_tag(_tag_of_name(name) or name):
        return language
    # "French (Canada)". What is in the brackets may be something else, as in "French (checked)".
    base, _, detail = name.partition("(")
    if not detail.endswith(")") or not (language := _parse(base)):
        return None
    if (inner := _from_tag(detail[:-1])) and inner.language == language.language:  # "Chinese (zh-TW)"
        return inner
    if whole := _tag_of_name(f"{detail[:-1]} {base}"):  # "Portuguese (Brazilian)"
        return _from_tag(whole)
    details = [part.strip() for part in detail[:-1].split(",")[:2]]
    subtags = [_find("script", part, "en") or _find("territory", part, "en") for part in details]
    return _from_tag("-".join([str(language), *filter(None, subtags)]))


def _from_tag(tag: str) -> Language | None:
    """Subtags that are neither script nor region are passed over, because columns have names like en_sent."""
    from langcodes import Language

    if not re.fullmatch(r"[^\W\d_]{2,3}([-_][^\W_]{1,4}){0,4}", tag):
        return None
    first, *subtags = re.split("[-_]", tag)
    if not (code := _tag_of_name(first) or first).isascii():
        return None
    language = Language.get(code)
    if not language.is_valid() or language.language is None:
        return None
    if len(language.language) == 3:
        language = language.prefer_macrolanguage()  # Mandarin, "cmn", is what "zh" means
    fields = dict(language.to_dict())  # a copy, because the library hands out its own cache
    for subtag in subtags:
        # mBART writes XX for any region.
        if re.fullmatch(r"[a-zA-Z]{2}|[a-zA-Z]{4}|[0-9]{3}", subtag) and subtag.upper() != "XX":
            variety = Language.get(f"und-{subtag}")
            fields |= variety.to_dict() if variety.is_valid() else {}
    return Language.make(**fields | {"language": _USUAL.get(fields["language"], fields["language"])})


def _tag_of_name(name: str) -> str | None:
    """The tag of the language that has this name, in its own words or in those of a major one."""
    if name in _ALIASES or re.fullmatch(r"[a-z]{1,3}([-_].*)?", name):
        return _ALIASES.get(name)
    from langcodes.language_lists import CLDR_LANGUAGES

    if tag := next(filter(None, (_find("language", name, spoken) for spoken in _NAMED_IN)), None):
        return tag
    tag = _guess("language", name, "und")  # in any language
    return tag if tag in CLDR_LANGUAGES and _find("language", name, tag) else None


def _find(kind: str, name: str, spoken: str) -> str | None:
    """The tag of the language, script or territory that has exactly this name in the language `spoken`."""
    found = _guess(kind, name, spoken)
    # A name needs its last letter. "Germany" gives the same tag without it, so it only begins with a name.
    return found if found and found != _guess(kind, name.rstrip(" ),-")[:-1], spoken) else None


def _guess(kind: str, text: str, spoken: str) -> str | None:
    """The tag for the longest name that `text` begins with."""
    from langcodes import Language

    try:
        return str(Language.find_name(kind, text, spoken)).removeprefix("und-")
    except (LookupError, OSError, RuntimeError):  # The last two mean that it has no names in `spoken`.
        return None
