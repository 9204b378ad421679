"""A whole model in memory, and its way to and from a folder. Tensors are safetensors, so no file is code."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.overrides import TorchFunctionMode

from translator.code import OURS, Code
from translator.errors import TranslatorError
from translator.model.config import Config
from translator.model.transformer import Transformer
from translator.store import folder, format_1
from translator.store.hashes import TrainingHashes
from translator.store.metadata import Metadata
from translator.store.provenance import other_code
from translator.text.tokenizer import Tokenizer

Weights = dict[str, Tensor]
MOMENTS = ("mean", "square")  # Adam's averages. Each is as large as the model, so it has a file of its own.


@dataclass
class Checkpoint:
    name: str
    transformer: Transformer
    tokenizer: Tokenizer
    metadata: Metadata
    hashes: TrainingHashes | None = None  # None for a pretrained model
    path: Path | None = None  # None unless it is one of our folders


@dataclass
class TrainingRecord:
    """The parts of a folder that translating does not need."""

    run: dict[str, Any] = field(default_factory=dict)  # its options, hyperparameters and log
    snapshots: dict[int, Weights] = field(default_factory=dict)  # by training step
    # The latest weights and the optimiser's state. A finished run has none.
    tensors: Weights = field(default_factory=dict)


class Misfit(ValueError):
    """The weights and the model that the code builds differ in the tensor that this names."""


def assemble(config: Config, weights: Mapping[str, Tensor], code: Code = OURS) -> Transformer:
    """A Transformer made of `weights`, in fp32 and ready to translate."""
    with _NoRandomStart():
        transformer = code.build(config)
    # A buffer that the weights lack, such as a table of a learner's, is made by the code itself.
    wanted = transformer.state_dict()
    weights = {name: value for name, value in transformer.named_buffers() if name in wanted} | dict(weights)
    for name in sorted(wanted.keys() | weights.keys()):
        if name not in weights or name not in wanted or wanted[name].shape != weights[name].shape:
            raise Misfit(name)
    transformer.load_state_dict({name: weights[name].to(wanted[name].dtype) for name in wanted}, assign=True)
    return transformer.eval()


class _NoRandomStart(TorchFunctionMode):
    """Skips nn.init, whose random numbers would take time only to be replaced by the stored weights."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__module__", None) == "torch.nn.init" and func.__name__ != "constant_":
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def write_checkpoint(path: Path, checkpoint: Checkpoint, weights: Weights, record: TrainingRecord) -> None:
    history = {
        f"{step}/{name}": value for step, old in record.snapshots.items() for name, value in old.items()
    }
    hashes = vars(checkpoint.hashes) if checkpoint.hashes else {}
    groups = {"weights": weights, "seen": {name: torch.from_numpy(one) for name, one in hashes.items()}}
    groups["history"] = history
    for key, value in record.tensors.items():
        kind = key.partition("/")[0]
        groups.setdefault(kind if kind in MOMENTS else "run", {})[key] = value
    files = ((f"{role}.safetensors", safetensors.torch.save(one)) for role, one in groups.items() if one)
    manifest = {
        "card": asdict(checkpoint.metadata),
        "config": asdict(checkpoint.transformer.config),
        "fold": checkpoint.tokenizer.fold,
        "run": record.run,
    }
    folder.write(path, manifest, chain(files, checkpoint.tokenizer.to_files().items()))


def read_checkpoint(path: Path, whole: bool = False, code: Code = OURS) -> tuple[Checkpoint, TrainingRecord]:
    """The model in one of our folders. Its snapshots and what --resume needs are read only if `whole`."""
    skipped = () if whole else ("history", "run", *MOMENTS)
    manifest, files = folder.read(path, without=[f"{role}.safetensors" for role in skipped])
    old, metadata = manifest["format"] == 1, manifest["metadata"]

    def tensors(role: str) -> Weights:
        name = f"{role}.safetensors"
        found = safetensors.torch.load(files.pop(name)) if name in files else {}
        return {format_1.rename(key) if old else key: value for key, value in found.items()}

    try:
        transformer = assemble(Config(**manifest["config"]), tensors("weights"), code)
        hashes = {name: value.numpy() for name, value in tensors("seen").items()}
        tokenizer = Tokenizer.from_files(files, manifest["fold"])
        state = {key: value for role in ("run", *MOMENTS) for key, value in tensors(role).items()}
        record = TrainingRecord(manifest["run"], {}, format_1.unstack(state, transformer) if old else state)
        for key, value in tensors("history").items():
            step, name = key.split("/")
            record.snapshots.setdefault(int(step), {})[name] = value
    except Misfit as error:
        if other := other_code(path.name, metadata, code):
            message = f"The weights and this code differ in {error}. {other} Or train a new model."
            raise TranslatorError(message) from error
        if not metadata.code_digest:
            raise TranslatorError(
                f"The weights of {path.name} and this code differ in {error}. If it was trained with edited code, "
                "make that edit, or give it with --code FILE. If not, the model is damaged: get it again."
            ) from error
        raise folder.damaged(path, f"{folder.MANIFEST} does not fit its files") from error
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise folder.damaged(path, f"{folder.MANIFEST} does not fit its files") from error
    known = TrainingHashes(**hashes) if hashes else None
    return Checkpoint(path.name, transformer, tokenizer, metadata, known, path), record
