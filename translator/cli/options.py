"""Options that several commands share. Those that the layers below declare too are in flags.py."""

from typing import Annotated

from typer import Option

from translator.flags import ABLATE, ADVANCED, Columns, Encoding, Flag, From, To, Window

__all__ = ["ADVANCED", "Columns", "Encoding", "From", "To", "Window"]

Model = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="A stored model, a folder, or a Hugging Face id such as t5-small.",
        show_default="the latest model that writes --to",
    ),
]
Json = Annotated[bool, Flag("Print JSON.", name="--json")]
Beam = Annotated[int, Option(min=1, max=64, help="How many hypotheses the search keeps; 1 is greedy.")]
Int8 = Annotated[bool, Flag("Multiply in 8-bit integers: faster on large models, and not quite exact.")]
Ablate = Annotated[list[str] | None, ABLATE]
Device = Annotated[str | None, Flag("cpu, cuda or mps.", "D", ADVANCED, default="cuda if it works, else cpu")]
Code = Annotated[
    str | None,
    Flag("Run your own attention, or another part of the model, from this Python file.", "FILE", ADVANCED),
]
