"""Heat maps, bars and vectors as lines of text. Colour repeats what the characters say, and never replaces it."""

import itertools
import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from translator.inspection.trace import Array
from translator.inspection.words import Word, distinct
from translator.views.formulas import Formula, inline
from translator.views.terminal.console import ACCENT, fit, out, plain
from translator.views.wording import chance

# Lightness rises all the way, so the order holds for colour-blind readers. Every cell is painted,
# so it holds on light and dark terminals too.
RAMP = np.array([(24, 35, 66), (31, 94, 158), (42, 161, 179), (150, 216, 156), (253, 231, 76)])
STEPS, SHADES = (0.05, 0.2, 0.4, 0.7), "·░▒▓█"
# Blue and orange, for numbers below and above zero, stay apart for colour-blind readers too.
SIGNED = np.array([(24, 78, 160), (116, 169, 216), (232, 232, 232), (245, 166, 88), (186, 66, 10)])
HEIGHTS = "▁▂▃▄▅▆▇"
LABEL = 14  # the most cells for a word in a margin


def view_width() -> int:
    return max(40, min(out.width, 110))


def colour(level: float, ramp: Array = RAMP) -> str:
    stops = np.linspace(0, 1, len(ramp))
    return "#" + "".join(f"{round(np.interp(level, stops, channel)):02x}" for channel in ramp.T)


def text_colour(level: float) -> str:
    """A colour that can be read on `colour(level)`."""
    return "#7f8db0" if level < STEPS[0] else "#ffffff" if level < 0.4 else "#000000"


def widest(words: Sequence[Word], most: int = LABEL) -> int:
    return widest_of([word.text for word in words], most)


def widest_of(texts: Iterable[str], most: int = LABEL) -> int:
    return min(most, max(cell_len(plain(text)) for text in texts))


def label(word: Word, width: int, right: bool = False) -> Text:
    return Text.assemble((fit(word.text, width, right), "dim" if word.special else ""))


def equations(formula: Formula) -> list[Text]:
    return [Text(f"   {inline(equation)}", f"bold {ACCENT}") for equation in formula.equations]


def heading(text: str) -> Text:
    return Text(plain(text), "bold")


def caption(text: str) -> Text:
    return Text(plain(text), "dim")


def wrap(line: Text, width: int) -> list[Text]:
    parts = [line] if line.cell_len <= width else list(line.wrap(out, width))
    for part in parts:
        if not any(" on " in str(span.style) for span in part.spans if span.end == len(part)):
            part.rstrip()  # A line that ends in a coloured cell keeps its spaces, or that cell would shrink.
    return parts


def entry(name: str, text: str | Text, width: int, margin: int = 13) -> list[Text]:
    """`text` wrapped beside its name."""
    parts = wrap(Text(plain(text)) if isinstance(text, str) else text, width - margin)
    return [Text.assemble((fit("" if i else name, margin), "dim"), part) for i, part in enumerate(parts)]


def numbered(width: int) -> Callable[[str, str], list[Text]]:
    """A function that makes the next numbered heading, with its text below it."""
    numbers = itertools.count(1)

    def step(title: str, text: str) -> list[Text]:
        first = Text.assemble((f"{next(numbers)}. ", f"bold {ACCENT}"), heading(title))
        return [Text(), first, *(Text("   ") + line for line in wrap(Text(plain(text)), width - 3))]

    return step


def side_by_side(items: Sequence[str], width: int) -> Text:
    """The first of `items` that fit side by side."""
    lines = [plain("  ".join(items[:count])) for count in range(len(items) + 1)]
    return Text([line for line in lines if cell_len(line) <= max(0, width)][-1])


def bar(value: float, width: int, number: str | None = None) -> Text:
    """A bar that is `width` cells long at 1, after its number."""
    whole, eighths = divmod(round(min(1, max(0, value)) * width * 8), 8)
    blocks = "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
    return Text.assemble(number or f"{value:z.2f}", " ", (fit(blocks, width), ACCENT))


def chance_bar(value: float, width: int) -> Text:
    """A bar for a probability, whose number takes two more cells so that a small one shows."""
    return bar(value, width, f"{chance(value):6}")


