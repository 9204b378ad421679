"""The `translator` command. Commands import torch only once their arguments have been checked."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from translator import __version__
from translator.cli.corpus import corpus
from translator.cli.evaluate import evaluate
from translator.cli.explore import explore
from translator.cli.inspect import inspect
from translator.cli.models import models
from translator.cli.train import train
from translator.cli.translate import translate


class _BareFlags:
    """Typer's help prints <bool> beside a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        params = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if isinstance(param, TyperOption) and param.is_flag:
                param.metavar = ""
        return params


class _Command(_BareFlags, TyperCommand): ...


class _Group(_BareFlags, TyperGroup): ...


app = typer.Typer(
    cls=_Group,
    help="Train a Transformer in a minute, translate with it, and look inside. Begin with: translator train",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, translate, inspect, explore, evaluate, corpus, models):
    app.command(cls=_Command)(command)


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
