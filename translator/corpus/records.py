"""JSON Lines and TMX: formats in which each record names its own sides."""

import codecs
import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from xml.parsers import expat

from translator.corpus.files import File
from translator.corpus.pairs import Row
from translator.corpus.sides import ReadOptions, choose, label, matching_tags
from translator.errors import TranslatorError
from translator.text.languages import has_variety, language_code, language_tag

Record = tuple[int, dict[str, str]]  # its line, and its texts by name

_SAMPLE = 2000  # The fields' names are collected from this many records.
_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # TMX elements that hold the original document's markup
# Markup that parts two words: a line, paragraph or cell in HTML or RTF, and TMX's own names for a break.
_BREAK = re.compile(r"(?i)</?(br|p|div|li|td|tr)\b|\\(line|par|tab|[nrt])\b|^(x-)?(lb|br|pb|cb)$")


def read_json(file: File, options: ReadOptions) -> tuple[tuple[str, str], Iterator[Row]]:
    """The two languages and the rows."""
    names, records = _look_ahead(file, _json_records(file, options.encoding), options)
    among = [i for i, name in enumerate(names) if name != "id" or label(name, options)]
    sides = choose(names, options, file, among)
    source, target = names[sides.source], names[sides.target]
    return sides.languages, ((line, texts.get(source, ""), texts.get(target, "")) for line, texts in records)


def read_tmx(file: File, options: ReadOptions, notes: list[str]) -> tuple[tuple[str, str], Iterator[Row]]:
    """The two languages and the rows. A language's varieties count as one, unless the user tells them apart."""
    header: dict[str, str] = {}
    tags, records = _look_ahead(file, _tmx_records(file, options.encoding, header), options)
    varieties: dict[str, list[str]] = {}
    for tag in tags:
        varieties.setdefault(language_code(tag), []).append(tag)
    apart = {language_code(tag) for tag in (options.source, options.target) if tag and has_variety(tag)}
    apart = apart if len(varieties) > 1 else set(varieties)
    names: list[str] = []
    for code, found in varieties.items():
        names += found if code in apart or len(found) < 2 else [code]
    stated = matching_tags(language_tag(header.get("srclang", "und")), names)
    if not options.source and len(stated) == 1 and stated != matching_tags(options.target or "und", names):
        code = language_code(stated[0])
        options = replace(options, source=stated[0] if code in apart else code)
    sides = choose(names, options, file, labels=names)

    def reader(name: str, language: str, flag: str) -> Callable[[dict[str, str]], str]:
        code = language_code(name)
        if code in apart or (has_variety(language) and has_variety(name)):
            return lambda texts: texts.get(name, "")
        if len(found := varieties[code]) > 1:
            notes.append(
                f"{file} has {' and '.join(found)}, and the first in each unit was read. "
                f"To read one alone, name it, as in {flag} {found[-1]}."
            )
        return lambda texts: next((text for tag, text in texts.items() if language_code(tag) == code), "")

    source = reader(names[sides.source], sides.languages[0], "--from")
    target = reader(names[sides.target], sides.languages[1], "--to")
    return sides.languages, ((line, source(texts), target(texts)) for line, texts in records)


def _look_ahead(
    file: File, records: Iterator[Record], options: ReadOptions
) -> tuple[list[str], Iterator[Record]]:
    """The names in the first records, and all the records."""
    head: list[Record] = []
    names: dict[str, None] = {}
    missing = {tag for tag in (options.source, options.target) if tag}
    for record in records:
        head.append(record)
        for name in [name for name in record[1] if name not in names]:
            names[name] = None
            missing = {tag for tag in missing if not matching_tags(tag, [label(name, options) or name])}
        # A file of many languages may first use the wanted one far down, so read on while it is missing.
        if len(head) >= (100 * _SAMPLE if missing else _SAMPLE):
            break
    if len(names) < 2:
        raise TranslatorError(
            f"{file} has no pairs: each record needs text in two languages, and it has "
            f"{f'only {next(iter(names))!r}' if names else 'none'}."
        )
    return list(names), chain(head, records)


def _json_records(file: File, encoding: str | None) -> Iterator[Record]:
    for number, line in file.lines(encoding):
        try:
            value = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise TranslatorError(
                f"{file}, line {number}, is not a JSON object. JSON Lines has one on each line, like "
                '{"en": "Hello.", "fr": "Bonjour."}; `jq -c ".[]"` makes that from an array.'
            )
        if isinstance(value.get("translation"), dict):
            value = value["translation"]
        yield number, {key.strip().lower(): text for key, text in value.items() if isinstance(text, str)}


def _tmx_records(file: File, encoding: str | None, header: dict[str, str]) -> Iterator[Record]:
    """The units. `header` is given the header's attributes on the way."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    done: list[Record] = []
    unit: Record = (0, {})
    language = ""
    segment: list[str] = []
    is_text = [False]  # for each open element

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal unit, language
        if tag == "header":
            header.update(attributes)
        elif tag == "tu":
            unit = (parser.CurrentLineNumber, {})
        elif tag == "tuv":
            language = language_tag(attributes.get("xml:lang") or attributes.get("lang", ""))
        elif tag in _FORMATTING and is_text[-1] and _BREAK.search(attributes.get("type", "")):
            segment.append(" ")
        is_text.append(tag == "seg" or (is_text[-1] and tag not in _FORMATTING))

    def end(tag: str) -> None:
        is_text.pop()
        if tag == "seg":
            unit[1].setdefault(language, "".join(segment))
            segment.clear()
        elif tag == "tu":
            done.append(unit)

    def text(data: str) -> None:
        if is_text[-1]:
            segment.append(data)
        elif any(is_text[-2:]) and _BREAK.search(data):
            segment.append(" ")

    def refuse_entity(name: str, *_: object) -> None:
        raise TranslatorError(
            f"{file} declares an XML entity, {name!r}. TMX has none, and they can expand past any limit. "
            "Export the memory again without them."
        )

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = lambda name, _: text(html.unescape(f"&{name};"))
    try:
        for chunk in codecs.iterdecode(file.chunks(), encoding) if encoding else file.chunks():
            parser.Parse(chunk, False)
            yield from done
            done.clear()
        parser.Parse(b"", True)
        yield from done
    # expat raises ValueError or LookupError for an encoding that it does not know.
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise TranslatorError(
            f"{file} can't be read as TMX: {error}. Export it again, or name its encoding with --encoding."
        ) from None
