"""The key-value cache. Earlier positions never see later ones, so their keys and values never change."""

from dataclasses import dataclass, replace
from typing import Self

import torch.nn.functional as F
from torch import Tensor

from translator.model import attention
from translator.model.probe import Probe
from translator.model.transformer import Transformer

KeysAndValues = tuple[Tensor, Tensor]


class Cache:
    """The keys and values that the decoder's attention blocks have computed so far, by each block's name."""

    def __init__(self) -> None:
        self.length = 0  # how many target pieces the decoder has read; the tensors may have room for more
        self.target: dict[str, KeysAndValues] = {}  # of self-attention; they grow at every step
        self.source: dict[str, KeysAndValues] = {}  # of cross-attention; they are computed once

    def extend(self, block: str, k: Tensor, v: Tensor) -> KeysAndValues:
        """Append the new pieces' k and v (B, h, T, d_k), and return those of all pieces."""
        keys, values = self.target.get(block, (k[:, :, :0], v[:, :, :0]))
        if (missing := self.length - keys.shape[2]) > 0:
            keys, values = F.pad(keys, (0, 0, 0, missing)), F.pad(values, (0, 0, 0, missing))
        self.target[block] = keys, values
        new = slice(self.length - k.shape[2], self.length)
        keys[:, :, new], values[:, :, new] = k, v
        return keys[:, :, : self.length], values[:, :, : self.length]


def decode_new_pieces(
    model: Transformer,
    pieces: Tensor,
    positions: Tensor,
    mask: Tensor,
    memory: Tensor | None,
    source: Tensor,
    cache: Cache,
    probe: Probe,
) -> Tensor:
    """`model.decode` for the new `pieces` (B, T) alone. Only the first call needs the `memory`.

    `positions` (B, K) and `mask` (B, 1, T, K) cover the cached pieces and then the new ones.
    """
    cache.length += pieces.shape[1]
    embedded = F.embedding(pieces, model.target_table)
    # A memory of no pieces costs nothing to project, and the probe puts the cached keys in the place of its own.
    memory = embedded[:, :0] if memory is None else memory
    caching = _CachingProbe(probe.hooks, probe.window, path="decoder.", cache=cache, places=positions)
    return model.decoder(embedded, mask, memory, attention.padding_mask(source, model.config.pad_id), caching)


@dataclass(frozen=True, kw_only=True)
class _CachingProbe(Probe):
    cache: Cache
    places: Tensor

    def at(self, part: str | int) -> Self:
        return replace(self, path=f"{self.path}{part}.")

    def positions(self, x: Tensor) -> Tensor:
        return self.places[:, -x.shape[1] :]

    def distances(self, x: Tensor) -> Tensor:
        return self.places[:, None, :] - self.positions(x)[:, :, None]

    def keys_in_view(self, k: Tensor, v: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if "cross" in self.path:
            return *self.cache.source.setdefault(self.path, (k, v)), mask
        return *self.cache.extend(self.path, k, v), mask
