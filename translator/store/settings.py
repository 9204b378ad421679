"""A run's settings under the names of the flags of `translator train`, whether it was given them or chose them."""

from collections.abc import Mapping
from typing import Any

from translator.model.config import Config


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
