"""An inspection in a terminal."""

from collections.abc import Iterator
from importlib import import_module

from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.habits import habit
from translator.inspection.result import Effect, Inspection
from translator.inspection.words import distinct
from translator.views import wording
from translator.views.terminal.console import fit, note, out, plain
from translator.views.terminal.heat import (
    bar,
    caption,
    entry,
    heading,
    heat_map,
    label,
    view_width,
    widest,
    wrap,
)
from translator.views.terminal.ranking import changes, head_label

BARS = 5


def show(result: Inspection) -> None:
    for line in lines(result, view_width()):
        out.print(line, soft_wrap=True)
    if choices := notes(result):
        note("\n" + "\n".join(choices))


def notes(result: Inspection) -> list[str]:
    """What was chosen for the user, and where to go next."""
    focus = result.focus
    if _only_ablation(result):
        return []
    if focus.options.why:
        return [
            "One pair is an anecdote. For a mean, put a pair on each line, with a tab: inspect --why -i FILE"
        ]
    if result.answer or focus.head:
        return focus.choices
    return [*focus.choices, "Draw one head with --layer N --head N."]


def lines(result: Inspection, width: int) -> list[Text]:
    """The whole view, with no line wider than `width`."""
    return [part for line in _view(result, width) for part in wrap(line, width)]


def _only_ablation(result: Inspection) -> bool:
    """--ablate alone asks whether a head matters, and a list of every head would bury the answer."""
    asked = result.focus.options
    looks = (asked.question, asked.kind, asked.layer, asked.head, asked.word, asked.window)
    return bool(asked.ablate) and all(option is None for option in looks)


def _view(result: Inspection, width: int) -> Iterator[Text]:
    focus = result.focus
    if not focus.options.compare:  # those views show both sentences themselves
        yield from entry("Sentence", focus.trace.sentence, width)
        if focus.trace.source.text != focus.trace.sentence:
            yield from entry("Model reads", focus.trace.source.text, width)
        if not _only_ablation(result):
            yield from entry("Given" if focus.options.target else "Translation", result.translation, width)
            yield Text()
    for remark in wording.remarks(focus, *result.others):
        yield from (Text(plain(remark.en), "italic"), Text())
    if result.answer:
        view = import_module(f"{__package__}.questions.{focus.options.question}")
        yield from view.draw(focus, result.answer, width)
    elif focus.head:
        yield from _one_head(focus, focus.head, width)
    elif not _only_ablation(result):
        yield from _overview(focus, width)
    if result.effect:
        yield from _effect(focus, result.effect, width)


def _one_head(focus: Focus, head: Head, width: int) -> Iterator[Text]:
    keys, row = distinct(focus.keys), focus.maps[head][focus.word]
    yield heading(wording.long_name(focus, head))
    yield Text(wording.rows(focus, head))
    yield Text()
    yield from heat_map(focus.queries, keys, focus.maps[head], width, focus.word)
    yield Text()
    yield heading(f"Where {wording.followed(focus)} looks")
    order = [i for i in (-row).argsort(kind="stable").tolist() if row[i] != 0] or [0]
    shown = [i for rank, i in enumerate(order) if rank < BARS or keys[i].special]
    margin = max(8, widest([keys[i] for i in shown]))
    length = min(48, width - margin - 8)
    for i in shown:
        yield Text.assemble("  ", label(keys[i], margin, right=True), " ", bar(row[i], length))
    if rest := [i for i in order if i not in shown]:
        name = caption(fit("the rest", margin, right=True))
        yield Text.assemble("  ", name, " ", bar(row[rest].sum(), length))


def _overview(focus: Focus, width: int) -> Iterator[Text]:
    keys = distinct(focus.keys)
    yield heading(f"{wording.TITLES[focus.kind]}: where {wording.followed(focus)} looks, head by head")
    yield Text("Each line is one head. Its habit is what it does over the whole sentence.")
    yield Text()
    specials = [i for i, key in enumerate(keys) if key.special]
    real = [i for i, key in enumerate(keys) if not key.special]
    rows = {head: weights[focus.word] for head, weights in focus.maps.items()}
    best = {head: max(real, key=lambda i: row[i]) for head, row in rows.items()}
    first = max(10, *(len(wording.short_name(focus, head)) for head in rows)) + 2
    margin = max(8, widest([keys[i] for i in best.values()]))
    length = max(2, min(24, width - first - margin - 8 * len(specials) - 21))
    shares = "".join(f"{keys[i].text:>8}" for i in specials)
    yield caption(f"{'layer.head':{first}}{'top word':{margin + length + 6}}{shares}  habit")
    for head, row in rows.items():
        if head.head == 1 and head != min(rows):
            yield Text()
        yield Text.assemble(
            head_label(focus, head, first),
            label(keys[best[head]], margin + 1),
            bar(row[best[head]], length),
            ("".join(f"{row[i]:8.2f}" for i in specials), "dim"),
            f"  {habit(focus, head)}",
        )


def _effect(focus: Focus, effect: Effect, width: int) -> Iterator[Text]:
    before, after = effect.before, focus.trace
    yield Text()
    yield heading(f"With {wording.ablations(focus)}")
    for name, trace, other in (("Before", before, after), ("After", after, before)):
        yield from entry(name, changes(trace.translation, other.translation), width)
        yield from entry("", caption(f"probability {wording.probability(trace.log_probability)}"), width)
    if before.translation == after.translation:
        yield Text("The translation is the same.")
    else:
        now = wording.probability(effect.log_probability_after)
        yield Text(f"The translation changed. The old one now has probability {now}.")
    if focus.options.question != "next":  # that view has said so already
        yield caption(wording.product(before))
