"""The key-value cache. Earlier positions never see later ones, so their keys and values never change."""

import torch.nn.functional as F
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


class Cache:
    """The keys and values that the decoder's attention blocks have computed so far."""

    def __init__(self) -> None:
        self.length = 0  # how many target pieces the decoder has read; the tensors may have room for more
        self.target: dict[nn.Module, KeysAndValues] = {}  # of self-attention; they grow at every step
        self.source: dict[nn.Module, KeysAndValues] = {}  # of cross-attention; they are computed once

    def extend(self, block: nn.Module, k: Tensor, v: Tensor) -> KeysAndValues:
        """Append the new pieces' k and v (B, h, T, d_k), and return those of all pieces."""
        keys, values = self.target.get(block, (k[:, :, :0], v[:, :, :0]))
        if (missing := self.length - keys.shape[2]) > 0:
            keys, values = F.pad(keys, (0, 0, 0, missing)), F.pad(values, (0, 0, 0, missing))
        self.target[block] = keys, values
        new = slice(self.length - k.shape[2], self.length)
        keys[:, :, new], values[:, :, new] = k, v
        return keys[:, :, : self.length], values[:, :, : self.length]
