"""The two consoles, lines of JSON, and a progress bar. Markup is off, so that users' text stays text."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

ACCENT = "#2b8fd6"
LOG_SECONDS = 30
_CONTROLS = {code: "\ufffd" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}
# Some readers of JSON Lines would take these three characters for line breaks.
_JSON_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def plain(text: str) -> str:
    """`text` without the control characters that would steer a terminal."""
    return text.translate(_CONTROLS)


def fit(text: str, width: int, right: bool = False) -> str:
    """`text` in exactly `width` cells. A Chinese character takes two."""
    text = plain(text)
    if cell_len(text) > width:
        text = set_cell_size(text, width - 1).rstrip() + "…"
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap


def json_line(value: object) -> str:
    """`value` as one line of JSON. A dataclass becomes an object of its fields."""
    return json.dumps(value, ensure_ascii=False, default=vars).translate(_JSON_BREAKS)


def print_json(value: object) -> None:
    print(json_line(value), flush=True)


def say(text: str, style: str | None = None) -> None:
    """A line of results. The terminal wraps it, so that it can be copied whole."""
    out.print(plain(text), style=style, soft_wrap=True)


def note(message: str) -> None:
    err.print(plain(message), soft_wrap=True)


def warn(message: str) -> None:
    err.print(Text.assemble(("Warning: ", "bold yellow"), plain(message)), soft_wrap=True)


def fail(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), plain(message)), soft_wrap=True)


@contextmanager
def meter(shown: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes the work done and the total. Without a terminal, it logs a line now and then."""
    if shown and err.is_terminal:
        from rich.progress import Progress, SpinnerColumn

        columns = SpinnerColumn(), *Progress.get_default_columns()
        with Progress(
            *columns, console=err, transient=True, redirect_stdout=False, refresh_per_second=4
        ) as bar:
            task = bar.add_task("Translating", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    logged = time.monotonic()

    def log(done: int, total: int | None) -> None:
        nonlocal logged
        if shown and total and done < total and time.monotonic() - logged >= LOG_SECONDS:
            logged = time.monotonic()
            note(f"Translated {done / total:.0%}.")

    yield log
