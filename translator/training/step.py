"""One update of the weights: forward, loss, backward, step."""

from collections.abc import Sequence

from torch import Tensor, nn

from translator.fast.training import cross_entropy  # F.cross_entropy, with fewer passes over the logits
from translator.model.probe import NO_PROBE, Probe
from translator.training.batches import Batch
from translator.training.data import PRONOUN, REFERENT
from translator.training.optimizer import Optimizer


def train_step(
    model: nn.Module,
    optimizer: Optimizer,
    batches: Sequence[Batch],
    label_smoothing: float,
    piece_count: float,
    guided_head: Sequence[int] | None = None,
) -> float:
    """Make one update. Return the translation loss per target piece.

    There is usually one batch. With several, their gradients add up, as if they were one large batch.
    `piece_count` is how many target pieces they hold. `guided_head` is a layer and a head, counted from 1.
    """
    optimizer.zero_grad()
    total = 0.0
    for batch in batches:
        guide_losses: list[Tensor] = []  # If a head is guided, the probe appends to this in the forward pass.
        probe = guide(guided_head, batch, guide_losses) if guided_head else NO_PROBE
        loss = translation_loss(model, batch, label_smoothing, probe)
        ((loss + sum(guide_losses)) / piece_count).backward()
        total += loss.item()
    optimizer.step()
    return total / piece_count


def translation_loss(
    model: nn.Module, batch: Batch, label_smoothing: float, probe: Probe = NO_PROBE
) -> Tensor:
    """Cross-entropy with label smoothing (section 5.4), summed over the target pieces.

    The decoder reads the correct translation, and at each position it is scored on the piece that comes next.
    """
    logits = model(batch.source, batch.target, probe, batch.packing)  # (B, T, vocabulary)
    return cross_entropy(
        logits.flatten(0, 1), batch.labels.flatten(), label_smoothing=label_smoothing, reduction="sum"
    )


def guide(guided_head: Sequence[int], batch: Batch, losses: list[Tensor]) -> Probe:
    """A probe that teaches one encoder head to look from a pronoun to its referent, the noun that it means.

    During the forward pass it appends to `losses` the −log of the weight that the head puts on the referent.
    """
    layer, head = guided_head

    def add_loss(name: str, weights: Tensor) -> Tensor:
        on_referent = (weights[:, head - 1] * (batch.roles == REFERENT)[:, None, :]).sum(dim=-1)  # (B, S)
        losses.append(-(on_referent[batch.roles == PRONOUN].float() + 1e-6).log().sum())
        return weights

    return NO_PROBE.with_hook(f"encoder.{layer}.self_attention.weights", add_loss)
