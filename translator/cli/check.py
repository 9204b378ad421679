"""`translator check`: grade answers to the exercises."""

from typing import Annotated

from typer import Argument, Exit

from translator import flags
from translator.api import homework
from translator.course.exercises import Grade
from translator.store.outputs import check_output
from translator.views.terminal.console import print_json


def check(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Python files, each with an exercise.")],
    as_json: flags.Json = False,
) -> None:
    """Grade your answer to an exercise, and name its bugs. Several files get one row each."""
    from translator.views.terminal.homework import show_grade, show_row, show_tally

    def show(grade: Grade) -> None:
        if as_json:
            print_json(grade)
        elif len(files) == 1:
            show_grade(grade)
        else:
            show_row(grade, files)

    check_output(None, *files)
    grades = homework.check(files, progress=show)
    if len(files) > 1 and not as_json:
        show_tally(grades)
    if not all(grade.passed for grade in grades):
        raise Exit(1)
