"""Reading the data files, with errors that name the file and the line."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import get_origin, get_type_hints

from translator.errors import TranslatorError


@dataclass(frozen=True, eq=False)
class Row:
    place: str  # file and line
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def error(self, problem: str) -> TranslatorError:
        return TranslatorError(f"{self.place}: {problem}")

    def one_of(self, column: str, choices: Collection[str]) -> str:
        if self[column] not in choices:
            valid = ", ".join(choice or "-" for choice in choices)
            raise self.error(f"{column} is {self[column]!r}; it must be one of {valid}.")
        return self[column]


@dataclass(frozen=True)
class GrammarSettings:
    seed: int
    valid: int
    test: int
    phrase_repeats: int
    familiar: int
    never_together: list[str]
    determiners: dict[str, str]
    choices: dict[str, str]


def read_table(path: Path, columns: str) -> list[Row]:
    """The rows of a tab-separated file whose header is `columns`. A dash stands for an empty cell."""
    names = columns.split()
    lines = [
        (f"{path}, line {number}", [cell.strip() for cell in line.split("\t")])
        for number, line in enumerate(_read(path).splitlines(), 1)
        if line.strip() and not line.startswith("#")
    ]
    if not lines or lines[0][1] != names:
        raise TranslatorError(f"{lines[0][0] if lines else path}: the header must be {', '.join(names)}.")
    rows = []
    for place, cells in lines[1:]:
        if len(cells) != len(names) or not all(cells):
            raise TranslatorError(
                f"{place}: expected {len(names)} cells with tabs between them ({', '.join(names)}), "
                f"found {sum(map(bool, cells))}. Write - for an empty cell."
            )
        rows.append(Row(place, {n: "" if c == "-" else c for n, c in zip(names, cells, strict=True)}))
    return rows


def read_entries(path: Path, columns: str) -> list[Row]:
    """As `read_table`, for a table in which no cell may be empty."""
    rows = read_table(path, columns)
    for row in rows:
        for column, cell in row.cells.items():
            if not cell or not all(cell.split("/")):
                raise row.error(f"the {column} cell needs a value, and one on each side of a slash.")
    return rows


def read_settings(path: Path) -> GrammarSettings:
    try:
        values = tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError as error:
        raise TranslatorError(f"{path}: {error}.") from None
    kinds = {name: get_origin(kind) or kind for name, kind in get_type_hints(GrammarSettings).items()}
    if unknown := sorted(values.keys() - kinds.keys()):
        raise TranslatorError(f"{path}: {unknown[0]!r} is not one of {', '.join(kinds)}.")
    for name, kind in kinds.items():
        value = values.get(name)
        if not isinstance(value, kind):
            raise TranslatorError(f"{path}: {name} must be set, and of type {kind.__name__}.")
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if not all(isinstance(item, str) for item in items):
            raise TranslatorError(f"{path}: every entry of {name} must be text in quotes.")
    return GrammarSettings(**values)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")  # spreadsheets write a byte order mark
    except (OSError, UnicodeDecodeError) as error:
        raise TranslatorError(f"Can't read {path} as UTF-8 text: {error}.") from None
