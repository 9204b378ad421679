"""What `evaluate` found: scores side by side, the most telling sentences, and every sentence as a file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.table import Column, Table
from rich.text import Text

from translator.evaluation import Scores, most_telling
from translator.views.spreadsheet import spreadsheet
from translator.views.terminal.console import json_line, out, plain, say

SIGNIFICANT = 0.05
ENOUGH_PAIRS = 20  # Resampling fewer sentences than this says little about other sentences.


class Row(NamedTuple):
    label: str
    scores: Scores
    baseline: Scores | None  # what its p-value is against


def rows_of(results: Sequence[Scores], ablate: Sequence[str], window: int | None) -> list[Row]:
    """Each model's plain scores, followed by those under --ablate and --window."""
    changes = [f"{part} off" for part in ablate] + ([] if window is None else [f"window {window}"])
    rows: list[Row] = []
    for one in results:
        rows.append(Row(one.model, one.plain or one, rows[0].scores if rows else None))
        if one.plain:
            rows.append(Row(", ".join([one.model, *changes]), one, one.plain))
    return rows


def show(rows: list[Row], beam: int, worst: int | None) -> None:
    first = rows[0].scores
    if len(rows) == 1:
        _show_one(first)
    else:
        for part in ("natural", "generated") if first.natural else (None,):
            out.print(_comparison(rows, part), "")
    subject = f"{first.model} on" if len(rows) == 1 else "On"
    say(f"{subject} {first.pairs:,} pairs of {first.corpus}, beam {beam}")
    say(first.signature, "dim")
    if len(rows) > 1:
        say("p is from a paired bootstrap of these sentences. Another --seed also moves BLEU.", "dim")
    if worst:
        _show_sentences(rows, worst)


def _show_one(scores: Scores) -> None:
    def figures(one: Scores) -> str:
        return f"BLEU {one.bleu:.1f}   chrF {one.chrf:.1f}   exact {one.exact:.1%}"

    if scores.natural and scores.generated:
        out.print(f"{figures(scores.natural)}   on {scores.natural.pairs:,} natural sentences", style="bold")
        out.print(f"{figures(scores.generated)}   on {scores.generated.pairs:,} generated ones")
        out.print(f"{figures(scores)}   on both")
    else:
        out.print(figures(scores), style="bold")


def _comparison(rows: list[Row], part: str | None) -> Table:
    def of(scores: Scores) -> Scores:
        return getattr(scores, part) if part else scores

    title = f"{of(rows[0].scores).pairs:,} {part}" if part else ""
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("BLEU", "chrF", "exact"))
    table = Table(Column(title, overflow="fold"), *numbers, "difference in BLEU", box=None, pad_edge=False)
    for label, whole, baseline in rows:
        one, verdict = of(whole), _verdict(of(whole), of(baseline)) if baseline else ""
        table.add_row(plain(label), f"{one.bleu:.1f}", f"{one.chrf:.1f}", f"{one.exact:.1%}", verdict)
    return table


def _verdict(scores: Scores, baseline: Scores) -> str:
    assert scores.p_value is not None
    difference = f"{scores.bleu - baseline.bleu:+.1f}"
    if scores.sentences == baseline.sentences:
        return "none: the same translations"
    if scores.pairs < ENOUGH_PAIRS:
        return f"{difference}, too few pairs to tell"
    return f"{difference}, {'more than' if scores.p_value < SIGNIFICANT else 'may be'} noise (p={scores.p_value:.3f})"


def _show_sentences(rows: list[Row], count: int) -> None:
    title = "The worst sentences, by chrF" if len(rows) == 1 else "The sentences whose chrF differs most"
    table = Table.grid(
        Column(style="dim", overflow="fold", max_width=28),
        Column(justify="right"),
        Column(overflow="fold"),
        padding=(0, 2),
    )
    for index in most_telling([row.scores for row in rows], count):
        sentences = [row.scores.sentences[index] for row in rows]
        table.add_row()
        table.add_row("source", "", Text(plain(sentences[0].source), "bold"))
        table.add_row("reference", "", plain(sentences[0].reference))
        for row, sentence in zip(rows, sentences, strict=True):
            table.add_row(plain(row.label), f"{sentence.chrf:.0f}", plain(sentence.translation))
    out.print(f"\n{title}", style="bold")
    out.print(table)


def as_json(results: Sequence[Scores], rows: list[Row], worst: int | None) -> list[dict[str, Any]]:
    if not worst:
        return [one.to_json() for one in results]
    indices = most_telling([row.scores for row in rows], worst)
    return [one.to_json() | {"worst": [one.sentences[i].to_json() for i in indices]} for one in results]


def every_sentence(rows: list[Row], suffix: str) -> str:
    """The text of a file with that suffix. Any but .csv, .json and .jsonl is a table with tabs."""
    records = [{"model": row.label, **one.to_json()} for row in rows for one in row.scores.sentences]
    if suffix in (".json", ".jsonl"):
        lines = [records] if suffix == ".json" else records
        return "".join(json_line(line) + "\n" for line in lines)
    table = [list(records[0]), *(list(record.values()) for record in records)]
    return spreadsheet(table, "," if suffix == ".csv" else "\t")
