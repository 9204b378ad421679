"""How much each source word affects one word's vector, by gradients. It needs no attention."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from translator.inspection.focus import Focus
from translator.inspection.trace import Array

EXACT_UP_TO = 128  # a wider model is measured along a sample of directions, as each costs a backward pass
SAMPLE = 32


@dataclass(frozen=True)
class Reach:
    shares: Array  # (layers, words); each row sums to 1
    exact: bool


@torch.inference_mode(False)
@torch.enable_grad()
def reach(focus: Focus) -> Reach:
    """The size (Frobenius norm) of d(the word's vector after a layer) / d(each word's embedding)."""
    model, source = focus.engine.checkpoint.transformer, focus.trace.source
    width, device = model.config.d_model, model.embedding.device
    count = width if width <= EXACT_UP_TO else SAMPLE
    noise = torch.randn(width, count, generator=torch.Generator().manual_seed(0))
    directions = torch.linalg.qr(noise).Q.T.to(device)  # at right angles, so a full set is exact
    kept: list[Tensor] = []  # the embeddings, then each layer's output

    def keep(name: str, value: Tensor) -> Tensor:
        kept.append(value.requires_grad_())
        return value

    probe = focus.probe.with_hook("encoder.embedding", keep)
    for layer in range(1, model.config.encoder_layers + 1):
        probe = probe.with_hook(f"encoder.{layer}.output", keep)
    squares = np.zeros((model.config.encoder_layers, len(source.ids)))
    # One copy of the sentence for each direction, a few hundred pieces at a time to bound the memory.
    for some in directions.split(max(1, 512 // len(source.ids))):
        kept.clear()
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN has an LSTM's gradients in training alone
            model.encode(torch.tensor([source.ids] * len(some), device=device), probe)
        for row, x in zip(squares, kept[1:], strict=True):
            along = (x[:, source.words[focus.word].positions].mean(dim=1) * some).sum()
            (gradient,) = torch.autograd.grad(along, kept[0], retain_graph=True)
            row += gradient.cpu().double().square().sum(dim=(0, 2)).numpy()
    sizes = np.sqrt(np.add.reduceat(squares, [word.positions[0] for word in source.words], axis=1))
    return Reach(sizes / sizes.sum(axis=1, keepdims=True), count == width)
