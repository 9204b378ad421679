"""What a lesson is made of, and what it finds. Nothing here needs torch, so the lessons can be listed at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from translator.course.lessons.arms import TrainedArm

Trained: TypeAlias = "TrainedArm"
Language = Literal["en", "zh"]


class Say(NamedTuple):
    """A text in English and in Chinese. A plain string can stand wherever one of these does."""

    en: str
    zh: str


Words = Say | str


def say(words: Words, language: Language) -> str:
    return getattr(words, language) if isinstance(words, Say) else str(words)


@dataclass(frozen=True)
class Check:
    """One thing that must be true for the claim to hold."""

    passed: bool
    text: Words


@dataclass(frozen=True)
class Figure:
    """A number for each arm."""

    key: str  # its name in JSON
    title: Words
    values: Mapping[str, float]  # by the arm's name
    format: str = ".0%"


@dataclass(frozen=True)
class Chart:
    """A line for each arm."""

    key: str
    title: Words
    x: Words
    lines: Mapping[str, Mapping[int, float]]  # by the arm's name, then by x
    format: str = ".0%"


@dataclass(frozen=True)
class Pattern:
    """The weights that one head used on one sentence."""

    arm: str
    head: str  # such as "encoder:1.2"
    queries: list[str]
    keys: list[str]
    weights: list[list[float]]  # (queries, keys)
    remark: Words = ""


Finding = Check | Figure | Chart | Pattern


@dataclass(frozen=True)
class Arm:
    """One of the models that a lesson compares."""

    name: str
    learning_rate: float  # Muon's peak rate, as `train --lr` takes it
    changes: Mapping[str, Any] = field(default_factory=dict)  # fields of `Config`
    # Functions of (name, value) that replace the activations of these names, in training and afterwards.
    hooks: Mapping[str, Callable[[str, Any], Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson:
    claim: Words
    task: Words
    limit: Words  # where the claim stops holding
    pair: Callable[[Random], tuple[str, str]]  # draws a sentence and its translation
    arms: Sequence[Arm]
    study: Callable[..., Iterable[Finding]]  # gets the trained arms, in their order
    steps: int = 200
    batch: int = 128  # target pieces in one update
    model: Mapping[str, Any] = field(default_factory=dict)  # changes to `arms.MODEL` that all arms share
    examples: Sequence[tuple[str, str]] = ()  # the pairs to show, which are never trained on
    # Measures an arm now and then during training. The numbers go into its `history`.
    watch: Callable[[Trained], Mapping[str, float]] | None = None

    def __post_init__(self) -> None:
        names = [arm.name for arm in self.arms]
        if not names or len(set(names)) < len(names):
            raise ValueError("A lesson needs arms, each with a name of its own.")
        if not all(isinstance(number, int) and number > 0 for number in (self.steps, self.batch)):
            raise ValueError("steps and batch must be whole numbers above 0.")
        if not all(arm.learning_rate > 0 for arm in self.arms):
            raise ValueError("Each arm's learning rate must be above 0.")
