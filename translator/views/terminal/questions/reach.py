"""--reach in a terminal: each source word's share of a gradient."""

import math
from collections.abc import Iterator

from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.reach import SAMPLE, CrossReach, Reach
from translator.views import wording
from translator.views.terminal import heat
from translator.views.terminal.console import fit
from translator.views.terminal.heat import caption, heading, label, marked, widest


def draw(focus: Focus, found: Reach, width: int) -> Iterator[Text]:
    if isinstance(found, CrossReach):
        return _on_probability(focus, found, width)
    return _by_layer(focus, found, width)


def _by_layer(focus: Focus, found: Reach, width: int) -> Iterator[Text]:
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


def _on_probability(focus: Focus, found: CrossReach, width: int) -> Iterator[Text]:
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
        yield Text.assemble(name, heat.bar(share, length), "  ", heat.chance_bar(blanked, length))
    yield Text()
    yield caption(
        "The gradient says how far a small nudge to a word's embedding moves the probability. Blanking sets "
        f"that embedding to zero. Either way, the translation before {word} stays, and it holds clues too."
    )


def _share(share: float, size: int) -> Text:
    if share == 0:
        return Text.assemble(("0".center(size), "dim"))
    text = heat.short(share) if share >= 0.01 else f"{share:.3f}"[1:] if share >= 0.001 else f"{share:.0e}"
    return heat.cell(max(0, 1 + math.log10(share) / 3), text, size)
