"""The exercises. Each has a stub, NAME.stub, and its checks, NAME.py. This file needs no torch."""

from dataclasses import dataclass, field
from pathlib import Path

from translator.errors import UsageError

_HEADING = """\
# {about} (section {section} of "Attention Is All You Need").
#
# Write your code in the place of `raise NotImplementedError`. Keep the names, and leave the arguments unchanged.
#   To grade it:  translator check FILE
#   To use it:    translator translate --code FILE "The cat is black."

"""


@dataclass(frozen=True)
class Exercise:
    name: str
    about: str
    section: str  # of the paper
    functions: tuple[str, ...]  # what the learner writes, by the names that --code replaces

    @property
    def file_name(self) -> str:
        return f"{self.name.replace('-', '_')}.py"

    @property
    def stub(self) -> str:
        """The text of a file to begin from."""
        body = Path(__file__).with_name(self.file_name).with_suffix(".stub").read_text("utf-8")
        return _HEADING.format(about=self.about, section=self.section) + body


EXERCISES = (
    Exercise("attention", "Scaled dot-product attention", "3.2.1", ("attention",)),
    Exercise("heads", "Splitting and joining heads", "3.2.2", ("split_heads", "join_heads")),
    Exercise("causal-mask", "The mask that hides the future", "3.2.3", ("causal_mask",)),
    Exercise("positions", "Sinusoidal positions", "3.5", ("sinusoids",)),
    Exercise("add-norm", "Add & Norm", "3.1", ("add_and_norm",)),
    Exercise("layer-norm", "Layer normalisation", "3.1", ("layer_norm",)),
    Exercise("beam-step", "One step of beam search", "6.1", ("beam_step",)),
)


@dataclass(frozen=True)
class Finding:
    """One fault in a learner's file."""

    name: str  # such as "wrong-axis"
    message: str


@dataclass(frozen=True)
class Example:
    """A sentence, and how a stored model translated it through the learner's code."""

    model: str
    source: str
    translation: str


@dataclass(frozen=True)
class Grade:
    file: str
    passed: bool
    exercises: list[str] = field(default_factory=list)  # those whose functions the file defines
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # remarks that don't fail the file
    example: Example | None = None


def find_exercise(name: str) -> Exercise:
    """By its name, the name of one of its functions, or a word that only it has, such as "mask"."""
    wanted = name.lower().removesuffix(".py").replace("_", "-")
    found = [
        one
        for one in EXERCISES
        if wanted in (one.name, *one.name.split("-")) or wanted.replace("-", "_") in one.functions
    ]
    if len(found) != 1:
        names = ", ".join(one.name for one in found or EXERCISES)
        raise UsageError(f"There is no exercise '{name}'. Choose one of: {names}.")
    return found[0]
