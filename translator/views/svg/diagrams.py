"""--flow and --search as SVG diagrams."""

from itertools import groupby

from translator.inspection.focus import Focus
from translator.inspection.questions.flow import Flow
from translator.inspection.questions.search import Branch, SearchTree
from translator.views import wording
from translator.views.stages import last_stage, stages
from translator.views.svg.screenshot import BOLD, GREY, MUTED, Figure, at, box, text
from translator.views.terminal.heat import ACCENT, SIGNED, colour, fit, full_scale, levels, widest_of
from translator.views.terminal.questions.search import COLOURS, ENDINGS, MARKS

# The colours that the paper's figure 1 gives to its boxes.
ORANGE, GREEN, YELLOW, BLUE, PINK = "#ffe2bb", "#cce7cf", "#f2f4c1", "#c2e8f7", "#fce0e1"
FILLS = {"embedding": PINK, "position": "#ffffff", "sum": YELLOW, "norm": YELLOW, "feed-forward": BLUE}
PITCH, LEFT, BOX, STRIP = 34, 96, 150, 512  # a row's height; the widths of the margin, a box and a strip
NUMBERS = 128  # the most of a vector's numbers that a strip shows
WIDE = 1300  # past this width, a tree goes on in a new band below
RUNNERS_UP = 2  # the dropped branches that are drawn at each step
PALE = "#c9ccd2"
MIDDLE = 'text-anchor="middle"'


def flow_diagram(focus: Focus, found: Flow) -> Figure:
    boxes = [one for one in (*stages(focus, found), last_stage(focus, found)) if one][::-1]
    centre, start = LEFT + BOX / 2, LEFT + BOX + 20
    parts, top = [], 0
    if found.guesses:
        last = found.guesses[-1]
        for i, one in enumerate(last.candidates[:3]):
            parts += [
                text(start, i * 24 + 17, fit(one.piece, 14), BOLD if one.id == last.id else ""),
                box(start + 120, i * 24 + 3, 330 * one.probability, 18, ACCENT),
                text(start + 126 + 330 * one.probability, i * 24 + 17, wording.chance(one.probability)),
            ]
        parts.append(_node(LEFT, 24, BOX, "Linear and softmax", GREEN))
        top = 88
    bottom, width = top + len(boxes) * PITCH, start + STRIP + 320
    background = [_line(f"M{centre},{top}V48")] if found.guesses else []
    for layer, group in groupby(enumerate(boxes), key=lambda item: item[1].layer):
        rows = [row for row, _ in group]
        y, height = top + rows[0] * PITCH - 3, len(rows) * PITCH - 4
        if layer:
            background.insert(0, box(0, y, width, height, "#f3f4f6"))
            parts.append(text(8, y + height / 2 + 5, f"Layer {layer}", BOLD))
        if layer and found.guesses:
            best = found.guesses[layer - 1].candidates[0]
            guess = f"best guess so far: {_cut(best.piece)} {wording.chance(best.probability)}"
            parts.append(text(start + STRIP + 14, y + 20, guess))
    for row, stage in enumerate(boxes):
        y, kind = top + row * PITCH, stage.name.split()[0]
        background.append(_line(f"M{centre},{y + (PITCH - 5 if kind == 'position' else 24)}V{y + PITCH}"))
        if stage.skips:
            fork = y + (stage.skips + 1) * PITCH - 5
            background.append(_line(f"M{centre},{fork}H{LEFT - 22}V{y + 12}H{LEFT - 1}m-7,-4l7,4l-7,4"))
        scale = full_scale(stage.vector if stage.added_to is None else stage.added_to)
        shown = levels(stage.vector[:NUMBERS], scale)
        size = STRIP / len(shown)
        cells = (box(start + i * size, y, size, 24, colour(level, SIGNED)) for i, level in enumerate(shown))
        parts.append(f'<g shape-rendering="crispEdges">{"".join(cells)}</g>')
        parts.append(_node(LEFT, y, BOX, stage.name.capitalize(), FILLS.get(kind, ORANGE)))
        if stage.change is not None:
            parts.append(text(start + STRIP + 14, y + 17, f"change {stage.change:.0%}"))
    nearest = ",  ".join(f"{_cut(near.piece)} {near.similarity:.2f}" for near in found.nearest[:5])
    colours = f"{wording.strips(focus, NUMBERS)} Blue is negative, and orange positive."
    parts += [
        text(centre, bottom + 22, _cut(found.piece), f'{MIDDLE} font-size="18" {BOLD}'),
        text(start, bottom + 20, f"Nearest embeddings, by cosine: {nearest}"),
        text(start, bottom + 44, colours, MUTED) + text(start, bottom + 64, wording.CHANGE, MUTED),
    ]
    about = f"Read upward. {wording.flow_subject(focus, found)}"
    return Figure(wording.flow_title(focus, found), about, "".join(background + parts), width, bottom + 70)


