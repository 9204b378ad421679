"""Batched beam search."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from translator.decoding.beam_cache import BeamCache
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer

Ban = Callable[[list[int]], list[int]]  # the pieces so far, to those that may not come next


class Hypothesis(NamedTuple):
    ids: list[int]  # without the start and end ids
    log_probability: float  # of those pieces and the end
    ended: bool = True  # false if the length limit cut it short

    @property
    def score(self) -> float:
        """The length penalty: each piece lowers a probability, so without the division the shortest would win."""
        return self.log_probability / (len(self.ids) + 1)

    @property
    def confidence(self) -> float:
        """The geometric mean of its pieces' probabilities."""
        return math.exp(self.score)


def pad(rows: Sequence[Sequence[int]], pad_id: int, device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[pad_id] * (width - len(row))] for row in rows], device=device)


@torch.inference_mode()
def beam_search(
    model: Transformer,
    sources: Sequence[Sequence[int]],
    limits: Sequence[int],
    beam: int,
    n_best: int = 1,
    probe: Probe = NO_PROBE,
    ban: Ban | None = None,
) -> list[list[Hypothesis]]:
    """The `n_best` translations of each source, best first, none longer than its limit."""
    config, device = model.config, model.embedding.device
    memory, real = model.encode(pad(sources, config.pad_id, device), probe)
    cache = BeamCache(len(sources), device)
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    active = list(range(len(sources)))  # the sentence in each row
    pieces = torch.full((len(sources), 1, 1), config.start_id, device=device)  # (B, beam, length)
    totals = torch.zeros(len(sources), 1, device=device)  # (B, beam) log probabilities

    while active:
        length = pieces.shape[2]
        logits = model.logits(model.decode(pieces[:, :, -1], memory, real, cache, probe))
        logits[..., config.pad_id] = logits[..., config.start_id] = -math.inf
        log_probs = logits.log_softmax(dim=-1)
        if length == 1:
            log_probs[..., config.end_id] = -math.inf
        if ban:
            for row, so_far in zip(log_probs.flatten(0, 1), pieces.flatten(0, 1).tolist(), strict=True):
                row[ban(so_far[1:])] = -math.inf

        gains, choices = top(log_probs, beam)
        totals, best = (totals[..., None] + gains).flatten(1).topk(min(beam, gains[0].numel()))
        parents, chosen = best // gains.shape[2], choices.flatten(1).gather(1, best)
        pieces = torch.cat([pieces.take_along_dim(parents[..., None], dim=1), chosen[..., None]], dim=2)
        cache.follow(parents)

        done = []
        for row, (sentence, ids, sums) in enumerate(
            zip(active, chosen.tolist(), totals.tolist(), strict=True)
        ):
            found, limit, hope = finished[sentence], limits[sentence], -math.inf
            for slot, (piece, total) in enumerate(zip(ids, sums, strict=True)):
                if piece == config.end_id and total > -math.inf:
                    found.append(Hypothesis(pieces[row, slot, 1:-1].tolist(), total))
                elif length < limit:
                    # A total can only fall, so this is the best score that it could still end with.
                    hope = max(hope, total / limit)
            if length >= limit and not found:
                found.append(Hypothesis(pieces[row, 0, 1:].tolist(), sums[0], ended=False))
            found.sort(key=lambda hypothesis: -hypothesis.score)
            done.append(hope <= (found[n_best - 1].score if len(found) >= n_best else -math.inf))
        totals = totals.masked_fill(chosen == config.end_id, -math.inf)
        if any(done):
            rows = cache.drop(done)
            active, pieces, totals, real = (
                [active[row] for row in rows],
                pieces[rows],
                totals[rows],
                real[rows],
            )
    return [found[:n_best] for found in finished]


def top(x: Tensor, count: int, block: int = 128) -> tuple[Tensor, Tensor]:
    """x.topk(count), but faster on a long last axis: the top values lie in the blocks with the top maxima."""
    blocks = x.shape[-1] // block
    if blocks <= 2 * count:
        return x.topk(min(count, x.shape[-1]))
    maxima = x[..., : blocks * block].unflatten(-1, (blocks, block)).amax(dim=-1)
    within = (maxima.topk(count).indices[..., None] * block + torch.arange(block, device=x.device)).flatten(
        -2
    )
    rest = torch.arange(blocks * block, x.shape[-1], device=x.device).expand(*x.shape[:-1], -1)
    candidates = torch.cat([within, rest], dim=-1)
    values, best = x.gather(-1, candidates).topk(count)
    return values, candidates.gather(-1, best)
