"""gettext catalogues. Each empty msgstr is filled and marked fuzzy, and every other line stays as it is."""

import re

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, normalize, read_po

from translator.documents.markup import Malformed, Translate, from_lines, join
from translator.errors import TranslatorError
from translator.languages import language_code, language_name

_LINE = re.compile(r'#.*|(?:msg(?:ctxt|id|id_plural|str(?:\[\d{1,2}\])?)\s++)?"(?:[^"\\]|\\.)*+"|')


def rewrite(text: str, translate: Translate, language: str) -> str:
    lines = _fill_header(text, language).split("\n")
    catalog = _read(lines)
    if catalog.locale_identifier and language_code(language) not in (
        "und",
        language_code(catalog.locale_identifier),
    ):
        raise TranslatorError(
            f"This catalogue is for {language_name(catalog.locale_identifier)}, not {language_name(language)}. "
            "Choose another --to or --model, or mend its Language line."
        )
    for message in catalog:
        if message.id and message.lineno:
            _fill(lines, message, message.lineno, catalog.num_plurals, translate)
    return "\n".join(line for line in lines if line != "\0")


def _fill_header(text: str, language: str) -> str:
    """The output is UTF-8, and a template has blanks for its language."""
    text = re.sub(
        r'(?m)^("Content-Type: text/plain; charset=)(?!(?i:utf-8))[\w-]+', r"\1UTF-8", text, count=1
    )
    try:
        plural = get_plural(locale := Locale.parse(language, sep="-"))
    except (ValueError, UnknownLocaleError):  # a model of one's own may name no language
        return text
    text = text.replace('"Language: \\n"', f'"Language: {locale}\\n"', 1)
    return text.replace("nplurals=INTEGER; plural=EXPRESSION;", plural.plural_forms, 1)


def _read(lines: list[str]) -> Catalog:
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
    """Replace one entry's msgstr lines. Spare lines become NUL, so that later entries keep their numbers."""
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
        string = string or join(translate(from_lines(str(source).split("\n"), _continues), number))
        new.append(f"msgstr{f'[{form}]' * (len(ids) > 1)} {normalize(str(string), width=0)}")
    lines[start:end] = ["\n".join(new), *["\0"] * (end - start - 1)]
    top = _past(lines, number - 2, ('"', "msgctxt", "#|"), step=-1) + 1
    if top and lines[top - 1].startswith("#,"):
        lines[top - 1] = ("#," if message.fuzzy else "#, fuzzy,") + lines[top - 1][2:]
    elif not message.fuzzy:
        lines[top] = f"#, fuzzy\n{lines[top]}"


def _past(lines: list[str], at: int, beginnings: tuple[str, ...], step: int = 1) -> int:
    """The index after the last of the lines from `at` on that have one of these beginnings, blank lines aside."""
    past = at
    while 0 <= at < len(lines) and (not (line := lines[at].strip()) or line.startswith(beginnings)):
        at += step
        past = at if line else past
    return past


def _continues(before: str, line: str) -> bool:
    return line[:1].islower() and (before[-1:].isalpha() or before.endswith(","))
