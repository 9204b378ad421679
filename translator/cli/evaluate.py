"""`translator evaluate`: score a model against references."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from translator.cli import keep_few_kernels
from translator.cli.options import Ablate, Beam, Columns, Device, Encoding, From, Json, Model, To, Window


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
    ablate: Ablate = None,
    window: Window = None,
    device: Device = None,
) -> None:
    """Score a model with sacreBLEU and chrF."""
    from translator.store import shelf

    shelf.locate(model)

    from translator.decoding import evaluation
    from translator.decoding.engine import Engine
    from translator.decoding.switches import make_probe
    from translator.views.console import note, out, warn
    from translator.views.corpus import drop_lines
    from translator.views.progress import meter

    keep_few_kernels()
    engine = Engine.load(model, device)
    probe = make_probe(engine.bundle.transformer.config, ablate or (), window)
    pairs = evaluation.read_test_set(engine.bundle.card, corpus, source, to, encoding, columns)
    for line in drop_lines(pairs.drops):
        note(line)
    with meter(len(pairs.pairs)) as advance:
        scores = evaluation.evaluate(engine, pairs, to, beam, probe, advance)
    if scores.trained_on:
        warn(
            f"The model trained on {scores.trained_on:,} of these {scores.pairs:,} sentences, which flatters "
            "its score. Test on pairs that were held out."
        )
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    out.print(f"BLEU {scores.bleu:.1f}   chrF {scores.chrf:.1f}   exact {scores.exact:.1%}", style="bold")
    out.print(f"{engine.bundle.name} on {scores.pairs:,} pairs of {pairs.name}, beam {beam}", soft_wrap=True)
    out.print(scores.signature, style="dim", soft_wrap=True)
