"""The key-value cache. Earlier positions never see later ones, so their keys and values never change."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import torch.nn.functional as F
from torch import Tensor

from translator.model import attention
from translator.model.probe import Probe
from translator.model.probe.inside_attention import Inputs
from translator.model.transformer import Transformer

KeysAndValues = tuple[Tensor, Tensor]
EMPTY = -1  # in the place of a piece's id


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

    `positions` (B, K) and `mask` (B, 1, T, K) cover the cached pieces and then the new ones. A cell of `pieces`
    may be EMPTY. The others go through the decoder as one long row, so the result is (real pieces, d_model).
    """
    cache.length += pieces.shape[1]
    real = (pieces != EMPTY).flatten()
    cells, sources = real.nonzero()[:, 0], (real.cumsum(0) - 1).view_as(pieces)
    embedded = F.embedding(pieces.flatten()[cells], model.target_table)[None]
    # A memory of no pieces costs nothing to project, and the probe puts the cached keys in the place of its own.
    memory = embedded[:, :0] if memory is None else memory
    caching = _CachingProbe(
        probe.hooks, probe.window, path="decoder.", step=_Step(cache, positions, cells, sources)
    )
    memory_mask = attention.padding_mask(source, model.config.pad_id)
    return model.decoder(embedded, mask, memory, memory_mask, caching)[0]


class _Step(NamedTuple):
    cache: Cache
    positions: Tensor  # (B, K)
    cells: Tensor  # for each piece of the long row, its cell in the flattened grid (B, T)
    pieces: Tensor  # (B, T): for each cell, its piece in the long row; an empty cell repeats the one before


@dataclass(frozen=True, kw_only=True)
class _CachingProbe(Probe):
    """Matrix products see the long row. Attention sees the grid, since each sentence has keys of its own."""

    step: _Step

    def at(self, part: str | int) -> Self:
        return replace(self, path=f"{self.path}{part}.")

    def positions(self, x: Tensor) -> Tensor:
        return self.step.positions[:, -self.step.pieces.shape[1] :].flatten()[self.step.cells]

    def distances(self, x: Tensor) -> Tensor:
        places = self.step.positions
        return places[:, None, :] - places[:, -self.step.pieces.shape[1] :, None]

    def arrange(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Inputs:
        def grid(x: Tensor) -> Tensor:
            """(1, h, real pieces, d_k) to (B, h, T, d_k)."""
            rows = x[0].transpose(0, 1).index_select(0, self.step.pieces.flatten())
            return rows.unflatten(0, self.step.pieces.shape).transpose(1, 2)

        if "cross" in self.path:
            return grid(q), *self.step.cache.source.setdefault(self.path, (k, v)), mask
        return grid(q), *self.step.cache.extend(self.path, grid(k), grid(v)), mask

    def attend(self, *arguments: Any, **options: Any) -> Tensor:
        heads = super().attend(*arguments, **options).transpose(1, 2).flatten(0, 1)
        return heads.index_select(0, self.step.cells).transpose(0, 1)[None]
