"""`translator evaluate`: score one model or several against references."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from translator import flags
from translator.api.comparing import compare
from translator.api.translator import Translator
from translator.flags import Flag, SearchOptions, options_from
from translator.store.outputs import check_output, writing
from translator.store.registry import code_file_of
from translator.views.terminal.console import meter, print_json

_MODELS = "A stored model, a folder or a Hugging Face id. Repeat it to compare others with the first."
_WORST = "Show the N worst sentences, or those in which the models differ most."
_OUTPUT = "Write every translation with its chrF: .tsv, .csv, .json or .jsonl."


@options_from(SearchOptions)
def evaluate(
    models: Annotated[
        list[str] | None, Flag(_MODELS, "MODEL", default=flags.LATEST_MODEL, name="--model")
    ] = None,
    corpus: Annotated[
        str | None, Flag("The test pairs.", "SPEC", default="the starter's, for a starter model")
    ] = None,
    source: flags.From = None,
    to: flags.To = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
    worst: Annotated[int | None, Flag(_WORST, "N", min=1)] = None,
    output: Annotated[Path | None, Flag(_OUTPUT, "FILE")] = None,
    as_json: flags.Json = False,
    int8: flags.Int8 = False,
    code: flags.Code = None,
    device: flags.Device = None,
    **options: Any,
) -> None:
    """Score a model with sacreBLEU and chrF, or say whether several differ by more than noise."""
    names: Sequence[str | None] = models or [None]
    check_output(output, code, corpora=[corpus or "starter"], models=names, to=to)
    with writing(output) if output else nullcontext() as file:
        load = partial(Translator.load, to=to, device=device, int8=int8)
        # A model that was trained with --code is compared with the others as they were trained, without it.
        same_file = [name for name in names if code and code_file_of(name) == Path(code).name]
        with_code = same_file or list(filter(code_file_of, names)) or names
        loaded = [load(name, code=code if name in with_code else None) for name in names]
        from translator.views.terminal import scores

        search = SearchOptions(**options)
        options |= dict(source=source, to=to, encoding=encoding, columns=columns)
        with meter() as progress:
            results = compare(loaded, corpus, progress=progress, **options)
        rows = scores.rows_of(results, search.ablate, search.window)
        if output and file:
            file.write(scores.every_sentence(rows, output.suffix.lower()).encode())
    if as_json:
        for one in scores.as_json(results, rows, worst):
            print_json(one)
    else:
        scores.show(rows, search.beam, worst)
