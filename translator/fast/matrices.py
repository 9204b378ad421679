"""A model whose matrices are laid out once for oneDNN, which multiplies them faster on x86."""

import copy
import platform
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.fast import enabled
from translator.model.transformer import Transformer

NARROWEST = 256  # oneDNN builds a kernel for each new shape, and a narrower model never earns that time back


class ReorderedMatrix(nn.Parameter):
    """A weight that acts as any other, except that F.linear with it runs in oneDNN."""

    @cached_property
    def reordered(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.detach(), 128)

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.reordered, bias, "none", [], "")

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is F.linear and not kwargs and isinstance(args[1], cls):
            return args[1].linear(args[0], *args[2:])
        return nn.Parameter.__torch_function__(func, types, args, kwargs or {})


def reorder_matrices(model: Transformer) -> Transformer:
    """A copy of `model` for search alone: it takes no gradients, and does not follow later training."""
    if not (
        enabled("matrices") and model.embedding.is_cpu and model.config.d_model >= NARROWEST and _works()
    ):
        return model
    # deepcopy uses what its memo holds instead of copying, so the two models share their weights' memory.
    memo = {id(w): ReorderedMatrix(w.data, False) if w.ndim == 2 else w for w in model.parameters()}
    return copy.deepcopy(model, memo)


@cache
def _works() -> bool:
    """The two operators are private to torch, so another release may lack them or call them otherwise."""
    try:
        x, on_x86 = torch.arange(16.0).view(4, 4), platform.machine().lower() in ("x86_64", "amd64")
        return on_x86 and F.linear(x, ReorderedMatrix(x, False)).equal(F.linear(x, x))
    except (AttributeError, RuntimeError, TypeError):
        return False
