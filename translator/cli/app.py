"""The `translator` command. Commands import torch only once their arguments have been checked."""

from typing import Annotated

import typer

from translator import __version__
from translator.cli.corpus import corpus
from translator.cli.evaluate import evaluate
from translator.cli.inspect import inspect
from translator.cli.models import models
from translator.cli.train import train
from translator.cli.translate import translate

app = typer.Typer(
    help="Train a Transformer in a minute, translate with it, and look inside. Begin with: translator train",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, translate, inspect, evaluate, corpus, models):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"translator {__version__}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Declares the options of `translator` itself."""
