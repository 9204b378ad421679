"""What is known about a model besides its weights."""

from dataclasses import dataclass, field

from translator.errors import UsageError
from translator.text.languages import closest_language

LESSON = "lesson/"  # begins the corpus name of a lesson's arm. No file's name can clash, as none has a slash.


@dataclass(frozen=True)
class Metadata:
    source_language: str
    targets: dict[str, list[int]]  # by language: the task prefix or tag that asks for it, as piece ids
    corpus: str | None = None  # None for a public checkpoint
    pretrained: str | None = None  # "t5" or "marian", if it is such a checkpoint or began as one
    size: str = ""
    parameters: int = 0
    guided: list[int] | None = None  # the encoder's layer and head that were taught what a pronoun means
    score: float | None = None  # greedy BLEU on the validation pairs
    unsure_below: float = 0.3  # a mean probability per piece that is low for this model
    longest: int = 128  # source pieces that it can be trusted with at once
    starter: bool = False  # trained on the starter corpus, whatever a user's file may be called
    steps: int = 0
    date: str = ""
    # The limit for a translation's `trust`; see decoding/review.py. With 0, translations get no review.
    weakest_below: float = 0.0
    # The code that trained it; see provenance.py. Formats 1 and 2 did not record it.
    code_digest: str = ""
    code_edits: list[str] = field(default_factory=list)  # how it differed from the shipped code, in words
    code_file: str = ""  # the name of the file that --code gave, without its folder
    default_target: str | None = None  # the one of several targets that the model is named after

    @property
    def is_arm(self) -> bool:
        """Whether a lesson trained it. It then knows only that lesson's made-up task."""
        return (self.corpus or "").startswith(LESSON)

    def target(self, language: str | None) -> str:
        """The key in `targets` that the user's --to means."""
        choices = ", ".join(self.targets)
        if language is None:
            if self.default_target and self.default_target in self.targets:
                return self.default_target
            if len(self.targets) > 1:
                raise UsageError(f"This model has several target languages. Add --to with one of: {choices}.")
            return next(iter(self.targets))
        if language in self.targets:
            return language
        closest = closest_language(language, self.targets)
        if closest is None:
            raise UsageError(
                f"This model can't translate into '{language}'. Its languages are: {choices}. "
                "Choose one with --to, or another model with --model."
            )
        return closest
