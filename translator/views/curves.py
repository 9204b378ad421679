"""Learning curves: drawn for the terminal by plotille, as SVG by leather, and as CSV."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields
from itertools import cycle, groupby
from statistics import fmean

from rich.text import Text

from translator.store.log import CurvePoint
from translator.views.spreadsheet import spreadsheet
from translator.views.terminal.console import out, plain

Curves = Mapping[str, Sequence[CurvePoint]]  # by the model's name

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#2b8fd6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#b8a800", "#56b4e9", "#777777")
MARKS = "•+x*o=~#"  # These tell the lines apart where there is no colour.
LABELS = "123456789abcdefghijklmnopqrstuvwxyz"
MARGIN, TICK = 24, 10  # the columns that plotille needs beside a plot, and from one tick to the next
TITLES = {
    "loss": "Training loss",
    "valid_loss": "Validation loss",
    "bleu": "Validation BLEU",
    "learning_rate": "Learning rate",
}


def series(curve: Sequence[CurvePoint], measure: str) -> list[tuple[int, float]]:
    return [(point.step, value) for point in curve if (value := getattr(point, measure)) is not None]


def plot(curves: Curves, height: int) -> Text:
    """Each model's training loss as a line, and its validation loss as dots or as the model's number."""
    import plotille

    figure, ticks = plotille.Figure(), max(2, min(8, (out.width - MARGIN) // TICK))
    figure.width, figure.height, figure.origin, figure.linesep = ticks * TICK, height, False, "\n"
    figure.x_label, figure.y_label, figure.color_mode = "step", "loss", "rgb"
    figure.with_colors = coloured = out.is_terminal and not out.no_color and not out.is_dumb_terminal
    low, high = _loss_range(curves)
    row = _round_up((high - low) / (height - 1))
    bottom = row * math.floor(low / row)
    last = max(point.step for curve in curves.values() for point in curve)
    # A point on the right edge would fall outside the last column.
    figure.set_x_limits(0, ticks * math.ceil(_round_up(1.01 * max(1, last) / ticks)))
    figure.set_y_limits(bottom, top := bottom + height * row)
    figure.x_ticks_fkt = lambda step, _: f"{round(step):,}"
    figure.y_ticks_fkt = lambda loss, _: f"{loss:.2f}"

    legend, several = [], len(curves) > 1
    looks = zip(cycle(COLOURS), cycle(MARKS), cycle(LABELS))
    for (name, curve), (colour, mark, label) in zip(curves.items(), looks, strict=False):
        line, dot = mark if several and not coloured else None, label if several else "●"
        key = Text(f"{plain(name)}:" if several else "", colour)
        for measure, draw, marker in (("loss", figure.plot, line), ("valid_loss", figure.scatter, dot)):
            if points := _one_per_column(series(curve, measure), figure.x_limits()[1] / figure.width):
                # A line to a loss that has blown up would take plotille for ever to draw.
                steps, losses = [step for step, _ in points], [min(loss, 2 * top) for _, loss in points]
                draw(steps, losses, lc=colour[1:], marker=marker)
                key.append(f"  {marker or '⠒⠒'} {TITLES[measure].lower()}")
        legend.append(Text(" " * 11) + key)
    lines = [*Text.from_ansi(figure.show().replace("\u2800", " ")).split(), *legend]
    for one in lines:
        one.rstrip()
    return Text("\n").join(lines)


def _one_per_column(points: list[tuple[int, float]], steps: float) -> list[tuple[float, float]]:
    """The mean of the points in each column of that many steps. Noise would otherwise blur nearby lines into one."""
    columns = [list(group) for _, group in groupby(points, lambda point: point[0] // steps)]
    return [(fmean(step for step, _ in one), fmean(loss for _, loss in one)) for one in columns]


def _loss_range(curves: Curves) -> tuple[float, float]:
    """The first steep fall, and a loss that has blown up, are cut off, since they would flatten all the rest."""
    shown: list[float] = []
    for curve in filter(None, curves.values()):
        points = series(curve, "loss") + series(curve, "valid_loss")
        losses = [loss for _, loss in points]
        shown.append(min(losses))
        shown += (min(loss, 1.2 * losses[0]) for step, loss in points if step >= curve[-1].step / 20)
    return min(shown), max(*shown, min(shown) + 0.1)


def _round_up(value: float) -> float:
    """The least round number that is not below `value`."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * digits for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 20) if unit * digits >= value)


def picture(curves: Curves) -> str:
    """An SVG with a chart for each measure."""
    import leather

    grid, (_, high) = leather.Grid(), _loss_range(curves)
    for measure, title in TITLES.items():
        chart, drawn = leather.Chart(title), False
        chart.add_x_axis(name="step")
        ceiling = 3 * high if "loss" in measure else math.inf
        for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
            points = [(step, value) for step, value in series(curve, measure) if value <= ceiling]
            if len(points) > 1:
                chart.add_line(points, name=plain(name), stroke_color=colour)
            elif points:
                chart.add_dots(points, name=plain(name), fill_color=colour)
            drawn = drawn or bool(points)
        if drawn:
            grid.add_one(chart)
    grid.to_svg(file := io.StringIO(), 1100, 760)
    return svg_of(file)


def svg_of(file: io.StringIO) -> str:
    """What leather has written into `file`."""
    svg = "<svg" + file.getvalue().partition("<svg")[2]  # Without its DOCTYPE, it can stand inside HTML too.
    return svg.replace('font-family="Monaco"', 'font-family="sans-serif"')  # Only Macs have Monaco.


def table(curves: Curves) -> str:
    """CSV with a row for each point of each model."""
    rows = ([name, *astuple(point)] for name, curve in curves.items() for point in curve)
    return spreadsheet([["model", *(field.name for field in fields(CurvePoint))], *rows])
