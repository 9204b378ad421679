"""The stored models: their list, their runs side by side, and their JSON."""

from typing import Any

from rich.table import Column, Table
from rich.text import Text

from translator.store.registry import StoredModel, home
from translator.store.run import Run
from translator.views.curves import plot, series
from translator.views.terminal.console import note, out, plain, warn

SIDE_BY_SIDE = 4  # More models go into a further table.


def describe(entry: StoredModel, whole: bool = False) -> dict[str, Any]:
    place = {"name": entry.name, "path": str(entry.path)}
    if not ((metadata := entry.metadata) and (run := entry.run)):
        return place | {"problem": entry.problem}
    languages = {"from": metadata.source_language, "to": ",".join(metadata.targets)}
    keys = "size", "parameters", "score", "steps", "date", "corpus", "guided"
    facts = {key: getattr(metadata, key) for key in keys}
    state = {"unfinished": entry.resumable, "special": run.special, "diverged_at": run.diverged_at}
    details = {"settings": run.settings, "curve": run.curve} if whole else {}
    return place | languages | facts | state | details


def show_models(entries: list[StoredModel]) -> None:
    if not entries:
        note("There is no model yet. Run 'translator train'.")
        return
    name, bleu = Column("name", overflow="fold"), Column("BLEU", justify="right")
    table = Table(name, "languages", "size", bleu, Column("date", no_wrap=True), box=None, pad_edge=False)
    if any(map(_special, entries)):
        table.add_column("special", overflow="fold")
    for entry in entries:
        if metadata := entry.metadata:
            table.add_row(
                plain(f"{entry.name} (unfinished)" if entry.resumable else entry.name),
                plain(f"{metadata.source_language} → {','.join(metadata.targets)}".replace("→ und", "→ ?")),
                plain(f"{metadata.size} {metadata.parameters / 1e6:.1f}M"),
                "-" if metadata.score is None else f"{metadata.score:.1f}",
                plain(metadata.date[:16].replace("T", " ")),
                *filter(None, [_special(entry)]),
            )
        else:
            table.add_row(plain(entry.name) + (" (too new)" if entry.too_new else " (damaged)"))
    out.print(table)
    for entry in entries:
        if entry.problem:
            warn(entry.problem)
    note(f"BLEU is on each model's own validation pairs. They are kept in {home()}")


def _special(entry: StoredModel) -> str:
    if not entry.run:
        return ""
    flags = [
        name.replace("_", "-") + ("" if value is True else f"={_cell(value)}")
        for name, value in entry.run.special.items()
    ]
    return " ".join(flags if entry.run.diverged_at is None else [*flags, "diverged"])


def runs_of(entries: list[StoredModel]) -> dict[str, Run]:
    """By name, or by path where two folders have the same name."""
    names = [entry.name for entry in entries]
    return {one.name if names.count(one.name) == 1 else str(one.path): one.run for one in entries if one.run}


def show_runs(entries: list[StoredModel]) -> None:
    """The settings in which the models differ, or all those of one model; then the results and the curves."""
    runs = runs_of(entries)
    first, *others = (run.settings for run in runs.values())
    keys = [key for key, value in first.items() if not others or any(one[key] != value for one in others)]
    columns = [
        (name, {key: _cell(run.settings[key]) for key in keys}, _results(run)) for name, run in runs.items()
    ]
    for start in range(0, len(columns), SIDE_BY_SIDE):
        names, settings, results = zip(*columns[start : start + SIDE_BY_SIDE], strict=True)
        table = Table("", *(Column(plain(name), overflow="fold") for name in names), box=None, pad_edge=False)
        for cells in filter(lambda cells: cells[0], (settings, results)):
            for key in cells[0]:
                table.add_row(Text(key, "dim"), *(one[key] for one in cells))
            table.add_row()
        out.print(table)
    if not keys:
        note("These models have the same settings.")
    if curves := {name: run.curve for name, run in runs.items() if run.curve}:
        out.print(plot(curves, height=14), soft_wrap=True)
    for name, run in runs.items():
        if not series(run.curve, "loss"):
            note(f"{name} has no training loss stored, so only its validations can be drawn.")
    if len({run.settings["corpus"] for run in runs.values()}) > 1:
        note(
            "Their corpora differ, so their losses and BLEU can't be compared. Score them on one with 'evaluate'."
        )


def _results(run: Run) -> dict[str, str]:
    losses, valid, bleu = (
        [value for _, value in series(run.curve, key)] for key in ("loss", "valid_loss", "bleu")
    )
    return {
        "steps": f"{run.steps:,}" if run.diverged_at is None else f"{run.steps:,} (diverged)",
        "seconds": f"{run.seconds:,.0f}",
        "last training loss": f"{losses[-1]:#.3g}" if losses else "-",
        "best validation loss": f"{min(valid):#.3g}" if valid else "-",
        "best validation BLEU": f"{max(bleu):.1f}" if bleu else "-",
    }


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3g}"
    return plain(str(value))
