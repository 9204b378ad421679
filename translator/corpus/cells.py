"""Lines to cells: which separator a table uses, and whether its quotes are markup or text.

The `csv` module lets one unmatched quote swallow the rows after it, and raw TSV is full of those.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from translator.corpus.files import NumberedLine

Record = tuple[int, list[str]]  # its first line's number, and its cells

_SEPARATORS = ("\t", "|||", "|", ";", ",")  # Those that are rarer in prose come first, and win a tie.
_LONGEST_CELL = 200  # A quoted cell may run over this many lines.


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int = 2  # cells in a usual line
    raw: bool = False  # if true, every quotation mark is part of the text
    wraps: bool = True  # if true, quotes round a whole cell are removed even where CSV would not need them

    def records(self, lines: Iterable[NumberedLine]) -> Iterator[Record]:
        for number, text in self.rows(lines):
            yield number, text.split(self.separator) if self.raw or '"' not in text else self._cells(text)

    def rows(self, lines: Iterable[NumberedLine]) -> Iterator[NumberedLine]:
        """The text of each row, which is several lines where a quoted cell has a line break."""
        lines = iter(lines)
        ahead: deque[NumberedLine] = deque()
        while item := (ahead.popleft() if ahead else next(lines, None)):
            number, line = item
            if "\r" in line and len(parts := self._cr_rows(line)) > 1:
                ahead.extendleft((number, part) for part in reversed(parts))
            elif '"' in line and not self.raw and line.count('"') % 2:
                yield number, self._spanning(line, ahead, lines) or line
            else:
                yield item

    def parse(self, text: str) -> list[tuple[str, str]]:
        """Each cell as (its content if it is properly quoted, its text if it is not)."""
        pattern = r'(?s)(?: *"([^"]*(?:""[^"]*)*)" *|(.*?))' + re.escape(self.separator)
        return re.findall(pattern, text + self.separator)

    def _cells(self, line: str) -> list[str]:
        parsed = self.parse(line)
        if not self.wraps:
            # A CSV writer quotes just the cells that need it. If this line was not quoted so, its quotes are text.
            needed = any(mark in quoted for quoted, _ in parsed for mark in ('"', "\n", self.separator))
            if not needed or len(parsed) < self.width or any('"' in bare for _, bare in parsed):
                return line.split(self.separator)
        return [quoted.replace('""', '"') or bare for quoted, bare in parsed]

    def _spanning(self, line: str, ahead: deque[NumberedLine], lines: Iterator[NumberedLine]) -> str | None:
        """`line` and those after it up to the closing quote, or None if the open quote is only text."""
        parts, quotes = [line], 1
        while quotes % 2:
            if len(ahead) < len(parts):
                ahead.extend(islice(lines, 1))
            if len(ahead) < len(parts) or len(parts) > _LONGEST_CELL:
                return None
            parts.append(ahead[len(parts) - 1][1])
            quotes += parts[-1].count('"')
        parsed = self.parse("\n".join(parts))
        if any("\n" in bare or '"' in bare for _, bare in parsed):
            return None
        if self.separator not in ",;" and (
            all(part.count(self.separator) >= self.width - 1 for part in parts)
            or any("\n" in quoted and self.separator in quoted for quoted, _ in parsed)
        ):
            return None  # Each line is a whole row, so the quote did not open a cell of several lines.
        for _ in parts[1:]:
            ahead.popleft()
        return "\n".join(parts)

    def _cr_rows(self, line: str) -> list[str]:
        """In a file of mixed endings, a CR between whole rows ends a line. Any other is a stray."""
        parts = [part for part in line.split("\r") if part]
        return parts if all(len(self.parse(part)) >= self.width for part in parts) else [line]


def find_dialect(sample: list[NumberedLine], suffix: str) -> Dialect | None:
    """The separator that cuts the sample most evenly, or None if this is no table."""
    best, best_score = None, 0.0
    for separator in _SEPARATORS:
        # The widest line stands in for the usual width, which is not known yet.
        dialect = Dialect(separator, 1 + max(line.count(separator) for _, line in sample))
        rows = [dialect.parse(text) for _, text in dialect.rows(sample) if text.strip(f" \t{separator}")]
        cut = [cells for cells in rows if len(cells) > 1]
        if not cut:
            continue
        width, count = Counter(map(len, cut)).most_common(1)[0]
        if separator not in ",;":
            count = len(cut)
        elif (suffix != ".csv" or count < 0.75 * len(rows)) and all(map(_is_prose, cut)):
            continue
        title = min(rows.index(cut[0]), count, 10)
        share = count / (len(rows) - title)
        # Prose has commas but no tabs, so tabs in half the rows decide, except for one stray tab in a .csv file.
        if separator == "\t" and share >= 0.5 and (count > 1 or suffix != ".csv"):
            return _with_quoting(Dialect(separator, width), sample)
        # The wrong separator leaves quotes in the middle of cells.
        score = count - sum(any('"' in bare for _, bare in cells) for cells in cut if len(cells) == width) / 2
        if score > best_score and share >= (0.3 if suffix in (".csv", ".tsv") else 0.6):
            best, best_score = Dialect(separator, width), score
    return best if best is None or best.separator in ",;" else _with_quoting(best, sample)


def _is_prose(cells: list[tuple[str, str]]) -> bool:
    """Punctuation has a space or the line's end after it, where a separator seldom has."""
    return not any(quoted for quoted, _ in cells) and cells[1][1][:1] in ("", " ")


def _with_quoting(dialect: Dialect, sample: list[NumberedLine]) -> Dialect:
    """Quotes in TSV are text, unless the sample looks like a spreadsheet's export."""
    cells = [cell for _, text in dialect.rows(sample) for cell in dialect.parse(text)]
    quoted = [text for text, _ in cells if text]
    bare = [text for _, text in cells if any(map(str.isalpha, text))]
    loose = sum('"' in text for _, text in cells)
    if loose >= max(1, len(quoted)):
        return replace(dialect, raw=True)
    # Exporters add needless quotes in three ways: to every cell, to all but the header, or to cells with a comma.
    everything = len(bare) <= dialect.width and len(quoted) > len(bare)
    commas = all(re.search('[,"\n\t]', text) for text in quoted) and not any("," in text for text in bare)
    return replace(dialect, wraps=bool(quoted) and (everything or (commas and not loose)))
