"""Choose where a model runs."""

import os
import warnings
from contextlib import AbstractContextManager
from functools import cache

import torch

from translator.errors import TranslatorError, TranslatorWarning, UsageError


def choose_device(name: str | None) -> torch.device:
    """The named device, or with no name CUDA if it works, and otherwise the CPU.

    MPS is used only by name: it compiles a graph for each new shape, and sentences come in many shapes.
    """
    if name in (None, "auto"):
        return _default_device()
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(present) + present + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name not in present:
        raise UsageError(f"There is no device '{name}' here. --device can be: {', '.join(present)}.")
    if name != "cpu" and (fault := _fault(name)):
        raise TranslatorError(f"{fault} Or use --device cpu.")
    return torch.device(name)


@cache
def _default_device() -> torch.device:
    if not torch.cuda.device_count():
        return torch.device("cpu")
    if fault := _fault("cuda"):
        warnings.warn(f"{fault} Until then the CPU is used.", TranslatorWarning, stacklevel=1)
    return torch.device("cpu" if fault else "cuda")


def _fault(name: str) -> str | None:
    """Why a small kernel does not run on the device. torch counts a GPU even if it is too old for this build."""
    # Under torchrun each process tries its own GPU, so that they do not all take memory on the first.
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name
    try:
        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except Exception as error:  # torch raises RuntimeError, AssertionError and classes of its own here
        cause = str(error).strip().partition("\n")[0]
        return f"torch can't compute on {name} ({cause}). Update the driver, or install a torch built for this GPU."
    return None


def seed_generator(device: torch.device, seed: int) -> None:
    """Seed the CPU and `device`. torch.manual_seed would also seed the GPUs that we do not use."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).set_rng_state(
            torch.Generator(device).manual_seed(seed).get_state(), device
        )


def keeping_random_state(device: torch.device) -> AbstractContextManager[None]:
    """Afterwards the generators of the CPU and of `device` are as they were before."""
    return torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type)
