"""Batches with several pairs packed into each row.

Little is padding, though pairs come in random order, and all batches have one shape, for which the
matrix library builds its kernels once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from translator.model.config import Config
from translator.training.examples import Examples


class Side(NamedTuple):
    """Three (rows, width) tensors."""

    ids: Tensor
    pair: Tensor  # which of the batch's pairs a piece belongs to; -1 on padding
    positions: Tensor  # counted from the start of its own sentence


class Batch(NamedTuple):
    source: Side
    target: Side  # the decoder's input, which begins with the start id
    labels: Tensor  # (rows, width): the piece that follows each of the target's
    links: Tensor  # (n, 4): a row, a pronoun's column, and the range of its referent's columns


class Plan(NamedTuple):
    """Where the pairs of one batch go."""

    pairs: list[int]
    places: list[tuple[int, int, int]]  # a row, and the first source and target columns
    rows: int
    widths: tuple[int, int]


@dataclass
class Place:
    """How far the endless stream of pairs has been read. It is all that resuming needs."""

    cursor: int = 0
    waiting: list[int] = field(default_factory=list)  # read, but the last batch had no room


class Packer:
    def __init__(self, examples: Examples, pieces: int, seed: int, place: Place) -> None:
        self.examples, self.seed, self.place = examples, seed, place
        # Attention's cost grows with a row's width, so it is just enough to pack well and fit nearly any pair.
        means = examples.lengths.mean(axis=0)
        per_row = max(2.5, np.quantile((examples.lengths / means).max(axis=1), 0.998))
        source, target = (4 * math.ceil(per_row * mean / 4) for mean in means)
        self.rows, self.widths = math.ceil(pieces / target), (source, target)
        self._epoch, self._order = -1, np.zeros(0, np.int64)

    def next(self) -> Plan:
        pool = self.place.waiting
        source, target = self.examples.lengths[pool].sum(axis=0).tolist()
        while source < self.rows * self.widths[0] and target < self.rows * self.widths[1]:
            pool.append(self._draw())
            more = self.examples.lengths[pool[-1]].tolist()
            source, target = source + more[0], target + more[1]
        plan, self.place.waiting = self.pack(pool)
        return plan

    def pack(self, pool: Sequence[int]) -> tuple[Plan, list[int]]:
        """Put each pair, longest first, in the first row with room. Returns also those left over."""
        lengths = self.examples.lengths[pool]
        stretch = math.ceil((lengths / self.widths).max())  # a long pair makes the rows fewer and wider
        wide, long = stretch * self.widths[0], stretch * self.widths[1]
        plan = Plan([], [], math.ceil(self.rows / stretch), (wide, long))
        filled, left = [(0, 0)] * plan.rows, []
        for pair, (source, target) in sorted(
            zip(pool, lengths.tolist(), strict=True), key=lambda p: -sum(p[1])
        ):
            for row, (s, t) in enumerate(filled):
                if s + source <= wide and t + target <= long:
                    plan.pairs.append(pair)
                    plan.places.append((row, s, t))
                    filled[row] = s + source, t + target
                    break
            else:
                left.append(pair)
        return plan, left

    def _draw(self) -> int:
        epoch, index = divmod(self.place.cursor, len(self.examples))
        if epoch != self._epoch:
            self._epoch = epoch
            self._order = np.random.default_rng([self.seed, epoch]).permutation(len(self.examples))
        self.place.cursor += 1
        return int(self._order[index])


def build(plan: Plan, examples: Examples, config: Config, device: torch.device) -> Batch:
    places = np.array(plan.places)

    def side(which: int) -> Side:
        lengths = examples.lengths[plan.pairs, which]
        pair = np.arange(len(lengths)).repeat(lengths)
        positions = np.arange(len(pair)) - (lengths.cumsum() - lengths)[pair]
        ids = examples.ids[examples.starts[plan.pairs, which][pair] + positions]
        grid = np.empty((3, plan.rows, plan.widths[which]), np.int64)
        grid[0], grid[1], grid[2] = config.pad_id, -1, 0
        grid[:, places[pair, 0], places[pair, 1 + which] + positions] = ids, pair, positions
        return Side(*torch.from_numpy(grid).to(device))

    target = side(1)
    shifted = target.ids.roll(1, dims=1).masked_fill(target.positions == 0, config.start_id)
    links = [
        (row, *(column + piece for piece in examples.links[pair]))
        for pair, (row, column, _) in zip(plan.pairs, plan.places, strict=True)
        if pair in examples.links
    ]
    link_tensor = torch.tensor(links, dtype=torch.long, device=device).view(-1, 4)
    return Batch(side(0), target._replace(ids=shifted), target.ids, link_tensor)
