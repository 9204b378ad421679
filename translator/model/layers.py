"""The encoder's and decoder's layers (sections 3.1 and 3.3). Each maps (B, positions, d_model) to the same."""

from collections.abc import Callable
from functools import partial

import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.attention import MultiHeadAttention
from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.probe import Tap

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
}


def make_norm(config: Config) -> nn.Module:
    if config.norm == "rms":
        return nn.RMSNorm(config.d_model, config.norm_eps)
    return nn.LayerNorm(config.d_model, config.norm_eps, bias=config.bias)


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1 + b_1) W_2 + b_2, at each position apart (equation 2)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.gate = nn.Linear(config.d_model, config.d_ff, config.bias) if config.gated else None
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)
        self.activation = ACTIVATIONS[config.activation]

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.w_1(x))
        return self.w_2(hidden if self.gate is None else hidden * self.gate(x))


class Residual(nn.Module):
    """LayerNorm(x + Dropout(Sublayer(x))): "Add & Norm" in figure 1."""

    def __init__(self, sublayer: nn.Module, config: Config) -> None:
        super().__init__()
        self.sublayer = sublayer
        self.norm = make_norm(config)
        self.dropout = nn.Dropout(config.dropout)
        self.norm_first = config.norm_first

    def forward(self, x: Tensor, *context: object) -> Tensor:
        if self.norm_first:
            return x + self.dropout(self.sublayer(self.norm(x), *context))
        return self.norm(x + self.dropout(self.sublayer(x, *context)))


class EncoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = Residual(MultiHeadAttention(config), config)
        self.feed_forward = Residual(FeedForward(config), config)

    def forward(self, x: Tensor, mask: Tensor, tap: Tap) -> Tensor:
        return self.feed_forward(self.self_attention(x, mask, tap))


class DecoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = Residual(MultiHeadAttention(config), config)
        self.cross_attention = Residual(MultiHeadAttention(config), config)
        self.feed_forward = Residual(FeedForward(config), config)

    def forward(
        self,
        x: Tensor,
        mask: Tensor,
        tap: Tap,
        memory: Tensor,
        memory_mask: Tensor,
        cross_tap: Tap,
        cache: Cache | None,
    ) -> Tensor:
        x = self.self_attention(x, mask, tap, None, cache)
        x = self.cross_attention(x, memory_mask, cross_tap, memory, cache)
        return self.feed_forward(x)
