"""Attention (section 3.2). One function serves the encoder, the decoder and the link between them."""

import math

import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.probe import Tap, untouched


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, divisor: float, tap: Tap = untouched) -> Tensor:
    """Scaled dot-product attention, softmax(QKᵀ / √d_k) V (equation 1).

    q is (B, h, Q, d_k), k and v are (B, h, K, d_k), and the result is (B, h, Q, d_k).
    `mask` is added to the (B, h, Q, K) scores: hugely negative where a query may not look.
    """
    if tap is untouched:  # nobody is watching, so torch may do the four lines below in one kernel
        return F.scaled_dot_product_attention(q, k, v, mask, scale=1 / divisor)
    dots = tap("dots", q @ k.mT)
    scores = tap("scores", tap("scaled", dots / divisor) + tap("mask", mask))
    weights = tap("weights", scores.softmax(dim=-1))
    return weights @ v


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, where head_i = Attention(x W_i^Q, m W_i^K, m W_i^V)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        self.divisor = math.sqrt(config.d_k) if config.scale_scores else 1.0
        # Each matrix holds every head's projection side by side.
        width = config.heads * config.d_k
        self.w_q = nn.Linear(config.d_model, width, config.bias)
        self.w_k = nn.Linear(config.d_model, width, config.bias)
        self.w_v = nn.Linear(config.d_model, width, config.bias)
        self.w_o = nn.Linear(width, config.d_model, config.bias)
        self.q_norm = nn.LayerNorm(config.d_k, bias=False) if config.qk_norm else nn.Identity()
        self.k_norm = nn.LayerNorm(config.d_k, bias=False) if config.qk_norm else nn.Identity()

    def forward(
        self, x: Tensor, mask: Tensor, tap: Tap, memory: Tensor | None = None, cache: Cache | None = None
    ) -> Tensor:
        """x (B, Q, d_model) attends to `memory` (B, K, d_model), or without one to itself."""
        q = self.q_norm(tap("projected_q", self.split(self.w_q(tap("input", x)))))
        if cache is None:
            k, v = self.keys_and_values(x if memory is None else memory, tap)
        elif memory is None:
            k, v = cache.extend(self, *self.keys_and_values(x, tap))
        else:
            k, v = cache.once(self, lambda: self.keys_and_values(memory, tap))
        heads = tap("heads", attention(tap("q", q), tap("k", k), tap("v", v), mask, self.divisor, tap))
        return tap("output", self.w_o(heads.transpose(1, 2).flatten(2)))

    def keys_and_values(self, x: Tensor, tap: Tap) -> tuple[Tensor, Tensor]:
        return self.k_norm(tap("projected_k", self.split(self.w_k(x)))), self.split(self.w_v(x))

    def split(self, x: Tensor) -> Tensor:
        """(B, positions, h * d_k) to (B, h, positions, d_k)."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
