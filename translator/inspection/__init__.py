"""Attention traces, and the questions asked of them. Everything here returns data; `views` draws it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from translator.inspection.request import Request

if TYPE_CHECKING:
    from translator.decoding.engine import Engine
    from translator.inspection.result import Inspection


def inspect(
    engine: "Engine",
    sentence: str | None = None,
    *,
    to: str | None = None,
    kind: Literal["encoder", "decoder", "cross"] | None = None,
    layer: int | None = None,
    head: int | None = None,
    word: str | None = None,
    pieces: bool = False,
    target: str | None = None,
    ablate: Sequence[str] = (),
    window: int | None = None,
    explain: bool = False,
    find: str | None = None,
    compare: str | None = None,
    align: bool = False,
    history: bool = False,
    reach: bool = False,
) -> "Inspection":
    """Translate `sentence`, or else the example, and look inside. Each keyword is the command's flag."""
    request = Request(**{name: value for name, value in locals().items() if name != "engine"})
    from translator.inspection.answer import answer  # only now, since it imports torch

    return answer(engine, request)
