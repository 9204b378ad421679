"""Attention treats its input as a set, so word order has to be put in (section 3.5)."""

import torch
from torch import Tensor


def sinusoids(positions: Tensor, d_model: int) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and cos at 2i + 1. (n,) to (n, d_model)."""
    two_i = torch.arange(0, d_model, 2, device=positions.device)
    angles = positions[..., None] / 10000 ** (two_i / d_model)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)
