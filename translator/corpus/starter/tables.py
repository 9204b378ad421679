"""Reading the data files, with errors that name the file and the line."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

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
class Settings:
    seed: int
    valid: int
    test: int
    phrase_repeats: int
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


def read_settings(path: Path) -> Settings:
    try:
        return Settings(**tomllib.loads(_read(path)))
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise TranslatorError(f"{path}: {error}.") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")  # spreadsheets write a byte order mark
    except (OSError, UnicodeDecodeError) as error:
        raise TranslatorError(f"Can't read {path} as UTF-8 text: {error}.") from None