def tree_diagram(focus: Focus, found: SearchTree) -> Figure:
    """The tree grows from left to right, and wraps into bands like a line of text."""
    pitch, gap = 44, 34
    most = RUNNERS_UP + max(sum(one.fate != "dropped" for one in step) for step in found.steps)
    band = most * pitch + 50
    parts = [_node(0, 24, 66, "<start>", ACCENT, "#ffffff")]
    x, top, width = 66.0, 0, 0.0
    rows = {0: 0}  # the row of each branch of the previous step, by the branch's index
    for number, step in enumerate(found.steps, 1):
        if x > WIDE:
            kept = (row for i, row in rows.items() if found.steps[number - 2][i].fate == "kept")
            x, top = 20.0, top + band
            parts += [text(0, top + 38 + row * pitch, "…") for row in kept]
        # Children stand in their parents' order, so that no lines cross.
        shown = sorted(range(min(len(step), most)), key=lambda i: rows[step[i].parent])
        size = max(62, 8.5 * widest_of(step[i].piece for i in shown) + 16)
        parts.append(text(x + gap + size / 2, top + 12, f"step {number}", f'{MIDDLE} {MUTED} font-size="12"'))
        for row, branch in enumerate(step[i] for i in shown):
            a, b = (top + 36 + each * pitch for each in (rows[branch.parent], row))
            curve = f"M{x},{a}C{x + gap / 2},{a} {x + gap / 2},{b} {x + gap},{b}"
            pen = (ACCENT, 3.5) if branch.best else (PALE, 1) if branch.fate == "dropped" else (GREY, 1.5)
            parts += [_line(curve, *pen), at(x + gap, b - 12, _branch(branch, size))]
        x, rows = x + gap + size, {i: row for row, i in enumerate(shown)}
        width = max(width, x)
    y = top + band + 6
    notes = [
        "  ".join(f"{MARKS[fate]} {meaning}." for fate, meaning in wording.fates(found).items()),
        wording.winner(found),
    ]
    if found.rejected is not None:
        notes.insert(1, wording.SECOND_TRY)
    for note in notes:
        parts.append(text(0, y, note, MUTED))
        y += 22
    for rank, ending in enumerate(found.finished[:ENDINGS]):
        look = "" if rank else f'fill="{ACCENT}" font-weight="bold"'
        parts += [text(0, y, f"{ending.score:z.3f}", look), text(60, y, _cut(ending.translation, 110), look)]
        y += 22
    title = f"Beam search for: {_cut(focus.trace.sentence, 80)}"
    return Figure(title, wording.beam(found), "".join(parts), max(width, 1100), y - 16)


def _branch(branch: Branch, size: float) -> str:
    name, mark = _cut(branch.piece), MARKS[branch.fate].strip()
    if branch.fate == "dropped":
        node = text(size / 2, 17, name, f"{MIDDLE} {MUTED}")
    elif branch.best:
        node = _node(0, 0, size, name, ACCENT, "#ffffff")
    else:
        node = _node(0, 0, size, name, GREEN if branch.fate == "finished" else "#f3f4f6")
    look = f'{MIDDLE} font-size="12" fill="{COLOURS[branch.fate] if mark else GREY}"'
    return node + text(size / 2, 37, f"{branch.log_probability:z.2f} {mark}", look)


def _cut(name: str, width: int = 14) -> str:
    return fit(name, width).rstrip()


def _node(x: float, y: float, width: float, name: str, fill: str, text_fill: str = "#1c2230") -> str:
    frame = f'<rect x="{x}" y="{y}" width="{width}" height="24" rx="5" fill="{fill}" stroke="#4a5160"/>'
    return frame + text(x + width / 2, y + 17, name, f'{MIDDLE} fill="{text_fill}"')


def _line(path: str, stroke: str = "#4a5160", width: float = 1.5) -> str:
    return f'<path d="{path}" fill="none" stroke="{stroke}" stroke-width="{width}"/>'