def short(value: float) -> str:
    """A weight in three characters, such as .25 or 1.0. A learner's weights may be of any size, and then take more."""
    if abs(value) < 0.995:
        return f"{value:.2f}".replace("0.", ".")
    return f"{value:.1f}" if abs(value) < 9.9 else f"{value:.0f}"


def cell(level: float, text: str, width: int) -> Text:
    """`text` on its colour. The shade before it has that colour too, so it shows only without colour."""
    paint = colour(level)
    shade = SHADES[bisect(STEPS, level)]
    if level < STEPS[0]:
        shade, text = " ", text or shade
    left = max(0, width - len(text) + 1) // 2 if text else width
    return Text.assemble(
        (shade * left, f"{paint} on {paint}"), (text.ljust(width - left), f"{text_colour(level)} on {paint}")
    )


def full_scale(values: Array) -> float:
    """The size that gets the strongest colour. The few largest are left out, or they would pale all the rest."""
    return float(np.quantile(abs(values), 0.95)) or 1.0


def levels(values: Array, scale: float) -> list[float]:
    """−scale to +scale, as 0 to 1."""
    return ((values / scale).clip(-1, 1) / 2 + 0.5).tolist()


def strip(values: Array, scale: float, size: int = 1) -> Text:
    """`size` cells for each number. Each has a bar in the colour of its background, which shows only without colour."""
    line = Text()
    for level in levels(values, scale):
        paint = colour(level, SIGNED)
        line.append(HEIGHTS[round(level * (len(HEIGHTS) - 1))] * size, f"{paint} on {paint}")
    return line


def legend(low: str = "negative", high: str = "positive") -> Text:
    return Text.assemble((f"{low} ", "dim"), strip(np.linspace(-1, 1, len(HEIGHTS)), 1), (f" {high}", "dim"))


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
        cells = [
            cell(w, short(w) if abs(w) >= STEPS[0] else "", size) if w else Text(" " * size)
            for w in row.tolist()
        ]
        lines.append(Text.assemble(marked(label(word, margin - 3, right=True), i == mark), *cells))
    blank = "; a blank is exactly 0" if (weights == 0).any() else ""
    return [*lines, caption(f"{'':{margin}}A dot is under .05{blank}.")]


def marked(name: Text, chosen: bool) -> Text:
    """A row's name, with a pointer before it if it is the chosen one."""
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
    """Too many columns for labels: number them, and name each row's heaviest word beside it."""
    digits = 1 + len(str(len(rows))) if distinct(rows) == distinct(columns) else 0
    margin = digits + widest(rows, 11) + 3
    room = max(4, width - margin - 17)
    size, per = max(1, room // len(columns)), math.ceil(len(columns) / room)
    ruler = ""
    for i in range(0, len(columns), 5 * per):
        ruler = ruler.ljust(i // per * size) + str(i + 1)
    pooled = np.add.reduceat(weights, range(0, len(columns), per), axis=1)
    lines = [caption(f"{'':{margin}}{ruler:{pooled.shape[1] * size + 4}} top word")]
    named, real = distinct(columns), [not word.special for word in columns]
    for i, (word, row) in enumerate(zip(rows, weights, strict=True)):
        name = Text(f"{i + 1:>{digits - 1}} " if digits else "") + label(word, margin - digits - 3)
        cells = [cell(w, "", size) if w else Text(" " * size) for w in pooled[i].tolist()]
        top = (row * real).argmax()
        lines.append(
            Text.assemble(marked(name, i == mark), *cells, f" {short(row[top])} ", label(named[top], 12))
        )
    scale = Text(" " * margin)
    for level, text in zip((0.01, *STEPS), ("less", *(f"{short(s)}+" for s in STEPS)), strict=True):
        scale += cell(level, "", 2) + Text(f" {text}  ")
    key = "  ".join(f"{i}:{word.text}" for i, word in enumerate(columns, 1))
    key = "Columns have the numbers of the rows." if digits else f"Columns: {key}"
    return [*lines, scale, caption(f"Each cell is the sum of {per} columns. {key}" if per > 1 else key)]
