"""What several questions show in a terminal: a list of heads, and how two sentences differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus, Ranking
from translator.inspection.habits import habit
from translator.text.languages import UNSPACED
from translator.views import wording
from translator.views.terminal.console import fit, plain
from translator.views.terminal.heat import bar, caption

RANKED = 12  # the most heads that are listed


def head_label(focus: Focus, head: Head, width: int) -> Text:
    return Text.assemble((fit(wording.short_name(focus, head), width), "bold" if focus.guided(head) else ""))


def changes(text: str, other: str) -> Text:
    """`text`, with the words underlined that `other` lacks."""
    ours, theirs = (re.findall(rf"[^\W{UNSPACED}]+|.", plain(each)) for each in (text, other))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return Text.assemble(
        *(("".join(ours[a:b]), "" if op == "equal" else "bold underline") for op, a, b, *_ in blocks)
    )


def ranking(focus: Focus, heads: Ranking, measure: str, width: int) -> Iterator[Text]:
    first = max(10, *(len(wording.short_name(focus, head)) for head, _ in heads)) + 2
    length = min(40, width - first - 20)
    yield Text()
    yield caption(f"{'layer.head':{first}}{measure:{length + 7}}habit")
    for head, value in heads[:RANKED]:
        yield Text.assemble(head_label(focus, head, first), bar(value, length), f"  {habit(focus, head)}")
    if rest := heads[RANKED:]:
        yield caption(f"The other {len(rest)} have {rest[0][1]:.2f} or less; --json lists them all.")
