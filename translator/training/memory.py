"""Refuse a model that can't fit in memory, before the system has to kill the run for it."""

import os
from contextlib import suppress
from pathlib import Path

import torch

from translator.errors import UsageError
from translator.model.config import Config
from translator.training.architecture import layer_weights

BYTES_PER_WEIGHT = 20  # the weight, its gradient, the optimiser's average, the best copy and a saved copy


def check_fits(config: Config, pieces: int, device: torch.device) -> None:
    """`pieces` is the size of one forward pass. The estimate is low, so that no run that fits is refused."""
    weights = layer_weights(config) + config.vocab_size * config.d_model
    # For the backward pass, each layer keeps several vectors for each piece, at two bytes a number in bf16.
    kept = 2 * (config.encoder_layers + config.decoder_layers) * (8 * config.d_model + config.d_ff)
    needed, present = BYTES_PER_WEIGHT * weights + pieces * kept, total_memory(device)
    if present and needed > present:
        raise UsageError(
            f"A model of {weights / 1e6:,.0f}M parameters needs at least {needed / 2**30:,.1f} GiB of memory "
            f"to train, and there are {present / 2**30:,.1f} GiB. Give a smaller --width, --layers or --size, "
            "or a larger --accumulate."
        )


def total_memory(device: torch.device) -> int | None:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    limits = []
    with suppress(AttributeError, ValueError):  # Windows has no sysconf.
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(OSError, ValueError):  # A container may be allowed less than its host has.
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits, default=None)
