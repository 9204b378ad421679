"""gettext catalogues. Each empty msgstr is filled and marked fuzzy, and every other line stays as it is."""

import re

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, normalize, read_po

from translator.documents.markup import Languages, Malformed, Mark, Parts, Translate, from_lines, join
from translator.errors import TranslatorError
from translator.text.languages import language_code, language_name

_LINE = re.compile(r'#.*|(?:msg(?:ctxt|id|id_plural|str(?:\[\d{1,2}\])?)\s++)?"(?:[^"\\]|\\.)*+"|')
_REMOVED = "\0"  # it holds a removed line's place, so that later entries keep their line numbers
_COLUMN_GAP = re.compile(r"(?<![ .!?])(  +)")  # as between an option and its help
# The _ or & before a menu's access key, in "_Open", "Save &As" or "E_xit". Not in file_name, R&D or &amp;.
_ACCESS_KEY = re.compile(r"(?:(?<!\S)|\b[A-Z][a-z]*+(?=.[a-z]))([_&])(?=([^\W\d_])[^\W_]*+(?![;_=]))")


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    lines, target = _fill_header(text, languages.target).split("\n"), languages.target
    catalog = _read(lines)
    if (own := catalog.locale_identifier) and language_code(target) not in ("und", language_code(own)):
        raise TranslatorError(
            f"This catalogue is for {language_name(own)}, not {language_name(target)}. "
            "Choose another --to or --model, or mend its Language line."
        )
    for message in catalog:
        if message.id and message.lineno:
            _fill(lines, message, message.lineno, catalog.num_plurals, translate)
    return "\n".join(line for line in lines if line != _REMOVED)


def _fill_header(text: str, language: str) -> str:
    """The output is UTF-8, and a template has blanks for its language."""
    text = re.sub(
        r'(?m)^("Content-Type: text/plain; charset=)(?!(?i:utf-8))[\w-]+', r"\1UTF-8", text, count=1
    )
    try:
        plural = get_plural(locale := Locale.parse(language, sep="-"))
    except (ValueError, UnknownLocaleError):  # a model of one's own may name no language
        return text
    if plural.num_plurals == 1 and "nplurals=INTEGER" in text:  # a template always has two forms
        text = re.sub(r'(?m)^msgstr\[1\] ""$', _REMOVED, text)
    text = text.replace('"Language: \\n"', f'"Language: {locale}\\n"', 1)
    return text.replace("nplurals=INTEGER; plural=EXPRESSION;", plural.plural_forms, 1)


def _read(lines: list[str]) -> Catalog:
    lines = [line.strip(_REMOVED) for line in lines]
    # Babel takes a string's first and last characters for its quotes, whatever they are.
    for number, line in enumerate(lines, 1):
        if not _LINE.fullmatch(line.strip()):
            raise Malformed(number, "this is neither a comment nor a string in quotes")
    try:
        return read_po(lines, ignore_obsolete=True, abort_invalid=True)
    except PoFileError as error:
        raise Malformed(
            error.lineno + 1, "this entry is out of order, or has too many plural forms"
        ) from None
    except (ValueError, LookupError) as error:
        raise Malformed(1, f"its header is wrong ({error})") from None


def _fill(lines: list[str], message: Message, number: int, plurals: int, translate: Translate) -> None:
    """Replace the msgstr lines of the entry whose msgid is on line `number`, and add its fuzzy flag."""
    ids = [message.id] if isinstance(message.id, str) else list(message.id)
    old = [message.string or ""] if len(ids) == 1 else [string or "" for string in message.string or ()]
    if all(old):
        return
    start = _past(lines, number, ('"', "msgid_plural"))
    if (end := _past(lines, start, ('"', "msgstr"))) == start:
        raise Malformed(number, "this msgid has no msgstr")
    new = []
    for form, string in enumerate(old):
        source = ids[0 if form == 0 and plurals > 1 else -1]
        string = string or _translated(str(source), message.flags, translate, number)
        new.append(f"msgstr{f'[{form}]' * (len(ids) > 1)} {normalize(str(string), width=0)}")
    lines[start:end] = ["\n".join(new), *[_REMOVED] * (end - start - 1)]
    # The flags go above the entry's context and its "#|" lines, if it has any.
    top = number - 1 if message.context is None else _past(lines, number - 2, ('"',), step=-1)
    top = _past(lines, top - 1, ("#|",), step=-1) + 1
    if top and lines[top - 1].startswith("#,"):
        lines[top - 1] = ("#," if message.fuzzy else "#, fuzzy,") + lines[top - 1][2:]
    elif not message.fuzzy:
        lines[top] = f"#, fuzzy\n{lines[top]}"


def _translated(source: str, flags: set[str], translate: Translate, number: int) -> str:
    keys = list(_ACCESS_KEY.finditer(source))
    if key := keys[0] if len(keys) == 1 else None:
        source = source[: key.start(1)] + source[key.end(1) :]
    parts = Parts()
    for part in from_lines(source.split("\n"), _continues):
        texts = _COLUMN_GAP.split(part) if isinstance(part, str) else None
        parts += [Mark("break", t) if i % 2 else t for i, t in enumerate(texts) if t] if texts else [part]
    result = translate(parts, number)
    # In a format string, a percent sign that the model writes would begin a placeholder.
    if flags & {"c-format", "python-format"} and not any("%" in p for p in parts if isinstance(p, str)):
        result = [part.replace("%", "%%") if isinstance(part, str) else part for part in result]
    return join(_with_access_key(result, key[1], key[2]) if key else result)


def _with_access_key(parts: Parts, sign: str, letter: str) -> Parts:
    """The sign goes before the same letter if the translation has it, or else before its first letter."""
    for wanted in (f"(?i){letter}", r"[^\W\d_]"):
        for at, part in enumerate(parts):
            if isinstance(part, str) and re.search(wanted, part):
                return [*parts[:at], re.sub(wanted, rf"{sign}\g<0>", part, count=1), *parts[at + 1 :]]
    return parts


def _past(lines: list[str], at: int, beginnings: tuple[str, ...], step: int = 1) -> int:
    """The index after the last of the lines from `at` on that have one of these beginnings, blank lines aside."""
    past = at
    while 0 <= at < len(lines) and (not (line := lines[at].strip()) or line.startswith(beginnings)):
        at += step
        past = at if line else past
    return past


def _continues(before: str, line: str) -> bool:
    """Whether a \\n in a message wraps a sentence. Most end one, or a row of a table."""
    return line[:1].islower() and (before[-1:].isalpha() or before.endswith(","))
