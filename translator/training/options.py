"""What a user can ask of a run. None means "choose for me", or on --resume, "as before"."""

import math
import re
import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from translator.corpus import Corpus, has_split
from translator.errors import TranslatorError, UsageError
from translator.model.config import SIZES
from translator.store import registry
from translator.text.languages import short_tag

_FLAGS = {"source": "--from", "target": "--to", "no_guide": "--no-guide"}
# These say where the pairs are. A resumed run may change them, so long as it finds the same pairs.
_LOCATORS = ("corpus", "valid", "encoding", "columns")
SHAPE_FLAGS = ("size", "encoder", "layers", "heads", "width", "positions", "score", "norm")
EXPERIMENT_FLAGS = (*SHAPE_FLAGS[2:], "optimizer", "lr", "dropout")
LISTED = "<pairs>"  # stands in for a list that came from Python, which a run does not store
START_ANEW = "To start anew, leave out --resume, and give --corpus with --overwrite or another --name."

EncoderKind = Literal["attention", "rnn", "cnn"]
PositionsKind = Literal["sinusoid", "learned", "rotary", "none"]
ScoreKind = Literal["scaled", "dot", "cosine", "additive"]
NormKind = Literal["pre", "post", "none"]
OptimizerKind = Literal["muon", "adam"]
_CHOICES = {
    "size": tuple(SIZES),
    "encoder": get_args(EncoderKind),
    "positions": get_args(PositionsKind),
    "score": get_args(ScoreKind),
    "norm": get_args(NormKind),
    "optimizer": get_args(OptimizerKind),
}


@dataclass(frozen=True)
class TrainOptions:
    corpus: str | list[str] | None = None
    source: str | None = None
    target: str | None = None
    valid: str | None = None
    encoding: str | None = None
    columns: str | None = None
    minutes: float | None = None
    steps: int | None = None
    size: str | None = None
    encoder: EncoderKind | None = None
    seed: int | None = None
    init: str | None = None
    no_guide: bool | None = None
    batch: int | None = None
    accumulate: int | None = None
    fp32: bool | None = None
    layers: str | None = None  # "E+D": the encoder's and the decoder's
    heads: int | None = None
    width: int | None = None
    positions: PositionsKind | None = None
    score: ScoreKind | None = None
    norm: NormKind | None = None
    optimizer: OptimizerKind | None = None
    lr: float | None = None
    dropout: float | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.steps is not None:
            raise UsageError("--minutes and --steps are two kinds of budget. Give one of them.")
        for name in ("minutes", "steps", "batch", "accumulate", "heads", "lr"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name} must be a number above 0, not {value}.")
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise UsageError(f"--seed must be from 0 to {2**32 - 1}.")
        if self.width is not None and (self.width < 8 or self.width % 2):
            raise UsageError(f"--width must be an even number from 8 up, not {self.width}.")
        if self.dropout is not None and not 0 <= self.dropout < 1:
            raise UsageError(f"--dropout must be from 0 to below 1, not {self.dropout}.")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise UsageError(f"There is no {name} '{value}'. --{name} can be: {', '.join(choices)}.")
        if self.init and (shaping := self.given(SHAPE_FLAGS)):
            raise UsageError(f"--init keeps its model's shape. Leave out {' and '.join(shaping)}.")

    @property
    def specs(self) -> list[str]:
        """Each --corpus once, in the order given."""
        given = [self.corpus] if isinstance(self.corpus, str) else self.corpus or ["starter"]
        return list({_absolute(spec): spec for spec in given}.values())

    def corpus_flags(self) -> str:
        """The flags that make a command read the same pairs."""
        others = [
            (name, getattr(self, name)) for name in ("source", "target", "valid", "encoding", "columns")
        ]
        flags = [*(("corpus", spec) for spec in self.specs), *others]
        return " ".join(
            f"{_FLAGS.get(name, f'--{name}')} {shlex.quote(value)}" for name, value in flags if value
        )

    def given(self, names: tuple[str, ...]) -> list[str]:
        """The flags, among these, that the user gave."""
        return [f"--{name}" for name in names if getattr(self, name) is not None]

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
        init = self.init
        if init and (folder := registry.locate(init)) and folder != registry.home() / folder.name:
            init = str(folder.resolve())
        specs = list(map(_absolute, self.specs))
        corpus = self.corpus and (specs[0] if len(specs) == 1 else specs)
        return replace(self, corpus=corpus, valid=self.valid and _absolute(self.valid), init=init)


def both_depths(layers: int | str | None) -> str | None:
    """--layers as "E+D". One number is the depth of both the encoder and the decoder."""
    if layers is None:
        return None
    if not (
        found := re.fullmatch(r"([1-9][0-9]{0,2})(?:\+([1-9][0-9]{0,2}))?", str(layers).replace(" ", ""))
    ):
        raise UsageError(
            f"--layers can't be '{layers}'. Give a number from 1 to 999, or the encoder's and the decoder's, as in 4+2."
        )
    return f"{found[1]}+{found[2] or found[1]}"


def _absolute(spec: str) -> str:
    return spec if spec == LISTED or has_split(spec, "train") else str(Path(spec).absolute())


def _same(name: str, value: Any, before: Any) -> bool:
    if name in ("source", "target") and before:
        return short_tag(value) == short_tag(before)
    return value == before
