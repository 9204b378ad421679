"""A vector's way up a stack as a list of figure 1's boxes, which the terminal and the SVG both draw."""

from collections.abc import Iterator
from typing import NamedTuple

from translator.inspection.focus import Focus
from translator.inspection.questions.flow import Flow
from translator.inspection.trace import Array
from translator.views.formulas import norm_place


class Stage(NamedTuple):
    """A box, and the vector that comes out of it."""

    name: str
    vector: Array
    layer: int = 0  # 0 outside the layers
    added_to: Array | None = None  # it is drawn on that vector's scale, so that a small change looks pale
    change: float | None = None  # of a sublayer
    skips: int = 0  # for a sum, how many boxes the residual connection goes around


def last_stage(focus: Focus, found: Flow) -> Stage | None:
    """What follows the last layer, if anything does."""
    if not focus.holds("last_norm", found.stack):
        return Stage("output", found.output)
    return Stage("norm", found.output) if norm_place(focus.config) == "pre" else None


def stages(focus: Focus, found: Flow) -> Iterator[Stage]:
    """From the bottom up, without the last stage."""
    place, mixer = norm_place(focus.config), "recurrence" if focus.config.encoder == "rnn" else "convolution"
    yield Stage("embedding", found.embedding)
    if not focus.holds("embedding", found.stack):
        yield Stage("input", found.input)
    elif found.position is not None:
        yield Stage(f"position {found.place}", found.position, added_to=found.embedding)
        yield Stage("sum", found.input, skips=1)
    for one in found.sublayers:
        name = mixer if one.kind == "mixer" else one.kind.replace("_", "-")
        if not one.verified or one.input is None or one.output is None or one.sum is None:
            yield Stage(f"after {name}", one.result, one.layer, change=one.change)
            continue
        if place == "pre":
            yield Stage("norm", one.input, one.layer)
        yield Stage(name, one.output, one.layer, one.before, one.change)
        yield Stage("sum", one.sum, one.layer, skips=2 if place == "pre" else 1)
        if place == "post":
            yield Stage("norm", one.result, one.layer)
