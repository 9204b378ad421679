"""--compare in a terminal: two sentences side by side, and the heads that moved."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.compare import Comparison
from translator.views import wording
from translator.views.terminal.console import fit
from translator.views.terminal.heat import bar, caption, heading, label, widest, wrap
from translator.views.terminal.ranking import changes, ranking

COMPARED = 14  # the most words that are listed


def draw(focus: Focus, found: Comparison, width: int) -> Iterator[Text]:
    traces, half = (focus.trace, found.other), (width - 4) // 2

    def beside(left: list[Text], right: list[Text]) -> Iterator[Text]:
        for a, b in zip_longest(left, right, fillvalue=Text()):
            yield Text.assemble(a, " " * (half - a.cell_len), (" │ ", "dim"), b)

    for a, b in ([t.sentence for t in traces], [t.translation for t in traces]):
        yield from beside(wrap(changes(a, b), half), wrap(changes(b, a), half))
        yield from beside([Text()], [])
    word, head = wording.followed(focus), found.ranking[0][0]
    rows = found.rows[head]
    # In a long sentence, the words that matter in either, and the tokens that are no words.
    heaviest = (-rows.max(axis=0)).argsort(kind="stable")[:COMPARED]
    special = [i for i, (a, _) in enumerate(found.keys) if a is not None and focus.keys[a].special]
    columns = []
    for side, trace in enumerate(traces):
        keys = trace.keys(focus.kind)
        margin = widest(keys, half // 3)
        column = [heading(fit(f"{word} in head {wording.short_name(focus, head)}", half))]
        for i in sorted({*heaviest.tolist(), *special}):
            at = found.keys[i][side]
            name = Text() if at is None else label(keys[at], margin, right=True)
            column.append(name + Text(" ") + bar(rows[side, i], half - margin - 6) if name else name)
        columns.append(column)
    yield from beside(*columns)
    yield Text()
    yield heading(f"{wording.TITLES[focus.kind]}: which head moved?")
    if all(map(focus.sums_to_one, found.rows)):
        yield Text(f"Heads by the share of the attention of {word} that went to other words.")
    else:
        yield Text(f"Heads by half the total change in the weights of {word}.")
    yield caption("A word is set beside the same word, wherever that stands, or else beside its replacement.")
    yield from ranking(focus, found.ranking, "moved", width)
