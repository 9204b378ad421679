"""Parts that the paper does not have. A field of the config puts each in the place of the paper's own."""

import math
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.config import Config
from translator.model.positions import sinusoids
from translator.model.probe import Probe


def score(config: Config) -> Callable[[Tensor, Tensor, Probe], Tensor]:
    return (
        AdditiveScore(config)
        if config.score == "additive"
        else {"dot": dot_product, "cosine": cosine}[config.score]
    )


def dot_product(q: Tensor, k: Tensor, probe: Probe) -> Tensor:
    """QKᵀ, not divided by √d_k, as in T5."""
    return probe("dots", q @ k.mT)


def cosine(q: Tensor, k: Tensor, probe: Probe) -> Tensor:
    """The cosine of the angle between q and k. It lies from −1 to 1, so the weights can't be sharp."""
    return probe("dots", F.normalize(q, dim=-1) @ F.normalize(k, dim=-1).mT)


class AdditiveScore(nn.Module):
    """w · tanh(q + k), with a learnt vector w for each head (Bahdanau et al., 2015)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w = nn.Parameter(nn.init.normal_(torch.empty(config.heads, config.d_k, 1), std=config.d_k**-0.5))

    def forward(self, q: Tensor, k: Tensor, probe: Probe) -> Tensor:
        pairs = torch.tanh(q[:, :, :, None] + k[:, :, None])  # (B, h, Q, K, d_k)
        return probe("dots", (pairs.flatten(2, 3) @ self.w).view(pairs.shape[:-1]))


def positions(config: Config) -> Callable[[Tensor], Tensor]:
    """What is added to the embeddings: positions (B, n) to (B, n, d_model)."""
    if config.positions == "learned":
        return LearnedPositions(config)
    return partial(sines_then_cosines if config.positions == "sinusoid_halves" else zeros, config.d_model)


def sines_then_cosines(d_model: int, positions: Tensor) -> Tensor:
    """The paper's sinusoids in Marian's order."""
    waves = sinusoids(positions, d_model)
    return torch.cat([waves[..., 0::2], waves[..., 1::2]], dim=-1)


def zeros(d_model: int, positions: Tensor) -> Tensor:
    return torch.zeros(*positions.shape, d_model, device=positions.device)


class LearnedPositions(nn.Module):
    """A learnt vector for each position (table 3, row E). Positions past the table's end share its last."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.table = nn.Embedding(260, config.d_model)

    def forward(self, positions: Tensor) -> Tensor:
        return self.table(positions.clamp(max=self.table.num_embeddings - 1))


def rotary_angles(d_k: int, positions: Tensor) -> Tensor:
    """The angles of the paper's sinusoids: positions (B, n) to (B, 1, n, d_k / 2)."""
    return positions[:, None, :, None] / 10000 ** (torch.arange(0, d_k, 2, device=positions.device) / d_k)


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Rotary positions (Su et al., 2021): turn each pair of numbers in a query or key (B, h, n, d_k) by its angle.

    The dot product of two turned vectors then depends on how far apart they stand, and not on where.
    """
    even, odd, cos, sin = x[..., 0::2], x[..., 1::2], angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    return torch.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1).flatten(-2)


class RelativeBias(nn.Module):
    """T5's positions: each head adds a learnt number to a score, by how far the key is from the query."""

    def __init__(self, config: Config, causal: bool) -> None:
        super().__init__()
        self.table = nn.Embedding(config.relative_buckets, config.heads)
        self.causal = causal  # otherwise half of the buckets are for keys that come after the query
        self.buckets = config.relative_buckets if causal else config.relative_buckets // 2
        self.farthest = config.relative_distance

    def forward(self, distances: Tensor) -> Tensor:
        """Key position minus query position (B, Q, K), to a bias (B, h, Q, K)."""
        size = distances.abs()
        # Near distances have a bucket each; far ones share buckets that widen geometrically.
        near = self.buckets // 2
        share = (size.clamp(min=near) / near).log() / math.log(self.farthest / near)
        far = (near + (share * (self.buckets - near)).long()).clamp(max=self.buckets - 1)
        bucket = torch.where(size < near, size, far)
        if not self.causal:
            bucket = bucket + self.buckets * (distances > 0)
        return self.table(bucket).permute(0, 3, 1, 2).contiguous()


def qk_norm(config: Config) -> nn.Module:
    return nn.LayerNorm(config.d_k, bias=False) if config.qk_norm else nn.Identity()


def norm(config: Config) -> nn.Module:
    """T5's RMS norm divides by the vector's size, and does not subtract its mean first."""
    return nn.RMSNorm(config.d_model, config.norm_eps) if config.norm == "rms" else nn.Identity()


def activation(config: Config) -> nn.Module:
    choices = {"relu": nn.ReLU(), "gelu": nn.GELU(), "gelu_tanh": nn.GELU("tanh"), "silu": nn.SiLU()}
    return choices[config.activation]


class GatedFeedForward(nn.Module):
    """Flan-T5's feed-forward: a second projection of x multiplies the hidden layer."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.activation = activation(config)
        self.gate = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        return self.w_2(probe("hidden", self.activation(self.w_1(x)) * self.gate(x)))
