"""`translator models`: list the store, or compare the runs of some models."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from translator import flags
from translator.api import listing
from translator.errors import TranslatorError, UsageError
from translator.flags import Flag
from translator.store.outputs import check_output, write_file
from translator.views.terminal.console import note, print_json


def models(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Compare these models' settings and curves.")
    ] = None,
    output: Annotated[Path | None, Flag("Also write the curves, as .svg or .csv.", "FILE")] = None,
    as_json: flags.Json = False,
) -> None:
    """List your models, the one trained last first. With names, compare their settings and curves."""
    from translator.views import curves
    from translator.views.terminal.models import describe, runs_of, show_models, show_runs

    if output and not names:
        raise UsageError(
            "-o writes the curves of the models that you name. See their names with: translator models"
        )
    if output and output.suffix.lower() not in (".svg", ".csv"):
        raise UsageError(f"-o writes a picture or a table, so its name must end in .svg or .csv: {output}")
    found = listing.models(names or ())
    check_output(output, models=[str(entry.path) for entry in found])
    if as_json:
        print_json([describe(entry, whole=bool(names)) for entry in found])
    else:
        (show_runs if names else show_models)(found)
    if output:
        drawn = {name: run.curve for name, run in runs_of(found).items()}
        if not any(drawn.values()):
            raise TranslatorError(
                "There is no curve to write. Name a model that has one, or train a new one."
            )
        draw = curves.picture if output.suffix.lower() == ".svg" else curves.table
        write_file(output, draw(drawn).encode())
        note(f"Wrote {output}")
