"""--flow and --search as SVG diagrams. Each function returns a drawing, its width and its height."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from translator.inspection.flow import Flow
from translator.inspection.focus import Focus
from translator.inspection.search_tree import Branch, SearchTree
from translator.inspection.trace import Array
from translator.views import formulas, wording
from translator.views.svg.screenshot import GREY, at, box, text
from translator.views.terminal.heat import ACCENT, colour, fit, widest_of
from translator.views.terminal.search_tree import COLOURS, ENDINGS, MARKS
from translator.views.terminal.strips import SIGNED, full_scale, levels

Drawing = tuple[str, float, float]

# The colours that the paper's figure 1 gives to its boxes.
PINK, ORANGE, BLUE, YELLOW, GREEN = "#fce0e1", "#ffe2bb", "#c2e8f7", "#f2f4c1", "#cce7cf"
PITCH, LEFT, BOX, STRIP = 34, 96, 150, 512  # of a row, the room before a box, a box and a strip
NUMBERS = 128  # the most in a strip
WIDE = 1300  # a tree goes on in a new band from here
RUNNERS_UP = 2  # the dropped branches that are drawn at each step
MIDDLE = 'text-anchor="middle"'


class Stage(NamedTuple):
    """A box of figure 1, and the vector that comes out of it."""

    name: str
    fill: str
    vector: Array
    note: str = ""
    beside: Array | None = None  # the vector that this one is added to, and whose scale it shares
    layer: int = 0  # 0 outside the layers
    skips: int = 0  # how many boxes the residual connection into this one goes around
    fed: bool = True  # whether it reads the box below


def flow_diagram(focus: Focus, found: Flow) -> Drawing:
    stages = list(_stages(focus, found))[::-1]
    centre, start = LEFT + BOX / 2, LEFT + BOX + 20
    parts, top = [], 0
    if found.guesses:
        last = found.guesses[-1]
        for i, one in enumerate(last.candidates[:3]):
            parts += [
                text(start, i * 24 + 17, fit(one.piece, 14), 'font-weight="bold"' * (one.id == last.id)),
                box(start + 120, i * 24 + 3, 330 * one.probability, 18, ACCENT),
                text(start + 126 + 330 * one.probability, i * 24 + 17, wording.chance(one.probability), ""),
            ]
        parts.append(_node(LEFT, 24, BOX, "Linear and softmax", GREEN))
        top = 88
    bottom, width = top + len(stages) * PITCH, start + STRIP + 320
    ground = [_line(f"M{centre},{top}V48")] if found.guesses else []
    for layer, group in groupby(enumerate(stages), key=lambda item: item[1].layer):
        rows = [row for row, _ in group]
        y, height = top + rows[0] * PITCH - 3, len(rows) * PITCH - 4
        if layer:
            ground.insert(0, box(0, y, width, height, "#f3f4f6"))
            parts.append(text(8, y + height / 2 + 5, f"Layer {layer}", 'font-weight="bold"'))
    for row, stage in enumerate(stages):
        y = top + row * PITCH
        ground.append(_line(f"M{centre},{y + (24 if stage.fed else PITCH - 5)}V{y + PITCH}"))
        if stage.skips:
            fork = y + (stage.skips + 1) * PITCH - 5
            ground.append(_line(f"M{centre},{fork}H{LEFT - 22}V{y + 12}H{LEFT - 1}m-7,-4l7,4l-7,4"))
        shown = stage.vector[:NUMBERS]
        scale, size = full_scale(stage.vector if stage.beside is None else stage.beside), STRIP / len(shown)
        cells = (
            box(start + i * size, y, size, 24, colour(v, SIGNED)) for i, v in enumerate(levels(shown, scale))
        )
        parts.append(f'<g shape-rendering="crispEdges">{"".join(cells)}</g>')
        parts += [
            _node(LEFT, y, BOX, stage.name, stage.fill),
            text(start + STRIP + 14, y + 17, stage.note, ""),
        ]
    nearest = ",  ".join(
        f"{fit(near.piece, 14).rstrip()} {near.similarity:.2f}" for near in found.nearest[:5]
    )
    parts += [
        text(
            centre, bottom + 22, fit(found.piece, 16).rstrip(), f'{MIDDLE} font-size="18" font-weight="bold"'
        ),
        text(start, bottom + 20, f"Nearest embeddings, by cosine: {nearest}", ""),
        text(
            start,
            bottom + 44,
            f"{wording.strips(focus, NUMBERS)} Blue is negative, and orange positive.",
            f'fill="{GREY}"',
        ),
        text(start, bottom + 64, wording.CHANGE, f'fill="{GREY}"'),
    ]
    return "".join(ground + parts), width, bottom + 70


def _stages(focus: Focus, found: Flow) -> Iterator[Stage]:
    """From the bottom up."""
    place = formulas.norm_place(focus.config)
    yield Stage("Embedding", PINK, found.embedding)
    if found.position is not None:
        yield Stage(f"Position {found.place}", "#ffffff", found.position, beside=found.embedding, fed=False)
        yield Stage("Add", "#ffffff", found.input, skips=1)
    for one in found.sublayers:
        guess, fill = "", ORANGE
        if one.kind == "feed_forward":
            fill = BLUE
            for best in (each.candidates[0] for each in found.guesses[one.layer - 1 : one.layer]):
                guess = (
                    f"best guess so far: {fit(best.piece, 14).rstrip()} {wording.chance(best.probability)}"
                )
        if place == "pre":
            yield Stage("Norm", YELLOW, one.input, layer=one.layer)
        name = wording.sublayer(focus, one.kind).capitalize()
        yield Stage(name, fill, one.output, f"change {one.change:.0%}", one.before, one.layer)
        yield Stage("Add", YELLOW, one.sum, guess * (place != "post"), None, one.layer, 1 + (place == "pre"))
        if place == "post":
            yield Stage("Norm", YELLOW, one.result, guess, layer=one.layer)
    if place == "pre":
        yield Stage("Norm", YELLOW, found.output)


def tree_diagram(found: SearchTree) -> Drawing:
    """The tree grows from left to right, and wraps into bands like a line of text."""
    pitch, gap = 44, 34
    band = (found.width + RUNNERS_UP) * pitch + 50
    parts = [_node(0, 24, 66, "<start>", ACCENT, "#ffffff")]
    x, top, width = 66.0, 0, 0.0
    rows = {0: 0}  # of the step before, by index
    for number, step in enumerate(found.steps, 1):
        if x > WIDE:
            kept = (row for i, row in rows.items() if found.steps[number - 2][i].fate == "kept")
            x, top = 20.0, top + band
            parts += [text(0, top + 38 + row * pitch, "…", "") for row in kept]
        # Children stand in their parents' order, so that no lines cross.
        shown = sorted(range(min(len(step), found.width + RUNNERS_UP)), key=lambda i: rows[step[i].parent])
        size = max(62, 8.5 * widest_of(step[i].piece for i in shown) + 16)
        parts.append(
            text(x + gap + size / 2, top + 12, f"step {number}", f'{MIDDLE} fill="{GREY}" font-size="12"')
        )
        for row, branch in enumerate(step[i] for i in shown):
            a, b = (top + 36 + each * pitch for each in (rows[branch.parent], row))
            curve = f"M{x},{a}C{x + gap / 2},{a} {x + gap / 2},{b} {x + gap},{b}"
            pen = (
                (ACCENT, 3.5) if branch.best else ("#c9ccd2", 1) if branch.fate == "dropped" else (GREY, 1.5)
            )
            parts += [_line(curve, *pen), at(x + gap, b - 12, _branch(branch, size))]
        x, rows = x + gap + size, {i: row for row, i in enumerate(shown)}
        width = max(width, x)
    y = top + band + 6
    notes = [f"{MARKS[fate]} {meaning}" for fate, meaning in wording.FATES.items()]
    notes = [
        ".  ".join(notes) + ".",
        *([wording.SECOND_TRY] if found.rejected is not None else []),
        wording.SCORE,
    ]
    for note in notes:
        parts.append(text(0, y, note, f'fill="{GREY}"'))
        y += 22
    for rank, ending in enumerate(found.finished[:ENDINGS]):
        look = "" if rank else f'fill="{ACCENT}" font-weight="bold"'
        parts += [
            text(0, y, f"{ending.score:z.3f}", look),
            text(60, y, fit(ending.translation, 110).rstrip(), look),
        ]
        y += 22
    return "".join(parts), max(width, 1000), y - 16


def _branch(branch: Branch, size: float) -> str:
    name, mark = fit(branch.piece, 14).rstrip(), MARKS[branch.fate].strip()
    if branch.fate == "dropped":
        node = text(size / 2, 17, name, f'{MIDDLE} fill="{GREY}"')
    elif branch.best:
        node = _node(0, 0, size, name, ACCENT, "#ffffff")
    else:
        node = _node(0, 0, size, name, GREEN if branch.fate == "finished" else "#f3f4f6")
    look = f'{MIDDLE} font-size="12" fill="{COLOURS[branch.fate] if mark else GREY}"'
    return node + text(size / 2, 37, f"{branch.log_probability:z.2f} {mark}", look)


def _node(x: float, y: float, width: float, name: str, fill: str, ink: str = "#1c2230") -> str:
    frame = f'<rect x="{x}" y="{y}" width="{width}" height="24" rx="5" fill="{fill}" stroke="#4a5160"/>'
    return frame + text(x + width / 2, y + 17, name, f'{MIDDLE} fill="{ink}"')


def _line(path: str, stroke: str = "#4a5160", width: float = 1.5) -> str:
    return f'<path d="{path}" fill="none" stroke="{stroke}" stroke-width="{width}"/>'
