"""One question over many sentences, in a terminal."""

from collections.abc import Iterator

from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.survey import MEASURES, Survey
from translator.views import wording
from translator.views.terminal.console import fit, note, out
from translator.views.terminal.heat import bar, caption, heading, view_width, wrap
from translator.views.terminal.questions.why import grid
from translator.views.terminal.ranking import RANKED

SKIPPED = 5  # the most skipped lines that are named


def show(found: Survey) -> None:
    for line in lines(found, view_width()):
        out.print(line, soft_wrap=True)
    for one in found.skipped[:SKIPPED]:
        note(f"Skipped line {one.line:,}: {one.reason}")
    if rest := found.skipped[SKIPPED:]:
        note(f"Skipped {len(rest):,} more; --json lists them all.")


def lines(found: Survey, width: int) -> list[Text]:
    view = _heads(found, width) if found.heads else _ablation(found)
    return [part for line in (*view, *_footer(found)) for part in wrap(line, width)]


def _heads(found: Survey, width: int) -> Iterator[Text]:
    best, measure = found.heads[0], MEASURES[found.question]
    mean = f"a mean {measure} of {_mean(best.mean, best.spread)}"
    yield heading(f"Head {wording.head_name(best)} leads with {mean}, over {_count(found)}.")
    if switches := wording.ablations(found.focus):
        yield Text(f"This is with {switches}.")
    if found.question == "why":
        means = {Head(one.kind, one.layer, one.head): one.mean for one in found.heads}
        yield from grid(found.focus, means, width)
    shown = found.heads[:RANKED]
    margin = 2 + max(len(wording.head_name(head)) for head in shown)
    length = max(2, min(24, width - margin - 28))
    yield from (Text(), caption(f"{'head':{margin}}{f'mean {measure}':{length + 6}}  spread  first in"))
    for head in shown:
        spread = "" if head.spread is None else f"± {head.spread:.2f}"
        number = bar(head.mean, length, f"{head.mean:z5.2f}")
        yield Text.assemble(fit(wording.head_name(head), margin), number, f"{spread:>8}{head.first:10,}")


def _ablation(found: Survey) -> Iterator[Text]:
    assert found.ablation
    changed, mean, spread = found.ablation.changed, found.ablation.mean, found.ablation.spread
    switches = wording.ablations(found.focus)
    yield heading(f"With {switches}, the translation changes for {changed:,} of {_count(found)}.")
    yield Text(
        "The log probability of the translation from before, or of the one that a line gives, changes by "
        f"{_mean(mean, spread)}."
    )


def _footer(found: Survey) -> Iterator[Text]:
    if found.sentences > 1:
        yield caption("The spread (±) is the standard deviation from one sentence to another.")
    if found.with_new_words:
        yield caption(f"{found.with_new_words:,} of them had a word that the model never saw in training.")


def _count(found: Survey) -> str:
    noun = "pair" if found.question == "why" else "sentence"
    total = f" ({len(found.skipped):,} more skipped)" if found.skipped else ""
    return f"{found.sentences:,} {noun}{'' if found.sentences == 1 else 's'}{total}"


def _mean(mean: float, spread: float | None) -> str:
    return f"{mean:z.2f}" if spread is None else f"{mean:z.2f} ± {spread:.2f}"
