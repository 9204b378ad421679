"""One update: batches forward and backward, in bf16 where that is fast, and fp32 weights moved."""

import copy
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from translator.model.transformer import Transformer
from translator.training.batches import Plan, build
from translator.training.examples import Examples
from translator.training.objective import Objective
from translator.training.optimizer import Optimizer
from translator.training.ranks import Ranks
from translator.training.recipe import Recipe


class PooledDropout(nn.Module):
    """Dropout whose masks are random slices of one long mask: on a CPU, drawing them costs more than a layer."""

    def __init__(self, pool: Tensor) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        pool = (
            self.pool
            if 2 * x.numel() <= len(self.pool)
            else self.pool.repeat(x.numel() // len(self.pool) + 2)
        )
        start = int(torch.randint(len(pool) - x.numel(), ()))
        return x * pool[start : start + x.numel()].view(x.shape)


class Learner:
    def __init__(
        self, model: Transformer, recipe: Recipe, guided: list[int] | None, dtype: torch.dtype, ranks: Ranks
    ) -> None:
        self.model, self.ranks = model, ranks
        self.optimizer = Optimizer(model, recipe, dtype)
        # Mixed precision: a copy does the arithmetic, and `model` adds up updates too small for bf16.
        self.worker = copy.deepcopy(model).to(dtype).train()
        if ranks.device.type == "cpu" and (rate := model.config.dropout):
            kept = torch.rand(1 << 22, generator=torch.Generator().manual_seed(0)) >= rate
            pool = (kept / (1 - rate)).to(dtype)
            for module in list(self.worker.modules()):
                if isinstance(getattr(module, "dropout", None), nn.Dropout):
                    module.dropout = PooledDropout(pool)
        self.objective = Objective(self.worker, recipe.smoothing, guided)
        self.parallel = DistributedDataParallel(self.objective) if ranks.count > 1 else None

    def gradients(self, plans: Sequence[Plan], examples: Examples) -> tuple[dict[str, Tensor], float]:
        """The gradient of the mean loss over all ranks' batches, `plans`, and that mean for this rank's."""
        mine = plans[self.ranks.rank :: self.ranks.count]
        # DistributedDataParallel averages over ranks, but ranks differ in pieces, and each piece counts alike.
        scale = self.ranks.count / count_targets(plans, examples)
        self.worker.zero_grad()
        total = 0.0
        for plan in mine:
            with self.parallel.no_sync() if self.parallel and plan is not mine[-1] else nullcontext():
                batch = build(plan, examples, self.model.config, self.ranks.device)
                loss, guide = (self.parallel or self.objective)(batch)
                ((loss + guide) * scale).backward()
            total += loss.item()
        gradients = {name: w.grad for name, w in self.worker.named_parameters() if w.grad is not None}
        return gradients, total / count_targets(mine, examples)

    @torch.no_grad()
    def update(self, gradients: dict[str, Tensor], step: int, factor: float) -> None:
        self.optimizer.update(gradients, step, factor)
        for working, weight in zip(self.worker.parameters(), self.model.parameters(), strict=True):
            working.copy_(weight)

    @torch.no_grad()
    def loss(self, plans: Sequence[Plan], examples: Examples) -> float:
        """The mean loss without dropout."""
        self.worker.eval()
        batches = (build(plan, examples, self.model.config, self.ranks.device) for plan in plans)
        total = sum(self.objective(batch)[0].item() for batch in batches)
        self.worker.train()
        return total / count_targets(plans, examples)


def count_targets(plans: Sequence[Plan], examples: Examples) -> int:
    return sum(int(examples.lengths[plan.pairs, 1].sum()) for plan in plans)
