"""How much each source word affects one word's vector or probability, by gradients. It needs no attention."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from translator.inspection.focus import Focus
from translator.inspection.questions import Answer
from translator.inspection.trace import Array, forward

EXACT_UP_TO = 128  # a wider model is measured along a sample of directions, as each costs a backward pass
SAMPLE = 32
BATCH_PIECES = 512  # the most pieces in one batch of a sentence's copies, which bounds the memory


@dataclass(frozen=True)
class Reach(Answer):
    shares: Array  # (layers, words); each row sums to 1
    exact: bool

    def for_json(self, focus: Focus) -> dict[str, Any]:
        return {"reach": {"keys": [key.text for key in focus.keys], **vars(self)}}


@dataclass(frozen=True)
class CrossReach(Reach):
    """For a word of the translation. `shares` has one row, as only the last layer gives a probability."""

    probability: float  # of all that word's pieces, after the words before it
    blanked: Array  # (words,) the same, with one source word's embeddings set to zero


@torch.inference_mode(False)
@torch.enable_grad()
def answer(focus: Focus) -> Reach:
    focus.require("encoder.embedding", *([] if focus.kind == "cross" else ["encoder.1.output"]))
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN has an LSTM's gradients in training alone
        return _on_probability(focus) if focus.kind == "cross" else _on_vector(focus)


def _on_vector(focus: Focus) -> Reach:
    """The size (Frobenius norm) of d(the word's vector after a layer) / d(each word's embedding)."""
    model, source = focus.model, focus.trace.source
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
    # There is one copy of the sentence for each direction.
    for some in directions.split(focus.batch_size(BATCH_PIECES)):
        kept.clear()
        model.encode(torch.tensor([source.ids] * len(some), device=device), probe)
        for row, x in zip(squares, kept[1:], strict=True):
            along = (x[:, source.words[focus.word].positions].mean(dim=1) * some).sum()
            (gradient,) = torch.autograd.grad(along, kept[0], retain_graph=True, materialize_grads=True)
            row += gradient.cpu().double().square().sum(dim=(0, 2)).numpy()
    return Reach(_shares(focus, squares), count == width)


def _on_probability(focus: Focus) -> CrossReach:
    """The size of d(a target word's log probability) / d(each source word's embedding)."""
    model, source, target = focus.model, focus.trace.source, focus.trace.target
    device, steps = model.embedding.device, focus.queries[focus.word].positions
    written = torch.tensor([*target.ids[1:], model.config.end_id][steps.start : steps.stop])

    def log_probability(copies: int, change: Callable[[Tensor], Tensor]) -> Tensor:
        """Of the word, (copies,), once `change` has had the source's embeddings (copies, S, d_model)."""
        probe = focus.probe.with_hook("encoder.embedding", lambda name, value: change(value))
        logits = forward(model, source.ids, target.ids, probe, copies)[:, steps.start : steps.stop]
        # Apple's GPUs have no float64.
        return logits.cpu().double().log_softmax(dim=-1)[:, range(len(steps)), written].sum(dim=1)

    nudge = torch.zeros(1, len(source.ids), model.config.d_model, device=device, requires_grad=True)
    whole = log_probability(1, nudge.add)
    (gradient,) = torch.autograd.grad(whole, nudge, materialize_grads=True)
    others = [[at not in word.positions for at in range(len(source.ids))] for word in source.words]
    masks = torch.tensor(others, device=device)[..., None].split(focus.batch_size(BATCH_PIECES))
    with torch.no_grad():
        blanked = torch.cat([log_probability(len(mask), mask.mul) for mask in masks])
    shares = _shares(focus, gradient.cpu().double().square().sum(dim=2).numpy())
    return CrossReach(shares, True, whole.exp().item(), blanked.exp().numpy())


def _shares(focus: Focus, squares: Array) -> Array:
    """Squared gradients (rows, pieces) to each word's share (rows, words). With no gradient, all are 0."""
    sizes = np.sqrt(np.add.reduceat(squares, [word.positions[0] for word in focus.keys], axis=1))
    return sizes / sizes.sum(axis=1, keepdims=True).clip(min=1e-300)
