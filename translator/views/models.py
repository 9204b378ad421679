"""The stored models, as a table and as JSON."""

from typing import Any

from rich.table import Column, Table

from translator.store.registry import StoredModel, home
from translator.views.console import note, out, plain, warn


def describe(entry: StoredModel) -> dict[str, Any]:
    place = {"name": entry.name, "path": str(entry.path)}
    if not (metadata := entry.metadata):
        return place | {"problem": entry.problem}
    languages = {"from": metadata.source_language, "to": ",".join(metadata.targets)}
    facts = {
        key: getattr(metadata, key)
        for key in ("size", "parameters", "score", "steps", "date", "corpus", "guided")
    }
    return place | languages | facts | {"unfinished": entry.resumable}


def show_models(entries: list[StoredModel]) -> None:
    if not entries:
        note("There is no model yet. Run 'translator train'.")
        return
    name, bleu = Column("name", overflow="fold"), Column("BLEU", justify="right")
    table = Table(name, "languages", "size", bleu, Column("date", no_wrap=True), box=None, pad_edge=False)
    for entry in entries:
        if metadata := entry.metadata:
            table.add_row(
                plain(entry.name) + " (unfinished)" * entry.resumable,
                plain(f"{metadata.source_language} → {','.join(metadata.targets)}".replace("→ und", "→ ?")),
                plain(f"{metadata.size} {metadata.parameters / 1e6:.1f}M"),
                "-" if metadata.score is None else f"{metadata.score:.1f}",
                plain(metadata.date[:16].replace("T", " ")),
            )
        else:
            table.add_row(plain(entry.name) + (" (too new)" if entry.too_new else " (damaged)"))
    out.print(table)
    for entry in entries:
        if entry.problem:
            warn(entry.problem)
    note(f"BLEU is on each model's own validation pairs. They are kept in {home()}")
