"""`translator evaluate`: score a model against references."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from translator.api import Translator
from translator.cli.options import (
    Ablate,
    Beam,
    Columns,
    Device,
    Encoding,
    From,
    Int8,
    Json,
    Model,
    To,
    Window,
)


def evaluate(
    model: Model = None,
    corpus: Annotated[
        str | None,
        Option(metavar="SPEC", help="The test pairs.", show_default="the starter's, for a starter model"),
    ] = None,
    source: From = None,
    to: To = None,
    encoding: Encoding = None,
    columns: Columns = None,
    as_json: Json = False,
    beam: Beam = 4,
    int8: Int8 = False,
    ablate: Ablate = None,
    window: Window = None,
    device: Device = None,
) -> None:
    """Score a model with sacreBLEU and chrF."""
    from translator.views.console import meter, out

    translator = Translator.load(model, to=to, device=device, int8=int8)
    with meter() as progress:
        scores = translator.evaluate(
            corpus,
            source=source,
            to=to,
            beam=beam,
            ablate=ablate or (),
            window=window,
            encoding=encoding,
            columns=columns,
            progress=progress,
        )
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    out.print(f"BLEU {scores.bleu:.1f}   chrF {scores.chrf:.1f}   exact {scores.exact:.1%}", style="bold")
    out.print(f"{translator.name} on {scores.pairs:,} pairs of {scores.corpus}, beam {beam}", soft_wrap=True)
    out.print(scores.signature, style="dim", soft_wrap=True)
