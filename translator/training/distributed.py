"""Several processes training one model, as `torchrun` starts them. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import nn

from translator.errors import TranslatorError

T = TypeVar("T")


class LeaderFailed(TranslatorError):
    """Raised on the other ranks when rank 0 fails. Rank 0 gives the cause."""


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1

    def share(self, model: nn.Module) -> nn.Module:
        """`model`, with its gradients averaged over the ranks."""
        return model if self.count == 1 else nn.parallel.DistributedDataParallel(model)

    def in_turn(self, model: nn.Module, batches: Sequence[T]) -> Iterator[T]:
        """The batches of one step, for a `model` from `share`. Only the last one's backward pass averages.

        Ranks may cut their shares into different numbers of batches. If each pass averaged, one rank would
        wait forever for a pass that another never makes.
        """
        with model.no_sync() if isinstance(model, nn.parallel.DistributedDataParallel) else nullcontext():
            yield from batches[:-1]
        yield batches[-1]

    def largest(self, *values: float) -> list[float]:
        """Each value's maximum over the ranks, so that all take the same decisions."""
        if self.count == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(shared, dist.ReduceOp.MAX)
        return shared.tolist()

    def lead(self, work: Callable[[], T]) -> T:
        """Do `work` on rank 0 alone, and give its result to all."""
        if self.count == 1:
            return work()
        box: list[Any] = [LeaderFailed()]
        try:
            if self.rank == 0:
                box[0] = work()
        finally:
            dist.broadcast_object_list(box, device=torch.device("cpu"))
        if isinstance(box[0], LeaderFailed):
            raise box[0]
        return box[0]


@contextmanager
def join(device: torch.device) -> Iterator[Ranks]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
        dist.init_process_group("cpu:gloo,cuda:nccl")
    else:
        device = torch.device("cpu")  # MPS has no collectives
        dist.init_process_group("gloo")
    yield Ranks(device, dist.get_rank(), dist.get_world_size())
    dist.destroy_process_group()
