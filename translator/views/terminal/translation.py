"""Translations on standard output or in a file, and warnings about them on standard error."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import IO

from translator.documents.translation import Translation
from translator.views.terminal.console import json_line, out, plain, warn

WARNED_LINES = 3  # of a file; the rest are counted
DOCUMENT_WARNINGS = 10  # more than for lines, since --json can't list the rest
_COLOUR = re.compile(r"(\x1b\[[\d;]*+m(?:\x1b\[K)?)")


@dataclass
class Printer:
    sink: IO[bytes]
    as_json: bool
    scored: bool
    numbered: bool  # whether the lines are those of a file or a pipe
    count: int = 0
    warned: int = 0

    def show(self, lines: Iterable[Translation]) -> None:
        for line in lines:
            self.count += 1
            self._write(self._format(line) + "\n")
            self.warned += bool(line.warnings)
            if line.warnings and not (self.numbered and self.warned > WARNED_LINES):
                self.sink.flush()
                for warning in line.warnings:
                    warn(f"Line {self.count:,}: {warning}" if self.numbered else warning)
        self.sink.flush()

    def show_document(self, text: str, warnings: list[str]) -> None:
        self.count += 1
        self._write(text.removesuffix("\n") + "\n" if self.sink.isatty() else text)
        self.sink.flush()
        for warning in warnings[:DOCUMENT_WARNINGS]:
            warn(warning)
        if more := len(warnings[DOCUMENT_WARNINGS:]):
            warn(f"And {more:,} more. Read the whole translation before you use it.")

    def finish(self) -> None:
        if self.numbered and self.warned > WARNED_LINES:
            warn(f"{self.warned:,} of {self.count:,} lines are in doubt; --json gives each line's warnings.")

    def _write(self, text: str) -> None:
        """A terminal shows the text's own colours, but no other sequence in it may steer the terminal."""
        if self.sink.isatty():
            parts = _COLOUR.split(text)
            colours = [] if out.no_color else parts[1::2]
            runs = zip_longest(parts[::2], colours, fillvalue="")
            text = "".join(plain(part) + colour for part, colour in runs)
            text += "\x1b[0m" if colours else ""
        self.sink.write(text.encode())

    def _format(self, line: Translation) -> str:
        if self.as_json:
            return json_line(line)
        if self.scored:
            return "\n".join(f"{self.count}\t{one.score:.3f}\t{one.translation}" for one in line.alternatives)
        return line.translation
