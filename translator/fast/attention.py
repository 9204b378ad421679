"""torch's fused kernel in the place of `attention`, wherever the two have been seen to agree."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from translator.fast import enabled
from translator.model.attention import MultiHeadAttention, Score, additive, attention, scaled_dot_product
from translator.model.probe import NO_PROBE, Probe
from translator.model.variants import dot_product

SCALES: dict[Score, float | None] = {scaled_dot_product: None, dot_product: 1.0}  # None is 1 / √d_k
OPERATIONS = (["matmul", "div", "add", "softmax", "matmul"], ["matmul", "add", "softmax", "matmul"])


def fuse_attention(model: nn.Module) -> None:
    for block in model.modules():
        if enabled("attention") and isinstance(block, MultiHeadAttention) and block.attention is attention:
            block.attention = fused_attention


def fused_attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, score: Score = scaled_dot_product, probe: Probe = NO_PROBE
) -> Tensor:
    # On a CPU the kernel's backward pass is no faster, and it never has weights to show to a probe.
    if not (q.requires_grad and q.is_cpu):
        # One check stands for all lengths up to the same power of two.
        queries, keys = (2 ** math.ceil(math.log2(x.shape[2])) for x in (q, k))
        names = agreement(score, (q.shape[1], queries, keys, q.shape[3]), q.requires_grad)
        if names is not None and not probe.watches(*names):
            return F.scaled_dot_product_attention(q, k, v, mask, scale=SCALES[score])
    return attention(q, k, v, mask, score, probe)


@cache
@torch.inference_mode(False)
def agreement(score: Score, shape: tuple[int, int, int, int], training: bool) -> list[str] | None:
    """If `attention` is still equation 1, the names of the activations inside it; otherwise None.

    `shape` is (h, Q, K, d_k). Equal results on a random input are not enough: an edit such as a cap on
    the scores may show only on other inputs. So it must also run equation 1's operations, and no others.
    """
    if score not in SCALES:
        return None
    (heads, queries, keys, d_k), names, generator = shape, [], torch.Generator().manual_seed(0)
    q, k, v = (
        torch.randn(1, heads, n, d_k, generator=generator, requires_grad=training)
        for n in (queries, keys, keys)
    )
    mask = additive(torch.ones(1, 1, queries, keys, dtype=torch.bool).tril(keys // 2), q.dtype)

    def note(name: str, value: Tensor) -> Tensor:
        names.append(name)
        return value

    try:
        with _Recorder() as recorder:
            plain = attention(q, k, v, mask, score, NO_PROBE.with_hook("*", note))
    except (RuntimeError, IndexError):  # an edit may count on the model's own shapes
        return None
    fused = F.scaled_dot_product_attention(q, k, v, mask, scale=SCALES[score])
    return names if recorder.operations in OPERATIONS and torch.allclose(plain, fused, atol=1e-4) else None


class _Recorder(TorchFunctionMode):
    """Lists the torch operations that run, leaving out those that only read a shape or transpose."""

    def __init__(self) -> None:
        self.operations: list[str] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func.__name__ != "__get__" or func.__self__.__name__ == "data":  # type: ignore[attr-defined]
            self.operations.append(func.__name__)
        return func(*args, **(kwargs or {}))
