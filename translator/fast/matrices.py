"""A model whose matrices are laid out once for the x86 libraries in torch, in fp32 or int8."""

import copy
import ctypes
import math
import mmap
import sys
import warnings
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
NO_KERNELS = "this build of torch has no kernels for it"
LARGEST_PRODUCT = 3 << 19  # numbers; FBGEMM holds an int8 product twice, so a larger one is taken in parts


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


class HalfMatrix(ReorderedMatrix):
    """A weight that is stored in fp16, which halves what a product reads. The arithmetic is still fp32.

    It is only for weights that lose nothing by it. T5's were trained in bf16, which has fewer digits than fp16.
    """

    @cached_property
    def packed(self) -> Any:
        """None if fp16 would move a number by more than its finest step, 2⁻²⁴."""
        if any((rows - rows.half()).abs_().max() > 2**-24 for rows in self.detach().split(1024)):
            return None
        packed = torch.ops.quantized.linear_prepack_fp16(self.detach(), None)
        _page_out(self)
        return packed

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        if self.packed is None:
            return super().linear(x, bias)
        y = torch.ops.quantized.linear_dynamic_fp16(x, self.packed)
        return y if bias is None else y.add_(bias)


class Int8Matrix(ReorderedMatrix):
    """A weight whose products are taken in 8-bit integers. Each row of it, and of the input, has its own scale.

    So a sentence gets the same rounding whatever else is in its batch. The products run in FBGEMM, which unlike
    oneDNN builds no new kernel for each number of rows.
    """

    largest = 127
    signed = True  # An input that has been through a ReLU needs no sign, and so gets one more bit.
    # Only the output layer has these two, which are (inputs,). See `_even_out`.
    centre: Tensor | None = None  # it is subtracted from each row of the weight
    balance: Tensor | None = None  # then the weight is multiplied by this, and the input divided

    @cached_property
    def packed(self) -> Any:
        blocks, scales = [], []
        for rows in self.detach().split(1024):  # a block at a time saves memory
            if self.centre is not None and self.balance is not None:
                rows = (rows - self.centre).mul_(self.balance)
            scales.append(rows.abs().amax(dim=1).clamp(min=1e-30) / self.largest)
            blocks.append((rows / scales[-1][:, None]).round_().to(torch.int8))
        _page_out(self)
        return self.pack(torch.cat(blocks), torch.cat(scales), torch.zeros(len(self), dtype=torch.long))

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = (x if self.balance is None else x / self.balance).flatten(0, -2)
        size = (rows.abs() if self.signed else rows).amax(dim=-1, keepdim=True).clamp_(min=1e-30)
        step, zero_point = (1 / 127, 128) if self.signed else (1 / 255, 0)
        if (parts := math.ceil(len(rows) * self.outputs / LARGEST_PRODUCT)) == 1:
            y = self.product(rows / size, step, zero_point).mul_(size)
        else:
            y = rows.new_empty(len(rows), self.outputs)
            for some, scale, result in zip(*(whole.chunk(parts) for whole in (rows, size, y)), strict=True):
                torch.mul(self.product(some / scale, step, zero_point), scale, out=result)
        return (y if bias is None else y.add_(bias)).view(*x.shape[:-1], -1)

    def pack(self, integers: Tensor, scales: Tensor, zero_points: Tensor) -> Any:
        with warnings.catch_warnings(action="ignore"):  # torch means to remove this, and then oneDNN is used.
            weight = torch._make_per_channel_quantized_tensor(integers, scales.double(), zero_points, 0)
        return torch.ops.quantized.linear_prepack(weight, None)

    def product(self, x: Tensor, step: float, zero_point: int) -> Tensor:
        """The product with x, after x has been rounded to (a byte − zero_point) × step."""
        operator = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return operator(x, step, zero_point, self.packed)


class Int7Matrix(Int8Matrix):
    """Processors without VNNI add pairs of products in 16 bits, which weights of the full range overflow."""

    largest = 63


class OneDnnInt8Matrix(Int8Matrix):
    """With VNNI, oneDNN multiplies a matrix as large as the output layer twice as fast as FBGEMM does."""

    def pack(self, integers: Tensor, scales: Tensor, zero_points: Tensor) -> Any:
        return torch.ops.onednn.qlinear_prepack(integers, [128, self.shape[1]]), scales, zero_points

    def product(self, x: Tensor, step: float, zero_point: int) -> Tensor:
        rounded = x.div_(step).add_(zero_point + 0.5).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(
            rounded, step, zero_point, *self.packed, None, 1.0, 0, torch.float32, "none", [], ""
        )


class OneDnnInt7Matrix(OneDnnInt8Matrix):
    largest = 63


# The first that this processor and this release of torch can run is used.
INT8_KINDS = (Int8Matrix, Int7Matrix, OneDnnInt8Matrix, OneDnnInt7Matrix)


def reorder_matrices(model: Transformer, int8: bool = False) -> Transformer:
    """A copy of `model` for search alone: it takes no gradients, and does not follow later training."""
    kinds = INT8_KINDS if int8 else (HalfMatrix, ReorderedMatrix)
    if _why_not(model) or not (kind := next(filter(_works, kinds), None)):
        return model
    # deepcopy uses what its memo holds instead of copying, so the two models share their weights' memory.
    memo = {id(w): kind(w.data, False) if w.ndim == 2 else w for w in model.parameters()}
    if int8 and _works(OneDnnInt8Matrix):
        memo[id(model.output_table)] = OneDnnInt8Matrix(model.output_table.data, False)
    twin = copy.deepcopy(model, memo)
    gain = getattr(model.decoder.norm, "weight", None)
    if isinstance(twin.output_table, Int8Matrix) and gain is not None:
        _even_out(twin.output_table, gain.detach())
    for name, weight in twin.named_parameters():
        if isinstance(weight, Int8Matrix) and name.endswith("feed_forward.w_2.weight"):
            weight.signed = model.config.activation != "relu" or model.config.gated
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
    return _why_not(model) or (None if any(map(_works, INT8_KINDS)) else NO_KERNELS)


def _why_not(model: Transformer) -> str | None:
    if not enabled("matrices"):
        return "TRANSLATOR_PLAIN turns it off"
    if not is_shipped(model):
        return "it runs only on the model's code as it was shipped"
    if not model.embedding.is_cpu or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return "it is faster only on x86 processors with AVX2"
    if model.config.d_model < NARROWEST:
        return f"a model narrower than {NARROWEST} gains nothing"
    return None if _works(ReorderedMatrix) else NO_KERNELS


@cache
def _works(kind: type[ReorderedMatrix]) -> bool:
    """The operators are private to torch, so another release may lack them or call them otherwise."""
    try:
        x = torch.ones(64, 64).triu()  # the largest values side by side, which is where sums overflow
        return torch.allclose(F.linear(x, kind(x, False)), F.linear(x, x), atol=1e-3)
    except (AttributeError, RuntimeError, TypeError):
        return False
