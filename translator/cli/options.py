"""Options that several commands share."""

from typing import Annotated, Any

from typer import Option

ADVANCED = "Advanced"


def option(panel: str, text: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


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
From = Annotated[str | None, Option("--from", metavar="LANG", help="The source language, such as en.")]
To = Annotated[str | None, Option("--to", metavar="LANG", help="The target language, such as fr or zh.")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The file's encoding, such as gbk.", show_default="utf-8"),
]
Columns = Annotated[
    str | None,
    Option(metavar="A,B", help="A table's source and target columns, by name or by number from 1."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Beam = Annotated[int, Option(min=1, max=64, help="How many hypotheses the search keeps; 1 is greedy.")]
Int8 = Annotated[
    bool, Option("--int8", help="Multiply in 8-bit integers: faster on large models, and not quite exact.")
]
Ablate = Annotated[
    list[str] | None,
    Option(
        metavar="PART",
        help="Switch off a head (encoder:2.3 is layer 2, head 3), a layer (encoder:2), "
        "its feed-forward (encoder:2.ffn) or positions. Can be repeated.",
        rich_help_panel=ADVANCED,
    ),
]
Window = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="Let self-attention see only N pieces on each side.",
        rich_help_panel=ADVANCED,
    ),
]
Device = Annotated[
    str | None,
    Option(
        metavar="D",
        help="cpu, cuda or mps.",
        show_default="cuda if it works, else cpu",
        rich_help_panel=ADVANCED,
    ),
]
