"""The guided head: an extra loss that teaches one encoder head to look from a pronoun to the noun that it means."""

from collections.abc import Sequence

from torch import Tensor

from translator.training.batches import Batch
from translator.training.data import PRONOUN, REFERENT


def guided(batch: Batch, guided_head: Sequence[int]) -> Batch:
    """`batch`, whose forward pass now adds to its `extra_losses` the −log of the head's weight on each referent.

    `guided_head` is a layer and a head, counted from 1.
    """
    layer, head = guided_head
    losses: list[Tensor] = []

    def add_loss(name: str, weights: Tensor) -> Tensor:
        on_referent = (weights[:, head - 1] * (batch.roles & REFERENT > 0)[:, None, :]).sum(dim=-1)  # (B, S)
        losses.append(-(on_referent[batch.roles & PRONOUN > 0].float() + 1e-6).log().sum())
        return weights

    probe = batch.probe.with_hook(f"encoder.{layer}.self_attention.weights", add_loss)
    return batch._replace(probe=probe, extra_losses=losses)
