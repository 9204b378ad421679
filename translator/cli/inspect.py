"""`translator inspect`: look inside a model as it translates one sentence."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from translator.api.translator import Translator
from translator.cli.options import Code, Json, Model
from translator.errors import UsageError
from translator.flags import options_from
from translator.inspection.options import InspectOptions


@options_from(InspectOptions)
def inspect(
    sentence: Annotated[
        str | None,
        Argument(metavar="SENTENCE", help="What to translate.", show_default="the example sentence"),
    ] = None,
    *,
    model: Model = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write a picture (.svg) or a page (.html)."),
    ] = None,
    as_json: Json = False,
    code: Code = None,
    **options: Any,
) -> None:
    """Look inside a model as it translates. Begin with: translator inspect --head 3"""
    from translator.store.outputs import check_output, writing

    asked = InspectOptions(sentence, **options)  # This reports flags that clash before the model is loaded.
    if output and output.suffix.lower() not in (".svg", ".html"):
        raise UsageError(f"-o writes a picture or a page, so its name must end in .svg or .html: {output}")
    check_output(output, code, models=[model], to=asked.to)
    result = Translator.load(model, to=asked.to, device="cpu", code=code).inspect(sentence, **options)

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
