"""Beam search's decoder, with a key-value cache and batches that merge as their sentences finish."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from translator.fast.cache import EMPTY, Cache, decode_new_pieces
from translator.model.config import MASKED
from translator.model.probe import Probe
from translator.model.transformer import Transformer

HYPOTHESES = 224  # in a new batch at most
PIECES = 6144  # source pieces times the beam's width, in a new batch at most; this bounds the cache's memory
WIDE = 512  # A narrower model needs less memory for a hypothesis, and so its batches are twice as large.
STEPS = 8  # between two cleanings of the cache
FEW = 0.3  # the share of a batch at which it pauses


def cached_next_logits(
    model: Transformer, sources: Sequence[Sequence[int]], beams: Sequence[Any], probe: Probe
) -> Iterator[tuple[list[Any], Tensor]]:
    """`next_logits` of decoding/search.py, where the decoder reads only the newest piece of each hypothesis.

    Small matrix products are slow, so a batch that has mostly finished pauses, and new sentences begin. It joins
    them once their cache is as long as its own, since a shorter one would be padded (Yang et al., 2020).
    """
    waiting = deque(zip(sources, beams, strict=True))
    paused: Batch | None = None
    factor = 1 if model.config.d_model >= WIDE else 2
    while waiting:
        # The sources come longest first.
        room = max(1, factor * min(HYPOTHESES, PIECES // len(waiting[0][0])) // beams[0].width)
        size = math.ceil(len(waiting) / math.ceil(len(waiting) / room))  # so that the last batch is not tiny
        batch = Batch.start(model, [waiting.popleft() for _ in range(size)], probe)
        yield from batch.run(model, probe, steps=1)
        while True:
            running = [batch] if batch.beams else []
            if paused and (len(batch.beams) <= FEW * size or batch.has_caught_up_with(paused)):
                running, paused = [*running, paused], None
            if not running:
                break
            batch = merge(model, running)
            if waiting and len(batch.beams) <= FEW * size:
                paused = batch
                break
            yield from batch.run(model, probe, STEPS)


@dataclass
class Batch:
    """Sentences that are decoded together, one in each row. They need not have begun at the same step.

    All hypotheses of a sentence share its row of the cache. Each step appends one piece for each, and a mask
    lets a piece see only the earlier pieces of its own hypothesis. So when the search picks its survivors,
    only that mask is reordered, and no keys or values are copied. The decoder's T axis holds the hypotheses.
    """

    beams: list[Any]
    source: Tensor  # (B, S)
    memory: Tensor | None  # (B, S, d_model), until the first step has put its keys and values in the cache
    cache: Cache
    positions: Tensor  # (B, K), of the pieces in the cache
    ancestors: Tensor  # (B, hypotheses, K): which of those pieces each hypothesis is made of

    @classmethod
    def start(cls, model: Transformer, new: Sequence[tuple[Sequence[int], Any]], probe: Probe) -> "Batch":
        rows = [torch.tensor(ids, device=model.embedding.device) for ids, _ in new]
        source = pad_sequence(rows, batch_first=True, padding_value=model.config.pad_id)
        positions = source.new_empty(len(new), 0)  # The cache holds no piece yet.
        ancestors = positions[:, None].bool()
        beams = [beam for _, beam in new]
        return cls(beams, source, model.encode(source, probe), Cache(), positions, ancestors)

    def run(self, model: Transformer, probe: Probe, steps: int) -> Iterator[tuple[list[Any], Tensor]]:
        for _ in range(steps):
            if self.beams:
                yield self.beams, self.step(model, probe)
                self.drop_finished()

    def step(self, model: Transformer, probe: Probe) -> Tensor:
        """Logits (hypotheses, vocabulary) for the piece after each live hypothesis."""
        width, device = max(len(beam.live) for beam in self.beams), self.source.device
        start = model.config.start_id
        rows = [[(h.ids[-1] if h.ids else start, len(h.ids), h.parent) for h in b.live] for b in self.beams]
        rows = [row + [(EMPTY, *row[0][1:])] * (width - len(row)) for row in rows]
        newest, positions, parents = torch.tensor(rows, device=device).unbind(dim=-1)
        itself = torch.eye(width, dtype=torch.bool, device=device).expand(len(rows), -1, -1)
        self.ancestors = torch.cat([self.ancestors.take_along_dim(parents[..., None], dim=1), itself], dim=2)
        self.positions = torch.cat([self.positions, positions], dim=1)
        mask = torch.where(self.ancestors[:, None], 0.0, MASKED)
        self.ancestors &= (newest != EMPTY)[..., None]  # so that the next cleaning drops an empty cell's keys
        x = decode_new_pieces(
            model, newest, self.positions, mask, self.memory, self.source, self.cache, probe
        )
        self.memory = None
        return model.logits(x, probe)

    def drop_finished(self) -> None:
        """The last rows move into the holes that finished sentences leave, so the others are not copied."""
        live = [row for row, beam in enumerate(self.beams) if beam.live]
        if len(live) == len(self.beams):
            return
        rows = [row if self.beams[row].live else live.pop() for row in range(len(live))]
        moves = [(hole, row) for hole, row in enumerate(rows) if hole != row]
        for stores, used in ((self.cache.target, self.cache.length), (self.cache.source, None)):
            for block, (k, v) in stores.items():
                for hole, row in moves:
                    k[hole, :, :used], v[hole, :, :used] = k[row, :, :used], v[row, :, :used]
                stores[block] = k[: len(rows)], v[: len(rows)]
        self.beams = [self.beams[row] for row in rows]
        self.source, self.positions, self.ancestors = (
            self.source[rows],
            self.positions[rows],
            self.ancestors[rows],
        )

    def has_caught_up_with(self, other: "Batch") -> bool:
        """Whether merging the two would add little padding to this one."""
        return self.cache.length >= other.cache.length and 2 * self.source.shape[1] >= other.source.shape[1]

    def source_lengths(self, model: Transformer) -> Tensor:
        return (self.source != model.config.pad_id).sum(dim=1)


def merge(model: Transformer, batches: list[Batch]) -> Batch:
    """One batch of all their rows, without the pieces of hypotheses that have died. It empties their caches."""
    beams = [beam for batch in batches for beam in batch.beams]
    source_length = max(int(batch.source_lengths(model).max()) for batch in batches)
    in_use = [batch.ancestors.any(dim=1) for batch in batches]
    length, width = max(int(used.sum(dim=1).max()) for used in in_use), beams[0].width
    # Which of its old columns each row keeps: those in use, and then any others, which stay masked.
    columns = [_fit(used.byte().argsort(dim=1, descending=True, stable=True), 1, length) for used in in_use]
    positions, ancestors = [], []
    for batch, kept in zip(batches, columns, strict=True):
        positions.append(batch.positions.gather(1, kept))
        visible = batch.ancestors.take_along_dim(kept[:, None, : batch.cache.length], dim=2)
        ancestors.append(_fit(_fit(visible, 2, length), 1, width))
    cache = Cache()
    cache.length = length
    columns = [_fit(kept, 1, length + STEPS * width) for kept in columns]  # with room for the steps to come
    # Each block's old tensors are freed before the next block is copied, so the cache is never held twice.
    for block in list(batches[0].cache.target):
        k, v = zip(*(batch.cache.target.pop(block) for batch in batches), strict=True)
        cache.target[block] = _gather(k, columns), _gather(v, columns)
    for block in list(batches[0].cache.source):
        k, v = zip(*(batch.cache.source.pop(block) for batch in batches), strict=True)
        # QKᵀ is twice as fast when it is Kᵀ that lies in memory row by row.
        keys = _stack([part.mT for part in k], 3, source_length).mT
        cache.source[block] = keys, _stack(v, 2, source_length)
    source = torch.cat([_fit(batch.source, 1, source_length, model.config.pad_id) for batch in batches])
    return Batch(beams, source, None, cache, torch.cat(positions), torch.cat(ancestors))


def _fit(x: Tensor, dim: int, size: int, filler: int = 0) -> Tensor:
    """x, cut or padded to `size` along `dim`."""
    return F.pad(x, (0, 0) * (x.ndim - 1 - dim) + (0, size - x.shape[dim]), value=filler)


def _stack(parts: Sequence[Tensor], dim: int, size: int) -> Tensor:
    """The rows of all `parts` in one tensor, each cut or padded to `size` along `dim`."""
    shape = parts[0].shape
    whole = parts[0].new_empty(sum(map(len, parts)), *shape[1:dim], size, *shape[dim + 1 :])
    for part, rows in zip(parts, whole.split([len(part) for part in parts]), strict=True):
        kept = min(size, part.shape[dim])
        rows.narrow(dim, 0, kept).copy_(part.narrow(dim, 0, kept))
        rows.narrow(dim, kept, size - kept).zero_()
    return whole


def _gather(parts: Sequence[Tensor], columns: Sequence[Tensor]) -> Tensor:
    """The rows of all `parts` (B, h, K, d_k) in one tensor, each with its own `columns` (B, n) of K."""
    _, heads, _, d_k = parts[0].shape
    whole = parts[0].new_empty(sum(map(len, parts)), heads, columns[0].shape[1], d_k)
    for part, kept, rows in zip(parts, columns, whole.split([len(part) for part in parts]), strict=True):
        # index_select copies whole vectors, and is several times as fast as gather, which copies numbers.
        firsts = torch.arange(len(part) * heads, device=part.device).view(-1, heads, 1) * part.shape[2]
        torch.index_select(part.flatten(0, 2), 0, (firsts + kept[:, None]).flatten(), out=rows.view(-1, d_k))
    return whole
