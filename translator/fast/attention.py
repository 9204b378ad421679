"""torch's fused kernel in the place of `attention`, wherever the two have been seen to agree."""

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
    # The kernel has no weights to show to a probe, and on a CPU its backward pass in bf16 is the slower one.
    watched = probe.watches("dots", "scaled", "mask", "scores", "weights")
    slower = q.requires_grad and q.is_cpu and q.dtype == torch.bfloat16
    keys = 1 << k.shape[2].bit_length()
    if watched or slower or not agrees(score, keys, q.shape[-1], torch.is_grad_enabled()):
        return attention(q, k, v, mask, score, probe)
    return F.scaled_dot_product_attention(q, k, v, mask, scale=SCALES[score])


@cache
def agrees(score: Score, keys: int, d_k: int, training: bool) -> bool:
    """Whether `attention` is still equation 1 for about this many keys.

    Equal results on a random input are not enough: an edit such as a cap on the scores may show only on
    other inputs. So the function must also run the operations of equation 1, and no others.
    """
    if score not in SCALES:
        return False
    q, k, v = torch.randn(3, 2, 4, keys, d_k, generator=torch.Generator().manual_seed(0))
    q, mask = (
        q[:, :, -8:],
        additive(torch.ones(keys, keys, dtype=torch.bool).tril()[None, None, -8:], q.dtype),
    )
    try:
        with _Recorder() as recorder:
            plain = attention(q, k, v, mask, score)
    except (RuntimeError, IndexError):  # an edit may count on the model's own shapes
        return False
    fused = F.scaled_dot_product_attention(q, k, v, mask, scale=SCALES[score])
    return recorder.operations in OPERATIONS and torch.allclose(plain, fused, atol=1e-4)


class _Recorder(TorchFunctionMode):
    """Lists the torch operations that run, leaving out those that only read a shape or transpose."""

    def __init__(self) -> None:
        self.operations: list[str] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func.__name__ != "__get__":
            self.operations.append(func.__name__)
        return func(*args, **(kwargs or {}))
