"""The guided head: an extra loss that teaches one encoder head to look from a pronoun to the noun that it means."""

from collections.abc import Sequence

from torch import Tensor

from translator.training.batches import Batch
from translator.training.data import PRONOUN, REFERENT, REMARK

# How much each piece's loss counts, where a piece of the translation counts 1. The words said of the pronoun
# are guided too: that teaches directly which nouns can be "tired", and "it" then learns to read that word.
LOSS_WEIGHTS = {PRONOUN: 4.0, REMARK: 1.0}


def guided(batch: Batch, guided_head: Sequence[int]) -> Batch:
    """`batch`, whose forward pass now adds to its `extra_losses` the −log of the head's weight on each referent.

    `guided_head` is a layer and a head, counted from 1.
    """
    layer, head = guided_head
    losses: list[Tensor] = []

    def add_loss(name: str, weights: Tensor) -> Tensor:
        on_referent = (weights[:, head - 1] * (batch.roles & REFERENT > 0)[:, None, :]).sum(dim=-1)  # (B, S)
        surprise = -(on_referent.float() + 1e-6).log()
        losses.extend(
            weight * surprise[batch.roles & role > 0].sum() for role, weight in LOSS_WEIGHTS.items()
        )
        return weights

    probe = batch.probe.with_hook(f"encoder.{layer}.self_attention.weights", add_loss)
    return batch._replace(probe=probe, extra_losses=losses)
