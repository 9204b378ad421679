"""The guided head: extra losses teach one encoder head to find a pronoun's noun, and to bring back its gender."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor

from translator.training.batches import Batch
from translator.training.data import FEMININE, MASCULINE, PLURAL, PRONOUN, REFERENT, REMARK, SINGULAR

# How much each piece's loss counts, where a piece of the translation counts 1. The words said of the pronoun
# are guided too: that teaches directly which nouns can be "tired", and "it" then learns to read that word.
LOSS_WEIGHTS = {PRONOUN: 4.0, REMARK: 1.0}


def guided(batch: Batch, guided_head: Sequence[int]) -> Batch:
    """`batch`, whose forward pass now adds the guided head's two losses to its `extra_losses`.

    `guided_head` is a layer and a head, counted from 1.
    """
    layer, head = guided_head
    losses: list[Tensor] = []

    def add_pointing_loss(name: str, weights: Tensor) -> Tensor:
        """The −log of the head's weight on each referent."""
        on_referent = (weights[:, head - 1] * (batch.roles & REFERENT > 0)[:, None, :]).sum(dim=-1)  # (B, S)
        surprise = -(on_referent.float() + 1e-6).log()
        losses.extend(
            weight * surprise[batch.roles & role > 0].sum() for role, weight in LOSS_WEIGHTS.items()
        )
        return weights

    def add_gender_loss(name: str, heads: Tensor) -> Tensor:
        """The mean of one quarter of the head's output is the logit of "feminine", and another's that of "plural".

        A translation shows a noun's gender in one pronoun alone, which teaches hundreds of nouns too slowly.
        """
        output = heads[:, head - 1].float()  # (B, S, d_k)
        for first, (no, yes) in enumerate([(MASCULINE, FEMININE), (SINGULAR, PLURAL)]):
            logit = output[..., first::4].sum(dim=-1) / (output.shape[-1] / 4)
            known = batch.roles & (no | yes) > 0
            wanted = (batch.roles[known] & yes > 0).float()
            losses.append(F.binary_cross_entropy_with_logits(logit[known], wanted, reduction="sum"))
        return heads

    block = f"encoder.{layer}.self_attention"
    probe = batch.probe.with_hook(f"{block}.weights", add_pointing_loss)
    probe = probe.with_hook(f"{block}.heads", add_gender_loss)
    return batch._replace(probe=probe, extra_losses=losses)
