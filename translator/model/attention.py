"""Attention and its masks (section 3.2). One function serves the encoder, the decoder and the link between."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from translator.model import variants
from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.probe import NO_PROBE, Probe

# The score of a key that is masked out. The paper has −∞; softmax turns this into exactly 0 too.
MASKED = -1e9

Score = Callable[[Tensor, Tensor, Probe], Tensor]


def scaled_dot_product(q: Tensor, k: Tensor, probe: Probe) -> Tensor:
    """QKᵀ / √d_k: how well each key fits each query, (B, h, Q, K)."""
    d_k = q.shape[-1]
    return probe("dots", q @ k.mT) / math.sqrt(d_k)


def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, score: Score = scaled_dot_product, probe: Probe = NO_PROBE
) -> Tensor:
    """Attention(Q, K, V) = softmax(QKᵀ / √d_k) V (equation 1).

    q is (B, h, Q, d_k), k and v are (B, h, K, d_k), and the result is (B, h, Q, d_k).
    `mask` is added to the (B, h, Q, K) scores: it is MASKED where a query may not look.
    """
    scores = probe("scaled", score(q, k, probe))
    scores = probe("scores", scores + probe("mask", mask))
    weights = probe("weights", scores.softmax(dim=-1))
    return weights @ v


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, where head_i = Attention(Q W_i^Q, K W_i^K, V W_i^V) (section 3.2.2)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        # Each matrix holds every head's projection side by side.
        width = config.heads * config.d_k
        self.w_q = nn.Linear(config.d_model, width, config.bias)
        self.w_k = nn.Linear(config.d_model, width, config.bias)
        self.w_v = nn.Linear(config.d_model, width, config.bias)
        self.w_o = nn.Linear(width, config.d_model, config.bias)
        self.q_norm, self.k_norm = variants.qk_norm(config), variants.qk_norm(config)  # not in the paper
        self.score: Score = scaled_dot_product if config.score == "scaled" else variants.score(config)

    def forward(
        self,
        x: Tensor,
        probe: Probe,
        mask: Tensor,
        memory: Tensor | None = None,
        cache: Cache | None = None,
        angles: Tensor | None = None,
    ) -> Tensor:
        """x (B, Q, d_model) attends to the encoder's `memory` (B, K, d_model), or without one to itself."""
        q = self.q_norm(probe("projected_q", self.split_heads(self.w_q(x))))
        if cache and self in cache.source:
            k, v = cache.source[self]
        else:
            attended = x if memory is None else memory
            k = self.k_norm(probe("projected_k", self.split_heads(self.w_k(attended))))
            v = self.split_heads(self.w_v(attended))
        if angles is not None:  # only with rotary positions
            q, k = variants.rotate(q, angles), variants.rotate(k, angles)
        if cache and memory is None:
            k, v = cache.extend(self, k, v)
        elif cache:
            cache.source[self] = k, v
        heads = attention(probe("q", q), probe("k", k), probe("v", v), mask, self.score, probe)
        return self.w_o(self.concat_heads(probe("heads", heads)))

    def split_heads(self, x: Tensor) -> Tensor:
        """(B, positions, h * d_k) to (B, h, positions, d_k)."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def concat_heads(self, x: Tensor) -> Tensor:
        """(B, h, positions, d_k) to (B, positions, h * d_k)."""
        return x.transpose(1, 2).flatten(2)


def padding_mask(ids: Tensor, pad_id: int) -> Tensor:
    """No query may see padding. Piece ids (B, K) to (B, 1, 1, K), which is true where a query may look."""
    return (ids != pad_id)[:, None, None, :]


def causal_mask(query_positions: Tensor, key_positions: Tensor) -> Tensor:
    """No query may see a later piece (section 3.2.3). Positions (B, Q) and (B, K) to (B, 1, Q, K)."""
    return key_positions[:, None, None, :] <= query_positions[:, None, :, None]


def mask_to_scores(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """A true-or-false mask as numbers to add to the scores: 0 where `visible`, and MASKED elsewhere."""
    return torch.where(visible, 0.0, MASKED).to(dtype)
