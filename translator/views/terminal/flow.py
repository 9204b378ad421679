"""--flow in a terminal: one vector, from the embedding to the top of its stack."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from rich.text import Text

from translator.inspection.flow import Flow, Sublayer
from translator.inspection.focus import Focus
from translator.inspection.trace import Array
from translator.views import formulas, wording
from translator.views.terminal.heat import (
    ACCENT,
    as_many,
    caption,
    chance_bar,
    entry,
    fit,
    heading,
    numbered,
    widest_of,
)
from translator.views.terminal.strips import full_scale, legend, strip

NAME = 19  # cells for a vector's name
SHOWN = 5  # pieces of the softmax


def flow(focus: Focus, found: Flow, width: int) -> Iterator[Text]:
    config, step = focus.config, numbered(width)
    count = max(1, min(config.d_model, width - NAME - 21))

    def row(name: str, values: Array, beside: Array | None = None, change: float | None = None) -> Text:
        """What is added to a vector is drawn on that vector's scale, so that a small change looks pale."""
        cells = strip(values[:count], full_scale(values if beside is None else beside))
        length = (f"{wording.size(float(np.linalg.norm(values))):>8}", "dim")
        if change is None:
            return Text.assemble(f"   {name:{NAME}}", cells, length)
        return Text.assemble((f"   {name:{NAME}}", "bold"), cells, length, (f"{change:9.0%}", "bold"))

    def rows(sublayer: Sublayer) -> Iterator[Text]:
        place = formulas.norm_place(config)
        if place == "pre":
            yield row("  Norm(x)", sublayer.input)
        name = wording.sublayer(focus, sublayer.kind)
        yield row(f"+ {name}", sublayer.output, sublayer.before, sublayer.change)
        if place == "post":
            yield row("= sum", sublayer.sum)
        yield row("  x = Norm(sum)" if place == "post" else "= x", sublayer.result)

    yield heading(wording.flow_title(focus, found))
    yield Text(wording.flow_subject(focus, found))
    yield Text(wording.strips(focus, count)) + Text(" ") + legend()

    yield from step(
        "From a piece to a vector",
        f"{formulas.embedding(focus)} Nearness is the cosine between two embeddings.",
    )
    yield Text()
    yield from entry("   the word's pieces", " ".join(found.pieces), width, NAME + 3)
    nearest = [f"{near.piece} {near.similarity:.2f}" for near in found.nearest]
    yield Text.assemble(
        caption(fit(f"   near {found.piece}", NAME + 2)), " ", as_many(nearest, width - NAME - 3)
    )
    yield caption(f"{'length':>{NAME + count + 11}}")
    yield row("  embedding" if found.position is not None else "  x = embedding", found.embedding)
    if found.position is not None:
        yield row(f"+ position {found.place}", found.position, found.embedding)
        yield row("= x", found.input)

    yield from step(
        f"The {found.stack}'s layer{'s' * (found.sublayers[-1].layer > 1)}",
        f"{formulas.add_and_norm(config)} {wording.CHANGE}",
    )
    yield Text(f"     x ← {formulas.residual(config)}", f"bold {ACCENT}")
    for layer, sublayers in groupby(found.sublayers, key=lambda sublayer: sublayer.layer):
        yield Text()
        yield Text.assemble(heading(f"   {f'Layer {layer}':{NAME + count}}"), caption("  length   change"))
        for sublayer in sublayers:
            yield from rows(sublayer)

    last_norm = formulas.norm_place(config) == "pre"
    if found.guesses:
        text = "The output layer scores every piece against this vector, and softmax makes probabilities."
    else:
        text = "This is what the decoder's cross-attention reads of the piece."
    yield from step(f"The {found.stack}'s output", "One last norm. " * last_norm + text)
    yield Text()
    yield row("  Norm(x)" if last_norm else "  x", found.output)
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
        label = (f"   {'▸' if piece == last.id else ' '} {fit(name, NAME - 2)}", "bold" * (piece == last.id))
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
            (fit(best.piece, margin), "bold" * (guess.rank == 1)),
            chance_bar(best.probability, length),
            f"  {wording.chance(guess.probability):6}  rank {guess.rank:,}",
        )
