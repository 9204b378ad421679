"""The key-value cache. Earlier positions never see later ones, so their keys and values never change."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


class Cache:
    """What one run of the decoder has computed so far, by attention block."""

    def __init__(self) -> None:
        self.length = 0
        self.target: dict[nn.Module, KeysAndValues] = {}
        self.source: dict[nn.Module, KeysAndValues] = {}

    def advance(self, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """Make room for `count` new pieces.

        Returns the positions of all pieces (K,), and which of them each new one may see (count, K).
        """
        self.length += count
        positions = torch.arange(self.length, device=device)
        return positions, positions <= positions[-count:, None]

    def extend(self, block: nn.Module, k: Tensor, v: Tensor) -> KeysAndValues:
        """Append the new pieces' k and v (B, h, count, d_k), and return those of all pieces."""
        if block in self.target:
            old_k, old_v = self.target[block]
            k, v = torch.cat([old_k, k], dim=2), torch.cat([old_v, v], dim=2)
        self.target[block] = k, v
        return k, v

    def once(self, block: nn.Module, compute: Callable[[], KeysAndValues]) -> KeysAndValues:
        """The source's k and v, which are the same at every step."""
        if block not in self.source:
            self.source[block] = compute()
        return self.source[block]
