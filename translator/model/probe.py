"""A probe reads or changes what happens inside one forward pass. The model keeps nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from torch import Tensor

Kind = Literal["encoder", "decoder", "cross"]


class Site(NamedTuple):
    """One attention block. Layers count from 1; layer 0 is the embedding below a stack."""

    kind: Kind
    layer: int


# Called with each step's name and value; the model goes on with the tensor that it returns.
Tap = Callable[[str, Tensor], Tensor]


def untouched(step: str, value: Tensor) -> Tensor:
    return value


@dataclass(frozen=True)
class Probe:
    taps: Mapping[Site, Tap] = field(default_factory=dict)
    window: int | None = None  # self-attention sees this many positions on each side

    def at(self, kind: Kind, layer: int) -> Tap:
        return self.taps.get(Site(kind, layer), untouched)


NO_PROBE = Probe()
