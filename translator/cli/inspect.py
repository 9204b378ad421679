"""`translator inspect`: look inside a model as it translates one sentence."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from translator import flags
from translator.api.translator import Translator
from translator.errors import UsageError
from translator.flags import Flag, options_from
from translator.inspection.options import InspectOptions


@options_from(InspectOptions)
def inspect(
    sentence: Annotated[
        str | None,
        Argument(metavar="SENTENCE", help="What to translate.", show_default="the example sentence"),
    ] = None,
    *,
    model: flags.Model = None,
    input: Annotated[
        Path | None, Flag("Ask --why, --find or --ablate of each line, for a mean.", "FILE")
    ] = None,
    encoding: flags.Encoding = None,
    output: Annotated[Path | None, Flag("Also write a picture (.svg) or a page (.html).", "FILE")] = None,
    as_json: flags.Json = False,
    code: flags.Code = None,
    **options: Any,
) -> None:
    """Look inside a model as it translates. Begin with: translator inspect --head 3"""
    from translator.store.outputs import check_output, writing

    # This reports flags that clash before the model is loaded.
    asked = InspectOptions(sentence, many=input is not None, **options)
    if input:
        if output:
            raise UsageError("-o draws one sentence, so it can't go with -i. Use --json to keep the means.")
        _survey(input, encoding, model, code, as_json, options)
        return
    if output and output.suffix.lower() not in (".svg", ".html"):
        raise UsageError(f"-o writes a picture or a page, so its name must end in .svg or .html: {output}")
    check_output(output, code, models=[model], to=asked.to)
    result = Translator.load(model, to=asked.to, device="cpu", code=code).inspect(sentence, **options)

    from translator.views.terminal import inspection
    from translator.views.terminal.console import note

    if as_json:
        _print_json(result.to_json())
    else:
        inspection.show(result)
    if output:
        from translator.views.page import page
        from translator.views.svg.picture import picture

        text = picture(result) if output.suffix.lower() == ".svg" else page(result)
        with writing(output) as file:
            file.write(text.encode())
        note(f"Wrote {output}")


def _survey(
    path: Path,
    encoding: str | None,
    model: str | None,
    code: str | None,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    from translator.documents.lines import open_file, read_lines
    from translator.views.terminal.console import meter

    with open_file(path) as stream:
        lines = [line for batch in read_lines(stream, encoding) for line in batch]
    translator = Translator.load(model, to=options.get("to"), device="cpu", code=code)
    with meter() as progress:
        result = translator.survey(lines, progress=progress, **options)
    if as_json:
        _print_json(result.to_json())
    else:
        from translator.views.terminal import survey

        survey.show(result)


def _print_json(data: dict[str, Any]) -> None:
    sys.stdout.buffer.write(json.dumps(data, ensure_ascii=False).encode() + b"\n")
    sys.stdout.buffer.flush()
