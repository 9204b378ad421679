"""A probe reads or changes any activation of a forward pass, by name. The model itself keeps nothing.

A name is a path such as "encoder.2.self_attention.weights", in which layers count from 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Self

import torch
from torch import Tensor

from translator.model.probe.inside_attention import STEPS, Attention, Inputs, watch

# A hook gets an activation's name and value. The model goes on with the tensor that the hook returns.
Hook = Callable[[str, Tensor], Tensor]
# A variant's score is given as the queries and keys whose plain dot products are the wanted scores.
Score = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Probe:
    hooks: tuple[tuple[str, Hook], ...] = ()  # each with the name that it is for, in which * matches anything
    window: int | None = None  # self-attention sees only this many positions on each side (section 4)
    cached: bool = True  # if not, search gives the decoder the whole translation so far at each step
    path: str = ""  # the part of the model that the probe has been handed to

    def __call__(self, name: str, value: Tensor) -> Tensor:
        for pattern, hook in self.hooks:
            if fnmatchcase(self.path + name, pattern):
                value = hook(self.path + name, value)
        return value

    def at(self, part: str | int) -> Self:
        """The same probe, to hand to one part of the model."""
        return replace(self, path=f"{self.path}{part}.") if self.hooks else self

    def with_hook(self, pattern: str, hook: Hook) -> Self:
        return replace(self, hooks=(*self.hooks, (pattern, hook)))

    def attend(
        self, attention: Attention, q: Tensor, k: Tensor, v: Tensor, mask: Tensor, score: Score | None = None
    ) -> Tensor:
        """`attention(q, k, v, mask)`, with a name for what goes in, what happens inside and what comes out."""
        q, k, v, mask = self("q", q), self("k", k), self("v", v), self("mask", mask)
        q, k, v, mask = self.arrange(q, k, v, mask)
        mask, gain = mask.expand(*q.shape[:3], k.shape[2]), 1.0
        if score:
            q, k = score(q, k)
            gain = math.sqrt(q.shape[-1])  # This cancels the division in equation 1.
            q = q * gain
        wanted = {step for step in STEPS for name, _ in self.hooks if fnmatchcase(self.path + step, name)}
        heads = watch(attention, (q, k, v, mask), self, wanted, gain) if wanted else attention(q, k, v, mask)
        return self("heads", heads)

    # Packing and the key-value cache in fast/ put pieces in other places, and so they replace these three.

    def positions(self, x: Tensor) -> Tensor:
        """Where each of the vectors x (B, n, d_model) stands in its sentence: (n,), or else (B, n)."""
        return torch.arange(x.shape[1], device=x.device)

    def distances(self, x: Tensor) -> Tensor:
        """In self-attention over x, each key's position minus each query's: (1, Q, K), or else (B, Q, K)."""
        positions = torch.atleast_2d(self.positions(x))
        return positions[:, None, :] - positions[:, :, None]

    def arrange(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Inputs:
        return q, k, v, mask


NO_PROBE = Probe()
