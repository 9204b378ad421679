"""The loss of a packed batch: the model's own layers, under masks that keep a row's pairs apart."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.probe import Tap, untouched
from translator.model.transformer import Stack, Transformer, additive
from translator.training.batches import Batch, Side
from translator.training.loss import SmoothedCrossEntropy, guide_loss

GUIDE_WEIGHT = 1.0  # one pronoun's guidance counts as much as one target piece


class Objective(nn.Module):
    def __init__(self, model: Transformer, smoothing: float, guided: list[int] | None = None) -> None:
        super().__init__()
        self.model, self.smoothing, self.guided = model, smoothing, guided
        # Any tap turns the fused attention kernel off, and its backward pass is slow in bf16 on a CPU.
        plain = model.embedding.dtype == torch.bfloat16 and model.embedding.is_cpu
        self.tap: Tap = (lambda step, value: value) if plain else untouched

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The translation loss and the guide's loss, each summed over the batch."""
        model, source, target = self.model, batch.source, batch.target
        memory, guide = self.encode(source, batch.links)
        x, mask = self.begin(model.decoder, model.target_table, target, causal=True)
        memory_mask = additive(_same_pair(target, source), x)
        for layer in model.decoder.layers:
            x = layer(x, mask, self.tap, memory, memory_mask, self.tap, None)
        loss = SmoothedCrossEntropy.apply(
            model.decoder.finish(x).flatten(0, 1),
            model.output_table,
            model.output_bias,
            batch.labels.flatten(),
            target.pair.flatten() >= 0,
            self.smoothing,
        )
        return loss, GUIDE_WEIGHT * guide

    def encode(self, source: Side, links: Tensor) -> tuple[Tensor, Tensor]:
        model, guide = self.model, torch.zeros((), device=links.device)
        if model.config.encoder != "attention":
            return self.encode_apart(source), guide

        def watch(step: str, value: Tensor) -> Tensor:
            nonlocal guide
            if step == "weights" and self.guided:
                guide = guide_loss(value[:, self.guided[1] - 1], links)
            return value

        x, mask = self.begin(model.encoder, model.embedding, source, causal=False)
        for number, layer in enumerate(model.encoder.layers, start=1):
            x = layer(x, mask, watch if self.guided and number == self.guided[0] else self.tap)
        return model.encoder.norm(x), guide

    def encode_apart(self, source: Side) -> Tensor:
        """No mask stops a recurrence or a convolution, so these get one sentence a row, like with like."""
        real = source.pair >= 0
        pair, positions = source.pair[real], source.positions[real]
        lengths = pair.bincount()
        ids = source.ids.new_full((len(lengths), int(lengths.max()) + 8), self.model.config.pad_id)
        ids[pair, positions] = source.ids[real]
        vectors = self.model.embedding.new_zeros(*ids.shape, self.model.config.d_model)
        for group in lengths.argsort(descending=True).split(64):
            width = 4 * -(-int(lengths[group[0]]) // 4)
            rows = group[torch.arange(16 * -(-len(group) // 16)) % len(group)]  # few shapes, few kernels
            vectors[group, :width] = self.model.encode(ids[rows, :width])[0][: len(group)]
        return F.embedding(source.pair.clamp(min=0) * ids.shape[1] + source.positions, vectors.flatten(0, 1))

    def begin(self, stack: Stack, table: Tensor, side: Side, causal: bool) -> tuple[Tensor, Tensor]:
        x = stack.place(F.embedding(side.ids, table), side.positions, untouched)
        columns = torch.arange(x.shape[1], device=x.device)
        visible = _same_pair(side, side)
        return x, stack.self_mask(x, columns, visible.tril() if causal else visible, None)


def _same_pair(queries: Side, keys: Side) -> Tensor:
    return queries.pair[:, None, :, None] == keys.pair[:, None, None, :]
