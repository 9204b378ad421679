"""`translator inspect`: look inside a model as it translates one sentence."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from translator.api.translator import Translator
from translator.cli.options import Ablate, Json, Model, To, Window, option
from translator.errors import UsageError

# The first panel has no name, so that it comes first.
LOOK, ASK = "Where to look", "Questions (one at a time)"


def inspect(
    sentence: Annotated[
        str | None,
        Argument(metavar="SENTENCE", help="What to translate.", show_default="the example sentence"),
    ] = None,
    head: Annotated[int | None, Option(metavar="N", help="Draw this head; the first is 1.")] = None,
    layer: Annotated[int | None, Option(metavar="N", help="Look in this layer; the first is 1.")] = None,
    word: Annotated[
        str | None, Option("--word", metavar="WORD", help='Follow this word; it#2 is the second "it".')
    ] = None,
    model: Model = None,
    to: To = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write a picture (.svg) or a page (.html)."),
    ] = None,
    as_json: Json = False,
    kind: Annotated[
        Literal["encoder", "decoder", "cross"] | None,
        option(LOOK, "encoder (the default), decoder, or cross: from target to source.", metavar="KIND"),
    ] = None,
    pieces: Annotated[bool, option(LOOK, "Show the model's own pieces, not words.", "--pieces")] = False,
    target: Annotated[
        str | None, option(LOOK, "Trace this translation, not the model's own.", metavar="TEXT")
    ] = None,
    flow: Annotated[bool, option(ASK, "What happens to a word, from bottom to top?", "--flow")] = False,
    next: Annotated[bool, option(ASK, "What else could each piece have been?", "--next")] = False,
    search: Annotated[bool, option(ASK, "Which translations did beam search try?", "--search")] = False,
    positions: Annotated[bool, option(ASK, "How does the model know word order?", "--positions")] = False,
    explain: Annotated[bool, option(ASK, "How does a head compute its result?", "--explain")] = False,
    find: Annotated[
        str | None, option(ASK, "Which head links these words, as in it:animal?", metavar="A:B")
    ] = None,
    compare: Annotated[
        str | None, option(ASK, "Which heads move for this other sentence?", metavar="SENTENCE")
    ] = None,
    align: Annotated[bool, option(ASK, "Which word became which?", "--align")] = False,
    history: Annotated[bool, option(ASK, "How did a head learn this?", "--history")] = False,
    reach: Annotated[bool, option(ASK, "Which source words affect a word?", "--reach")] = False,
    ablate: Ablate = None,
    window: Window = None,
) -> None:
    """Look inside a model as it translates. Begin with: translator inspect --head 3"""
    flags = {name: value for name, value in locals().items() if name not in ("model", "output", "as_json")}
    from translator.inspection.options import InspectOptions
    from translator.store.outputs import check_output, writing

    flags["ablate"] = ablate or ()
    InspectOptions(**flags)  # this reports flags that clash, before the model takes its time to load
    if output and output.suffix.lower() not in (".svg", ".html"):
        raise UsageError(f"-o writes a picture or a page, so its name must end in .svg or .html: {output}")
    check_output(output, models=[model], to=to)
    result = Translator.load(model, to=to, device="cpu").inspect(**flags)

    from translator.views.terminal import inspection
    from translator.views.terminal.console import note

    if as_json:
        sys.stdout.buffer.write(json.dumps(result.to_json(), ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()
    else:
        inspection.show(result)
    if output:
        from translator.views.page import page
        from translator.views.svg.picture import picture

        text = picture(result) if output.suffix.lower() == ".svg" else page(result)
        with writing(output) as file:
            file.write(text.encode())
        note(f"Wrote {output}")
