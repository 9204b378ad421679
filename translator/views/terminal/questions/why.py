"""--why in a terminal: each head's share of a difference, and where the best head carries it."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.questions.why import Why
from translator.inspection.trace import KINDS
from translator.views import wording
from translator.views.terminal.console import fit
from translator.views.terminal.heat import bar, caption, cell, entry, heading, marked, widest_of
from translator.views.terminal.ranking import changes

CELL, MARGIN = 7, 11
MUCH = 0.25  # the least effect for which one head is named as the carrier
PLACES = 24  # the most positions that are listed


def draw(focus: Focus, found: Why, width: int) -> Iterator[Text]:
    best, ours, theirs = found.heads[0], focus.trace, found.comparison.other
    # A word is easier to read than a piece, but two runs can also part within one spelling.
    first, second = map(wording.quoted, found.words if len(set(found.words)) == 2 else found.pieces)
    name, choice = wording.head_name(best), f"the choice between {first} and {second}"
    if best.effect > 1.005:
        yield heading(
            f"Head {name} carries all of {choice}, and overshoots: its effect is {best.effect:.2f}."
        )
    elif best.effect >= MUCH:
        yield heading(f"Head {name} carries {best.effect:.0%} of {choice}.")
    else:
        yield heading(f"No one head carries much of {choice}: the most is {best.effect:z.0%}, in {name}.")
    yield Text()
    for title, one, other, odds in zip(
        ("Sentence", "Other"), (ours, theirs), (theirs, ours), found.probabilities, strict=True
    ):
        yield from entry(title, changes(one.sentence, other.sentence), width, MARGIN)
        yield from entry("", changes(one.translation, other.translation), width, MARGIN)
        pieces = map(wording.quoted, found.pieces)
        chances = (f"{piece} {wording.chance(p)}" for piece, p in zip(pieces, odds, strict=True))
        yield from entry("", caption(f"where they part: {', '.join(chances)}"), width, MARGIN)
    yield Text()
    yield heading("Each head's effect")
    yield Text(
        "One head at a time gets its output from the other sentence. At 0 the choice stays as it was, and at 1 it "
        "moves as far as the other sentence moves it."
    )
    yield from grid(focus, {Head(one.kind, one.layer, one.head): one.effect for one in found.heads}, width)
    yield caption("Heads can repeat or oppose each other, so the effects need not sum to 1.")
    if (encoder := focus.config.encoder) != "attention":
        yield caption(
            f"The encoder is {'a CNN' if encoder == 'cnn' else 'an RNN'}, so it has no heads to test."
        )
    yield Text()
    yield heading(f"Where {name} carries it")
    where = "one word" if best.kind == "encoder" else "the step that writes one piece"
    yield Text(f"The same, with its output replaced at {where} alone.")
    yield Text()
    largest = sorted(range(len(found.positions)), key=lambda i: -abs(found.positions[i].effect))
    margin = widest_of(one.label for one in found.positions)
    for i in sorted(largest[:PLACES]):
        label, effect = found.positions[i].label, found.positions[i].effect
        line = marked(Text(fit(label, margin, right=True)), i == largest[0])
        yield line + bar(effect, min(40, width - margin - 10), f"{effect:z5.2f}")
    if rest := largest[PLACES:]:
        yield caption(f"The other {len(rest)} move it by {abs(found.positions[rest[0]].effect):.2f} or less.")
    if found.unpaired:
        yield caption(
            f"The sentences differ in length. In the encoder, {found.unpaired} of the first one's pieces had no "
            "partner, and kept their own output."
        )


def grid(focus: Focus, effects: dict[Head, float], width: int) -> Iterator[Text]:
    """Layers down and heads across. Heads that don't fit the width go into a further band."""
    across = max(1, (width - MARGIN) // CELL)
    ordered = sorted(effects, key=lambda head: (KINDS.index(head.kind), head))
    for first in range(0, max(head.head for head in effects), across):
        band = (head for head in ordered if first < head.head <= first + across)
        rows = {name: list(row) for name, row in groupby(band, lambda head: f"{head.kind} {head.layer}")}
        numbers = "".join(f"{head.head:>{CELL - 2}}  " for head in max(rows.values(), key=len))
        yield from (Text(), caption(f"{'head ':>{MARGIN}}{numbers}"))
        for name, row in rows.items():
            cells = (
                cell(effects[h], f"{effects[h]:z.2f}{'*' if focus.guided(h) else ''}", CELL) for h in row
            )
            yield Text.assemble(name.ljust(MARGIN), *cells)
    if any(map(focus.guided, effects)):
        yield caption("* guided: this head was taught where to look.")
