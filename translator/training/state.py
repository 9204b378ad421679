"""All that must be saved for a training run to go on later."""

import math
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from translator.errors import UsageError
from translator.store import folder
from translator.store.checkpoint import Checkpoint, TrainingRecord, Weights, write_checkpoint
from translator.store.log import Log
from translator.store.run import model_settings, optimizer_settings
from translator.text.tokenizer import Tokenizer
from translator.training.hyperparameters import Hyperparameters
from translator.training.options import TrainOptions
from translator.training.recall import Heritage


@dataclass
class _SavedRun:
    """The `run` in model.json."""

    options: TrainOptions
    hyperparameters: Hyperparameters
    log: Log
    fingerprints: dict[str, str]
    heritage: Heritage = field(default_factory=Heritage)


@dataclass
class TrainingState:
    options: TrainOptions
    hyperparameters: Hyperparameters
    fingerprints: dict[str, str]  # of the training and the validation pairs
    checkpoint: Checkpoint  # it has the current weights, but its metadata describes the best ones
    log: Log = field(default_factory=Log)
    best_weights: Weights = field(default_factory=dict)  # empty until the first validation
    optimizer_state: Weights = field(default_factory=dict)
    snapshots: dict[int, Weights] = field(default_factory=dict)
    heritage: Heritage = field(default_factory=Heritage)  # empty unless the run fine-tunes
    # The parent still copies the words that are new in this corpus. This is not saved.
    parent_tokenizer: Tokenizer | None = None

    def save(self, path: Path, resumable: bool) -> None:
        current = self.checkpoint.transformer.state_dict()
        if not all(math.isfinite(weight.sum()) for weight in current.values()):
            raise FloatingPointError
        metadata, now = self.checkpoint.metadata, datetime.now().astimezone().isoformat(timespec="seconds")
        steps = metadata.steps if self.best_weights else self.log.step
        self.checkpoint.metadata = replace(metadata, date=now, steps=steps)
        heritage = self.heritage if resumable else Heritage(self.heritage.corpora)
        run = asdict(_SavedRun(self.options, self.hyperparameters, self.log, self.fingerprints, heritage))
        tensors = {f"weights/{name}": weight for name, weight in current.items()} | self.optimizer_state
        record = TrainingRecord(run, self.snapshots, tensors if resumable else {})
        checkpoint = self.checkpoint if resumable else self.checkpoint_at(steps)
        write_checkpoint(path, checkpoint, self.best_weights or current, record)

    def checkpoint_at(self, step: int) -> Checkpoint:
        """The checkpoint, with the tokenizer that suits the weights of this step."""
        unchanged = self.parent_tokenizer if step == 0 else None
        return replace(self.checkpoint, tokenizer=unchanged) if unchanged else self.checkpoint

    @classmethod
    def restore(cls, checkpoint: Checkpoint, record: TrainingRecord) -> "TrainingState":
        """Undo `save`. A checkpoint that was read from a folder holds the best weights, not the latest."""
        model = checkpoint.transformer
        try:
            run = msgspec.convert(record.run, _SavedRun)
            best = {
                name: weight.clone() for name, weight in model.state_dict().items() if run.log.validations
            }
            if record.tensors:  # A finished run has none.
                model.load_state_dict(
                    {name: record.tensors.pop(f"weights/{name}") for name in model.state_dict()}
                )
        except (msgspec.ValidationError, UsageError, KeyError) as error:
            raise folder.damaged(checkpoint.path or Path(), f"its saved run: {error}") from error
        return cls(
            run.options,
            run.hyperparameters,
            run.fingerprints,
            checkpoint,
            run.log,
            best,
            record.tensors,
            record.snapshots,
            run.heritage,
        )

    def chosen(self) -> dict[str, Any]:
        """The value that each option has in effect, whether the user gave it or the run chose it."""
        settings, config = self.hyperparameters, self.checkpoint.transformer.config
        budget = {"minutes": settings.seconds / 60, "steps": None} if settings.seconds else {}
        guides = self.checkpoint.metadata.guided and not self.options.init
        flags = model_settings(config) | optimizer_settings(asdict(settings))
        return asdict(settings) | flags | budget | {"no_guide": not guides}
