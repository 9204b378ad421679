"""--align in a terminal: each word over its translation."""

from collections.abc import Iterator

from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.align import Alignment
from translator.views import wording
from translator.views.terminal.console import ACCENT, fit
from translator.views.terminal.heat import entry, heading, widest


def draw(focus: Focus, found: Alignment, width: int) -> Iterator[Text]:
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
        band[1].append(fit("│" if i in partner else "", size), ACCENT)
        band[2].append(fit(partner[i].text if i in partner else "", size), "bold")
    for line in band:
        line.rstrip()
    yield from (Text(), *band, Text())
    if loose := [word.text for word in targets if not word.special and word not in partner.values()]:
        yield from entry("Not linked", " ".join(loose), width)
    heads = ", ".join(dict.fromkeys(wording.short_name(focus, head) for head, _ in found.heads))
    why = "which best match people's links" if found.tuned else "which agree best on this sentence"
    yield from entry("Heads", f"{heads}, {why}", width)
