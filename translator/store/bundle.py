"""A whole model in memory, and its way to and from a folder. Tensors are safetensors: no file is code."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from translator.model.config import Config
from translator.model.transformer import Transformer
from translator.store import folder, shelf
from translator.store.card import Card
from translator.store.seen import Seen
from translator.tokenizer import Tokenizer

Weights = dict[str, Tensor]
MOMENTS = ("mean", "square")  # Adam's, each as large as the model, so each has a file of its own


@dataclass
class Bundle:
    name: str
    transformer: Transformer
    tokenizer: Tokenizer
    card: Card
    seen: Seen | None = None  # None for a public checkpoint
    path: Path | None = None  # None unless it is one of our folders


@dataclass
class Extras:
    """The parts of a folder that translating does not need."""

    history: dict[int, Weights] = field(default_factory=dict)  # small snapshots, by training step
    run: dict[str, Any] = field(default_factory=dict)  # the settings and the progress of training
    state: Weights = field(default_factory=dict)  # what --resume needs; empty once the run has ended


def assemble(config: Config, weights: Mapping[str, Tensor]) -> Transformer:
    """A Transformer made of `weights`, in fp32 and ready to translate."""
    # Linear layers are the bulk, and on the meta device they skip their random start.
    with torch.device("meta" if config.d_model > 256 else "cpu"):
        transformer = Transformer(config)
    transformer.load_state_dict({name: value.float() for name, value in weights.items()}, assign=True)
    return transformer.eval()


def save(path: Path, bundle: Bundle, weights: Weights, extras: Extras) -> None:
    history = {f"{step}/{name}": value for step, old in extras.history.items() for name, value in old.items()}
    seen = {name: torch.from_numpy(value) for name, value in vars(bundle.seen).items()} if bundle.seen else {}
    groups = {"weights": weights, "seen": seen, "history": history}
    for key, value in extras.state.items():
        kind = key.partition("/")[0]
        groups.setdefault(kind if kind in MOMENTS else "run", {})[key] = value
    files = ((f"{role}.safetensors", safetensors.torch.save(one)) for role, one in groups.items() if one)
    manifest = {
        "card": asdict(bundle.card),
        "config": asdict(bundle.transformer.config),
        "fold": bundle.tokenizer.fold,
        "run": extras.run,
    }
    folder.write(path, manifest, chain(files, bundle.tokenizer.to_files().items()))


def read(path: Path, whole: bool = False) -> tuple[Bundle, Extras]:
    """The model in one of our folders. Its history and its run's state are read only if `whole`."""
    skipped = () if whole else ("history", "run", *MOMENTS)
    manifest, files = folder.read(path, without=[f"{role}.safetensors" for role in skipped])

    def tensors(role: str) -> Weights:
        name = f"{role}.safetensors"
        return safetensors.torch.load(files.pop(name)) if name in files else {}

    try:
        transformer = assemble(Config(**manifest["config"]), tensors("weights"))
        seen = {name: value.numpy() for name, value in tensors("seen").items()}
        tokenizer = Tokenizer.from_files(files, manifest["fold"])
        card = Card(**manifest["card"])
        state = {key: value for role in ("run", *MOMENTS) for key, value in tensors(role).items()}
        extras = Extras(run=manifest["run"], state=state)
        for key, value in tensors("history").items():
            step, name = key.split("/")
            extras.history.setdefault(int(step), {})[name] = value
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise folder.damaged(path, f"{folder.MANIFEST} does not fit its files") from error
    return Bundle(path.name, transformer, tokenizer, card, Seen(**seen) if seen else None, path), extras


def load(model: str | None) -> Bundle:
    """Open MODEL: a stored name, a folder or a Hugging Face id. None is the model trained last."""
    path = shelf.locate(model)
    if path and shelf.holds_model(path):
        return read(path)[0]
    from translator.store import hub, pretrained

    return pretrained.read(path or hub.fetch(str(model)), str(model))
