"""What a user can ask of a run. None means "choose for me", or on --resume, "as before"."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from translator.corpus import Corpus, has_split
from translator.errors import TranslatorError, UsageError
from translator.model.config import SIZES

_FLAGS = {"source": "--from", "target": "--to", "no_guide": "--no-guide"}
# These say where the pairs are. A resumed run may change them, so long as it finds the same pairs.
_LOCATORS = ("corpus", "valid", "encoding", "columns")


@dataclass(frozen=True)
class TrainOptions:
    corpus: str | None = None
    source: str | None = None
    target: str | None = None
    valid: str | None = None
    encoding: str | None = None
    columns: str | None = None
    minutes: float | None = None
    steps: int | None = None
    size: str | None = None
    encoder: Literal["attention", "rnn", "cnn"] | None = None
    seed: int | None = None
    init: str | None = None
    no_guide: bool | None = None
    batch: int | None = None
    accumulate: int | None = None
    fp32: bool | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.steps is not None:
            raise UsageError("--minutes and --steps are two kinds of budget. Give one of them.")
        for name in ("minutes", "steps", "batch", "accumulate"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name} must be a number above 0, not {value}.")
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise UsageError(f"--seed must be from 0 to {2**32 - 1}.")
        if self.size not in (None, *SIZES):
            raise UsageError(f"There is no size '{self.size}'. --size can be: {', '.join(SIZES)}.")
        if self.encoder not in (None, "attention", "rnn", "cnn"):
            raise UsageError(f"There is no encoder '{self.encoder}'. --encoder can be: attention, rnn, cnn.")
        if self.init and (self.size or self.encoder):
            raise UsageError("--init keeps its model's shape. Leave out --size and --encoder.")

    def completed(self, corpus: Corpus) -> "TrainOptions":
        """These options as a run saves them: with the languages and the seed filled in, and absolute paths."""

        def absolute(spec: str | None) -> str | None:
            return (
                spec if spec is None or has_split(spec, "train") else str(Path(spec).expanduser().absolute())
            )

        source = self.source or corpus.source_language
        target = self.target or (None if corpus.target_language == "und" else corpus.target_language)
        paths = absolute(self.corpus), absolute(self.valid)
        return replace(
            self, corpus=paths[0], valid=paths[1], source=source, target=target, seed=self.seed or 0
        )

    def continuing(self, saved: dict[str, Any]) -> "TrainOptions":
        """These options with the gaps filled from a saved run's. One that differs is refused."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        for name, value in given.items():
            if name not in _LOCATORS and value != saved[name]:
                flag = _FLAGS.get(name, f"--{name}")
                was = f"no {flag}" if saved[name] is None else f"{flag} {saved[name]}"
                raise TranslatorError(
                    f"Can't resume with a changed {flag}: the run began with {was}. "
                    f"Leave out {flag} to continue it, or start anew with --overwrite or another --name."
                )
        return replace(TrainOptions(**saved), **given)
