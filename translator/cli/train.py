"""`translator train`: train a model and store it."""

import os
from typing import Annotated, Literal

from typer import Option

from translator.api.translator import Translator
from translator.cli.options import Columns, Device, Encoding, From, To, option

MODEL, EXPERIMENT, RUN = "The model", "Experiments: these override the size and the rule", "The run"


def train(
    corpus: Annotated[
        list[str] | None,
        Option(
            metavar="SPEC",
            help="A file, the prefix of two line-aligned files, or a catalogue name. Can be repeated.",
            show_default="starter",
        ),
    ] = None,
    source: From = None,
    to: To = None,
    minutes: Annotated[
        float | None,
        Option(metavar="M", help="The time from start to end.", show_default="chosen for the corpus"),
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="What to call the model.", show_default="a free name"),
    ] = None,
    valid: Annotated[
        str | None, Option(metavar="SPEC", help="Validation pairs.", show_default="held out of the corpus")
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
    init: Annotated[
        str | None, option(MODEL, "Fine-tune this model, such as t5-small.", metavar="MODEL")
    ] = None,
    size: Annotated[
        str | None, option(MODEL, "tiny, small, base or paper.", "--size", metavar="SIZE")
    ] = None,
    encoder: Annotated[
        Literal["attention", "rnn", "cnn"] | None, option(MODEL, "attention, rnn or cnn.", metavar="KIND")
    ] = None,
    no_guide: Annotated[bool, option(MODEL, "Guide no head on the starter corpus.", "--no-guide")] = False,
    layers: Annotated[
        str | None, option(EXPERIMENT, "The depth, or the encoder's and the decoder's.", metavar="N|E+D")
    ] = None,
    heads: Annotated[int | None, option(EXPERIMENT, "Heads, which share the width.", metavar="N")] = None,
    width: Annotated[int | None, option(EXPERIMENT, "The paper's d_model.", metavar="N")] = None,
    positions: Annotated[
        Literal["sinusoid", "learned", "rotary", "none"] | None,
        option(EXPERIMENT, "sinusoid, learned, rotary or none.", metavar="KIND"),
    ] = None,
    score: Annotated[
        Literal["scaled", "dot", "cosine", "additive"] | None,
        option(EXPERIMENT, "scaled, dot (no √d), cosine or additive.", metavar="KIND"),
    ] = None,
    norm: Annotated[
        Literal["pre", "post", "none"] | None,
        option(EXPERIMENT, "pre, post (the paper's) or none.", metavar="KIND"),
    ] = None,
    optimizer: Annotated[
        Literal["muon", "adam"] | None, option(EXPERIMENT, "muon or adam.", metavar="KIND")
    ] = None,
    lr: Annotated[float | None, option(EXPERIMENT, "The peak learning rate.", metavar="X")] = None,
    dropout: Annotated[float | None, option(EXPERIMENT, "From 0 to below 1.", metavar="X")] = None,
    resume: Annotated[bool, option(RUN, "Continue an unfinished run.", "--resume")] = False,
    overwrite: Annotated[
        bool, option(RUN, "Replace the model once the new one is done.", "--overwrite")
    ] = False,
    steps: Annotated[
        int | None, option(RUN, "A budget in updates, which repeats exactly.", metavar="N")
    ] = None,
    seed: Annotated[int | None, option(RUN, "The seed of all that is random.", metavar="N")] = None,
    batch: Annotated[int | None, option(RUN, "Target pieces in one update.", metavar="N")] = None,
    accumulate: Annotated[
        int | None, option(RUN, "Split each batch N ways, to save memory.", metavar="N")
    ] = None,
    fp32: Annotated[bool, option(RUN, "Never compute in bf16.", "--fp32")] = False,
    device: Device = None,
) -> None:
    """Train a model. With no options it learns English to French from the starter corpus."""
    flags = dict(locals())
    from translator.store.outputs import check_output
    from translator.views.terminal.training import Dashboard

    check_output(None, corpora=[*(corpus or []), valid], models=[init] if init else [])
    flags["guide"] = not flags.pop("no_guide")
    with Dashboard() as dashboard:
        # Under torchrun every process runs this command, and only the first one reports.
        Translator.train(**flags, progress=dashboard.report if os.environ.get("RANK", "0") == "0" else None)
