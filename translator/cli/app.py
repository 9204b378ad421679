"""The `translator` command. Commands import torch only once their arguments have been checked."""

from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from translator import __version__
from translator.cli.check import check
from translator.cli.corpus import corpus
from translator.cli.evaluate import evaluate
from translator.cli.exercise import exercise
from translator.cli.explore import explore
from translator.cli.inspect import inspect
from translator.cli.lesson import lesson
from translator.cli.models import models
from translator.cli.train import train
from translator.cli.translate import translate
from translator.flags import flag_of

SHORT_NAMES = {"--model": "-m", "--input": "-i", "--output": "-o"}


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


def _for_typer(parameter: Parameter) -> Parameter:
    """The parameter, with Typer's `Option` in the place of its `Flag`."""
    if not (flag := flag_of(parameter.annotation)):
        return parameter
    name = flag.name or f"--{parameter.name.replace('_', '-')}"
    names = [name, SHORT_NAMES[name]] if name in SHORT_NAMES else [name]
    option = typer.Option(
        *names,
        help=flag.help,
        metavar=flag.metavar,
        rich_help_panel=flag.panel,
        show_default=flag.default or isinstance(parameter.default, int),
        min=flag.min,
        max=flag.max,
    )
    return parameter.replace(annotation=Annotated[flag.type or get_args(parameter.annotation)[0], option])


app = typer.Typer(
    cls=_Group,
    help="Train a Transformer in two minutes, translate with it, and look inside. Begin with: translator train",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, translate, inspect, explore, evaluate, corpus, models, lesson, exercise, check):
    parameters = [_for_typer(one) for one in signature(command).parameters.values()]
    command.__signature__ = Signature(parameters)  # type: ignore[union-attr]
    command.__annotations__ = {one.name: one.annotation for one in parameters}  # Typer reads both.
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
