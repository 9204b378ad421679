"""Choose where a model runs."""

import torch

from translator.errors import UsageError


def choose_device(name: str | None) -> torch.device:
    """The named device, or with no name the first there is of CUDA, MPS and the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(present) + present + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name not in (None, "auto", *present):
        raise UsageError(f"There is no device '{name}' here. --device can be: {', '.join(present)}.")
    return torch.device(name if name in present else present[0])
