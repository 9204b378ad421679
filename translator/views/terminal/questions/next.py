"""--next in a terminal: one line for each softmax."""

from collections.abc import Iterator
from statistics import fmean

from rich.text import Text

from translator.code import is_shipped
from translator.inspection.focus import Focus
from translator.inspection.questions.next import NextPieces
from translator.views import wording
from translator.views.terminal.heat import caption, chance_bar, fit, heading, marked, side_by_side, widest_of

RIVALS = 3
THIN = 0.05  # so much probability outside the candidates is enough to be missed


def draw(focus: Focus, found: NextPieces, width: int) -> Iterator[Text]:
    given = focus.options.target is not None
    yield heading(
        "How likely is each piece of this translation?" if given else "What else could have come next?"
    )
    yield Text("Each line is the step that writes that piece: a softmax over all pieces.")
    yield Text()
    margin = max(5, widest_of([step.piece for step in found.steps], width // 6))
    length = 10 if width >= 70 else 5
    titles = f"  {'piece':{margin + 1}}{'probability':{length + 7}}" + ("  loss" if given else "")
    yield caption(f"{titles}   the likeliest others" if width >= len(titles) + 23 else titles)
    followed = focus.queries[focus.word].positions if focus.options.word else ()
    for place, step in enumerate(found.steps):
        line = Text.assemble(
            marked(Text(fit(step.piece, margin), "bold"), place in followed),
            chance_bar(step.probability, length),
            f"{step.loss:6.2f}" if given else "",
            " * " if step.rank > 1 else "   ",
        )
        rivals = [
            f"{one.piece} {wording.chance(one.probability)}" for one in step.candidates if one.id != step.id
        ]
        others = side_by_side(rivals[:RIVALS], width - line.cell_len)
        others.stylize("dim" if step.rank == 1 else "none")
        yield line + others
    yield Text()
    if given:
        yield heading(f"Mean loss {found.loss:.2f}")
        yield Text("A piece's loss is −ln of its probability. That is what training lowers.")
    else:
        yield Text(wording.product(focus.trace))
    spread = 1 - fmean(sum(one.probability for one in step.candidates) for step in found.steps)
    if spread >= THIN and not given and not focus.engine.checkpoint.metadata.pretrained:
        yield Text(
            f"On average {spread:.2f} is spread thinly over the rest of the vocabulary. Training asks for some "
            "of that, so that the model is never quite sure: the paper's label smoothing."
        )
    if any(step.rank > 1 for step in found.steps):
        searched = not (given or focus.options.begin) and is_shipped(focus.model)
        why = " Beam search picks the best whole, not each best piece." if searched else ""
        yield caption(f"* Another piece was likelier.{why}")
    yield caption(wording.PIECES)
