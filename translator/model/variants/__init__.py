"""Parts that the paper does not have. A field of the config puts each in the place of the paper's own."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.config import Config
from translator.model.probe import Probe, Score


def score(config: Config) -> Score | None:
    """Another way to compare a query with a key than the paper's QKᵀ / √d_k."""
    if config.score == "additive":
        return AdditiveScore(config)
    return {"scaled": None, "dot": dot_score, "cosine": cosine_score}[config.score]


def dot_score(q: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """QKᵀ, not divided by √d_k, as in T5."""
    return q, k


def cosine_score(q: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The cosine of the angle between q and k. It lies from −1 to 1, so the weights can't be sharp."""
    return F.normalize(q, dim=-1), F.normalize(k, dim=-1)


class AdditiveScore(nn.Module):
    """w · tanh(q + k), with a learnt vector w for each head (Bahdanau et al., 2015)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w = nn.Parameter(nn.init.normal_(torch.empty(config.heads, config.d_k, 1), std=config.d_k**-0.5))

    def forward(self, q: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        pairs = torch.tanh(q[:, :, :, None] + k[:, :, None])  # (B, h, Q, K, d_k)
        scores = (pairs.flatten(2, 3) @ self.w).view(pairs.shape[:-1])
        # This score is no dot product, so it is given as its own product with the identity matrix.
        return scores, torch.eye(k.shape[2]).to(k).expand(*k.shape[:3], -1)


def qk_norm(config: Config) -> nn.Module:
    return nn.LayerNorm(config.d_k, bias=False) if config.qk_norm else nn.Identity()


def other_norm(config: Config) -> nn.Module:
    """T5's RMS norm divides by the vector's size, and does not subtract its mean first."""
    return nn.RMSNorm(config.d_model, config.norm_eps) if config.norm == "rms" else nn.Identity()


def other_activation(config: Config) -> nn.Module:
    choices = {"relu": nn.ReLU(), "gelu": nn.GELU(), "gelu_tanh": nn.GELU("tanh"), "silu": nn.SiLU()}
    return choices[config.activation]


class GatedFeedForward(nn.Module):
    """Flan-T5's feed-forward: a second projection of x multiplies the hidden layer."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.activation = other_activation(config)
        self.gate = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)

    def forward(self, x: Tensor, probe: Probe) -> Tensor:
        return self.w_2(probe("hidden", self.activation(self.w_1(x)) * self.gate(x)))
