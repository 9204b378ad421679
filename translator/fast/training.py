"""Quicker arithmetic for a training step: bf16, dropout, the loss, and Muon's matrix products."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.devices import dropout
from translator.fast import enabled


def bf16_pays(device: torch.device, width: int) -> bool:
    """Without hardware for it, bf16 is far slower than fp32. On a CPU, narrow matrices gain nothing."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # An older torch can't say what the CPU has, and stays in fp32.
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return device.type == "cpu" and width >= 128 and bool(capabilities.get("avx512_bf16"))


class InBf16(nn.Module):
    """Runs `model` on bf16 copies of its weights. Gradients reach the fp32 weights, which keep small updates."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, source: Tensor, *rest: Any) -> Tensor:
        weights = {name: weight.bfloat16() for name, weight in self.model.named_parameters()}
        with torch.autocast(source.device.type, torch.bfloat16):  # Norms and variants make some fp32 tensors.
            return torch.func.functional_call(self.model, weights, (source, *rest), tie_weights=False)


class PooledDropout(nn.Dropout):
    """Dropout whose masks are random slices of one long mask. On a CPU, drawing a mask costs more than a layer."""

    def __init__(self, p: float, pool: Tensor, generator: torch.Generator) -> None:
        super().__init__(p)
        self.pool, self.generator = pool, generator

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        if 2 * x.numel() > len(self.pool):
            return dropout(x, self.p, self.generator)
        start = int(torch.randint(len(self.pool) - x.numel(), (), generator=self.generator))
        return x * self.pool[start : start + x.numel()].view(x.shape)


def pool_dropout(model: nn.Module, p: float, dtype: torch.dtype, generator: torch.Generator) -> None:
    """Replace each nn.Dropout of `model`, all of which drop the share `p`."""
    pool = dropout(torch.ones(1 << 22), p, torch.Generator().manual_seed(0)).to(dtype)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Dropout):
            model.set_submodule(name, PooledDropout(p, pool, generator))


def cross_entropy(logits: Tensor, labels: Tensor, **options: Any) -> Tensor:
    """F.cross_entropy, faster for the options that training/step.py uses. Other options go to torch."""
    if (
        enabled("loss")
        and options.keys() == {"label_smoothing", "reduction"}
        and options["reduction"] == "sum"
    ):
        return _CrossEntropy.apply(logits, labels, options["label_smoothing"])
    return F.cross_entropy(logits.float(), labels, **options)


class _CrossEntropy(torch.autograd.Function):
    """The logits (n, vocabulary) are a step's largest tensor, and this makes the fewest passes over them.

    Their gradient is simply the probabilities minus the wanted ones, so it is computed along with the loss.
    The loss is −log p(label) + smoothing × (the label's logit − the mean logit).
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        real, label = labels >= 0, (torch.arange(len(labels), device=labels.device), labels.clamp(min=0))
        probabilities = logits.softmax(dim=-1)
        probability = probabilities[label].float()
        margin = logits[label].float() - logits.sum(dim=-1) / logits.shape[1]
        # scatter_ would do the same, but in bf16 it first copies the whole tensor to fp32.
        probabilities[label] = (probability - (1 - smoothing)).to(logits.dtype)
        ctx.saved, ctx.uniform = (probabilities, real), smoothing / logits.shape[1]
        return ((smoothing * margin - probability.clamp(min=1e-30).log()) * real).sum()

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradient, real = ctx.saved
        del ctx.saved  # it is overwritten below, so a second backward pass must fail
        scale = (real * outer[0]).to(gradient.dtype)[:, None]
        return gradient.sub_(ctx.uniform).mul_(scale), None, None


def map_stacked(
    function: Callable[[Tensor], Tensor], matrices: Sequence[Tensor], dtype: torch.dtype
) -> list[Tensor]:
    """`function` of each matrix, computed in `dtype`, with one call for all the matrices of one shape."""
    results = list(matrices)
    for shape in {matrix.shape for matrix in matrices}:
        group = [i for i, matrix in enumerate(matrices) if matrix.shape == shape]
        stacked = function(torch.stack([matrices[i] for i in group]).to(dtype)).contiguous().float()
        for i, result in zip(group, stacked, strict=True):
            results[i] = result
    return results
