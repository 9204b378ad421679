"""CSV and TSV that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[-=+@－＝＋＠]|[\t\r\n]")


def spreadsheet(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """A text that would be run as a formula gets an apostrophe in front, which marks it as text."""
    writer = csv.writer(file := io.StringIO(), delimiter=separator, lineterminator="\n")
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row
        )
    return file.getvalue()
