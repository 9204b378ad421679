"""The stored models, as a table and as JSON."""

from typing import Any

from rich.table import Column, Table

from translator.store.shelf import Entry, home
from translator.views.console import note, out, plain, warn


def describe(entry: Entry) -> dict[str, Any]:
    place = {"name": entry.name, "path": str(entry.path)}
    if not (card := entry.card):
        return place | {"problem": entry.problem}
    languages = {"from": card.source_language, "to": ",".join(card.targets)}
    facts = {
        key: getattr(card, key)
        for key in ("size", "parameters", "score", "steps", "date", "corpus", "guided")
    }
    return place | languages | facts | {"unfinished": entry.resumable}


def show_models(entries: list[Entry]) -> None:
    if not entries:
        note("There is no model yet. Run 'translator train'.")
        return
    name, bleu = Column("name", overflow="fold"), Column("BLEU", justify="right")
    table = Table(name, "languages", "size", bleu, Column("date", no_wrap=True), box=None, pad_edge=False)
    for entry in entries:
        if card := entry.card:
            table.add_row(
                entry.name + " (unfinished)" * entry.resumable,
                plain(f"{card.source_language} → {','.join(card.targets)}".replace("→ und", "→ ?")),
                plain(f"{card.size} {card.parameters / 1e6:.1f}M"),
                "-" if card.score is None else f"{card.score:.1f}",
                plain(card.date[:16].replace("T", " ")),
            )
    out.print(table)
    for entry in entries:
        if entry.problem:
            warn(entry.problem)
    note(f"BLEU is on each model's own validation pairs. They are kept in {home()}")
