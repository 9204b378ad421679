"""How a stored model was trained: its settings, under the names of the flags of `train`, and its curve."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from translator.model.config import Config
from translator.store.log import CurvePoint, Log

# The flags that make a run special. Its size and languages are shown for every model.
_SPECIAL = [
    "init",
    "code",
    "encoder",
    "layers",
    "heads",
    "width",
    "positions",
    "score",
    "norm",
    "optimizer",
    "lr",
    "dropout",
    "no_guide",
    "no_rehearsal",
    "batch",
    "seed",
]


@dataclass(frozen=True)
class Run:
    settings: dict[str, Any]  # those in effect, whether the user gave them or the run chose them
    special: dict[str, Any]  # those that the user gave
    steps: int
    seconds: float
    diverged_at: int | None
    curve: list[CurvePoint] = field(repr=False)


def read_run(manifest: Mapping[str, Any]) -> Run:
    """Raises msgspec.ValidationError if the log is damaged."""
    metadata, config, run = manifest["metadata"], Config(**manifest["config"]), manifest["run"]
    options, chosen = run.get("options", {}), run.get("hyperparameters", {})
    log = msgspec.convert(run.get("log", {}), Log)
    settings = {
        "from": metadata.source_language,
        "to": ",".join(metadata.targets),
        "corpus": metadata.corpus,
        "init": options.get("init"),
        "code": " and ".join(metadata.code_edits) or None,
        "size": metadata.size,
        **model_settings(config),
        "qk_norm": config.qk_norm,
        "guided": metadata.guided and "encoder:{}.{}".format(*metadata.guided),
        "parameters": metadata.parameters,
        **optimizer_settings(chosen),
        "batch": chosen.get("batch"),
        "seed": options.get("seed"),
    }
    special = {name: options[name] for name in _SPECIAL if options.get(name) is not None}
    if not special.get("seed"):  # A run that is given no seed saves 0.
        special.pop("seed", None)
    return Run(settings, special, log.step, log.seconds, log.diverged_at, log.curve())


def model_settings(config: Config) -> dict[str, Any]:
    return {
        "layers": f"{config.encoder_layers}+{config.decoder_layers}",
        "heads": config.heads,
        "width": config.d_model,
        "encoder": config.encoder,
        "positions": config.positions,
        "score": config.score,
        "norm": "none" if config.norm == "none" else "pre" if config.norm_first else "post",
        "dropout": config.dropout,
    }


def optimizer_settings(hyperparameters: Mapping[str, Any]) -> dict[str, Any]:
    muon = hyperparameters.get("muon_learning_rate")
    return {"optimizer": "muon" if muon else "adam", "lr": muon or hyperparameters.get("adam_learning_rate")}
