"""What a user can ask of a run. None means "choose for me", or on --resume, "as before"."""

import math
import re
import shlex
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from translator.errors import TranslatorError, UsageError
from translator.flags import Columns, Encoding, Flag, From, To
from translator.model.config import SIZES
from translator.store import registry
from translator.text.languages import short_tag

if TYPE_CHECKING:
    from translator.corpus import Corpus

_FLAGS = {"source": "--from", "target": "--to", "no_guide": "--no-guide", "no_rehearsal": "--no-rehearsal"}
# These say where the pairs are. A resumed run may change them, so long as it finds the same pairs.
_LOCATORS = ("corpus", "valid", "encoding", "columns")
SHAPE_FLAGS = ("size", "encoder", "layers", "heads", "width", "positions", "score", "norm")
EXPERIMENT_FLAGS = (*SHAPE_FLAGS[2:], "optimizer", "lr", "dropout")
LISTED = "<pairs>"  # stands in for a list that came from Python, which a run does not store
LARGEST_LR = 1e30  # An optimizer's step size must fit in a 32-bit float.
START_ANEW = "To start anew, leave out --resume, and give --corpus with --overwrite or another --name."

Encoder = Literal["attention", "rnn", "cnn"]
Positions = Literal["sinusoid", "learned", "rotary", "none"]
Score = Literal["scaled", "dot", "cosine", "additive"]
Norm = Literal["pre", "post", "none"]
Optimizer = Literal["muon", "adam"]
MODEL, EXPERIMENT, RUN = "The model", "Experiments: these override the size and the rule", "The run"
_CORPUS = "A file, the prefix of two line-aligned files, or a catalogue name. Can be repeated."
_LAYERS = "The depth, or the encoder's and the decoder's."


@dataclass(frozen=True)
class TrainOptions:
    """Each field is a flag of `translator train` and a keyword of `Translator.train`. A run stores them all."""

    corpus: Annotated[str | list[str] | None, Flag(_CORPUS, "SPEC", default="starter", type=list[str])] = None
    source: From = None
    target: To = None
    minutes: Annotated[
        float | None, Flag("The time from start to end.", "M", default="chosen for the corpus")
    ] = None
    valid: Annotated[str | None, Flag("Validation pairs.", "SPEC", default="held out of the corpus")] = None
    encoding: Encoding = None
    columns: Columns = None

    init: Annotated[str | None, Flag("Fine-tune this model, such as t5-small.", "MODEL", MODEL)] = None
    no_rehearsal: Annotated[
        bool | None, Flag("With --init, learn the corpus alone, and risk forgetting the rest.", panel=MODEL)
    ] = None
    size: Annotated[str | None, Flag("tiny, small, base or paper.", "SIZE", MODEL)] = None
    encoder: Annotated[Encoder | None, Flag("attention, rnn or cnn.", "KIND", MODEL)] = None
    no_guide: Annotated[bool | None, Flag("Guide no head on the starter corpus.", panel=MODEL)] = None

    layers: Annotated[int | str | None, Flag(_LAYERS, "N|E+D", EXPERIMENT, type=str)] = None
    heads: Annotated[int | None, Flag("Heads, which share the width.", "N", EXPERIMENT)] = None
    width: Annotated[int | None, Flag("The paper's d_model.", "N", EXPERIMENT)] = None
    positions: Annotated[
        Positions | None,
        Flag("sinusoid, learned, rotary or none.", "KIND", EXPERIMENT),
    ] = None
    score: Annotated[
        Score | None,
        Flag("scaled, dot (no √d), cosine or additive.", "KIND", EXPERIMENT),
    ] = None
    norm: Annotated[Norm | None, Flag("pre, post (the paper's) or none.", "KIND", EXPERIMENT)] = None
    optimizer: Annotated[Optimizer | None, Flag("muon or adam.", "KIND", EXPERIMENT)] = None
    lr: Annotated[float | None, Flag("The peak learning rate.", "X", EXPERIMENT)] = None
    dropout: Annotated[float | None, Flag("From 0 to below 1.", "X", EXPERIMENT)] = None

    steps: Annotated[int | None, Flag("A budget in updates, which repeats exactly.", "N", RUN)] = None
    seed: Annotated[int | None, Flag("The seed of all that is random.", "N", RUN)] = None
    batch: Annotated[int | None, Flag("Target pieces in one update.", "N", RUN)] = None
    accumulate: Annotated[int | None, Flag("Split each batch N ways, to save memory.", "N", RUN)] = None
    fp32: Annotated[bool | None, Flag("Never compute in bf16.", panel=RUN)] = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", _both_depths(self.layers))  # The class is frozen.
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
        if self.lr is not None and self.lr > LARGEST_LR:
            raise UsageError(
                f"--lr must be at most {LARGEST_LR:g}, not {self.lr:g}. Usual rates are below 0.1."
            )
        if self.size not in (None, *SIZES):
            raise UsageError(f"There is no size '{self.size}'. --size can be: {', '.join(SIZES)}.")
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

    def completed(self, corpus: "Corpus") -> "TrainOptions":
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


def _both_depths(layers: int | str | None) -> str | None:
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
    from translator.corpus import has_splits

    return spec if spec == LISTED or has_splits(spec) else str(Path(spec).absolute())


def _same(name: str, value: Any, before: Any) -> bool:
    if name in ("source", "target") and before:
        return short_tag(value) == short_tag(before)
    return value == before
