"""Muon for the matrices inside the layers, and AdamW (the paper's Adam, plus weight decay) for the rest.

This class has torch.optim's methods but not its base class, which imports torch's compiler and so doubles
the time to start.
"""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from translator import fast
from translator.fast.training import map_stacked
from translator.training.hyperparameters import Hyperparameters

MOMENTUM = 0.9
# The coefficients of four Newton-Schulz rounds. A round turns each singular value s into a·s + b·s³ + c·s⁵,
# and together they bring any value from 0.004 to 1 close to 1.
NEWTON_SCHULZ = [
    (8.181, -23.192, 16.515),
    (3.948, -2.885, 0.538),
    (3.325, -2.447, 0.49),
    (2.323, -1.665, 0.406),
]


class Optimizer:
    def __init__(
        self, model: nn.Module, settings: Hyperparameters, dtype: torch.dtype = torch.float32
    ) -> None:
        self.weights, self.settings, self.dtype = dict(model.named_parameters()), settings, dtype
        self.state: dict[str, Tensor] = {}  # running averages, such as "momentum/NAME" for the weight NAME
        self.steps = 0
        self.learning_rate_factor = 1.0  # the schedule's share of the peak learning rates

    def zero_grad(self) -> None:
        for weight in self.weights.values():
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        self.steps += 1
        gradients = {name: weight.grad for name, weight in self.weights.items() if weight.grad is not None}
        matrices = {name: gradient for name, gradient in gradients.items() if self.uses_muon(name)}
        self.muon(matrices)
        for name in gradients.keys() - matrices.keys():
            self.adam(name, gradients[name])

    def uses_muon(self, name: str) -> bool:
        return self.settings.muon_learning_rate > 0 and self.weights[name].ndim == 2 and ".layers." in name

    def adam_learning_rate(self, name: str) -> float:
        own_rate = self.settings.embedding_learning_rate if name.endswith("embedding") else None
        return own_rate or self.settings.adam_learning_rate

    def weight_decay(self, name: str) -> float:
        if name.endswith("embedding") and self.settings.embedding_weight_decay is not None:
            return self.settings.embedding_weight_decay
        return self.settings.weight_decay if self.weights[name].ndim == 2 else 0

    def adam(self, name: str, gradient: Tensor) -> None:
        """Move each number against its mean gradient, divided by the root of its mean square (section 5.3)."""
        weight = self.weights[name]
        adamw(
            params=[weight],
            grads=[gradient],
            exp_avgs=[self.running_average("mean", name)],
            exp_avg_sqs=[self.running_average("square", name)],
            max_exp_avg_sqs=[],
            state_steps=[torch.tensor(self.steps - 1.0, device=weight.device)],  # adamw adds this step itself
            lr=self.learning_rate_factor * self.adam_learning_rate(name),
            beta1=0.9,
            beta2=0.98,
            eps=1e-9,
            weight_decay=self.weight_decay(name),
            amsgrad=False,
            maximize=False,
            fused=True,
        )

    def muon(self, gradients: dict[str, Tensor]) -> None:
        """Nesterov momentum, with each matrix's update made equally large in all its directions."""
        updates = []
        for name, gradient in gradients.items():
            momentum = self.running_average("momentum", name)
            momentum.lerp_(gradient, 1 - MOMENTUM)  # momentum = 0.9 · momentum + 0.1 · gradient
            updates.append(gradient.lerp(momentum, MOMENTUM))  # update = 0.9 · momentum + 0.1 · gradient
        if fast.enabled("muon"):
            updates = map_stacked(orthogonalise, updates, self.dtype)
        else:
            updates = [orthogonalise(update[None])[0] for update in updates]
        learning_rate = self.learning_rate_factor * self.settings.muon_learning_rate
        for name, update in zip(gradients, updates, strict=True):
            # A matrix with more outputs than inputs spreads its update more thinly, so it takes a longer step.
            step_size = learning_rate * max(1, update.shape[0] / update.shape[1]) ** 0.5
            self.weights[name].mul_(1 - learning_rate * self.weight_decay(name))
            self.weights[name].sub_(update, alpha=step_size)

    def running_average(self, kind: str, name: str) -> Tensor:
        if (key := f"{kind}/{name}") not in self.state:
            self.state[key] = torch.zeros_like(self.weights[name])
        return self.state[key]


def orthogonalise(x: Tensor) -> Tensor:
    """Push the singular values of each matrix in x (n, rows, columns) toward 1 (Jordan et al., 2024)."""
    if x.shape[1] > x.shape[2]:
        return orthogonalise(x.mT.contiguous()).mT
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in NEWTON_SCHULZ:
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)  # b·gram + c·gram²
        x = torch.baddbmm(x, polynomial, x, beta=a)  # a·x + polynomial·x
    return x
