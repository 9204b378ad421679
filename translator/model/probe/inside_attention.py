"""Read and change what happens inside an attention function that knows nothing of probes."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

Attention = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
Inputs = tuple[Tensor, Tensor, Tensor, Tensor]  # q, k, v and the mask

# The activations inside equation 1, and the torch operation that makes each. A last product gives the result.
STEPS = {"dots": "matmul", "scaled": "div", "scores": "add", "weights": "softmax"}


def watch(
    attention: Attention,
    inputs: Inputs,
    probe: Callable[[str, Tensor], Tensor],
    wanted: set[str],
    gain: float,
) -> Tensor:
    """`attention(*inputs)`, with its steps shown to `probe`. The queries have been multiplied by `gain`.

    Any function has weights. It has the earlier steps only if it takes exactly those of equation 1.
    """
    if _takes_the_steps(attention, inputs):
        steps = iter(["transposed keys", *STEPS])

        def show(operation: str, value: Tensor) -> Tensor:
            if (step := next(steps, "")) not in wanted:
                return value
            return probe(step, value / gain) * gain if step == "dots" else probe(step, value)

        with _EachResult(show):
            return attention(*inputs)
    heads, v = _on_copies(attention, *inputs), inputs[2]
    if "weights" in wanted:
        weights = weights_of(attention, *inputs)
        if (changed := probe("weights", weights)) is not weights:
            # With grouped keys, several heads share each head of v.
            heads = heads + (changed - weights) @ v.repeat_interleave(heads.shape[1] // v.shape[1], dim=1)
    return heads


def weights_of(attention: Attention, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """The weights (B, h, Q, K) of any attention function: they are its result when V is the identity matrix.

    The matrix is given d_k columns at a time, since the function may count on V's usual width.
    """
    keys, d_k = v.shape[2:]
    identity = F.pad(torch.eye(keys), (0, -keys % d_k)).to(v)
    parts = [_on_copies(attention, q, k, part.expand_as(v), mask) for part in identity.split(d_k, dim=1)]
    return torch.cat(parts, dim=-1)[..., :keys]


def _on_copies(attention: Attention, *inputs: Tensor) -> Tensor:
    """A function may change its inputs in place, as in `q /= scale`, and they are needed again."""
    return attention(*(tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs))


def _takes_the_steps(attention: Attention, inputs: Inputs) -> bool:
    """It is tried on the batch's first row, at full length, since a function may treat long sentences apart."""
    operations: list[tuple[str, Tensor]] = []

    def note(operation: str, value: Tensor) -> Tensor:
        operations.append((operation, value))
        return value

    first_row = [tensor[:1].clone() for tensor in inputs]
    with torch.no_grad(), _EachResult(note):
        result = attention(*first_row)
    expected = ["__get__", *STEPS.values(), "matmul"]  # torch calls k.mT by the first name.
    return [name for name, _ in operations[:6]] == expected and operations[5][1] is result


class _EachResult(TorchFunctionMode):
    """In this thread, passes each tensor that torch computes through `visit`."""

    def __init__(self, visit: Callable[[str, Tensor], Tensor]) -> None:
        super().__init__()
        self.visit = visit

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        return self.visit(func.__name__, result) if isinstance(result, Tensor) else result
