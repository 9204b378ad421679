"""What a run tells its callback."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Progress:
    done: float  # from 0 to 1
    seconds_left: float
    step: int
    loss: float
    pieces_per_second: float
    score: float | None  # the latest validation BLEU
    sample: tuple[str, str]  # a sentence, and its translation at the moment


Report = Callable[[Note | Progress], None]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
