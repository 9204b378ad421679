"""The encoder's and decoder's layers (sections 3.1 and 3.3). Each maps (B, positions, d_model) to the same."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from translator.model import variants
from translator.model.attention import MultiHeadAttention
from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.probe import Probe


class EncoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.feed_forward = feed_forward(config)
        self.add_norm_1, self.add_norm_2 = AddAndNorm(config), AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor, probe: Probe, angles: Tensor | None) -> Tensor:
        attend = partial(self.self_attention, mask=mask, angles=angles)
        x = self.add_norm_1(x, attend, probe.at("self_attention"))
        return self.add_norm_2(x, self.feed_forward, probe.at("feed_forward"))


class DecoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.cross_attention = MultiHeadAttention(config)
        self.feed_forward = feed_forward(config)
        self.add_norm_1, self.add_norm_2, self.add_norm_3 = (AddAndNorm(config) for _ in range(3))

    def forward(
        self,
        x: Tensor,
        mask: Tensor,
        memory: Tensor,
        memory_mask: Tensor,
        probe: Probe,
        cache: Cache | None,
        angles: Tensor | None,
    ) -> Tensor:
        attend_to_target = partial(self.self_attention, mask=mask, cache=cache, angles=angles)
        attend_to_source = partial(self.cross_attention, mask=memory_mask, memory=memory, cache=cache)
        x = self.add_norm_1(x, attend_to_target, probe.at("self_attention"))
        x = self.add_norm_2(x, attend_to_source, probe.at("cross_attention"))
        return self.add_norm_3(x, self.feed_forward, probe.at("feed_forward"))


class AddAndNorm(nn.Module):
    """LayerNorm(x + Dropout(Sublayer(x))): the residual connection around every sublayer of figure 1."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.norm = layer_norm(config)
        self.dropout = nn.Dropout(config.dropout)
        self.norm_first = config.norm_first  # then it is x + Dropout(Sublayer(LayerNorm(x)))

    def forward(self, x: Tensor, sublayer: Callable[[Tensor, Probe], Tensor], probe: Probe) -> Tensor:
        sublayer_input = probe("input", self.norm(x) if self.norm_first else x)
        sublayer_output = probe("output", sublayer(sublayer_input, probe))
        x = probe("sum", x + self.dropout(sublayer_output))
        return probe("result", x if self.norm_first else self.norm(x))


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1 + b_1) W_2 + b_2, at each position separately (equation 2)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.activation = nn.ReLU() if config.activation == "relu" else variants.activation(config)
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        hidden = self.activation(self.w_1(x))
        return self.w_2(probe("hidden", hidden))


def feed_forward(config: Config) -> nn.Module:
    return variants.GatedFeedForward(config) if config.gated else FeedForward(config)


def layer_norm(config: Config) -> nn.Module:
    if config.norm != "layer":
        return variants.norm(config)
    return nn.LayerNorm(config.d_model, config.norm_eps, bias=config.bias)
