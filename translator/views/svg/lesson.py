"""A lesson's result as one picture, and as a page that holds that picture in both languages."""

import io
from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from translator.course.lessons.parts import Chart, Check, Language, Pattern, say
from translator.course.lessons.running import LessonResult
from translator.inspection.words import Word
from translator.views import lesson as words
from translator.views.curves import COLOURS, svg_of
from translator.views.svg.picture import LETTER, PAD, ROW, heat_map
from translator.views.svg.screenshot import BOLD, MUTED, at, document, text
from translator.views.terminal.console import plain
from translator.views.terminal.heat import widest
from translator.views.terminal.lesson import RIGHT, WRONG

WIDTH, HALF, GAP = 1040, 508, 24
PAGE = """<!doctype html>
<html lang="{language}"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
body {{ max-width: 1088px; margin: 1em auto; font-family: sans-serif; background: #fff; color: #1c2230 }}
input:first-of-type {{ margin-left: 24px }}
div {{ display: none; overflow-x: auto }}
div > svg {{ width: 100%; min-width: 720px; height: auto }}
#en:checked ~ [lang=en], #zh:checked ~ [lang=zh] {{ display: block }}
</style>
{choices}{pictures}</html>
"""


class Block(NamedTuple):
    body: str
    width: float
    height: float


def page(result: LessonResult) -> str:
    """It needs no server and no script."""
    names: dict[Language, str] = {"en": "English", "zh": "中文"}
    choices = "".join(
        f'<input type="radio" name="language" id="{one}" {"checked" if one == result.language else ""}>'
        f'<label for="{one}">{name}</label>\n'
        for one, name in names.items()
    )
    pictures = "".join(f'<div lang="{one}">{picture(result, one)}</div>\n' for one in names)
    title = escape(plain(say(result.lesson.claim, result.language)))
    return PAGE.format(language=result.language, title=title, choices=choices, pictures=pictures)


def picture(result: LessonResult, language: Language) -> str:
    lesson, claim = result.lesson, say(result.lesson.claim, language)
    colour = RIGHT if result.holds else WRONG
    verdict = [
        _prose(words.verdict(result, language), HALF, f'{BOLD} fill="{colour}"', 18),
        *(_prose(words.check_line(check, language), HALF) for check in result.found(Check)),
    ]
    charts = [*result.found(Chart), words.loss_chart(result), words.accuracy_chart(result)]
    colours = dict(zip((arm.name for arm in result.arms), cycle(COLOURS)))
    blocks = [
        _stack([_prose(claim, WIDTH, BOLD, 21), _prose(say(lesson.task, language), WIDTH)]),
        _stack(verdict),
        _table(words.table(result, language)),
        # An odd chart out gets the whole width, and it is the lesson's own.
        *(
            _chart(chart, language, colours, WIDTH if number == 0 and len(charts) % 2 else HALF)
            for number, chart in enumerate(charts)
        ),
        _examples(result, language),
        _stack([_prose(say(words.LIMIT, language), HALF, BOLD), _prose(say(lesson.limit, language), HALF)]),
        *(_pattern(pattern, language) for pattern in result.found(Pattern)),
    ]
    body, width, height = _flow(blocks)
    style = 'font-family="Helvetica, Arial, Noto Sans, sans-serif" font-size="14" fill="#1c2230"'
    return document(width + 2 * PAD, height + 2 * PAD, "#ffffff", claim, style, at(PAD, PAD, body))


def _flow(blocks: Iterable[Block]) -> Block:
    """From left to right, and on to a new row where a block does not fit."""
    body, x, top, width, bottom = "", 0.0, 0.0, 0.0, 0.0
    for block in blocks:
        if x and x + block.width > WIDTH:
            x, top = 0, bottom + GAP
        body += at(x, top, block.body)
        width, bottom = max(width, x + block.width), max(bottom, top + block.height)
        x += block.width + GAP
    return Block(body, width, bottom)


def _stack(blocks: Sequence[Block]) -> Block:
    body, top = "", 0.0
    for block in blocks:
        body, top = body + at(0, top, block.body), top + block.height + 4
    return Block(body, max(block.width for block in blocks), top)


def _prose(content: str, width: float, style: str = "", size: int = 14) -> Block:
    """SVG does not wrap text. A letter is taken to be just over half as wide as the font is high."""
    lines, pitch = words.wrapped(content, int(width / (0.54 * size))), round(1.4 * size)
    look = f'font-size="{size}" {style}'
    body = "".join(text(0, size + row * pitch, line, look) for row, line in enumerate(lines))
    return Block(body, width, len(lines) * pitch)


def _table(rows: list[list[str]]) -> Block:
    body, right = "", LETTER * max(cell_len(row[0]) for row in rows) * 0.85
    for column, cells in enumerate(zip(*rows, strict=True)):
        if column:
            right += LETTER * max(map(cell_len, cells)) + 22
        for row, cell in enumerate(cells):
            look = f'text-anchor="end" {"" if row else BOLD}' if column else MUTED
            body += text(right if column else 0, 16 + 21 * row, cell, look)
    return Block(body, max(HALF, right), 21 * len(rows))


def _examples(result: LessonResult, language: Language) -> Block:
    blocks = [_prose(say(words.EXAMPLE, language), HALF, BOLD)]
    for number, (source, _) in enumerate(result.examples):
        rows = words.example_rows(result, number, language)
        margin = 30 + LETTER * max(cell_len(name) for name, _, _ in rows)
        blocks += [Block("", HALF, 2), _prose(source, HALF, 'font-style="italic"')]
        for name, made, right in rows:
            made = made if right is None else f"{made} {words.mark(right)}"
            line = _prose(made, HALF - margin, "" if right is None else f'fill="{RIGHT if right else WRONG}"')
            blocks.append(Block(text(16, 14, name, MUTED) + at(margin, 0, line.body), HALF, line.height - 4))
    return _stack(blocks)


def _chart(chart: Chart, language: Language, colours: dict[str, str], width: int) -> Block:
    import leather

    drawing = leather.Chart(plain(say(chart.title, language)))
    xs = sorted({x for line in chart.lines.values() for x in line})
    drawing.add_x_scale(0, max(xs, default=0) or 1)
    drawing.add_x_axis(ticks=xs if len(xs) < 8 else None, name=plain(say(chart.x, language)))
    drawing.add_y_scale(*words.value_range(chart))
    drawing.add_y_axis(tick_formatter=lambda value, *_: format(float(value), chart.format))
    if not xs:
        return Block("", width, 0)
    for name, line in chart.lines.items():
        if points := [(x, float(y)) for x, y in sorted(line.items())]:
            drawing.add_line(points, name=plain(name), stroke_color=colours.get(name), width=3)
    height = 200 + width // 5
    drawing.to_svg(file := io.StringIO(), width, height)
    return Block(svg_of(file), width, height)


def _pattern(pattern: Pattern, language: Language) -> Block:
    rows, columns = ([Word(word, range(0), 0) for word in side] for side in (pattern.queries, pattern.keys))
    cells, width = heat_map(rows, columns, np.array(pattern.weights), mark=-1)
    top, width = round(widest(columns) * LETTER * 0.8) + 18, max(HALF, width + 30)
    title = _prose(words.pattern_title(pattern), width, BOLD)
    remark = _prose(say(pattern.remark, language), width)
    return _stack([title, remark, Block(at(0, top, cells), width, top + len(rows) * ROW)])
