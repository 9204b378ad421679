"""A model whose matrices are laid out once for oneDNN, which multiplies them faster on x86, in fp32 or int8."""

import copy
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.fast import enabled
from translator.model.transformer import Transformer

NARROWEST = 256  # oneDNN builds a kernel for each new shape, and a narrower model never earns that time back
_MIDDLE = torch.tensor(128.5)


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


class Int8Matrix(ReorderedMatrix):
    """A weight whose products are taken in 8-bit integers. Each row of it, and of the input, has its own scale.

    So a sentence gets the same result whatever else is in its batch.
    """

    largest = 127

    @cached_property
    def quantized(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights, their scales and their zero points."""
        scales = _row_scales(self.detach(), self.largest)
        blocks = zip(
            self.detach().split(1024), scales.split(1024), strict=True
        )  # a block at a time saves memory
        integers = torch.cat([(rows / scale).round_().to(torch.int8) for rows, scale in blocks])
        zeros = torch.zeros(len(self), dtype=torch.long)
        return torch.ops.onednn.qlinear_prepack(integers, [128, self.shape[1]]), scales.flatten(), zeros

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        scales = _row_scales(x, 127)
        # oneDNN is fastest on unsigned inputs, so 128 stands for zero. The extra half makes the cast round.
        integers = torch.addcdiv(_MIDDLE, x, scales).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 128, *self.quantized, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scales)
        return y if bias is None else y.add_(bias)


class Int7Matrix(Int8Matrix):
    """Processors without VNNI add pairs of products in 16 bits, which weights of the full range overflow."""

    largest = 63


def reorder_matrices(model: Transformer, int8: bool = False) -> Transformer:
    """A copy of `model` for search alone: it takes no gradients, and does not follow later training."""
    kinds = (Int8Matrix, Int7Matrix) if int8 else (ReorderedMatrix,)
    if _why_not(model) or not (kind := next(filter(_works, kinds), None)):
        return model
    # deepcopy uses what its memo holds instead of copying, so the two models share their weights' memory.
    memo = {id(w): kind(w.data, False) if w.ndim == 2 else w for w in model.parameters()}
    return copy.deepcopy(model, memo)


def why_no_int8(model: Transformer) -> str | None:
    """Why 8-bit products would not speed this model up here, if they would not."""
    return _why_not(model) or (None if _works(Int7Matrix) else "this build of torch has no kernels for it")


def _why_not(model: Transformer) -> str | None:
    if not enabled("matrices"):
        return "TRANSLATOR_PLAIN turns it off"
    if not model.embedding.is_cpu or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return "it is faster only on x86 processors with AVX2"
    return f"a model narrower than {NARROWEST} gains nothing" if model.config.d_model < NARROWEST else None


def _row_scales(x: Tensor, largest: int) -> Tensor:
    return x.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-30).div_(largest)


@cache
def _works(kind: type[ReorderedMatrix]) -> bool:
    """The operators are private to torch, so another release may lack them or call them otherwise."""
    try:
        x = torch.ones(64, 64).triu()  # the largest values side by side, which is where sums overflow
        return torch.allclose(F.linear(x, kind(x, False)), F.linear(x, x), atol=1e-3)
    except (AttributeError, RuntimeError, TypeError):
        return False
