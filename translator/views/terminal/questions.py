"""The answers to --find, --compare, --align, --history and --reach, in a terminal."""

import math
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

import numpy as np
from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.align import Alignment
from translator.inspection.focus import Focus
from translator.inspection.questions import Comparison, History, Link, Ranking, habit
from translator.inspection.reach import SAMPLE, CrossReach, Reach
from translator.inspection.words import Word, names
from translator.text.languages import UNSPACED
from translator.views import wording
from translator.views.terminal.console import plain
from translator.views.terminal.heat import (
    ACCENT,
    bar,
    caption,
    cell,
    chance_bar,
    entry,
    fit,
    heading,
    heat_map,
    label,
    marked,
    short,
    widest,
    wrap,
)

RANKED = 12  # heads that a ranking lists
COMPARED = 14  # words that a comparison lists


def head_label(focus: Focus, head: Head, width: int) -> Text:
    return Text.assemble((fit(wording.short_name(focus, head), width), "bold" if focus.guided(head) else ""))


def changes(text: str, other: str) -> Text:
    """`text`, with the words underlined that `other` lacks."""
    ours, theirs = (re.findall(rf"[^\W{UNSPACED}]+|.", plain(each)) for each in (text, other))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return Text.assemble(
        *(("".join(ours[a:b]), "" if op == "equal" else "bold underline") for op, a, b, *_ in blocks)
    )


def link(focus: Focus, found: Link, width: int) -> Iterator[Text]:
    key = f'"{names(focus.keys)[found.key]}"'
    yield heading(f"{wording.TITLES[focus.kind]}: which head links {wording.followed(focus)} to {key}?")
    yield Text("Heads by the weight on that link. Weight is no proof of use: try --ablate.")
    yield from _ranking(focus, found.ranking, "weight", width)


