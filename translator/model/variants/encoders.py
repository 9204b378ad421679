"""What self-attention replaced (section 4): recurrent and convolutional encoder layers.

Each has about as many parameters as the attention layer that it stands in for.
The two mixers map x (B, S, d_model) to the same shape; `real` (B, S) is false on padding.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model import layers
from translator.model.config import MASKED, Config
from translator.model.probe import Probe


class LayerWithoutAttention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.mixer = Recurrence(config) if config.encoder == "rnn" else Convolution(config)
        self.add_norm_1 = layers.AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor, probe: Probe) -> Tensor:
        # The mask hides a piece from itself only if the piece is padding.
        real = mask[:, 0].expand(-1, x.shape[1], -1).diagonal(dim1=1, dim2=2) > MASKED / 2
        return self.add_norm_1(x, lambda x: self.mixer(x, real), probe.at("mixer"))


def _parameters_per_layer(config: Config) -> int:
    return config.d_model * (4 * config.heads * config.d_k + 2 * config.d_ff)


class Recurrence(nn.Module):
    """A bidirectional LSTM. A word reaches another through every step between them."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        d = config.d_model
        # The width n solves 8n(d + n) + 2nd = parameters: two LSTMs of four gates, and w_o.
        width = 8 * round((math.sqrt(100 * d * d + 32 * _parameters_per_layer(config)) - 10 * d) / 128)
        self.rightward = nn.LSTM(d, width, batch_first=True)
        self.leftward = nn.LSTM(d, width, batch_first=True)
        self.w_o = nn.Linear(2 * width, d, config.bias)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        # Each sentence is reversed within its own length, so that padding is always read last.
        steps = torch.arange(x.shape[1], device=x.device)
        mirror = torch.where(real, real.sum(dim=1, keepdim=True) - 1 - steps, steps)[..., None]
        leftward = self.leftward(x.take_along_dim(mirror, dim=1))[0].take_along_dim(mirror, dim=1)
        return self.w_o(torch.cat([self.rightward(x)[0], leftward], dim=-1))


class Convolution(nn.Module):
    """A gated convolution over three pieces. Each layer sees one piece further on each side."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = 8 * round(_parameters_per_layer(config) / (7 * config.d_model) / 8)
        self.kernel = nn.Linear(3 * config.d_model, 2 * width, config.bias)
        self.w_o = nn.Linear(width, config.d_model, config.bias)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        x = F.pad(x * real[..., None], (0, 0, 1, 1))
        neighbours = torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], dim=-1)
        return self.w_o(F.glu(self.kernel(neighbours)))
