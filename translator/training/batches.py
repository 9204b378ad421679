"""Batches: which pairs come next, and their tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from translator import fast
from translator.code import is_shipped
from translator.fast.packing import Ints, Packer, by_length, row_widths
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer
from translator.training.data import Examples

NO_LABEL = -100  # F.cross_entropy skips this label


class Batch(NamedTuple):
    source: Tensor  # (B, S) piece ids:                      the  cat  <end>
    target: Tensor  # (B, T), which the decoder reads:       <start>  le    chat
    labels: Tensor  # (B, T), which it should write:         le       chat  <end>
    roles: Tensor  # (B, S): which source pieces are a PRONOUN, its REFERENT and so on; see data.py
    probe: Probe = NO_PROBE  # for the forward pass
    extra_losses: Sequence[Tensor] = ()  # which that probe collects; see guidance.py


class Batcher:
    def __init__(self, examples: Examples, model: Transformer, seed: int = 0) -> None:
        self.examples, self.config, self.device, self.seed = (
            examples,
            model.config,
            model.embedding.device,
            seed,
        )
        self.packs = fast.enabled("packing") and is_shipped(model)
        self.widths = row_widths(examples.lengths)
        self._epoch, self._order = -1, np.zeros(0, np.int64)

    def draw(self, already_drawn: int, pieces: int) -> list[int]:
        """The next pairs, with about `pieces` target pieces in all. Each epoch has its own random order."""
        pairs: list[int] = []
        while pieces > 0:
            epoch, index = divmod(already_drawn + len(pairs), len(self.examples))
            if epoch != self._epoch:
                self._epoch = epoch
                self._order = np.random.default_rng([self.seed, epoch]).permutation(len(self.examples))
            pairs.append(int(self._order[index]))
            pieces -= int(self.examples.lengths[pairs[-1], 1])
        return pairs

    def padded(self, pairs: Sequence[int]) -> Batch:
        """One pair in each row, filled up with padding to the length of the longest."""
        examples, config = self.examples, self.config

        def rows(values: Ints, side: int, filler: int) -> Tensor:
            """The sources (side 0) or the targets (side 1) among `values`."""
            starts, lengths = examples.starts[pairs, side, None], examples.lengths[pairs, side, None]
            columns = np.arange(lengths.max())
            grid = np.where(columns < lengths, values.take(starts + columns, mode="clip"), filler)
            return torch.from_numpy(grid).to(self.device, torch.long)

        target = rows(examples.ids, 1, config.pad_id).roll(1, dims=1)  # "shifted right" in figure 1
        target[:, 0] = config.start_id
        source, roles = rows(examples.ids, 0, config.pad_id), rows(examples.roles, 0, 0)
        return Batch(source, target, rows(examples.ids, 1, NO_LABEL), roles)

    def batches(self, pairs: Sequence[int]) -> list[Batch]:
        """The same pairs as `padded` gives, with the same loss, but with far less padding to compute on."""
        if not self.packs:
            return [self.padded(pairs)]
        if self.config.encoder != "attention":  # It would read across the pairs of a row.
            return [self.padded(part) for part in by_length(pairs, self.examples.lengths)]
        batch, packer = self.padded(pairs), Packer(self.examples.lengths[pairs], self.widths, self.device)
        source, roles = packer.pack(0, batch.source, self.config.pad_id), packer.pack(0, batch.roles, 0)
        target, labels = (
            packer.pack(1, batch.target, self.config.pad_id),
            packer.pack(1, batch.labels, NO_LABEL),
        )
        return [Batch(source, target, labels, roles, packer.probe())]
