"""TSV, CSV and their kin: find the header and the two columns, then stream the rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from os.path import commonprefix

from translator.corpus.cells import Record, find_dialect
from translator.corpus.files import File
from translator.corpus.pairs import Row, clean
from translator.corpus.sides import SOURCE, TARGET, ReadOptions, choose, label
from translator.errors import TranslatorError
from translator.text.languages import language_code, language_script

_SAMPLE = 2000  # The layout is guessed from this many lines.
_TITLE = 20  # rows that may stand above a header
# Unicode files the letters of these writing systems under other names.
_UNICODE_SCRIPTS = {
    "Hans": ["Hani"],
    "Hant": ["Hani"],
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang", "Hani"],
}


def read_table(
    file: File, options: ReadOptions, notes: list[str], names: tuple[str, str] | None = None
) -> tuple[tuple[str, str], Iterator[Row]]:
    """The two languages and the rows. `names` stands in for a header where the format implies one."""
    lines = file.lines(options.encoding)
    head = list(islice(lines, _SAMPLE))
    if not any(line.strip() for _, line in head):
        raise TranslatorError(f"{file} is empty. A corpus needs at least one pair of sentences.")
    dialect = find_dialect(head, file.name.suffix.lower())
    if dialect is None:
        raise TranslatorError(
            f"{file} has no second column. Put a tab between each sentence and its translation, or, for "
            "two line-aligned files such as train.en and train.fr, give the prefix they share: train."
        )
    sample = [[clean(cell) for cell in cells] for _, cells in dialect.records(head)]
    at = _find_header(sample, options)
    header = [] if at is None else sample[at]
    start = 0 if at is None else at + 1
    body = [cells for cells in sample[start:] if sum(map(bool, cells)) > 1]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else dialect.width
    body = [cells for cells in body if len(cells) == usual]
    if header and len(header) == usual - 1 and all(cells[0].isdecimal() for cells in body):
        header = ["", *header]  # R names no column for its row numbers
    width = max(usual, len(header))
    columns = [[cells[i] for cells in body if i < usual] for i in range(width)]

    if header or names:
        titles = [*(header or names or ()), *[""] * width][:width]
        among = [i for i in range(width) if label(titles[i], options) and not _holds_numbers(columns[i])]
        sides = choose(
            titles, options, file, among if len(among) > 1 else sorted({*among, *_sentence_columns(columns)})
        )
    else:
        # There is no header, so messages name each column by its first cell.
        titles = [f"{column[0][:30]}…" if column else "" for column in columns]
        sides = choose(titles, options, file, _sentence_columns(columns))
        if not options.columns and _is_turned(columns[sides.source], columns[sides.target], sides.languages):
            sides = replace(sides, source=sides.target, target=sides.source)
            notes.append(
                f"The columns of {file} were turned round: by their scripts, column {sides.source + 1} is the "
                f"source. To keep their order, add --columns {sides.target + 1},{sides.source + 1}."
            )
    used = max((i + 1 for i in range(width) if any(columns[i]) or any(header[i : i + 1])), default=width)
    # A row with a cell too many may hold a stray separator, which would put half a sentence on each side.
    ragged = options.columns is not None and dialect.separator not in ",;"

    def rows(records: Iterator[Record]) -> Iterator[Row]:
        for index, (number, _) in enumerate(islice(records, start)):
            if index != at:
                yield number, None, "above the header" if any(sample[index]) else "empty row"
        first, second = sides.source, sides.target
        for number, cells in records:
            if len(cells) < width:
                cells += [""] * width
            elif len(cells) > width and not ragged and "".join(cells[used:]).strip():
                yield number, None, "more cells than the other rows"
                continue
            source, target = cells[first], cells[second]
            if header and titles[first] in source and [clean(source), clean(target)] == both_titles:
                yield number, None, "the header again"  # as in files joined by `cat`
            else:
                yield number, source, target

    both_titles = [titles[sides.source], titles[sides.target]]
    return sides.languages, rows(dialect.records(chain(head, lines)))


def _find_header(sample: list[list[str]], options: ReadOptions) -> int | None:
    """The first full row may be a header on slight evidence; a later one has to name both sides."""
    full = [(i, cells) for i, cells in enumerate(sample) if sum(map(bool, cells)) > 1][:_TITLE]
    named = {column.casefold() for column in options.columns or () if not column.isdecimal()}
    ours = {SOURCE, TARGET, *options.codes, language_code(options.source or "en")}
    for i, cells in full:
        labels = {name for cell in cells if (name := label(cell, options))}
        names_both_sides = len(labels) > 1 and ours & set(map(language_code, labels))
        if names_both_sides or (named and named <= {cell.casefold() for cell in cells}):
            return i
    if not full:
        return None
    (first, cells), rest = full[0], [cells for _, cells in full[1:]]
    found = [(name, cell) for cell in cells if (name := label(cell, options))]
    if len({name for name, _ in found}) > 1:
        return first
    if len(found) == 1:
        # "English, Wolof" is a header. "English, anglais" is a pair, and so is "Hi, नमस्ते" with --to hi.
        name, cell = found[0]
        if (code := language_code(name)) in ours - {SOURCE, TARGET} and (code == "en" or len(cell) > 3):
            return first
        if name == TARGET and any(cell.lower() in ("text", "sentence", "phrase") for cell in cells):
            return first
    # If a column of row numbers begins with a word, that first row is a header.
    for i, cell in enumerate(cells if len(cells) > 2 and rest else []):
        if not any(map(str.isdecimal, cell)) and all("".join(row[i : i + 1]).isdecimal() for row in rest):
            return first
    return None


def _is_turned(first: list[str], second: list[str], languages: tuple[str, str]) -> bool:
    """Whether each known language's script is plainly in the other's column."""
    if languages == ("en", "und"):  # These are the defaults, so the user has named no language to check.
        return False
    scripts = [(language_script(languages[0]), first, second), (language_script(languages[1]), second, first)]
    known = [(script, own, other) for script, own, other in scripts if script]
    return bool(known) and all(
        _share(own, script) < 0.3 < 0.6 < _share(other, script) for script, own, other in known
    )


def _share(column: list[str], script: str) -> float:
    """The share of cells that are mostly in this script."""
    import regex

    names = _UNICODE_SCRIPTS.get(script, [script])
    try:
        letter = regex.compile("|".join(rf"\p{{Script={name}}}" for name in names))
    except regex.error:  # ISO 15924 has scripts that Unicode lacks, such as Fraktur
        return 0
    cells = [cell[:200] for cell in column[:200]]
    in_script = sum(2 * len(letter.findall(cell)) > sum(map(str.isalpha, cell)) for cell in cells)
    return in_script / max(1, len(cells))


def _holds_numbers(column: list[str]) -> bool:
    return any(column) and not any(character.isalpha() for cell in column for character in cell)


def _sentence_columns(columns: list[list[str]]) -> list[int]:
    """The columns that hold sentences rather than numbers, tags or credits, as far as that can be told."""
    found = list(range(len(columns)))
    for other in (lambda column: not any(column)), _holds_numbers, _holds_metadata, _holds_single_words:
        rest = [i for i in found if not other(columns[i])]
        found = rest if len(rest) > 1 else found
    return found


def _holds_metadata(column: list[str]) -> bool:
    return (
        all(re.match(r"CC[- ]BY|https?://|(?=\S*$)\D*\d|$", cell) for cell in column)
        or (len(column) > 1 and len(commonprefix(column)) >= min(8, max(map(len, column)) - 2))
        or column.count("") > len(column) / 2
    )


def _holds_single_words(column: list[str]) -> bool:
    return all(re.fullmatch(r"[A-Za-z0-9_-]*", cell) for cell in column)
