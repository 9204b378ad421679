"""`translator inspect`: look inside a model as it translates one sentence."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from translator import flags
from translator.api.translator import Translator
from translator.errors import UsageError
from translator.flags import Flag, options_from
from translator.inspection.options import InspectOptions
from translator.store.outputs import check_output, write_file
from translator.views.terminal.console import meter, note, print_json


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
    from translator.documents.lines import open_input, read_lines

    # This reports flags that clash before the model is loaded.
    asked = InspectOptions(sentence, many=input is not None, **options)
    if input and output:
        raise UsageError("-o draws one sentence, so it can't go with -i. Use --json to keep the means.")
    if output and output.suffix.lower() not in (".svg", ".html"):
        raise UsageError(f"-o writes a picture or a page, so its name must end in .svg or .html: {output}")
    if input:
        with open_input(input) as stream:
            lines = [line for batch in read_lines(stream, encoding) for line in batch]
    check_output(output, input, code, models=[model], to=asked.to)
    translator = Translator.load(model, to=asked.to, device="cpu", code=code)

    from translator.views.terminal import inspection, survey

    if input:
        with meter() as progress:
            means = translator.survey(lines, progress=progress, **options)
        if as_json:
            print_json(means.to_json())
        else:
            survey.show(means)
        return
    result = translator.inspect(sentence, **options)
    if as_json:
        print_json(result.to_json())
    else:
        inspection.show(result)
    if output:
        from translator.views.page import page
        from translator.views.svg.picture import picture

        write_file(output, (picture if output.suffix.lower() == ".svg" else page)(result).encode())
        note(f"Wrote {output}")
