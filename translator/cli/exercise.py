"""`translator exercise`: list the exercises, or write the stub of one."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from translator.api import homework
from translator.errors import UsageError
from translator.flags import Flag
from translator.store.outputs import STANDARD


def exercise(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Such as attention.")] = None,
    output: Annotated[Path | None, Flag("Where to write it; - prints it.", "FILE", default="NAME.py")] = None,
) -> None:
    """List the parts of the model that you can write yourself. With a name, write a file to begin from."""
    from translator.views.terminal.homework import show_exercises, show_next_step

    if name is None and output:
        raise UsageError(
            "-o writes the stub of the exercise that you name. See their names with: translator exercise"
        )
    if name is None:
        show_exercises(homework.exercises())
    elif (path := homework.exercise(name, output)) != STANDARD:
        show_next_step(path)
