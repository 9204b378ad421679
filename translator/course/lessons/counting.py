"""How much of an encoder's work has to wait for other work: counted from what ran, and timed."""

import re
import timeit
from graphlib import TopologicalSorter

import torch
from torch import Tensor
from torch.autograd.graph import Node

from translator.model.transformer import Transformer

# The names that autograd gives to matrix products, and to the fused operations that hold some.
_PRODUCT = re.compile(r"(Mm|mm|Mv|mv|Attention\w*|Convolution)Backward")


def sequential_steps(model: Transformer, length: int) -> int:
    """The longest chain of matrix products, each needing the one before, in encoding `length` pieces."""
    # oneDNN would run a whole LSTM as one operation, and hide its steps from autograd's record.
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), torch.enable_grad():
        return longest_chain(model.encode(_sentence(length)))


def longest_chain(result: Tensor) -> int:
    """The most matrix products on any path through the operations that made `result`."""
    needs: dict[Node, list[Node]] = {}
    waiting = [result.grad_fn] if result.grad_fn else []
    while waiting:
        if (node := waiting.pop()) not in needs:
            needs[node] = [earlier for earlier, _ in node.next_functions if earlier]
            waiting += needs[node]
    depth: dict[Node, int] = {}
    for node in TopologicalSorter(needs).static_order():
        before = max((depth[earlier] for earlier in needs[node]), default=0)
        depth[node] = before + 1 if _PRODUCT.search(node.name()) else before
    return max(depth.values(), default=0)


@torch.no_grad()
def milliseconds(model: Transformer, length: int) -> float:
    """The best of 30 times to encode one sentence of `length` pieces."""
    source = _sentence(length)
    return 1000 * min(timeit.repeat(lambda: model.encode(source), number=1, repeat=30))


def _sentence(length: int) -> Tensor:
    """Which pieces it has changes neither the count nor the time."""
    return torch.full((1, length), 10)
