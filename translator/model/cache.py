"""The key-value cache. Earlier positions never see later ones, so their keys and values never change."""

import torch
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


class Cache:
    """The keys and values that the decoder's attention blocks have computed so far."""

    def __init__(self) -> None:
        self.length = 0  # how many target pieces the decoder has read
        self.target: dict[nn.Module, KeysAndValues] = {}  # of self-attention; they grow at every step
        self.source: dict[nn.Module, KeysAndValues] = {}  # of cross-attention; they are computed once

    def extend(self, block: nn.Module, k: Tensor, v: Tensor) -> KeysAndValues:
        """Append the new pieces' k and v (B, h, T, d_k), and return those of all pieces."""
        if block in self.target:
            old_k, old_v = self.target[block]
            k, v = torch.cat([old_k, k], dim=2), torch.cat([old_v, v], dim=2)
        self.target[block] = k, v
        return k, v
