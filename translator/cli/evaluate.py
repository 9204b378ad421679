"""`translator evaluate`: score one model or several against references."""

import json
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from translator.api.comparing import compare
from translator.api.translator import Translator
from translator.cli.options import (
    Ablate,
    Beam,
    Code,
    Columns,
    Device,
    Encoding,
    From,
    Int8,
    Json,
    To,
    Window,
)


def evaluate(
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            metavar="MODEL",
            help="A stored model, a folder or a Hugging Face id. Repeat it to compare others with the first.",
            show_default="the latest model that writes --to",
        ),
    ] = None,
    corpus: Annotated[
        str | None,
        Option(metavar="SPEC", help="The test pairs.", show_default="the starter's, for a starter model"),
    ] = None,
    source: From = None,
    to: To = None,
    encoding: Encoding = None,
    columns: Columns = None,
    worst: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="Show the N worst sentences, or those in which the models differ most."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write every translation with its chrF: .tsv, .csv, .json or .jsonl.",
        ),
    ] = None,
    as_json: Json = False,
    beam: Beam = 4,
    int8: Int8 = False,
    ablate: Ablate = None,
    window: Window = None,
    code: Code = None,
    device: Device = None,
) -> None:
    """Score a model with sacreBLEU and chrF, or say whether several differ by more than noise."""
    from translator.store.outputs import check_output, writing
    from translator.store.provenance import trained_with_a_file

    check_output(output, code, corpora=[corpus], models=models or [None], to=to)
    with writing(output) if output else nullcontext() as file:
        load = partial(Translator.load, to=to, device=device, int8=int8)
        # A model that was trained with --code is compared with the others as they were trained, without it.
        with_code = list(filter(trained_with_a_file, models or [])) or models or []
        loaded = [load(model, code=code if model in with_code else None) for model in models or []]
        loaded = loaded or [load(code=code)]
        from translator.views.terminal import scores
        from translator.views.terminal.console import meter

        with meter() as progress:
            results = compare(
                loaded,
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
        rows = scores.rows_of(results, ablate or (), window)
        if output and file:
            file.write(scores.every_sentence(rows, output.suffix.lower()).encode())
    if as_json:
        for one in scores.as_json(results, rows, worst):
            print(json.dumps(one, ensure_ascii=False))
    else:
        scores.show(rows, beam, worst)
