"""An option is declared once, as a field with a `Flag`. The command's flag and the API's keyword come from it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

ADVANCED = "Advanced"
LATEST_MODEL = "the latest model that writes --to"


@dataclass(frozen=True)
class Flag:
    """How an option looks on the command line. Write it as `heads: Annotated[int, Flag(...)] = 4`."""

    help: str
    metavar: str | None = None
    panel: str | None = None  # its heading in --help
    default: str | None = None  # what happens without it, in words
    name: str | None = None  # if it is not the field's name after "--"
    type: Any = None  # what the command line parses, if that is not the field's type
    min: int | None = None
    max: int | None = None


def options_from(declared: type, without: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Show each flagged field of a dataclass as a keyword of a function that collects them in `**options`.

    A parameter that the function names itself takes the place of the field of that name.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        own = {name: one for name, one in signature.parameters.items() if one.kind is not one.VAR_KEYWORD}
        fields = [
            field.replace(kind=field.KEYWORD_ONLY)
            for name, field in inspect.signature(declared).parameters.items()
            if flag_of(field.annotation) and name not in (*own, *without)
        ]
        parameters = sorted([*fields, *own.values()], key=lambda one: one.kind)
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return decorate


def flag_of(annotation: Any) -> Flag | None:
    return next((one for one in getattr(annotation, "__metadata__", ()) if isinstance(one, Flag)), None)


# Several commands share these.
Model = Annotated[
    str | None,
    Flag("A stored model, a folder, or a Hugging Face id such as t5-small.", "MODEL", default=LATEST_MODEL),
]
Json = Annotated[bool, Flag("Print JSON.", name="--json")]
Int8 = Annotated[bool, Flag("Multiply in 8-bit integers: faster on large models, and not quite exact.")]
Device = Annotated[str | None, Flag("cpu, cuda or mps.", "D", ADVANCED, default="cuda if it works, else cpu")]
Code = Annotated[
    str | None,
    Flag("Run your own attention, or another part of the model, from this Python file.", "FILE", ADVANCED),
]
From = Annotated[str | None, Flag("The source language, such as en.", "LANG", name="--from")]
To = Annotated[str | None, Flag("The target language, such as fr or zh.", "LANG", name="--to")]
Encoding = Annotated[str | None, Flag("The file's encoding, such as gbk.", "NAME", default="utf-8")]
Columns = Annotated[
    str | None, Flag("A table's source and target columns, by name or by number from 1.", "A,B")
]
Window = Annotated[
    int | None, Flag("Let self-attention see only N pieces on each side.", "N", ADVANCED, min=0)
]
Ablate = Annotated[
    str | Sequence[str],
    Flag(
        "Switch off a head (encoder:2.3 is layer 2, head 3), a layer (encoder:2), "
        "its feed-forward (encoder:2.ffn) or positions. Can be repeated.",
        "PART",
        ADVANCED,
        type=list[str],
    ),
]


@dataclass(frozen=True)
class BeamOptions:
    """The flags that steer the search itself. A new field here reaches the engine in its `Search`."""

    beam: Annotated[int, Flag("How many hypotheses the search keeps; 1 is greedy.", "N", min=1, max=64)] = 4


@dataclass(frozen=True)
class SearchOptions(BeamOptions):
    """Each field is a flag of `translate` and `evaluate`, and a keyword of the API's calls that translate or score."""

    ablate: Ablate = ()
    window: Window = None
