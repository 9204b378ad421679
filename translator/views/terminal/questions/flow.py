"""--flow in a terminal: one vector, from the embedding to the top of its stack."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from rich.text import Text

from translator.inspection.focus import Focus
from translator.inspection.questions.flow import Flow
from translator.views import wording
from translator.views.formulas import formulas
from translator.views.stages import Stage, last_stage, stages
from translator.views.terminal import heat
from translator.views.terminal.heat import caption, chance_bar, entry, fit, heading, widest_of

NAME = 24  # cells for a vector's name
SHOWN = 5  # pieces of the softmax


def draw(focus: Focus, found: Flow, width: int) -> Iterator[Text]:
    config, step = focus.config, heat.numbered(width)
    count = max(1, min(config.d_model, width - NAME - 21))

    def row(stage: Stage) -> Text:
        sign = "=" if stage.skips else " " if stage.added_to is None else "+"
        scale = heat.full_scale(stage.vector if stage.added_to is None else stage.added_to)
        length = caption(f"{wording.size(float(np.linalg.norm(stage.vector))):>8}")
        change = heading("" if stage.change is None else f"{stage.change:9.0%}")
        strip = heat.strip(stage.vector[:count], scale)
        return Text.assemble(f"   {sign} {stage.name:{NAME - 2}.{NAME - 2}}", strip, length, change)

    yield heading(wording.flow_title(focus, found))
    yield Text(wording.flow_subject(focus, found))
    yield Text(wording.strips(focus, count)) + Text(" ") + heat.legend()

    yield from step("From a piece to a vector", f"{wording.embedding(focus)} Nearness is a cosine.")
    yield Text()
    yield from entry("   the word's pieces", " ".join(found.pieces), width, NAME + 3)
    nearest = [f"{near.piece} {near.similarity:.2f}" for near in found.nearest]
    yield from entry(f"   near {found.piece}", heat.side_by_side(nearest, width - NAME - 3), width, NAME + 3)
    yield caption(f"{'length':>{NAME + count + 11}}")
    yield from (row(stage) for stage in stages(focus, found) if not stage.layer)

    residual = formulas(focus)["residual"]
    yield from step(f"Through the {found.stack}", f"{residual.en} {wording.CHANGE}")
    yield from heat.equations(residual) + heat.equations(formulas(focus)["norm"])
    for layer, group in groupby((one for one in stages(focus, found) if one.layer), lambda one: one.layer):
        yield Text()
        yield Text.assemble(heading(f"   {f'Layer {layer}':{NAME + count}}"), caption("  length   change"))
        yield from map(row, group)

    last = last_stage(focus, found)
    if found.guesses:
        scores = "against this vector" if formulas(focus)["linear"].verified else "in this code's own way"
        text = f"The output layer scores every piece {scores}, and softmax makes probabilities."
    else:
        text = "This is what the decoder's cross-attention reads of the piece."
    yield from step(
        f"The {found.stack}'s output", f"One last norm. {text}" if last and last.name == "norm" else text
    )
    yield Text()
    yield row(last or Stage("x", found.output))
    if found.guesses:
        yield from _softmax(found, width)
    if len(found.guesses) > 1:
        yield from step(
            "The best guess after each layer",
            "Here each layer's x goes straight to the output layer. Only the last was trained for that, so "
            "early guesses can be odd.",
        )
        yield from _guesses(found, width)


def _softmax(found: Flow, width: int) -> Iterator[Text]:
    last = found.guesses[-1]
    shown = {one.id: (one.piece, one.probability) for one in (*last.candidates[:SHOWN], last)}
    yield Text()
    for piece, (name, probability) in shown.items():
        pointer, style = ("▸", "bold") if piece == last.id else (" ", "")
        label = f"   {pointer} {fit(name, NAME - 2)}", style
        yield Text.assemble(label, chance_bar(probability, max(2, min(33, width - NAME - 11))))


def _guesses(found: Flow, width: int) -> Iterator[Text]:
    margin = max(10, widest_of([guess.candidates[0].piece for guess in found.guesses])) + 1
    length = max(2, min(20, width - margin - 44))
    yield Text()
    yield caption(f"{'':13}{'best guess':{margin + length + 9}}{wording.quoted(found.guesses[0].piece)}")
    for layer, guess in enumerate(found.guesses, 1):
        best = guess.candidates[0]
        yield Text.assemble(
            f"   {f'layer {layer}':10}",
            (fit(best.piece, margin), "bold" if guess.rank == 1 else ""),
            chance_bar(best.probability, length),
            f"  {wording.chance(guess.probability):6}  rank {guess.rank:,}",
        )
