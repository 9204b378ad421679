"""Attention and its masks (section 3.2). One function serves the encoder, the decoder and the link between."""

import math

import torch
from torch import Tensor, nn

from translator.model import variants
from translator.model.config import MASKED, Config
from translator.model.probe import Probe


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """Attention(Q, K, V) = softmax(QKᵀ / √d_k) V (equation 1).

    q is (B, h, Q, d_k), k and v are (B, h, K, d_k), and the result is (B, h, Q, d_k).
    `mask` (B, h, Q, K) is added to the scores: it is MASKED where a query may not look.
    """
    d_k = q.shape[-1]
    scores = q @ k.mT / math.sqrt(d_k) + mask
    weights = scores.softmax(dim=-1)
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
        # In the paper's model, these three change nothing.
        self.q_norm, self.k_norm = variants.qk_norm(config), variants.qk_norm(config)
        self.score = variants.score(config)

    def forward(self, x: Tensor, attended: Tensor, mask: Tensor, probe: Probe) -> Tensor:
        """x (B, Q, d_model) looks at `attended` (B, K, d_model), which in self-attention is x itself."""
        q = self.q_norm(probe("projected_q", split_heads(self.w_q(x), self.heads)))
        k = self.k_norm(probe("projected_k", split_heads(self.w_k(attended), self.heads)))
        v = split_heads(self.w_v(attended), self.heads)
        heads = probe.attend(attention, q, k, v, mask, self.score)  # This calls attention(q, k, v, mask).
        return self.w_o(join_heads(heads))


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(B, positions, h * d_k) to (B, h, positions, d_k)."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    """(B, h, positions, d_k) to (B, positions, h * d_k): the paper's Concat."""
    return x.transpose(1, 2).flatten(2)


def padding_mask(ids: Tensor, pad_id: int) -> Tensor:
    """No query may see padding. Piece ids (B, K) to (B, 1, 1, K), which is MASKED at padding and else 0."""
    return torch.where(ids == pad_id, MASKED, 0.0)[:, None, None, :]


def causal_mask(length: int) -> Tensor:
    """No query may see a later piece (section 3.2.3): (length, length), MASKED above the diagonal and else 0."""
    return torch.full((length, length), MASKED).triu(diagonal=1)
