"""An inspection as one picture. It has its own white background, so it can be read on a slide of any colour."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.questions.align import Alignment
from translator.inspection.result import Inspection
from translator.inspection.trace import Array
from translator.inspection.words import Word
from translator.views import wording
from translator.views.svg.diagrams import flow_diagram, tree_diagram
from translator.views.svg.screenshot import BOLD, MUTED, Figure, at, box, document, screenshot, text
from translator.views.terminal.heat import STEPS, colour, fit, short, text_colour, widest, wrap
from translator.views.terminal.inspection import lines

# Okabe and Ito's colours, which colour-blind readers can tell apart.
HEAD_COLOURS = ("#e69f00", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#56b4e9", "#b8a800", "#777777")
FAINT = 0.01  # a lighter line would not show
ROW, LETTER, GAP, PAD = 28, 8.5, 130, 24

Stroke = tuple[int, int, float]  # a word on the left, one on the right, and the weight between them


def picture(result: Inspection) -> str:
    """One head as lines beside its heat map, many heads as lines alone, or the answer to a question."""
    focus, question = result.focus, result.focus.options.question
    diagram: Any = {"align": _links, "flow": flow_diagram, "search": tree_diagram}.get(question or "")
    if diagram:
        title, about, body, width, height = diagram(focus, result.answer)
    elif question or result.effect and not focus.head:
        return screenshot(lines(result, 80), dark=False)
    else:
        title, about, body, width, height = _one_head(focus, focus.head) if focus.head else _panels(focus)
    ablations = wording.ablations(focus)
    title += f", with {ablations}" if ablations else ""
    width = max(width, 7 * cell_len(about), 11 * cell_len(title))
    heading = text(0, 16, title, 'font-size="19" font-weight="bold"') + text(0, 40, about, MUTED)
    if focus.kind == "encoder" and not question:  # elsewhere the translation is in the picture already
        heading += text(0, height + 84, fit(result.translation, int(width / 7.5)).rstrip(), MUTED)
        height += 30
    for remark in wording.remarks(focus):
        for line in wrap(Text(remark.en), int(width / 7)):
            heading += text(0, height + 84, line.plain, 'font-style="italic"')
            height += 22
    style = 'font-family="Helvetica, Arial, Noto Sans, sans-serif" font-size="14" fill="#1c2230"'
    content = at(PAD, PAD, heading + at(0, 60, body))
    return document(width + 2 * PAD, height + 66 + 2 * PAD, "#ffffff", title, style, content)


def _links(focus: Focus, found: Alignment) -> Figure:
    links = [(source, target, 1.0) for source, target in found.links]
    drawing = _lines(focus.trace.source.words, focus.trace.target.words, links, HEAD_COLOURS[2], None)
    about = "A line joins two words that are each other's best match."
    return Figure("Which word became which?", about, *drawing)


def _one_head(focus: Focus, head: Head) -> Figure:
    sides, weights = (focus.queries, focus.keys), focus.maps[head]
    body, width, height = _lines(*sides, _all_lines(weights), _colour(head), focus.word)
    top, (cells, more) = round(widest(focus.keys) * LETTER * 0.8), heat_map(*sides, weights, focus.word)
    body = at(0, top, body) + at(width + PAD, top, cells)
    title, about = wording.long_name(focus, head), wording.rows(focus, head)
    return Figure(title, about, body, width + PAD + more + top // 2, height + top)


def _panels(focus: Focus) -> Figure:
    """A row for each layer, or for --layer's heads four to a row."""
    across = 4 if focus.options.layer else focus.config.heads
    body, width, height = "", 0.0, 0.0
    for i, (head, weights) in enumerate(focus.maps.items()):
        links = [line for line in _all_lines(weights) if line[0] == focus.word or line[2] >= STEPS[0]]
        panel, wide, high = _lines(focus.queries, focus.keys, links, _colour(head), focus.word)
        name = f"layer {head.layer}, head {head.head} {wording.badges(focus, head)}".strip()
        x, y = i % across * (wide + PAD), i // across * (high + 50)
        body += at(x, y, text(wide / 2, 16, name, f'{BOLD} text-anchor="middle"') + at(0, 26, panel))
        width, height = max(width, x + wide), y + high + 26
    about = f"A heavier line is a greater weight. The lines from {wording.followed(focus)} stand out."
    return Figure(f"{wording.TITLES[focus.kind]}, head by head", about, body, width, height)


def _lines(
    left: Sequence[Word], right: Sequence[Word], links: list[Stroke], stroke: str, mark: int | None
) -> tuple[str, float, float]:
    """Two columns of words with lines between them, and the size of that."""
    start = (widest(left) + 1) * LETTER
    end = start + GAP
    paths = "".join(
        f'<path d="M{start + 6},{(a + 0.5) * ROW}L{end - 6},{(b + 0.5) * ROW}" '
        f'stroke-width="{1 + 4 * weight:.1f}" '
        f'opacity="{weight**0.5 * (1 if mark in (None, a) else 0.25):.2f}"/>'
        for a, b, weight in links
    )
    body = f'<g stroke="{stroke}" stroke-linecap="round">{paths}</g>'
    body += "".join(_column(left, start, "end", mark)) + "".join(_column(right, end, "start", None))
    return body, end + (widest(right) + 1) * LETTER, max(len(left), len(right)) * ROW


def heat_map(rows: Sequence[Word], columns: Sequence[Word], weights: Array, mark: int) -> tuple[str, float]:
    start, size = (widest(rows) + 2) * LETTER, ROW + 4
    parts = list(_column(rows, start - 8, "end", mark))
    for j, word in enumerate(columns):
        x = start + j * size
        parts.append(_word(word, 0, 0, f'transform="translate({x + size / 2},-8) rotate(-50)"'))
        for i, weight in enumerate(weights[:, j].tolist()):
            if weight:
                parts.append(box(x, i * ROW, size - 1, ROW - 1, colour(weight)))
            if abs(weight) >= STEPS[0]:
                style = f'font-size="12" text-anchor="middle" fill="{text_colour(weight)}"'
                parts.append(text(x + size / 2, i * ROW + 18, short(weight), style))
    return "".join(parts), start + len(columns) * size


def _column(words: Sequence[Word], x: float, anchor: str, mark: int | None) -> Iterator[str]:
    for i, word in enumerate(words):
        yield _word(word, x, i * ROW + 19, f'text-anchor="{anchor}" {BOLD if i == mark else ""}')


def _word(word: Word, x: float, y: float, style: str) -> str:
    return text(x, y, fit(word.text, widest([word])), f"{style} {MUTED}" if word.special else style)


def _all_lines(weights: Array) -> list[Stroke]:
    return [(a, b, min(1, weights[a, b])) for a, b in zip(*(weights >= FAINT).nonzero(), strict=True)]


def _colour(head: Head) -> str:
    return HEAD_COLOURS[(head.head - 1) % len(HEAD_COLOURS)]
