"""A key-value cache for beam search that never reorders.

The hypotheses of a sentence form a tree. Each step appends one new piece per hypothesis to the same row,
and a mask lets each see its own ancestors alone. So choosing survivors moves a mask, not keys and values,
and all hypotheses share one copy of the source.
"""

import torch
from torch import Tensor, nn

from translator.model.cache import Cache, KeysAndValues


class BeamCache(Cache):
    def __init__(self, sentences: int, device: torch.device) -> None:
        super().__init__()
        self.steps = 0
        self.positions = torch.zeros(0, dtype=torch.long, device=device)
        self.ancestors = torch.zeros(sentences, 1, 0, dtype=torch.bool, device=device)  # (B, beam, K)

    def advance(self, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
        itself = torch.eye(count, dtype=torch.bool, device=device).expand(len(self.ancestors), -1, -1)
        self.ancestors = torch.cat([self.ancestors, itself], dim=2)
        self.positions = torch.cat([self.positions, self.positions.new_full((count,), self.steps)])
        self.steps += 1
        self.length += count
        return self.positions, self.ancestors[:, None]

    def extend(self, block: nn.Module, k: Tensor, v: Tensor) -> KeysAndValues:
        start = self.length - k.shape[2]
        stores = self.target.get(block, (k[:, :, :0], v[:, :, :0]))
        if stores[0].shape[2] < self.length:  # grow in leaps, so that most steps copy only what is new
            room = start // 2 + 32 * k.shape[2]
            grown = [old.new_empty(*old.shape[:2], start + room, old.shape[3]) for old in stores]
            for new, old in zip(grown, stores, strict=True):
                new[:, :, :start] = old[:, :, :start]
            stores = self.target[block] = grown[0], grown[1]
        stores[0][:, :, start : self.length] = k
        stores[1][:, :, start : self.length] = v
        return stores[0][:, :, : self.length], stores[1][:, :, : self.length]

    def follow(self, parents: Tensor) -> None:
        """Let hypothesis j of each sentence continue hypothesis parents[:, j]."""
        self.ancestors = self.ancestors.take_along_dim(parents[..., None], dim=1)

    def drop(self, done: list[bool]) -> list[int]:
        """Forget finished sentences, and return the old row of each new one.

        The last rows move into the holes, so the others are not copied.
        """
        left = done.count(False)
        movers = (row for row in range(left, len(done)) if not done[row])
        rows = [next(movers) if done[row] else row for row in range(left)]
        moves = [(hole, row) for hole, row in enumerate(rows) if hole != row]
        for stores, used in ((self.target, self.length), (self.source, None)):
            for block, (k, v) in stores.items():
                for hole, row in moves:
                    k[hole, :, :used], v[hole, :, :used] = k[row, :, :used], v[row, :, :used]
                stores[block] = k[:left], v[:left]
        self.ancestors = self.ancestors[rows]
        return rows
