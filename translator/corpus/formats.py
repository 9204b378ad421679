"""From a path to a corpus: work out what kind of thing it is, and hand it to the right reader."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, zip_longest
from pathlib import Path

from translator.corpus.files import File, check_limits, zip_members
from translator.corpus.pairs import Corpus, Row, collect
from translator.corpus.records import read_json, read_tmx
from translator.corpus.sides import ReadOptions, choose, suffix_labels
from translator.corpus.tables import read_table
from translator.errors import TranslatorError
from translator.text.languages import is_language, language_tag

_JSON = (".jsonl", ".json", ".ndjson")
_WHOLE = (".tsv", ".csv", ".txt", ".tab", ".tmx", *_JSON)  # one such file holds both sides
_NOT_A_SIDE = (*_WHOLE, ".zip", ".ids", ".xml", ".md", ".bak", "")
_NOT_READ = (".xlsx", ".xls", ".ods", ".numbers", ".docx", ".parquet", ".tar", ".tgz", ".bz2", ".xz", ".7z")
_XML_ROOT = r"(?is)(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<"
_EXPORT = "Export its translations as TMX or CSV from your translation tool, and give that file."
_ONE_LANGUAGE = (
    "A corpus needs sentences beside their translations. To translate it, run: translator translate -i FILE"
)
# What a file is, its usual suffixes, how it begins, and what to do with it.
_OTHER_KINDS = [
    ("a gettext PO file", (".po", ".pot"), r'(?:\s|#[^\r\n]*+)*+msg(?:id|ctxt) "', _EXPORT),
    (
        "an XLIFF file",
        (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
        _XML_ROOT + r"(?:\w+:)?xliff\b",
        _EXPORT,
    ),
    ("a Qt Linguist file", (), _XML_ROOT + r"TS\b", _EXPORT),
    ("a TBX termbase", (".tbx",), _XML_ROOT + r"(?:martif|tbx)\b", _EXPORT),
    ("a web page", (".html", ".htm", ".xhtml"), _XML_ROOT + r"html\b", _ONE_LANGUAGE),
    ("a subtitle file", (".srt", ".vtt"), r"WEBVTT\b|\d+\s+[\d:,]+ --> ", _ONE_LANGUAGE),
]


def read_path(path: Path, options: ReadOptions) -> Corpus | None:
    """Read a file, or the two files that `path` is the prefix of. None if there is neither."""
    if path.is_file():
        file = File(path)
        if (suffix := file.name.suffix.lower()) in _NOT_READ:
            raise TranslatorError(f"{path}: {suffix} files are not read. Unpack it, or save it as UTF-8 CSV.")
        with path.open("rb") as stream:
            is_zip = path.suffix.lower() == ".zip" or stream.read(4) == b"PK\x03\x04"
        return _read_zip(path, options) if is_zip else _read_file(file, options)
    prefix = path.name.removesuffix(".")
    # `gunzip -k` leaves both test.fr and test.fr.gz, so only the first file with each suffix is taken.
    sides = list({file.name.suffix.lower(): file for file in reversed(with_prefix(path))}.values())[::-1]
    if len(sides) == 1:
        raise TranslatorError(
            f"{sides[0]} has no partner. Line-aligned files come in twos, like {prefix}.en and {prefix}.fr."
        )
    return read_aligned(sides, options, f"{path}.*") if sides else None


def with_prefix(path: Path) -> list[File]:
    """The files whose name is `path` and a suffix that could be a language, as in test.fr or test.fr.gz."""
    beside = map(File, sorted(path.parent.iterdir()) if path.parent.is_dir() else [])
    named = (file for file in beside if file.name.stem == path.name.removesuffix(".") and file.path.is_file())
    return [file for file in named if file.name.suffix.lower() not in _NOT_A_SIDE]


def read_aligned(files: list[File], options: ReadOptions, where: object) -> Corpus:
    """Two of `files`, chosen by their suffixes, in which line n of one translates line n of the other."""
    sides = choose([file.name.suffix[1:] for file in files], options, where, labels=_labels(files, options))
    source, target = files[sides.source], files[sides.target]
    check_limits(source, target)

    def rows() -> Iterator[Row]:
        lines = zip_longest(source.lines(options.encoding), target.lines(options.encoding))
        for left, right in lines:
            if left and right:
                yield left[0], left[1], right[1]
                continue
            # One file has ended. If the rest of the other is blank, the pairs still line up.
            shorter, (longer, text) = (left or right)[0] - 1, left or right
            has_text = bool(text.strip())
            for more in lines:
                longer, text = more[0] or more[1]
                has_text = has_text or bool(text.strip())
            if has_text:
                counts = (longer, shorter) if left else (shorter, longer)
                raise TranslatorError(
                    f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}, so the pairs would be "
                    "out of step. Find the line that is missing or split, and mend it."
                )
            yield from ((number, "", "") for number in range(shorter + 1, longer + 1))

    return collect(Corpus(source.name.stem, *sides.languages, []), rows())


def _labels(files: list[File], options: ReadOptions) -> list[str | None]:
    stems = ".".join(file.name.stem for file in files)
    return suffix_labels([file.name.suffix[1:] for file in files], stems, options)


def _read_file(file: File, options: ReadOptions, names: tuple[str, str] | None = None) -> Corpus:
    suffix = file.name.suffix.lower()
    start = next(file.chunks(), b"").lstrip(b"\xef\xbb\xbf \r\n")
    _refuse_other_kinds(file, start[:4096].replace(b"\0", b"").decode(errors="ignore"))
    is_tmx = suffix in (".tmx", ".xml") or start.startswith((b"<?xml", b"<tmx"))
    check_limits(file, by_line=not is_tmx)
    notes: list[str] = []
    if is_tmx:
        languages, rows = read_tmx(file, options, notes)
    elif suffix in _JSON or re.match(rb'\{\s*"[^"]*"\s*:', start):
        languages, rows = read_json(file, options)
    else:
        languages, rows = read_table(file, options, notes, names)
    return collect(Corpus(file.name.stem, *languages, [], notes=notes), rows)


def _refuse_other_kinds(file: File, start: str) -> None:
    """A known kind of file is named, where a reader of tables would find fault with its columns."""
    for kind, suffixes, content, advice in _OTHER_KINDS:
        if file.name.suffix.lower() in suffixes or re.match(content, start):
            raise TranslatorError(f"{file} is {kind}, which is not read as a corpus. {advice}")


def _read_zip(path: Path, options: ReadOptions) -> Corpus:
    members = zip_members(path)
    files = [file for file in members if not re.match(r"(?i)readme|licen[cs]e|_about", file.name.name)]
    sides = [file for file in files if file.name.suffix.lower() not in _NOT_A_SIDE]
    sides = list(compress(sides, _labels(sides, options))) or sides
    whole = [file for file in files if file.name.suffix.lower() in _WHOLE]
    if len(sides) > 1 and len({file.name.stem for file in sides}) == 1:  # as in OPUS's zips
        corpus = read_aligned(sides, options, path)
    elif len(whole) == 1:
        # manythings.org: English first, in a file named for the other language, as in fra-eng/fra.txt.
        other = whole[0].name.stem
        is_anki = re.fullmatch(r"[a-z]{3}\.txt", whole[0].name.name) and (
            is_language(other) or any(file.name.name == "_about.txt" for file in members)
        )
        corpus = _read_file(whole[0], options, ("en", other) if is_anki else None)
        if is_anki and corpus.target_language == "und":
            corpus.target_language = language_tag(other)
    else:
        listing = ", ".join(file.member for file in members[:12]) or "no files"
        raise TranslatorError(
            f"{path} doesn't hold exactly one corpus: it has {listing}. Unpack it and name the one to read."
        )
    return replace(corpus, name=path.stem.removesuffix(".txt"))
