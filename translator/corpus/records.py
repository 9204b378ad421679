"""JSON Lines and TMX: formats in which each record names its own sides."""

import html
import json
from collections.abc import Iterator
from itertools import chain
from xml.parsers import expat

from translator.corpus.files import File
from translator.corpus.pairs import Row
from translator.corpus.sides import ReadOptions, choose, label
from translator.errors import TranslatorError
from translator.languages import language_code

Record = tuple[int, dict[str, str]]  # its line, and its texts by name

_SAMPLE = 2000  # records
_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # TMX elements that hold the original document's markup


def read_records(
    file: File, records: Iterator[Record], options: ReadOptions
) -> tuple[tuple[str, str], Iterator[Row]]:
    """The two languages and the rows."""
    head: list[Record] = []
    keys: dict[str, str | None] = {}
    asked = {options.source, options.target} - {None}
    for record in records:
        head.append(record)
        keys |= {key: label(key, options) for key in record[1] if key not in keys}
        # A multilingual memory may bring in a language late.
        if len(head) >= _SAMPLE and (asked <= set(keys.values()) or len(head) >= 100 * _SAMPLE):
            break
    names = list(keys)
    if len(names) < 2:
        raise TranslatorError(
            f"{file} has no pairs: each record needs text in two languages, and it has "
            f"{f'only {names[0]!r}' if names else 'none'}."
        )
    among = [i for i, name in enumerate(names) if name != "id" or keys[name]]
    sides = choose(names, options, file, among)
    source, target = names[sides.source], names[sides.target]
    rows = ((line, texts.get(source, ""), texts.get(target, "")) for line, texts in chain(head, records))
    return sides.languages, rows


def json_records(file: File, encoding: str | None) -> Iterator[Record]:
    for number, line in file.lines(encoding):
        try:
            value = json.loads(line.lstrip("\ufeff")) if line.strip() else {}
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


def tmx_records(file: File, encoding: str | None) -> Iterator[Record]:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    done: list[Record] = []
    unit: Record = (0, {})
    language = ""
    segment: list[str] = []
    is_text = [False]  # for each open element

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal unit, language
        if tag == "tu":
            unit = (parser.CurrentLineNumber, {})
        elif tag == "tuv":
            language = language_code(attributes.get("xml:lang") or attributes.get("lang", ""))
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

    def refuse_entity(name: str, *_: object) -> None:
        raise TranslatorError(
            f"{file} declares an XML entity, {name!r}. TMX has none, and they can expand past any limit. "
            "Export the memory again without them."
        )

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = lambda name, _: text(html.unescape(f"&{name};"))
    try:
        for chunk in file.text(encoding) if encoding else file.chunks():
            parser.Parse(chunk, False)
            yield from done
            done.clear()
        parser.Parse(b"", True)
        yield from done
    except (expat.ExpatError, ValueError, LookupError) as error:  # the last two: an encoding that expat lacks
        raise TranslatorError(
            f"{file} can't be read as TMX: {error}. Export it again, or name its encoding with --encoding."
        ) from None
