"""Heat maps and bars as lines of text. Colour repeats what the characters say, and never replaces it."""

import itertools
import math
from bisect import bisect
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from translator.inspection.trace import Array
from translator.inspection.words import Word
from translator.views.console import out, plain

# Lightness rises all the way, so the order holds for colour-blind readers. Every cell is painted,
# so it holds on light and dark terminals too.
RAMP = np.array([(24, 35, 66), (31, 94, 158), (42, 161, 179), (150, 216, 156), (253, 231, 76)])
ACCENT = "#2b8fd6"
STEPS, SHADES = (0.05, 0.2, 0.4, 0.7), "·░▒▓█"
LABEL = 14  # the most cells for a word in a margin


def colour(level: float) -> str:
    stops = np.linspace(0, 1, len(RAMP))
    return "#" + "".join(f"{round(np.interp(level, stops, channel)):02x}" for channel in RAMP.T)


def ink(level: float) -> str:
    """A colour for text on `colour(level)`."""
    return "#7f8db0" if level < STEPS[0] else "#ffffff" if level < 0.4 else "#000000"


def fit(text: str, width: int, right: bool = False) -> str:
    """`text` in exactly `width` cells. A Chinese character takes two."""
    text = plain(text)
    if cell_len(text) > width:
        text = set_cell_size(text, width - 1).rstrip() + "…"
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap


def widest(words: Sequence[Word], most: int = LABEL) -> int:
    return min(most, max(cell_len(plain(word.text)) for word in words))


def label(word: Word, width: int, right: bool = False) -> Text:
    return Text.assemble((fit(word.text, width, right), "dim" if word.special else ""))


def heading(text: str) -> Text:
    return Text(plain(text), "bold")


def caption(text: str) -> Text:
    return Text(plain(text), "dim")


def wrap(line: Text, width: int) -> list[Text]:
    parts = [line] if line.cell_len <= width else list(line.wrap(out, width))
    for part in parts:
        if not any(" on " in str(span.style) for span in part.spans if span.end == len(part)):
            part.rstrip()  # but a painted cell keeps its spaces
    return parts


def entry(name: str, text: str | Text, width: int, margin: int = 13) -> list[Text]:
    """`text` wrapped beside its name."""
    parts = wrap(Text(plain(text)) if isinstance(text, str) else text, width - margin)
    return [Text.assemble((fit("" if i else name, margin), "dim"), part) for i, part in enumerate(parts)]


def bar(value: float, width: int) -> Text:
    """A bar that is `width` cells long at 1, after its number."""
    whole, eighths = divmod(round(value * width * 8), 8)
    return Text.assemble(f"{value:.2f} ", (fit("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip(), width), ACCENT))


def short(value: float) -> str:
    return "1.0" if value >= 0.995 else f"{value:.2f}"[1:]


def cell(level: float, text: str, width: int) -> Text:
    """`text` on its colour. The shade before it has that colour too, so it shows only where colour doesn't."""
    paint = colour(level)
    shade = SHADES[bisect(STEPS, level)]
    if level < STEPS[0]:
        shade, text = " ", text or shade
    left = (width - len(text) + 1) // 2 if text else width
    return Text.assemble(
        (shade * left, f"{paint} on {paint}"), (text.ljust(width - left), f"{ink(level)} on {paint}")
    )


def heat_map(
    rows: Sequence[Word], columns: Sequence[Word], weights: Array, width: int, mark: int | None = None
) -> list[Text]:
    """Weights (rows, columns) in `width` cells, with row `mark` pointed out."""
    margin = widest(rows, 11) + 3
    size = min(7, (width - margin) // len(columns))
    if size < 4:
        return _dense(rows, columns, weights, width, mark)
    lines = [Text(" " * margin) + line for line in _staggered(columns, size, width - margin)]
    for i, (word, row) in enumerate(zip(rows, weights, strict=True)):
        cells = [cell(w, short(w) * (w >= STEPS[0]), size) if w else Text(" " * size) for w in row.tolist()]
        lines.append(Text.assemble(marked(label(word, margin - 3, right=True), i == mark), *cells))
    blank = "; a blank is exactly 0" if (weights == 0).any() else ""
    return [*lines, caption(f"{'':{margin}}A dot is under .05{blank}.")]


def marked(name: Text, chosen: bool) -> Text:
    return Text.assemble(Text.assemble("▸ " if chosen else "  ", name, style="bold" if chosen else ""), " ")


def _staggered(columns: Sequence[Word], size: int, room: int) -> list[Text]:
    """Each word over the middle of its column, on as few lines as keep neighbours apart."""
    spans = []
    for i, word in enumerate(columns):
        length = widest([word], 3 * size - 1)
        start = min(room - length, max(0, i * size + (size - length + 1) // 2))
        spans.append((start, start + length))
    count = next(
        n for n in itertools.count(1) if all(a[1] < b[0] for a, b in zip(spans, spans[n:], strict=False))
    )
    lines = [Text() for _ in range(count)]
    for i, (word, (start, end)) in enumerate(zip(columns, spans, strict=True)):
        line = lines[i % count]
        line.append(" " * (start - line.cell_len)).append(label(word, end - start))
    return lines


def _dense(
    rows: Sequence[Word], columns: Sequence[Word], weights: Array, width: int, mark: int | None
) -> list[Text]:
    """Too many columns for labels: number them, and where there is room name each row's heaviest."""
    numbered = 1 + len(str(len(rows))) if rows == columns else 0
    margin = max(numbered + 8, min(numbered + widest(rows, 11) + 3, width - len(columns)))
    room = max(1, width - margin)
    band = math.ceil(len(columns) / math.ceil(len(columns) / room))
    size = max(1, (room - 15) // band)
    lines = []
    for first in range(0, len(columns), band):
        count, ruler = min(band, len(columns) - first), ""
        for i in range(count):
            if (number := first + i + 1) % 5 == 0 or number == 1:
                ruler = ruler.ljust(i * size) + str(number) * (i * size + len(str(number)) <= room)
        lines.append(caption(" " * margin + ruler))
        for i, (word, row) in enumerate(zip(rows, weights, strict=True)):
            name = Text(f"{i + 1:>{numbered - 1}} " if numbered else "") + label(word, margin - numbered - 3)
            cells = [cell(w, "", size) if w else Text(" " * size) for w in row[first : first + band].tolist()]
            line = Text.assemble(marked(name, i == mark), *cells)
            if (spare := room - count * size - 5) >= 6:
                line += Text(f" {short(row.max())} ") + label(columns[row.argmax()], min(LABEL, spare))
            lines.append(line)
    scale = Text(" " * margin)
    for level, text in zip((0.01, *STEPS), ("less", *(f"{short(s)}+" for s in STEPS)), strict=True):
        scale += cell(level, "", 2) + Text(f" {text}  ")
    if numbered:
        return [*lines, scale, caption(f"{'':{margin}}Columns have the numbers of the rows.")]
    key = "  ".join(f"{i}:{word.text}" for i, word in enumerate(columns, 1))
    return [*lines, scale, caption(f"Columns: {key}")]
