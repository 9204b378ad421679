"""gettext catalogues. Each empty msgstr is filled and marked fuzzy, and every other line stays as it is."""

import re
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise

from translator.documents.formats import icu
from translator.documents.formats.plurals import Plurals, plural_forms
from translator.documents.markup import (
    Languages,
    Malformed,
    Mark,
    Parts,
    Translate,
    check_length,
    find_markup,
    join,
    mark_matches,
)
from translator.errors import TranslatorError
from translator.text.languages import is_tag, language_code, language_name

_STRING = r'"(?:[^"\\\n]++|\\[abfnrtv"\'\\0-3]|\\x[0-9a-fA-F]{2})*+"'  # with C's escapes
_STRINGS = rf"(?:\s*+{_STRING})++"
# It always matches, as far as the entry is well formed, so that an error can name the line at fault.
_ENTRY = re.compile(
    rf"(?P<comments>(?:\s*+#.*+)*+\s*+)(?:msgctxt(?P<context>{_STRINGS})\s*+)?"
    rf"(?:msgid(?P<id>{_STRINGS})\s*+(?:msgid_plural(?P<plural>{_STRINGS})\s*+)?"
    rf"(?P<strings>(?(plural)(?:\s*+msgstr\[\d\]{_STRINGS})++|msgstr{_STRINGS}))?)?"
)
_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\r", "\a": r"\a", "\b": r"\b", "\f": r"\f", "\v": r"\v"}
)  # fmt: skip
# By the customs of GNOME and KDE these ask for the translators' names, or for a setting, and are no prose.
_NOT_PROSE = {
    "translator-credits",
    "translator_credits",
    "default:LTR",
    "NAME OF TRANSLATORS",
    "EMAIL OF TRANSLATORS",
}
# Entities, the placeholders of Drupal and Laravel, and Sphinx's substitutions. In other text they may be prose.
# The entity &amp; is the word "and", which the model must read.
_COPIED = re.compile(r"""(&(?!amp;)#?\w++;|(?<![^\s("'])(?:[@:!][a-z]\w++|\|\w++\|))""")
_COLUMN_GAP = re.compile(r"(?<![ .!?])(  +)")  # as between an option and its help
# The _ or & before a menu's access key, in "_Open", "Save &As" or "E_xit". Not in file_name, R&D or &amp;.
_ACCESS_KEY = re.compile(r"(?:(?<!\S)|\b[A-Z][a-z]*+(?=.[a-z]))([_&])(?=([^\W\d_])[^\W_]*+(?![;_=]))")


def rewrite(text: str, translate: Translate, languages: Languages) -> str:
    result, done, plurals = StringIO(), 0, None
    uses_icu = bool(icu.TYPED_ARGUMENT.search(text))
    for entry, line in _entries(text):
        if _decode(entry["id"]) or entry["context"]:
            result.write(_fill(entry, line, plurals, uses_icu, translate))
        else:
            result.write(header := _fill_header(entry[0], languages.target))
            plurals = _read_header(header, line, languages.target)
        done = entry.end()
    return result.getvalue() + text[done:]


