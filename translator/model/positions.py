"""Attention treats its input as a set, so word order has to be put in (section 3.5)."""

import math

import torch
from torch import Tensor, nn

from translator.model.config import Config


def sinusoids(positions: Tensor, d_model: int, halves: bool = False) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and cos at 2i + 1: (..., n) to (..., n, d_model).

    With `halves`, all the sines come first, as in Marian.
    """
    two_i = torch.arange(0, d_model, 2, device=positions.device)
    angles = positions[..., None] / 10000 ** (two_i / d_model)
    return torch.stack([angles.sin(), angles.cos()], dim=-2 if halves else -1).flatten(-2)


class RelativeBias(nn.Module):
    """T5's way: each head adds a learnt number to a score, by how far the key is from the query."""

    def __init__(self, config: Config, both_ways: bool) -> None:
        super().__init__()
        self.table = nn.Embedding(config.relative_buckets, config.heads)
        self.both_ways = both_ways
        self.buckets = config.relative_buckets // 2 if both_ways else config.relative_buckets
        self.farthest = config.relative_distance

    def forward(self, offsets: Tensor) -> Tensor:
        """Key position minus query position (Q, K), to a bias (h, Q, K)."""
        distance = offsets.abs()
        # Near distances have a bucket each; far ones share buckets that widen geometrically.
        near = self.buckets // 2
        share = (distance.clamp(min=near) / near).log() / math.log(self.farthest / near)
        far = (near + (share * (self.buckets - near)).long()).clamp(max=self.buckets - 1)
        bucket = torch.where(distance < near, distance, far)
        if self.both_ways:
            bucket = bucket + self.buckets * (offsets > 0)
        return self.table(bucket).permute(2, 0, 1)
