"""Where a model runs, and where its random numbers come from."""

import os
import re
import warnings
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from translator.errors import TranslatorError, TranslatorWarning, UsageError


def choose_device(name: str | None) -> torch.device:
    """The named device, or with no name CUDA if it works, and otherwise the CPU.

    MPS is used only by name: it compiles a graph for each new shape, and sentences come in many shapes.
    """
    if name in (None, "auto"):
        return _default_device()
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = [
        *(["cuda", *gpus] if gpus else []),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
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


class DrawingFrom(TorchFunctionMode):
    """In this thread, torch draws its random numbers from `generator`, and leaves the global ones alone.

    The global generators belong to the program that calls us, whose other threads may be using them.
    """

    _RANDOM = re.compile(r"rand(n|int|perm)?|bernoulli_?|multinomial|\w*(normal|uniform)_?|orthogonal_")

    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        self.generator = generator

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.nn.functional.dropout and kwargs["training"] and 0 < kwargs["p"] < 1:
            return dropout(args[0], kwargs["p"], self.generator)
        # Not every release of torch lets these two take a generator.
        if func.__name__ in ("rand_like", "randn_like"):
            noise = torch.empty_like(*args, **kwargs)
            return (noise.uniform_ if func is torch.rand_like else noise.normal_)(generator=self.generator)
        if self._RANDOM.fullmatch(func.__name__) and kwargs.get("generator") is None:
            kwargs = kwargs | {"generator": self.generator}
        return func(*args, **kwargs)


def dropout(x: torch.Tensor, p: float, generator: torch.Generator) -> torch.Tensor:
    """torch's own dropout takes no generator."""
    return x * torch.empty_like(x).bernoulli_(1 - p, generator=generator).div_(1 - p)
