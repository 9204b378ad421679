"""A probe reads or changes any activation of a forward pass, by name. The model itself keeps nothing.

A name is a path such as "encoder.2.self_attention.weights", in which layers count from 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from torch import Tensor

# A hook gets an activation's name and value. The model goes on with the tensor that the hook returns.
Hook = Callable[[str, Tensor], Tensor]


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

    def at(self, part: str | int) -> "Probe":
        """The same probe, to hand to one part of the model."""
        return replace(self, path=f"{self.path}{part}.") if self.hooks else self

    def with_hook(self, pattern: str, hook: Hook) -> "Probe":
        return replace(self, hooks=(*self.hooks, (pattern, hook)))


NO_PROBE = Probe()
