"""Vectors as coloured strips. Without colour, the height of each mark stands for its number."""

import numpy as np
from rich.text import Text

from translator.inspection.trace import Array
from translator.views.terminal.heat import colour

# Blue and orange stay apart for colour-blind readers.
SIGNED = np.array([(24, 78, 160), (116, 169, 216), (232, 232, 232), (245, 166, 88), (186, 66, 10)])
HEIGHTS = "▁▂▃▄▅▆▇"


def full_scale(values: Array) -> float:
    """The size that gets the strongest colour. The few largest are left out, or they would pale all the rest."""
    return float(np.quantile(abs(values), 0.95)) or 1.0


def levels(values: Array, scale: float) -> list[float]:
    """−scale to +scale, as 0 to 1."""
    return ((values / scale).clip(-1, 1) / 2 + 0.5).tolist()


def strip(values: Array, scale: float, size: int = 1) -> Text:
    """`size` cells for each number. A mark has the colour of its ground, so it shows only without colour."""
    line = Text()
    for level in levels(values, scale):
        paint = colour(level, SIGNED)
        line.append(HEIGHTS[round(level * (len(HEIGHTS) - 1))] * size, f"{paint} on {paint}")
    return line


def legend(low: str = "negative", high: str = "positive") -> Text:
    return Text.assemble((f"{low} ", "dim"), strip(np.linspace(-1, 1, len(HEIGHTS)), 1), (f" {high}", "dim"))
