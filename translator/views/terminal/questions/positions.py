"""--positions in a terminal: the table, and how alike its rows are."""

import math
from collections.abc import Iterator

import numpy as np
from rich.text import Text

from translator.code import is_shipped
from translator.inspection.focus import Focus
from translator.inspection.questions.positions import Positions
from translator.inspection.trace import Array
from translator.views.formulas import formulas
from translator.views.terminal import heat
from translator.views.terminal.heat import caption, cell, fit, heading, legend, marked, strip, widest_of


def draw(focus: Focus, found: Positions, width: int) -> Iterator[Text]:
    formula = formulas(focus)["positions"]
    yield heading(f"How does the {found.stack} know the order of words?")
    yield Text(f"{formula.en} {_other_clues(focus)}".strip())
    yield from heat.equations(formula)
    if found.bias is not None and found.distances:
        yield from _bias(found.bias, found.distances, formula.verified, width)
    if found.table is None or found.similarity is None:
        return
    margin = widest_of(found.pieces, 8)
    digits = len(str(len(found.pieces) - 1))
    names = [
        marked(Text(f"{at:{digits}} {fit(piece, margin)}"), at == found.place)
        for at, piece in enumerate(found.pieces)
    ]
    indent, columns = " " * names[0].cell_len, found.table.shape[1]
    room = width - len(indent)
    stride = math.ceil(columns / room)
    part = f"its {columns} numbers" if stride == 1 else f"one in {stride} of its {columns} numbers"
    yield Text()
    yield heading("The table")
    yield Text.assemble(f"A row is a position, with {part}: ", legend())
    if found.kind == "rotary":
        yield Text("They are the cosine and the sine of each of its angles.")
    yield Text()
    scale = heat.full_scale(found.table)
    for name, row in zip(names, found.table, strict=True):
        yield name + strip(row[::stride], scale, max(1, min(3, room // columns)))

    yield Text()
    yield heading("How alike are two positions?")
    pattern = "Any pattern here was learnt." if found.kind == "learned" and formula.verified else ""
    if np.allclose(found.similarity[1:, 1:], found.similarity[:-1, :-1], atol=1e-4):
        pattern = "It depends on their distance alone, which is why each diagonal has one colour."
    yield Text(f"The cosine between their rows is 1 if they are the same. {pattern}")
    yield Text()
    count, lowest = len(names), min(0.99, float(found.similarity.min()))
    stride, size = math.ceil(count / (room - 8)), max(1, min(4, (room - 8) // count))
    yield caption(indent + _ruler(list(range(0, count, stride)), size) + f" to {found.place}".rjust(8))
    for name, row in zip(names, found.similarity, strict=True):
        cells = (cell((value - lowest) / (1 - lowest), "", size) for value in row[::stride].tolist())
        yield Text.assemble(name, *cells, f"{row[found.place]:z8.2f}")
    shades = (cell(level, "", 2) for level in (0, 0.1, 0.3, 0.6, 1))
    yield Text.assemble(indent, (f"{lowest:z.2f} ", "dim"), *shades, (" 1.00", "dim"))


def _other_clues(focus: Focus) -> str:
    if any(claim.where == focus.stack and claim.part != "positions" for claim in focus.unverified):
        return "Other parts of this code may give clues of their own."
    if focus.stack == "encoder" and focus.config.encoder != "attention":
        return "An RNN or a CNN reads pieces in their order, so it knows that much by itself."
    if focus.positions != "none":
        return "Attention alone would treat a sentence as a bag of pieces."
    if focus.stack == "decoder":
        return "The only clue to order is the mask."
    if not is_shipped(focus.model):  # Its mask may depend on the position.
        return ""
    if focus.options.window is not None:
        return "The only clue to order is the window, which hides far pieces."
    return "The encoder sees a bag of pieces, and each gets the same vector in any order."


def _bias(bias: Array, distances: list[int], verified: bool, width: int) -> Iterator[Text]:
    room = width - 19
    near = sorted(sorted(range(len(distances)), key=lambda i: abs(distances[i]))[:room])
    size = min(4, room // len(near))
    yield Text()
    yield heading("The table")
    yield Text("A row is a head, and a column a distance: −1 is the piece before. All layers share it.")
    yield Text()
    yield caption(" " * 10 + _ruler([distances[i] for i in near], size) + "  favours")
    for head, row in enumerate(bias, 1):
        cells = strip(row[near], heat.full_scale(bias), size)
        yield Text.assemble(f"  head {head:<3}", cells, f"{distances[row.argmax()]:+9}")
    yield Text(" " * 10) + legend("lowers a score", "raises it")
    yield Text()
    if verified:
        yield Text("Only distance counts, so the same row slides along the sentence.")


def _ruler(numbers: list[int], size: int) -> str:
    """Numbers over columns that are `size` cells wide: all of them where there is room."""
    every, ruler = 1 if size > widest_of(map(str, numbers)) else 5, ""
    zero = int(np.argmin(np.abs(numbers)))
    for i in range(zero % every, len(numbers), every):
        if i * size + len(str(numbers[i])) <= len(numbers) * size:
            ruler = ruler.ljust(i * size) + str(numbers[i]).center(size)
    return ruler.ljust(len(numbers) * size)
