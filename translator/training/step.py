"""One update of the weights: forward, loss, backward, step."""

from collections.abc import Iterable

from torch import Tensor, nn

from translator.fast.training import cross_entropy  # F.cross_entropy, with fewer passes over the logits
from translator.training.batches import Batch
from translator.training.optimizer import Optimizer


def train_step(
    model: nn.Module,
    optimizer: Optimizer,
    batches: Iterable[Batch],
    label_smoothing: float,
    piece_count: float,
) -> float:
    """Make one update. Return the translation loss per target piece.

    There is usually one batch. With several, their gradients add up, as if they were one large batch.
    `piece_count` is how many target pieces they hold.
    """
    optimizer.zero_grad()
    total = 0.0
    for batch in batches:
        loss = translation_loss(model, batch, label_smoothing)
        ((loss + sum(batch.extra_losses)) / piece_count).backward()
        total += loss.item()
    optimizer.step()
    return total / piece_count


def translation_loss(model: nn.Module, batch: Batch, label_smoothing: float) -> Tensor:
    """Cross-entropy with label smoothing (section 5.4), summed over the target pieces.

    The decoder reads the correct translation, and at each position it is scored on the piece that comes next.
    """
    logits = model(batch.source, batch.target, batch.probe)  # (B, T, vocabulary)
    return cross_entropy(
        logits.flatten(0, 1), batch.labels.flatten(), label_smoothing=label_smoothing, reduction="sum"
    )
