"""Several pairs in each row of a training batch, in the place of one pair and its padding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from translator.model.config import MASKED
from translator.model.probe import Probe
from translator.model.probe.inside_attention import Inputs

Ints = NDArray[np.integer]


def row_widths(lengths: Ints) -> tuple[int, int]:
    """The source's and the target's width for a corpus whose pairs have `lengths` (pairs, 2).

    Attention's cost grows with a row's width, so it is just enough to pack well and to fit nearly any pair.
    """
    means = lengths.mean(axis=0)
    pairs_in_a_row = max(2.5, np.quantile((lengths / means).max(axis=1), 0.998))
    source, target = (4 * math.ceil(pairs_in_a_row * mean / 4) for mean in means)
    return source, target


class Packer:
    """Gives each pair of one batch its place: longest first, each in the first row that has room."""

    def __init__(self, lengths: Ints, widths: tuple[int, int], device: torch.device) -> None:
        stretch = math.ceil((lengths / widths).max())  # a very long pair makes this batch's rows wider
        source_width, target_width = stretch * widths[0], stretch * widths[1]
        # A place is a row, and the first source and target columns in it.
        sizes, places, filled = lengths.tolist(), np.empty((len(lengths), 3), np.int64), [(0, 0)]
        for pair in np.argsort(-lengths.sum(axis=1), kind="stable").tolist():
            source, target = sizes[pair]
            fits = (
                row
                for row, (s, t) in enumerate(filled)
                if s + source <= source_width and t + target <= target_width
            )
            if (row := next(fits, len(filled))) == len(filled):
                filled.append((0, 0))
            places[pair] = row, *filled[row]
            filled[row] = filled[row][0] + source, filled[row][1] + target
        # For each side, three (rows, width) grids say which pair a cell holds, at which position, if any.
        # Padding counts as its row's first pair, because on a GPU a query that sees no key can get NaN gradients.
        self.grids = []
        for side, width in enumerate((source_width, target_width)):
            grid = np.zeros((3, len(filled), width), np.int64)
            first = np.flatnonzero(places[:, 1] == 0)
            grid[0, places[first, 0]] = first[:, None]
            pair = np.arange(len(lengths)).repeat(lengths[:, side])
            position = np.arange(len(pair)) - (lengths[:, side].cumsum() - lengths[:, side])[pair]
            grid[:, places[pair, 0], places[pair, 1 + side] + position] = pair, position, np.ones_like(pair)
            self.grids.append(torch.from_numpy(grid).to(device))

    def pack(self, side: int, padded: Tensor, filler: int) -> Tensor:
        """A tensor with one pair in each row, of the source (side 0) or the target (1), with its rows packed."""
        pair, position, used = self.grids[side]
        return torch.where(used.bool(), padded[pair, position], filler)

    def probe(self) -> "PackingProbe":
        (source, source_positions, _), (target, target_positions, _) = self.grids

        def apart(queries: Tensor, keys: Tensor) -> Tensor:
            return torch.where(queries[:, None, :, None] == keys[:, None, None, :], 0.0, MASKED)

        masks = dict(
            encoder=apart(source, source), decoder=apart(target, target), cross=apart(target, source)
        )
        return PackingProbe(places=(source_positions, target_positions), masks=masks)


@dataclass(frozen=True, kw_only=True)
class PackingProbe(Probe):
    """Keeps the pairs of a row apart: positions start again in each, and a query sees its own pair alone."""

    places: tuple[Tensor, Tensor]  # the positions (B, n) of the source's pieces and of the target's
    masks: dict[str, Tensor]  # (B, 1, Q, K), by the kind of attention

    def at(self, part: str | int) -> Self:
        return replace(self, path=f"{self.path}{part}.")

    def positions(self, x: Tensor) -> Tensor:
        source, target = self.places
        return target if self.path.startswith("decoder") else source

    def arrange(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Inputs:
        kind = "cross" if "cross" in self.path else self.path.partition(".")[0]
        return q, k, v, mask + self.masks[kind].to(mask)


def by_length(pairs: Sequence[int], lengths: Ints, most: int = 48) -> list[list[int]]:
    """For a model that can't be packed: the batch in parts of similar length, which need little padding."""
    ordered = sorted(pairs, key=lambda pair: lengths[pair].sum())
    return [part.tolist() for part in np.array_split(ordered, math.ceil(len(ordered) / most))]