def _entries(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each entry with the comments above it, and the line of its msgid."""
    at, line = 0, 1
    while (entry := _ENTRY.match(text, at)) and entry.end("comments") < len(text):
        if not entry["strings"]:
            raise Malformed(
                line + text.count("\n", at, min(entry.end(), len(text) - 1)),
                "an entry needs a msgid and then a msgstr, each with a string in quotes",
            )
        yield entry, line + text.count("\n", at, entry.start("id"))
        at, line = entry.end(), line + entry[0].count("\n")


def _fill_header(header: str, language: str) -> str:
    """The output is UTF-8, and a template has blanks for its language."""
    header = re.sub(r"(Content-Type: text/plain; charset=)(?!(?i:utf-8))[\w-]+", r"\1UTF-8", header, count=1)
    if not is_tag(language):  # a model of one's own may name no language
        return header
    header = header.replace('"Language: \\n"', f'"Language: {language.replace("-", "_")}\\n"', 1)
    return header.replace("nplurals=INTEGER; plural=EXPRESSION;", plural_forms(language), 1)


def _read_header(header: str, line: int, target: str) -> Plurals | None:
    """Its plural forms, if it has any. Dates and the other fields are not ours to judge."""
    fields = dict(re.findall(r"(?m)^([\w-]+): *(.*)", _decode(re.sub(r"(?m)^#.*", "", header))))
    own = fields.get("Language", "").partition("@")[0].strip()
    if is_tag(own) and language_code(target) not in ("und", language_code(own)):
        raise TranslatorError(
            f"This catalogue is for {language_name(own)}, not {language_name(target)}. "
            "Choose another --to or --model, or mend its Language line."
        )
    if not (rule := fields.get("Plural-Forms")) or "INTEGER" in rule:
        return None
    try:
        return Plurals.of(rule)
    except (ValueError, ArithmeticError) as error:
        raise Malformed(line, f"its Plural-Forms is wrong ({error})") from None


def _fill(
    entry: re.Match[str], line: int, plurals: Plurals | None, uses_icu: bool, translate: Translate
) -> str:
    """The entry with its empty msgstr lines filled and its fuzzy flag."""
    written = re.findall(_STRINGS, entry["strings"])
    singular, plural, old = _decode(entry["id"]), _decode(entry["plural"] or ""), list(map(_decode, written))
    if all(old) or {singular, _decode(entry["context"] or "")} & _NOT_PROSE:
        return entry[0]
    sources = {"msgstr": singular}
    if entry["plural"]:
        plurals = plurals or Plurals(len(old), singular=0, shared=False)
        if any(old[plurals.forms :]):
            raise Malformed(line, "this entry has more plural forms than the header says")
        sources = {f"msgstr[{form}]": plurals.source(form, singular, plural) for form in range(plurals.forms)}
    comments, flags = _with_fuzzy_flag(entry["comments"])
    formats = {flag for flag in flags if flag.endswith("-format")}
    is_icu = bool(formats & {"icu-format", "java-format"}) if formats else uses_icu
    strings = [
        keyword + written[form]
        if any(old[form : form + 1])
        else f"{keyword} {_encode(_translated(source, flags, is_icu, translate, line))}"
        for form, (keyword, source) in enumerate(sources.items())
    ]
    return comments + entry.string[entry.end("comments") : entry.start("strings")] + "\n".join(strings)


def _with_fuzzy_flag(comments: str) -> tuple[str, set[str]]:
    """An entry's comments with that flag, and its flags. Those above an obsolete entry (#~) are not its own."""
    start = comments.rfind("#~") + 1
    if lines := list(re.compile(r"(?m)^[ \t]*+#,(.*)").finditer(comments, start)):
        flags, at = {flag.strip() for line in lines for flag in line[1].split(",")}, lines[-1].start(1)
        return comments if "fuzzy" in flags else f"{comments[:at]} fuzzy,{comments[at:]}", flags
    previous = re.compile(r"(?m)^#\|").search(comments, start)  # the flags go above the entry's earlier msgid
    at = previous.start() if previous else len(comments)
    return f"{comments[:at]}#, fuzzy\n{comments[at:]}", set()


def _translated(source: str, flags: set[str], is_icu: bool, translate: Translate, line: int) -> str:
    check_length(len(source), line)
    has_typed_argument = icu.TYPED_ARGUMENT.search(source)
    if has_typed_argument or (is_icu and re.search("[{}]|''", source)):
        message = icu.rewrite(source, lambda parts: translate(_find_markup(parts), line), line, flags)
        if message is not None:
            return message
        if has_typed_argument:
            raise Malformed(line, "the braces of this ICU message don't match")
    keys = list(_ACCESS_KEY.finditer(source))
    if key := keys[0] if len(keys) == 1 else None:
        source = source[: key.start(1)] + source[key.end(1) :]
    result = translate(parts := _find_markup([source]), line)
    # In a format string, a percent sign that the model writes would begin a placeholder.
    if flags & {"c-format", "python-format"} and not any("%" in p for p in parts if isinstance(p, str)):
        result = [part.replace("%", "%%") if isinstance(part, str) else part for part in result]
    return join(_with_access_key(result, key[1], key[2]) if key else result)


def _find_markup(message: Parts) -> Parts:
    """The message with its placeholders, tags, line breaks and gaps between columns as marks."""
    parts = Parts()
    for piece in message:
        if isinstance(piece, Mark):
            parts.append(piece)
            continue
        parts += find_markup(piece.partition("\n")[0])
        for before, line in pairwise(piece.split("\n")):
            parts += [Mark("wrap" if _continues(before, line) else "break", "\n"), *find_markup(line)]
    return mark_matches(mark_matches(parts, _COLUMN_GAP, "break"), _COPIED, "copy")


def _with_access_key(parts: Parts, sign: str, letter: str) -> Parts:
    """The sign goes before the same letter, at the start of a word if it can, or else before the first letter."""
    for wanted in (rf"(?i)\b{letter}", f"(?i){letter}", r"[^\W\d_]"):
        for at, part in enumerate(parts):
            if isinstance(part, str) and re.search(wanted, part):
                return [*parts[:at], re.sub(wanted, rf"{sign}\g<0>", part, count=1), *parts[at + 1 :]]
    return parts


def _continues(before: str, line: str) -> bool:
    """Whether a \\n in a message wraps a sentence. Most end one, or a row of a table."""
    return line[:1].islower() and (before[-1:].isalpha() or before.endswith(","))


def _decode(strings: str) -> str:
    """The text of strings in quotes. An octal escape stands for one byte of UTF-8, so they are read as bytes."""
    escaped = "".join(string[1:-1] for string in re.findall(_STRING, strings))
    return escaped.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _encode(text: str) -> str:
    """A text of several lines gets a string for each, as gettext's own tools write it."""
    lines = re.findall(r".*\n|.+", text) or [""]
    return "\n".join(f'"{line.translate(_ESCAPES)}"' for line in (["", *lines] if lines[1:] else lines))
