"""`translator lesson`: list the lessons, or put one claim about attention to the test."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from translator import flags
from translator.api import lessons as api
from translator.course.lessons.parts import Language, say
from translator.course.lessons.running import file_of
from translator.errors import TranslatorError, UsageError
from translator.flags import Flag
from translator.store.outputs import check_output, write_file
from translator.views.terminal.console import note, print_json

_OUTPUT = (
    "Also write a picture (.svg) or a page (.html). With .py, only copy the lesson's file, to change it."
)


def lesson(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Such as distance, or a .py file of your own.")
    ] = None,
    seed: Annotated[int, Flag("The seed of the data and of the first weights.", "N")] = 0,
    steps: Annotated[int | None, Flag("Updates for each model.", "N", default="the lesson's own")] = None,
    keep: Annotated[bool, Flag("Store the models, to inspect and explore them by name.")] = False,
    lang: Annotated[Language | None, Flag("en or zh.", "LANG", default="the locale's")] = None,
    output: Annotated[Path | None, Flag(_OUTPUT, "FILE")] = None,
    as_json: flags.Json = False,
    code: flags.Code = None,
) -> None:
    """List the claims about attention that you can test. With a name, train small models and see if it holds."""
    from translator.views.lesson import how_to_open
    from translator.views.terminal.lesson import progress_bars, show_result

    if name is None:
        if output or keep or code or steps is not None or seed:
            raise UsageError("Name the lesson to run. See their names with: translator lesson")
        _list(lang or api.system_language(), as_json)
        return
    kind = output.suffix.lower() if output else None
    if kind not in (None, ".svg", ".html", ".py"):
        raise UsageError(
            f"-o writes a picture, a page or the lesson's file: .svg, .html or .py, not {output}"
        )
    check_output(output, file_of(name), code)
    if output and kind == ".py":
        _copy(file_of(name), output)
        return

    with progress_bars() as progress:
        result = api.lesson(name, seed=seed, steps=steps, keep=keep, code=code, lang=lang, progress=progress)
    if as_json:
        print_json(result.to_json())
    else:
        show_result(result)
    for line in how_to_open(result):
        note(line)
    if output:
        from translator.views.svg.lesson import page, picture

        write_file(output, (picture(result, result.language) if kind == ".svg" else page(result)).encode())
        note(f"Wrote {output}")


def _list(language: Language, as_json: bool) -> None:
    from translator.views.terminal.lesson import show_lessons

    lessons = api.lessons()
    if as_json:
        print_json([{"lesson": name, "claim": say(one.claim, language)} for name, one in lessons.items()])
    else:
        show_lessons(lessons, language)


def _copy(source: Path, output: Path) -> None:
    if output.exists():
        raise TranslatorError(f"{output} is there already, and may hold your own lesson. Choose another -o.")
    write_file(output, source.read_bytes())
    note(f"Wrote {output}. Change it, then run: translator lesson {output}")
