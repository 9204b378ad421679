"""The list of exercises, and the grades of a learner's files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from translator.course.exercises import Exercise, Grade
from translator.views.terminal.console import ACCENT, fit, note, out, plain, say


def show_exercises(exercises: Sequence[Exercise]) -> None:
    table = Table("exercise", "what it is", "section", "you write", box=None, pad_edge=False)
    for one in exercises:
        table.add_row(Text(one.name, ACCENT), one.about, one.section, ", ".join(one.functions))
    out.print(table)
    note(f"\nTo begin: translator exercise {exercises[0].name}")


def show_next_step(path: Path) -> None:
    note(f"Wrote {path}. Fill it in, then run: translator check {_quoted(str(path))}")


def show_grade(grade: Grade) -> None:
    exercises = f" ({', '.join(grade.exercises)})" if grade.exercises else ""
    out.print(Text.assemble(_verdict(grade), "  ", plain(grade.file), exercises), soft_wrap=True)
    for finding in grade.findings:
        out.print(Text(f"\n{finding.name}", "bold"))
        out.print(Padding(Text(plain(finding.message)), (0, 0, 0, 2), expand=False))
    if example := grade.example:
        out.print(f"\nThrough your code, {plain(example.model)} translates:")
        say(f"  {example.source}")
        say(f"  {example.translation}", ACCENT)
    for remark in grade.notes:
        note(f"\n{remark}")
    if example:
        note(f"\nNow look inside it: translator inspect -m {example.model} --code {_quoted(grade.file)}")


def show_row(grade: Grade, files: Sequence[str]) -> None:
    """One line, whose columns line up with those of the other `files`."""
    name = fit(grade.file, max(cell_len(plain(file)) for file in files))
    parts = [", ".join(grade.exercises), ", ".join(_names(grade))]
    out.print(Text.assemble(_verdict(grade), f"  {name}  ", ": ".join(filter(None, parts))), soft_wrap=True)


def show_tally(grades: Sequence[Grade]) -> None:
    note(f"\n{sum(grade.passed for grade in grades)} of {len(grades)} passed.")
    counts = Counter(name for grade in grades for name in _names(grade))
    if counts:
        note(f"Commonest: {', '.join(f'{name} ({count})' for name, count in counts.most_common(3))}.")
        note("To read a file's findings, check it alone, or add --json.")


def _names(grade: Grade) -> list[str]:
    """The names of its findings, each once."""
    return list(dict.fromkeys(finding.name for finding in grade.findings))


def _verdict(grade: Grade) -> Text:
    return Text("passed", "bold green") if grade.passed else Text("failed", "bold red")


def _quoted(path: str) -> str:
    """Double quotes are understood by the shells of Windows too."""
    return f'"{path}"' if " " in path else path
