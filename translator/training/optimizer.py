"""Muon for the matrices inside layers, and AdamW for the rest.

torch.optim is not used: it takes a second to import its compiler, and its Muon always computes in bf16.
"""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from translator.training.recipe import Recipe

MOMENTUM = 0.9
# Each (a, b, c) is the a·s + b·s³ + c·s⁵ nearest to 1 over the range of s that the one before leaves.
# Together they take singular values from [0.004, 1] to about 1, in four rounds where Muon has five.
NEWTON_SCHULZ = [
    (8.181, -23.192, 16.515),
    (3.948, -2.885, 0.538),
    (3.325, -2.447, 0.49),
    (2.323, -1.665, 0.406),
]


def orthogonalise(x: Tensor) -> Tensor:
    """Push the singular values of each matrix in x (n, rows, columns) toward 1 (Jordan et al., 2024)."""
    if x.shape[1] > x.shape[2]:
        return orthogonalise(x.mT.contiguous()).mT
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        x = torch.baddbmm(x, polynomial, x, beta=a)
    return x


class Optimizer:
    def __init__(self, model: nn.Module, recipe: Recipe, dtype: torch.dtype) -> None:
        self.recipe, self.dtype = recipe, dtype
        self.weights = dict(model.named_parameters())
        self.state: dict[str, Tensor] = {}
        self.adam: list[str] = []
        self.muon: dict[str, list[str]] = {}  # matrices of one shape are updated as one batch
        for name, weight in self.weights.items():
            if recipe.muon_rate and weight.ndim == 2 and ".layers." in name:
                self.muon.setdefault(f"momentum/{weight.shape[0]}x{weight.shape[1]}", []).append(name)
            else:
                self.adam.append(name)
                self.state |= {f"{moment}/{name}": torch.zeros_like(weight) for moment in ("mean", "square")}
        for key, names in self.muon.items():
            self.state[key] = torch.stack([torch.zeros_like(self.weights[name]) for name in names])

    @torch.no_grad()
    def update(self, gradients: dict[str, Tensor], step: int, factor: float) -> None:
        """Make update number `step`, from 1, at `factor` times the peak rates."""
        recipe = self.recipe
        for name in self.adam:  # one at a time, so that only one gradient is ever held in fp32
            weight = self.weights[name]
            adamw(
                [weight],
                [gradients[name].float()],
                [self.state[f"mean/{name}"]],
                [self.state[f"square/{name}"]],
                [],
                [torch.tensor(step - 1.0, device=weight.device)],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.98,
                lr=factor * recipe.adam_rate,
                weight_decay=recipe.weight_decay if weight.ndim == 2 else 0,
                eps=1e-9,
                maximize=False,
            )
        rate = factor * recipe.muon_rate
        for key, names in self.muon.items():
            gradient = torch.stack([gradients[name] for name in names]).float()
            momentum = self.state[key].lerp_(gradient, 1 - MOMENTUM)
            directions = orthogonalise(gradient.lerp_(momentum, MOMENTUM).to(self.dtype))
            tall = max(1, directions.shape[1] / directions.shape[2]) ** 0.5
            for name, direction in zip(names, directions.contiguous().float(), strict=True):
                self.weights[name].mul_(1 - rate * recipe.weight_decay).sub_(direction, alpha=rate * tall)
