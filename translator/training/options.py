"""What a user can ask of a run. None means "choose for me", or on --resume, "as before"."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from translator.corpus import Corpus, has_split
from translator.errors import TranslatorError, UsageError
from translator.languages import short_tag
from translator.model.config import SIZES
from translator.store import registry

_FLAGS = {"source": "--from", "target": "--to", "no_guide": "--no-guide"}
# These say where the pairs are. A resumed run may change them, so long as it finds the same pairs.
_LOCATORS = ("corpus", "valid", "encoding", "columns")
START_ANEW = "To start anew, leave out --resume, and give --corpus with --overwrite or another --name."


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
        source = self.source or corpus.source_language
        target = self.target or (None if corpus.target_language == "und" else corpus.target_language)
        return replace(self._anchored(), source=source, target=target, seed=self.seed or 0)

    def continuing(self, saved: "TrainOptions", chosen: dict[str, Any]) -> "TrainOptions":
        """The `saved` options of a run, once it is clear that these ask for nothing else.

        `chosen` holds, by option, what the run chose for itself where it was told nothing.
        """
        given = {name: value for name, value in asdict(self._anchored()).items() if value is not None}
        for name, value in given.items():
            before = chosen.get(name) if getattr(saved, name) is None else getattr(saved, name)
            if name not in _LOCATORS and not _same(name, value, before):
                flag = _FLAGS.get(name, f"--{name}")
                was = f"no {flag}" if before is None or before is False else f"{flag} {before}"
                raise TranslatorError(
                    f"Can't resume with a changed {flag}: the run began with {was}. "
                    f"Leave out {flag} to continue it. {START_ANEW}"
                )
        locators = {name: given[name] for name in _LOCATORS if name in given}
        return replace(saved, **locators)

    def _anchored(self) -> "TrainOptions":
        """With absolute paths, so that the run can be resumed from any folder."""

        def absolute(spec: str | None) -> str | None:
            return spec if spec is None or has_split(spec, "train") else str(Path(spec).absolute())

        init = self.init
        if init and (folder := registry.locate(init)) and folder != registry.home() / folder.name:
            init = str(folder.resolve())
        return replace(self, corpus=absolute(self.corpus), valid=absolute(self.valid), init=init)


def _same(name: str, value: Any, before: Any) -> bool:
    if name in ("source", "target") and before:
        return short_tag(value) == short_tag(before)
    return value == before