def comparison(focus: Focus, found: Comparison, width: int) -> Iterator[Text]:
    traces, half = (focus.trace, found.other), (width - 4) // 2

    def beside(left: list[Text], right: list[Text]) -> Iterator[Text]:
        for a, b in zip_longest(left, right, fillvalue=Text()):
            yield Text.assemble(a, " " * (half - a.cell_len), (" │ ", "dim"), b)

    for a, b in ([t.source.text for t in traces], [t.translation for t in traces]):
        yield from beside(wrap(changes(a, b), half), wrap(changes(b, a), half))
        yield from beside([Text()], [])
    head = found.ranking[0][0]
    rows = found.rows[head]
    # In a long sentence, the words that matter in either, and the tokens that are no words.
    heaviest = (-rows.max(axis=0)).argsort(kind="stable")[:COMPARED]
    special = [i for i, (a, _) in enumerate(found.keys) if a is not None and focus.keys[a].special]
    columns = []
    for side, trace in enumerate(traces):
        keys = trace.keys(focus.kind)
        margin = widest(keys, half // 3)
        column = [heading(fit(f"{wording.followed(focus)} in head {wording.short_name(focus, head)}", half))]
        for i in sorted({*heaviest.tolist(), *special}):
            at = found.keys[i][side]
            name = Text() if at is None else label(keys[at], margin, right=True)
            column.append(name + Text(" ") + bar(rows[side, i], half - margin - 6) if name else name)
        columns.append(column)
    yield from beside(*columns)
    yield Text()
    yield heading(f"{wording.TITLES[focus.kind]}: which head moved?")
    yield Text(f"Heads by the share of the attention of {wording.followed(focus)} that went to other words.")
    yield from _ranking(focus, found.ranking, "moved", width)


def _ranking(focus: Focus, ranking: Ranking, measure: str, width: int) -> Iterator[Text]:
    first = max(10, *(len(wording.short_name(focus, head)) for head, _ in ranking)) + 2
    length = min(40, width - first - 20)
    yield Text()
    yield caption(f"{'layer.head':{first}}{measure:{length + 7}}habit")
    for head, value in ranking[:RANKED]:
        yield Text.assemble(head_label(focus, head, first), bar(value, length), f"  {habit(focus, head)}")
    if rest := ranking[RANKED:]:
        yield caption(f"The other {len(rest)} have {rest[0][1]:.2f} or less; --json lists them all.")


def alignment(focus: Focus, found: Alignment, width: int) -> Iterator[Text]:
    sources, targets = focus.trace.source.words, focus.trace.target.words
    yield heading("Which word became which?")
    yield Text("Two words are linked where each is the other's best match in cross-attention.")
    partner = {source: targets[target] for source, target in found.links}
    band = [Text(), Text(), Text()]
    for i, word in enumerate(sources):
        if word.special:
            continue
        size = widest([word, partner.get(i, word)], width - 2) + 2
        if band[0].cell_len + size - 2 > width:
            yield from (Text(), *band)
            band = [Text(), Text(), Text()]
        band[0].append(fit(word.text, size))
        band[1].append(fit("│" * (i in partner), size), ACCENT)
        band[2].append(fit(partner[i].text if i in partner else "", size), "bold")
    for line in band:
        line.rstrip()
    yield from (Text(), *band, Text())
    if loose := [word.text for word in targets if not word.special and word not in partner.values()]:
        yield from entry("Not linked", " ".join(loose), width)
    heads = ", ".join(dict.fromkeys(wording.short_name(focus, head) for head, _ in found.readings))
    why = "which best match people's links" if found.tuned else "which agree best on this sentence"
    yield from entry("Heads", f"{heads}, {why}", width)


def history(focus: Focus, found: History, width: int) -> Iterator[Text]:
    assert focus.head
    yield heading(wording.long_name(focus, focus.head))
    yield Text(f"Each row shows where {wording.followed(focus)} looked at one step of training.")
    if focus.kind != "encoder":
        yield Text("So that rows compare, each snapshot reads the finished model's translation.")
    yield Text()
    steps = [Word(f"step {frame.step}", range(0), 0) for frame in found.frames]
    weights = np.stack([frame.weights[focus.word] for frame in found.frames])
    yield from heat_map(steps, focus.keys, weights, width)
    yield Text()
    yield heading("The translation at each step")
    longest = max(width - 13, 2 * len(focus.trace.translation))  # an untrained model babbles on
    for step, frame in zip(steps, found.frames, strict=True):
        yield from entry(step.text, fit(frame.translation, longest).rstrip(), width)


def reach(focus: Focus, found: Reach, width: int) -> Iterator[Text]:
    encoder = {"attention": "Self-attention", "rnn": "Recurrent", "cnn": "Convolutional"}
    kind = encoder[focus.config.encoder]
    yield heading(f"{kind} encoder: which words affect {wording.followed(focus)}?")
    yield Text("Each word's share of the gradient, after each layer; a column sums to 1.")
    margin, size = widest(focus.keys), 8
    band = max(1, (width - margin - 3) // size)
    for first in range(0, len(found.shares), band):
        shares = found.shares[first : first + band]
        yield Text()
        yield caption(
            " " * (margin + 3) + "".join(f"layer {first + i + 1}".center(size) for i in range(len(shares)))
        )
        for i, (word, row) in enumerate(zip(focus.keys, shares.T, strict=True)):
            cells = (_share(share, size) for share in row.tolist())
            yield Text.assemble(marked(label(word, margin, right=True), i == focus.word), *cells)
    yield caption("Shades follow a log scale, and 0 is exactly 0.")
    if not found.exact:
        yield caption(f"This model is wide, so the shares are estimates from {SAMPLE} random directions.")


def cross_reach(focus: Focus, found: CrossReach, width: int) -> Iterator[Text]:
    word = wording.followed(focus)
    yield heading(f"Which source words move the probability of {word}?")
    yield Text(f"With the whole sentence, {word} has probability {wording.chance(found.probability)}.")
    yield Text()
    margin = widest(focus.keys, width // 5)
    length = max(2, min(24, (width - margin - 18) // 2))
    titles = ("share of the gradient", "probability if blanked")
    yield caption(" " * (margin + 3) + "  ".join(fit(title, length + 5) for title in titles))
    for key, share, blanked in zip(focus.keys, found.shares[0], found.blanked, strict=True):
        name = marked(label(key, margin, right=True), 0 < share == found.shares.max())
        yield Text.assemble(name, bar(share, length), "  ", chance_bar(blanked, length))
    yield Text()
    yield caption(
        "The gradient says how far a small nudge to a word's embedding moves the probability. Blanking sets "
        f"that embedding to zero. Either way, the translation before {word} stays, and it holds clues too."
    )


def _share(share: float, size: int) -> Text:
    if share == 0:
        return Text.assemble(("0".center(size), "dim"))
    text = short(share) if share >= 0.01 else f"{share:.3f}"[1:] if share >= 0.001 else f"{share:.0e}"
    return cell(max(0, 1 + math.log10(share) / 3), text, size)
