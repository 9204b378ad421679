"""Training. Read step.py first, then trainer.py. `launch.train` is the way in, and reports these events."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from translator.store.log import CurvePoint
from translator.store.metadata import Metadata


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
    bleu: float | None  # at the latest validation
    sample: tuple[str, str]  # a sentence, and its translation at the moment


@dataclass(frozen=True)
class Change:
    """What fine-tuning did to the BLEU on one kind of text."""

    text: str  # in words
    before: float
    after: float


@dataclass(frozen=True)
class Outcome:
    path: Path
    metadata: Metadata
    finished: bool = True
    replaced: bool = True  # false while an interrupted --overwrite leaves the old model in use
    changes: list[Change] = field(default_factory=list)  # empty unless a model was fine-tuned
    sample: str = ""
    attention: bool = True  # whether its encoder has any
    trained: bool = True  # false if --resume found nothing left to do
    heads: int = 4
    diverged_at: int | None = None  # the step at which the loss blew up, if it did
    curve: list[CurvePoint] = field(default_factory=list, repr=False)
    former_default: str | None = None  # the model that commands used without --model, if this one now is


Event = Note | Progress | Outcome
Report = Callable[[Event], None]
