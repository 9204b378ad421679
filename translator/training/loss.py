"""Cross-entropy with label smoothing (section 5.4), and the loss that guides a head."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

CHUNK = 512


class SmoothedCrossEntropy(torch.autograd.Function):
    """The output layer and F.cross_entropy, summed over real pieces.

    All logits at once would be a step's largest tensor. Here a chunk of them becomes its own gradient,
    probabilities minus the wanted ones, while it is still in the processor's cache.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        table: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        real: Tensor,
        smoothing: float,
    ) -> Tensor:
        """x is (n, d_model), `table` (vocabulary, d_model), and `labels` and `real` are (n,)."""
        mask = real[:, None].to(x.dtype)
        x = x * mask
        d_x, d_table = torch.empty_like(x), torch.zeros_like(table)
        d_bias = None if bias is None else torch.zeros_like(bias)
        mean_logit = (x @ table.mean(dim=0))[:, None].float() + (0 if bias is None else bias.mean())
        total = x.new_zeros((), dtype=torch.float32)
        for start in range(0, len(x), CHUNK):
            rows = slice(start, start + CHUNK)
            right = labels[rows, None]
            logits = F.linear(x[rows], table, bias)
            gradient = logits.softmax(dim=-1)
            probability = gradient.gather(1, right).float()
            margin = logits.gather(1, right) - mean_logit[rows]
            total += ((smoothing * margin - probability.clamp(min=1e-30).log()) * mask[rows]).sum()
            gradient.scatter_(1, right, (probability - (1 - smoothing)).to(x.dtype))
            gradient -= smoothing / len(table)
            torch.mm(gradient, table, out=d_x[rows])
            d_table.addmm_(gradient.T, x[rows])
            if d_bias is not None:
                d_bias.addmv_(gradient.T, mask[rows, 0])
        ctx.gradients = d_x * mask, d_table, d_bias
        return total

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if inner is None else inner.mul_(outer[0]) for inner in ctx.gradients), None, None, None


def guide_loss(weights: Tensor, links: Tensor) -> Tensor:
    """−log of the weight that each pronoun puts on its referent, summed. `weights` (rows, S, S) is one head's."""
    row, pronoun, first, last = links.T
    columns = torch.arange(weights.shape[-1], device=weights.device)
    on_referent = (columns >= first[:, None]) & (columns < last[:, None])
    return -((weights[row, pronoun].float() * on_referent).sum(dim=-1) + 1e-6).log().sum()
