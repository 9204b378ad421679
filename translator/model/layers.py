"""The encoder's and decoder's layers (sections 3.1 and 3.3). Each maps (B, positions, d_model) to the same."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model import attention, variants
from translator.model.config import Config
from translator.model.probe import Probe

Function = Callable[[Tensor], Tensor]


class EncoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = attention.MultiHeadAttention(config)
        self.feed_forward = variants.GatedFeedForward(config) if config.gated else FeedForward(config)
        self.add_norm_1, self.add_norm_2 = AddAndNorm(config), AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor, probe: Probe) -> Tensor:
        first, second = probe.at("self_attention"), probe.at("feed_forward")
        x = self.add_norm_1(x, lambda x: self.self_attention(x, x, mask, first), first)
        return self.add_norm_2(x, lambda x: self.feed_forward(x, second), second)


class DecoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = attention.MultiHeadAttention(config)
        self.cross_attention = attention.MultiHeadAttention(config)
        self.feed_forward = variants.GatedFeedForward(config) if config.gated else FeedForward(config)
        self.add_norm_1, self.add_norm_2, self.add_norm_3 = (AddAndNorm(config) for _ in range(3))

    def forward(self, x: Tensor, mask: Tensor, memory: Tensor, memory_mask: Tensor, probe: Probe) -> Tensor:
        first, second, third = map(probe.at, ("self_attention", "cross_attention", "feed_forward"))
        x = self.add_norm_1(x, lambda x: self.self_attention(x, x, mask, first), first)
        x = self.add_norm_2(x, lambda x: self.cross_attention(x, memory, memory_mask, second), second)
        return self.add_norm_3(x, lambda x: self.feed_forward(x, third), third)


def add_and_norm(x: Tensor, sublayer: Function, norm: Function, norm_first: bool) -> Tensor:
    """The residual connection around every sublayer of figure 1. The paper's is the second form."""
    if norm_first:
        return x + sublayer(norm(x))
    return norm(x + sublayer(x))


class AddAndNorm(nn.Module):
    """`add_and_norm`, with a norm of its own and with dropout on the sublayer's output (section 5.4)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.norm = make_norm(config)
        self.dropout = nn.Dropout(config.dropout)
        self.norm_first = config.norm_first

    def forward(self, x: Tensor, sublayer: Function, probe: Probe) -> Tensor:
        def with_dropout(x: Tensor) -> Tensor:
            return self.dropout(probe("output", sublayer(probe("input", x))))

        if self.norm_first:
            x = probe("sum", add_and_norm(x, with_dropout, self.norm, True))
        else:
            x = add_and_norm(x, with_dropout, lambda total: self.norm(probe("sum", total)), False)
        return probe("result", x)


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor | None, eps: float) -> Tensor:
    """gain · (x − mean) / √(variance + eps) + bias, with the mean and variance of each vector (Ba et al., 2016)."""
    return F.layer_norm(x, gain.shape, gain, bias, eps)


class LayerNorm(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(config.d_model))  # the gain
        self.bias = nn.Parameter(torch.zeros(config.d_model)) if config.bias else None
        self.eps = config.norm_eps

    def forward(self, x: Tensor) -> Tensor:
        return layer_norm(x, self.weight, self.bias, self.eps)


def make_norm(config: Config) -> nn.Module:
    return LayerNorm(config) if config.norm == "layer" else variants.other_norm(config)


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1 + b_1) W_2 + b_2, at each position separately (equation 2)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.activation = nn.ReLU() if config.activation == "relu" else variants.other_activation(config)
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = self.activation(self.w_1(x))
        return self.w_2(probe("hidden", hidden))
