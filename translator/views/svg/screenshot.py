"""Lines of a terminal as SVG. Rich's own export loads a font from the web and misplaces Chinese."""

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from translator.views.terminal.console import out, plain

CELL, LINE, PAD = 8.4, 19, 20  # a monospaced letter is 0.6 of the font's size wide
GREY = "#767b85"
BOLD, MUTED = 'font-weight="bold"', f'fill="{GREY}"'
EIGHTHS = "▏▎▍▌▋▊▉█"
_FONT = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
# Each bar, word or other character is placed by itself, so that columns line up whatever fonts the reader has.
_RUN = re.compile(rf"█*[{EIGHTHS}]|[!-~\xa1-\u024f\u0300-\u0dff]+|\S")


class Figure(NamedTuple):
    title: str
    about: str
    body: str
    width: float
    height: float


def screenshot(lines: Sequence[Text], dark: bool, title: str = "translator inspect") -> str:
    background, foreground = ("#0f131c", "#e3e7ef") if dark else ("#ffffff", "#1c2230")
    shapes, letters = [], []
    for row, line in enumerate(lines):
        x, y = float(PAD), PAD + row * LINE
        for segment in Text.assemble(line).render(out):
            style, width = segment.style or Style(), cell_len(segment.text) * CELL
            fill = style.color.get_truecolor().hex if style.color else foreground
            if style.bgcolor:
                shapes.append(box(x, y, width, LINE, style.bgcolor.get_truecolor().hex))
            flags = {
                BOLD: style.bold,
                'opacity=".6"': style.dim,
                'text-decoration="underline"': style.underline,
            }
            look = " ".join([f'fill="{fill}"', *(flag for flag, on in flags.items() if on)])
            for run in _RUN.finditer("" if style.bgcolor and style.bgcolor == style.color else segment.text):
                left = x + cell_len(segment.text[: run.start()]) * CELL
                if run[0][-1] in EIGHTHS:
                    length = len(run[0]) - 1 + (EIGHTHS.index(run[0][-1]) + 1) / 8
                    shapes.append(box(left, y + 2, length * CELL, LINE - 4, fill))
                else:
                    letters.append(text(left, y + 14, run[0], look))
            x += width
    body = f'<g shape-rendering="crispEdges">{"".join(shapes)}</g>{"".join(letters)}'
    width = max(line.cell_len for line in lines) * CELL + 2 * PAD
    return document(width, len(lines) * LINE + 2 * PAD, background, title, _FONT, body)


def document(width: float, height: float, background: str, title: str, style: str, body: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" {style}><title>{_safe(title)}</title>'
        f'<rect width="100%" height="100%" rx="8" fill="{background}"/>{body}</svg>\n'
    )


def at(x: float, y: float, body: str) -> str:
    return f'<g transform="translate({x:g},{y:g})">{body}</g>'


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{_safe(content)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{fill}"/>'


def _safe(content: str) -> str:
    return escape(re.sub("[\ufffe\uffff]", "\ufffd", plain(content)))  # XML can't hold those two
