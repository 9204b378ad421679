"""Quicker parts for beam search: a decoder with a key-value cache, and a top-k for long rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from translator.model.cache import Cache, KeysAndValues
from translator.model.probe import Probe
from translator.model.transformer import Packing, Transformer


def cached_next_logits(
    model: Transformer, source: Tensor, beams: Sequence[Any], probe: Probe
) -> Iterator[tuple[list[Any], Tensor]]:
    """`next_logits` of decoding/search.py, where the decoder reads only the newest piece of each hypothesis.

    All hypotheses of a sentence share one row of the cache. Each step appends one piece for each, and a mask
    lets a piece see only the earlier pieces of its own hypothesis. So when the search picks its survivors,
    only that mask is reordered, and no keys or values are copied. The decoder's T axis holds the hypotheses.
    """
    memory, cache, device, active = model.encode(source, probe), GrowingCache(), source.device, list(beams)
    positions = torch.zeros(1, 0, dtype=torch.long, device=device)  # (1, K), of the pieces in the cache
    ancestors = torch.zeros(len(active), 1, 0, dtype=torch.bool, device=device)  # (B, hypotheses, K)
    while active:
        width, length = max(len(beam.live) for beam in active), len(active[0].live[0].ids)
        # A beam with fewer hypotheses than the others repeats its first, and that result is not used.
        rows = [beam.live + beam.live[:1] * (width - len(beam.live)) for beam in active]
        newest = [[one.ids[-1] if length else model.config.start_id for one in row] for row in rows]
        parents = torch.tensor([[one.parent for one in row] for row in rows], device=device)
        itself = torch.eye(width, dtype=torch.bool, device=device).expand(len(rows), -1, -1)
        ancestors = torch.cat([ancestors.take_along_dim(parents[..., None], dim=1), itself], dim=2)
        positions = torch.cat([positions, positions.new_full((1, width), length)], dim=1)
        packing = Packing(target_positions=positions, target_visible=ancestors[:, None])
        x = model.decode(torch.tensor(newest, device=device), memory, source, probe, packing, cache)
        used = [row * width + slot for row, beam in enumerate(active) for slot in range(len(beam.live))]
        yield active, model.logits(x.flatten(0, 1)[used], probe)
        if not all(beam.live for beam in active):
            kept = cache.drop([not beam.live for beam in active])
            active, ancestors = [active[row] for row in kept], ancestors[kept]
            source, memory = source[kept], memory[kept]


class GrowingCache(Cache):
    """A cache with room to spare, so that most steps copy only what is new."""

    def extend(self, block: nn.Module, k: Tensor, v: Tensor) -> KeysAndValues:
        start = self.length - k.shape[2]
        stores = self.target.get(block, (k[:, :, :0], v[:, :, :0]))
        if stores[0].shape[2] < self.length:
            room = start // 2 + 32 * k.shape[2]
            grown = [old.new_empty(*old.shape[:2], start + room, old.shape[3]) for old in stores]
            for new, old in zip(grown, stores, strict=True):
                new[:, :, :start] = old[:, :, :start]
            stores = self.target[block] = grown[0], grown[1]
        stores[0][:, :, start : self.length] = k
        stores[1][:, :, start : self.length] = v
        return stores[0][:, :, : self.length], stores[1][:, :, : self.length]

    def drop(self, done: list[bool]) -> list[int]:
        """Forget finished sentences, and return the old row of each one that is left.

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
        return rows


def blockwise_topk(x: Tensor, count: int, block: int = 128) -> tuple[Tensor, Tensor]:
    """torch.topk(x, count) for x (n, vocabulary). The top values lie in the blocks with the top maxima."""
    blocks = x.shape[1] // block
    if blocks <= 2 * count:
        return x.topk(count)
    best_blocks = x[:, : blocks * block].unflatten(1, (blocks, block)).amax(dim=-1).topk(count).indices
    within = (best_blocks[..., None] * block + torch.arange(block, device=x.device)).flatten(1)
    rest = torch.arange(blocks * block, x.shape[1], device=x.device).expand(len(x), -1)
    candidates = torch.cat([within, rest], dim=1)
    values, best = x.gather(1, candidates).topk(count)
    return values, candidates.gather(1, best)
