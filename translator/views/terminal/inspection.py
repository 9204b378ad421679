"""An inspection in a terminal."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.align import Alignment
from translator.inspection.explain import Explanation
from translator.inspection.flow import Flow
from translator.inspection.focus import Focus
from translator.inspection.next_piece import NextPieces
from translator.inspection.positions import Positions
from translator.inspection.questions import Comparison, Effect, History, Link, habit
from translator.inspection.reach import CrossReach, Reach
from translator.inspection.result import Inspection
from translator.inspection.search_tree import SearchTree
from translator.inspection.words import distinct
from translator.views import wording
from translator.views.terminal import questions
from translator.views.terminal.console import note, out
from translator.views.terminal.explanation import explanation
from translator.views.terminal.flow import flow
from translator.views.terminal.heat import bar, caption, entry, fit, heading, heat_map, label, widest, wrap
from translator.views.terminal.next_piece import next_pieces
from translator.views.terminal.positions import positions
from translator.views.terminal.search_tree import search_tree

BARS = 5


def show(result: Inspection) -> None:
    for line in lines(result, max(40, min(out.width, 110))):
        out.print(line, soft_wrap=True)
    if choices := notes(result):
        note("\n" + "\n".join(choices))


def notes(result: Inspection) -> list[str]:
    """What was chosen for the user, and where to go next."""
    focus = result.focus
    if _effect_alone(result):
        return []
    overview = result.answer is None and focus.head is None
    return focus.choices + ["Draw one head with --layer N --head N."] * overview


def lines(result: Inspection, width: int) -> list[Text]:
    """The whole view, with no line wider than `width`."""
    return [part for line in _view(result, width) for part in wrap(line, width)]


def _effect_alone(result: Inspection) -> bool:
    """--ablate alone asks whether a head matters, and a list of every head would bury the answer."""
    asked = result.focus.options
    looks = (asked.question, asked.kind, asked.layer, asked.head, asked.word, asked.window)
    return bool(asked.ablate) and all(option is None for option in looks)


def _view(result: Inspection, width: int) -> Iterator[Text]:
    focus = result.focus
    if not isinstance(result.answer, Comparison):
        yield from entry("Sentence", focus.trace.source.text, width)
        if not _effect_alone(result):
            yield from entry("Given" if focus.options.target else "Translation", result.translation, width)
            yield Text()
    match result.answer:
        case Explanation() as steps:
            yield from explanation(focus, steps, width)
        case Link() as link:
            yield from questions.link(focus, link, width)
        case Comparison() as comparison:
            yield from questions.comparison(focus, comparison, width)
        case Alignment() as alignment:
            yield from questions.alignment(focus, alignment, width)
        case History() as history:
            yield from questions.history(focus, history, width)
        case Flow() as way:
            yield from flow(focus, way, width)
        case NextPieces() as predictions:
            yield from next_pieces(focus, predictions, width)
        case SearchTree() as tree:
            yield from search_tree(tree, width)
        case Positions() as table:
            yield from positions(focus, table, width)
        case CrossReach() as moved:
            yield from questions.cross_reach(focus, moved, width)
        case Reach() as reach:
            yield from questions.reach(focus, reach, width)
        case None if focus.head:
            yield from _one_head(focus, focus.head, width)
        case None if not _effect_alone(result):
            yield from _overview(focus, width)
    if result.effect:
        yield from _effect(focus, result.effect, width)


def _one_head(focus: Focus, head: Head, width: int) -> Iterator[Text]:
    keys, row = distinct(focus.keys), focus.maps[head][focus.word]
    yield heading(wording.long_name(focus, head))
    yield Text(wording.ROWS[focus.kind])
    yield Text()
    yield from heat_map(focus.queries, keys, focus.maps[head], width, focus.word)
    yield Text()
    yield heading(f"Where {wording.followed(focus)} looks")
    order = [i for i in (-row).argsort(kind="stable").tolist() if row[i] > 0]
    shown = [i for rank, i in enumerate(order) if rank < BARS or keys[i].special]
    margin = max(8, widest([keys[i] for i in shown]))
    length = min(48, width - margin - 8)
    for i in shown:
        yield Text.assemble("  ", label(keys[i], margin, right=True), " ", bar(row[i], length))
    if rest := [i for i in order if i not in shown]:
        yield Text.assemble(
            "  ", (fit("the rest", margin, right=True), "dim"), " ", bar(row[rest].sum(), length)
        )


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
    for _, heads in groupby(rows, key=lambda head: head.layer):
        for head in heads:
            yield Text.assemble(
                questions.head_label(focus, head, first),
                label(keys[best[head]], margin + 1),
                bar(rows[head][best[head]], length),
                ("".join(f"{rows[head][i]:8.2f}" for i in specials), "dim"),
                f"  {habit(focus, head)}",
            )
        if head != max(rows):
            yield Text()


def _effect(focus: Focus, effect: Effect, width: int) -> Iterator[Text]:
    before, after = effect.before, focus.trace
    yield Text()
    yield heading(f"With {wording.ablations(focus)}")
    for name, trace, other in (("Before", before, after), ("After", after, before)):
        yield from entry(name, questions.changes(trace.translation, other.translation), width)
        yield from entry("", caption(f"probability {wording.probability(trace.log_probability)}"), width)
    if before.translation == after.translation:
        yield Text("The translation is the same.")
    else:
        yield Text(
            f"The translation changed. The old one now has probability {wording.probability(effect.kept)}."
        )
    if focus.options.question != "next":  # that view has said so already
        yield caption(wording.product(before))
