"""What `translator exercise` and `translator check` do, for Python."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from translator.api.arguments import PathOrName, guard
from translator.course.exercises import EXERCISES, Exercise, Grade, find_exercise
from translator.errors import TranslatorError


@guard
def exercises() -> list[Exercise]:
    """Every exercise, with the text of its stub."""
    return list(EXERCISES)


@guard
def exercise(name: str, output: PathOrName | None = None) -> Path:
    """Write an exercise's stub, by default as NAME.py, and return its path. No work is ever overwritten."""
    from translator.store.outputs import STANDARD, write_file

    found = find_exercise(name)
    path = Path(output or found.file_name)
    if path != STANDARD and os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113
        raise TranslatorError(f"{path} is there already, and may hold your work. Name another file with -o.")
    write_file(path, found.stub.encode())
    return path


@guard
def check(
    files: PathOrName | Sequence[PathOrName], *, progress: Callable[[Grade], None] | None = None
) -> list[Grade]:
    """A grade for each file, which `progress` gets as soon as it is known. The files run in another process.

    A file that is checked alone, and passes, also translates the example.
    """
    from translator.course.exercises.isolation import grade_files

    paths = [os.fspath(one) for one in ([files] if isinstance(files, str | os.PathLike) else files)]
    grades = []
    for grade in grade_files(paths, example=len(paths) == 1):
        grades.append(grade)
        if progress:
            progress(grade)
    return grades
