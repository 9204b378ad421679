"""Other ways than the paper's sinusoids to tell a model where each piece stands."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from translator.model import positions as paper
from translator.model.config import MASKED, Config
from translator.model.probe import Probe


def other_encoding(config: Config) -> Callable[[Tensor, int], Tensor] | None:
    """What is added to the embeddings in the place of `sinusoids`, with the same arguments and shapes."""
    if config.positions == "learned":
        return LearnedPositions(config)
    return {"sinusoid": None, "sinusoid_halves": sines_then_cosines}.get(config.positions, no_positions)


def sines_then_cosines(positions: Tensor, d_model: int) -> Tensor:
    """The paper's sinusoids in Marian's order."""
    waves = paper.sinusoids(positions, d_model)
    return torch.cat([waves[..., 0::2], waves[..., 1::2]], dim=-1)


def no_positions(positions: Tensor, d_model: int) -> Tensor:
    return torch.zeros(*positions.shape, d_model, device=positions.device)


class LearnedPositions(nn.Module):
    """A learnt vector for each position (table 3, row E). Positions past the table's end share its last."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.table = nn.Embedding(260, config.d_model)

    def forward(self, positions: Tensor, d_model: int) -> Tensor:
        return self.table(positions.clamp(max=self.table.num_embeddings - 1))


class RelativePositions(nn.Module):
    """What acts inside self-attention, by how far a key is from its query: a window, T5's bias, or a rotation."""

    def __init__(self, config: Config, causal: bool) -> None:
        super().__init__()
        self.config, self.causal = config, causal
        self.table = (
            nn.Embedding(config.relative_buckets, config.heads) if config.positions == "relative" else None
        )

    def forward(self, x: Tensor, mask: Tensor, probe: Probe) -> tuple[Tensor, Probe]:
        """The self-attention mask and the probe that the layers above x (B, n, d_model) should get."""
        if probe.window is not None:
            distances = probe.distances(x).abs()[:, None]
            mask = torch.where(distances <= probe.window, mask, MASKED)
            if not self.causal and self.config.encoder == "attention":
                # Padding may now see no key at all, and the softmax of nothing is NaN. So it sees itself.
                mask = torch.where((mask == MASKED).all(dim=-1, keepdim=True) & (distances == 0), 0, mask)
        if self.table is not None:
            bias = self.table(self.buckets(probe.distances(x))).permute(0, 3, 1, 2).contiguous()
            mask = mask + probe("position_bias", bias)
        if self.config.positions == "rotary":
            angles = probe("position_angles", rotary_angles(probe.positions(x), self.config.d_k))
            # The rotation comes before all other hooks, so that they see the q and k that attention gets.
            rotation = "*.self_attention.[qk]", lambda name, vectors: rotate(vectors, angles)
            probe = replace(probe, hooks=(rotation, *probe.hooks))
        return mask, probe

    def buckets(self, distances: Tensor) -> Tensor:
        """T5 learns a number for each bucket. Near distances have one each, and far ones share ever wider ones."""
        # In the encoder, half of the buckets are for keys that come after the query.
        count = self.config.relative_buckets if self.causal else self.config.relative_buckets // 2
        size, near = distances.abs(), count // 2
        share = (size.clamp(min=near) / near).log() / math.log(self.config.relative_distance / near)
        far = (near + (share * (count - near)).long()).clamp(max=count - 1)
        bucket = torch.where(size < near, size, far)
        return bucket if self.causal else bucket + count * (distances > 0)


def rotary_angles(positions: Tensor, d_k: int) -> Tensor:
    """The angles of the paper's sinusoids: positions (n,) or (B, n) to (B, 1, n, d_k / 2)."""
    two_i = torch.arange(0, d_k, 2, device=positions.device)
    return torch.atleast_2d(positions)[:, None, :, None] / 10000 ** (two_i / d_k)


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Rotary positions (Su et al., 2021): turn each pair of numbers in a query or key (B, h, n, d_k) by its angle.

    The dot product of two turned vectors then depends on how far apart they stand, and not on where.
    """
    # A pair is a complex number, and to multiply by e^(i · angle) turns it.
    precise = x.to(torch.promote_types(x.dtype, angles.dtype))  # torch has no complex numbers in bf16.
    pairs = torch.view_as_complex(precise.contiguous().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(-2).to(x.dtype)
