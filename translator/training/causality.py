"""Whether a decoder can see the piece that it is asked to predict."""

import torch

from translator.devices import DrawingFrom
from translator.model.transformer import Transformer

WARNING = (
    "The decoder can see the future: changing a later piece of the target changes an earlier prediction. "
    "It will learn to copy, so its loss will look perfect and its translations will be rubbish. "
    "Look at the causal mask, and at whether attention adds it to the scores before the softmax."
)


@torch.no_grad()
def sees_the_future(model: Transformer, length: int) -> bool:
    """Tried on targets of `length` pieces, with noise on the weights: a part that starts at zero would hide a leak."""
    device = model.embedding.device
    with DrawingFrom(torch.Generator(device).manual_seed(0)):
        weights = {
            name: weight + 0.05 * torch.randn_like(weight) for name, weight in model.named_parameters()
        }
        source = torch.randint(3, len(model.embedding), (1, length), device=device)
        target = torch.randint(3, len(model.target_table), (1, length), device=device)

    def logits(target: torch.Tensor) -> torch.Tensor:
        with DrawingFrom(torch.Generator(device).manual_seed(0)):  # A learner's dropout may always be on.
            return torch.func.functional_call(model.eval(), weights, (source, target))

    before = logits(target)
    for seen in {1, length // 2, length - 1} - {0}:
        other = torch.cat([target[:, :seen], (target[:, seen:] + 1) % len(model.target_table)], dim=1)
        if not torch.allclose(before[:, :seen], logits(other)[:, :seen], atol=1e-4, equal_nan=True):
            return True
    return False
