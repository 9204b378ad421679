"""A model whose matrices are laid out once for oneDNN, which multiplies them faster on x86, in fp32 or int8."""

import copy
import ctypes
import mmap
import sys
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.code import is_shipped
from translator.fast import enabled
from translator.model.transformer import Transformer

NARROWEST = 256  # oneDNN builds a kernel for each new shape, and a narrower model never earns that time back


class ReorderedMatrix(nn.Parameter):
    """A weight that acts as any other, except that F.linear with it runs in oneDNN."""

    @cached_property
    def outputs(self) -> int:
        return len(self)

    @cached_property
    def reordered(self) -> Tensor:
        reordered = torch.ops.mkldnn._reorder_linear_weight(self.detach(), 128)
        _page_out(self)
        return reordered

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.reordered, bias, "none", [], "")

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is F.linear and not kwargs and isinstance(args[1], cls):
            if not args[0].numel():  # oneDNN refuses a matrix of no rows.
                return args[0].new_empty(*args[0].shape[:-1], args[1].outputs)
            return args[1].linear(args[0], *args[2:])
        return nn.Parameter.__torch_function__(func, types, args, kwargs or {})


class Int8Matrix(ReorderedMatrix):
    """A weight whose products are taken in 8-bit integers. Each row of it, and of the input, has its own scale.

    So a sentence gets the same rounding whatever else is in its batch.
    """

    largest = 127
    # Only the output layer has these two, which are (inputs,). See `_even_out`.
    centre: Tensor | None = None  # it is subtracted from each row of the weight
    balance: Tensor | None = None  # then the weight is multiplied by this, and the input divided

    @cached_property
    def quantized(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The integers, and for each row its scale, its zero point and its sum."""
        blocks, scales, sums = [], [], []
        for rows in self.detach().split(1024):  # a block at a time saves memory
            if self.centre is not None and self.balance is not None:
                rows = (rows - self.centre) * self.balance
            scales.append(rows.abs().amax(dim=1).clamp(min=1e-30) / self.largest)
            integers = (rows / scales[-1][:, None]).round_()
            sums.append(integers.sum(dim=1) * scales[-1])
            blocks.append(integers.to(torch.int8))
        packed = torch.ops.onednn.qlinear_prepack(torch.cat(blocks), [128, self.shape[1]])
        _page_out(self)
        return packed, torch.cat(scales), torch.zeros(len(self), dtype=torch.long), torch.cat(sums)

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        x = x if self.balance is None else x / self.balance
        # In one pass, this writes each row as bytes, followed by two floats: x ≈ bytes * step + lowest.
        rows = torch.ops.quantized.embedding_bag_byte_prepack(x.reshape(-1, x.shape[-1]))
        floats = rows[:, -8:].clone(memory_format=torch.contiguous_format).view(torch.float32)
        step, lowest = floats[:, :1], floats[:, 1:]
        *weights, sums = self.quantized
        y = torch.ops.onednn.qlinear_pointwise(
            rows[:, :-8], 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        y = y.mul_(step).addcmul_(lowest, sums).view(*x.shape[:-1], -1)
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
    twin = copy.deepcopy(model, memo)
    gain = getattr(model.decoder.norm, "weight", None)
    if isinstance(twin.output_table, Int8Matrix) and gain is not None:
        _even_out(twin.output_table, gain.detach())
    return twin


def _even_out(table: Int8Matrix, gain: Tensor) -> None:
    """Prepare the output layer, where rounding does the most harm. `gain` is that of the norm before it.

    What all pieces' vectors share adds the same number to every logit. Softmax ignores that, so it is left out.
    The gain makes a few inputs a hundred times larger than the rest, which would leave the rest few bits.
    So inputs and weights share their imbalance equally (SmoothQuant, Xiao et al. 2023).
    """
    spread, table.centre = torch.std_mean(table.detach()[::8], dim=0)
    table.balance = (gain.abs().clamp(min=1e-3) / spread.clamp(min=1e-6)).sqrt()


def _page_out(weight: Tensor) -> None:
    """Free the memory of a weight that is mapped from its file. Linux reads it in again if it is ever needed."""
    if sys.platform == "linux" and not weight.untyped_storage().resizable():
        start, madv_pageout = weight.data_ptr() // mmap.PAGESIZE * mmap.PAGESIZE, 21
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(weight.nbytes), madv_pageout)


def why_no_int8(model: Transformer) -> str | None:
    """Why 8-bit products would not speed this model up here, if they would not."""
    return _why_not(model) or (None if _works(Int7Matrix) else "this build of torch has no kernels for it")


def _why_not(model: Transformer) -> str | None:
    if not enabled("matrices"):
        return "TRANSLATOR_PLAIN turns it off"
    if not is_shipped(model):
        return "it runs only on the model's code as it was shipped"
    if not model.embedding.is_cpu or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return "it is faster only on x86 processors with AVX2"
    return f"a model narrower than {NARROWEST} gains nothing" if model.config.d_model < NARROWEST else None


@cache
def _works(kind: type[ReorderedMatrix]) -> bool:
    """The operators are private to torch, so another release may lack them or call them otherwise."""
    try:
        x = torch.ones(64, 64).triu()  # the largest values side by side, which is where sums overflow
        return torch.allclose(F.linear(x, kind(x, False)), F.linear(x, x), atol=1e-3)
    except (AttributeError, RuntimeError, TypeError):
        return False
