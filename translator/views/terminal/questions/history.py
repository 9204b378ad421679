"""--history in a terminal: one word's weights at each snapshot."""

from collections.abc import Iterator

import numpy as np
from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.history import History
from translator.inspection.words import Word
from translator.views import wording
from translator.views.terminal.console import fit
from translator.views.terminal.heat import entry, heading, heat_map


def draw(focus: Focus, found: History, width: int) -> Iterator[Text]:
    assert focus.head
    yield heading(wording.long_name(focus, focus.head))
    yield Text(f"Each row shows where {wording.followed(focus)} looked at one step of training.")
    if focus.kind != "encoder":
        yield Text("So that rows compare, each snapshot reads the finished model's translation.")
    yield Text()
    steps = [Word(f"step {frame.step}", range(0), 0) for frame in found.frames]
    weights = np.stack([frame.weights[focus.word] for frame in found.frames])
    yield from heat_map(steps, focus.keys, weights, width)
    yield Text()
    yield heading("The translation at each step")
    longest = max(width - 13, 2 * len(focus.trace.translation))  # an untrained model babbles on
    for step, frame in zip(steps, found.frames, strict=True):
        yield from entry(step.text, fit(frame.translation, longest).rstrip(), width)
