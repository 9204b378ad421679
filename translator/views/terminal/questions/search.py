"""--search in a terminal: the tree grows downward, with a lane for each place in the beam."""

from collections.abc import Iterator
from itertools import count

from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.search import Branch, SearchTree
from translator.views import wording
from translator.views.terminal.console import plain
from translator.views.terminal.heat import ACCENT, caption, entry, fit, heading

MARGIN = 5  # cells for the step's number
MARKS = {"dropped": "✗", "finished": "✓", "stopped": "■", "kept": " "}
COLOURS = {"dropped": "#d55e00", "finished": "#009e73", "stopped": "#d55e00", "kept": "none"}
ENDINGS = 5


def draw(focus: Focus, found: SearchTree, width: int) -> Iterator[Text]:
    yield heading(f"Beam search, {found.width} beginnings at a time")
    yield Text(wording.beam(found))
    if found.rejected is not None:
        yield Text()
        yield from entry("First try", fit(found.rejected, 2 * (width - 20)).rstrip() or "(blank)", width)
        yield Text(wording.SECOND_TRY)
    yield Text()
    most = max(found.width, *(sum(one.fate != "dropped" for one in step) for step in found.steps))
    size = max(6, min(22, (width - MARGIN) // most))
    yield Text.assemble(caption("step".ljust(MARGIN)), ("<start>", f"bold {ACCENT}"))
    lanes = {0: 0}  # the lane of each branch of the previous step, by the branch's index
    for number, (step, after) in enumerate(zip(found.steps, [*found.steps[1:], []], strict=True), 1):
        before, lanes = lanes, _lanes(step, lanes)
        if not lanes:  # A learner's step may keep nothing.
            break
        yield from _forks([(before[step[i].parent], lane, step[i].best) for i, lane in lanes.items()], size)
        parents = {branch.parent for branch in after if branch.fate != "dropped"}
        line = Text.assemble(caption(f"{number:{MARGIN - 2}}  "))
        for i in sorted(lanes, key=lanes.__getitem__):
            line.append(" " * (MARGIN + lanes[i] * size - line.cell_len))
            line.append(_branch(step[i], i in parents, size))
        yield line
    yield Text()
    for fate, meaning in wording.fates(found).items():
        yield Text.assemble((MARKS[fate], COLOURS[fate]), caption(f" {meaning}"))
    yield caption(wording.PIECES)
    yield Text()
    yield heading("The translations that it found")
    yield Text(wording.winner(found))
    if rest := found.finished[ENDINGS:]:
        yield caption(f"These are the best {ENDINGS}; --json has the other {len(rest)}.")
    for rank, ending in reversed(list(enumerate(found.finished[:ENDINGS]))):
        name = f"{ending.log_probability:z6.2f} ÷ {ending.pieces:<2} = {ending.score:z.3f}"
        text = Text(plain(ending.translation), "none" if rank else f"bold {ACCENT}")
        yield from entry(name if rank else f"{name} best", text, width, 27)


def _lanes(step: list[Branch], before: dict[int, int]) -> dict[int, int]:
    """A lane for each branch that is not dropped. A parent's lane goes to one child; the winner comes first."""
    shown = sorted((i for i, one in enumerate(step) if one.fate != "dropped"), key=lambda i: not step[i].best)
    heirs = {before[step[i].parent]: i for i in reversed(shown)}
    others = sorted((i for i in shown if i not in heirs.values()), key=lambda i: before[step[i].parent])
    free = (lane for lane in count() if lane not in heirs)
    return {i: lane for lane, i in heirs.items()} | dict(zip(others, free, strict=False))


def _forks(links: list[tuple[int, int, bool]], size: int) -> Iterator[Text]:
    """Lines from parents' lanes to their children's: one row for each parent that has several."""
    running = {parent for parent, _, _ in links}
    forks = sorted({parent for parent, lane, _ in links if lane != parent}) or [links[0][0]]
    for fork in forks:
        new = {lane for parent, lane, _ in links if parent == fork != lane}
        left, right = (size * end(new | {fork}) for end in (min, max))
        cells = ["─" if left < at < right else " " for at in range(size * max(running | new) + 1)]
        for lane in running:
            cells[lane * size] = "│"
        for lane in new:
            cells[lane * size] = "┌" if lane * size == left else "┐" if lane * size == right else "┬"
        if new:
            cells[fork * size] = "├" if fork * size == left else "┤" if fork * size == right else "┼"
        running |= new
        line = Text.assemble(" " * MARGIN, ("".join(cells), "dim"))
        if any(best for *_, best in links):
            line.stylize(f"not dim bold {ACCENT}", MARGIN, MARGIN + 1)
        yield line


def _branch(branch: Branch, grows: bool, size: int) -> Text:
    # A branch with no child in the beam is where its line was dropped.
    fate = "dropped" if branch.fate == "kept" and not grows else branch.fate
    number = f" {branch.log_probability:z.2f} " if size >= 14 else " "
    piece = fit(branch.piece, size - len(number) - 2).rstrip()
    return Text.assemble(
        (piece, f"bold {ACCENT}" if branch.best else "none"), (number, "dim"), (MARKS[fate], COLOURS[fate])
    )
