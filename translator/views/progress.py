"""A progress bar on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from translator.views.console import err, note

LOG_SECONDS = 30


@contextmanager
def meter(total: int | None, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the work done. Without a terminal, long work gets a line now and then."""
    if shown and err.is_terminal:
        from rich.progress import Progress, SpinnerColumn

        columns = SpinnerColumn(), *Progress.get_default_columns()
        with Progress(
            *columns, console=err, transient=True, redirect_stdout=False, refresh_per_second=4
        ) as bar:
            task = bar.add_task("Translating", total=total)
            yield lambda amount: bar.advance(task, amount)
        return
    done, logged = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if shown and total and done < total and time.monotonic() - logged >= LOG_SECONDS:
            logged = time.monotonic()
            note(f"Translated {done / total:.0%}.")

    yield advance
