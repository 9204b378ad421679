"""`translator train`: train a model and store it."""

import os
from typing import Annotated, Any

from translator import flags
from translator.api.translator import Translator
from translator.flags import Flag, options_from
from translator.store.outputs import check_output
from translator.training.options import RUN, TrainOptions


@options_from(TrainOptions)
def train(
    *,
    name: Annotated[str | None, Flag("What to call the model.", "NAME", default="a free name")] = None,
    resume: Annotated[bool, Flag("Continue an unfinished run.", panel=RUN)] = False,
    overwrite: Annotated[bool, Flag("Replace the model once the new one is done.", panel=RUN)] = False,
    code: flags.Code = None,
    device: flags.Device = None,
    **options: Any,
) -> None:
    """Train a model. With no options it learns English to French from the starter corpus."""
    from translator.views.terminal.training import Dashboard

    corpora, init = options["corpus"] or [], options["init"]
    check_output(None, code, corpora=[*corpora, options["valid"]], models=[init] if init else [])
    options |= dict(name=name, resume=resume, overwrite=overwrite, code=code, device=device)
    options |= dict(to=options.pop("target"), guide=not options.pop("no_guide"))
    options["rehearse"] = not options.pop("no_rehearsal")
    with Dashboard(code) as dashboard:
        # Under torchrun every process runs this command, and only the first one reports.
        progress = dashboard.report if os.environ.get("RANK", "0") == "0" else None
        Translator.train(progress=progress, **options)
