"""Read a folder of format 1 as today's format. The two hold the same numbers under other names."""

import re
from typing import Any

_HYPERPARAMETERS = {
    "adam_rate": "adam_learning_rate",
    "muon_rate": "muon_learning_rate",
    "smoothing": "label_smoothing",
}
_WEIGHTS = [
    (r"self_attention\.norm", "add_norm_1.norm"),
    (r"cross_attention\.norm", "add_norm_2.norm"),
    (r"(encoder\.layers\.\d+)\.feed_forward\.norm", r"\1.add_norm_2.norm"),
    (r"feed_forward\.norm", "add_norm_3.norm"),
    (r"(layers\.\d+)\.norm", r"\1.add_norm_1.norm"),  # this rule and the next are for an RNN or a CNN
    (r"(layers\.\d+)\.sublayer", r"\1.mixer"),
    (r"\.sublayer", ""),
]


def upgrade(manifest: dict[str, Any]) -> dict[str, Any]:
    config, run, log = dict(manifest["config"]), manifest["run"], dict(manifest["run"]["state"])
    config["score"] = {True: "scaled", False: "dot"}[config.pop("scale_scores")]
    place, names = log.pop("place"), ("step", "done", "seconds", "loss", "bleu")
    log["pairs_drawn"] = place["cursor"]
    log["validations"] = [dict(zip(names, check, strict=True)) for check in log.pop("checks")]
    settings = {_HYPERPARAMETERS.get(name, name): value for name, value in run["recipe"].items()}
    run = dict(options=run["settings"], hyperparameters=settings, log=log, fingerprints=run["fingerprints"])
    return manifest | {"config": config, "run": run}


def rename(name: str) -> str:
    """Today's name for a weight."""
    for pattern, replacement in _WEIGHTS:
        name = re.sub(pattern, replacement, name)
    return name


def unstack(tensors: dict[str, Any], model: Any) -> dict[str, Any]:
    """Format 1 stacked Muon's momentum for all the matrices of one shape, in the model's order."""
    stacks = {key: iter(tensors.pop(key)) for key in list(tensors) if key.startswith("momentum/")}
    for name, weight in model.named_parameters():
        if stacks and weight.ndim == 2 and ".layers." in name:
            rows, columns = weight.shape
            tensors[f"momentum/{name}"] = next(stacks[f"momentum/{rows}x{columns}"]).clone()
    return tensors
