"""The same fp32 model, with its matrices laid out once for oneDNN, which multiplies them faster on x86."""

import copy
import platform

import torch
from torch import Tensor, nn

from translator.model.transformer import Transformer

USABLE = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
NARROWEST = 256


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 128)
        self.offset = None if bias is None else bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.offset, "none", [], "")


def packed(model: Transformer) -> Transformer:
    """A copy of `model` for search alone: it takes no gradients, and does not follow later training."""
    # oneDNN builds a kernel for each new shape, which a narrow model never earns back.
    if not USABLE or model.embedding.device.type != "cpu" or model.config.d_model < NARROWEST:
        return model
    # deepcopy takes whatever its memo holds as the copy: packed layers, and the other parameters as they are.
    memo: dict[int, object] = {id(weight): weight for weight in model.parameters()}
    memo |= {id(m): PackedLinear(m.weight, m.bias) for m in model.modules() if isinstance(m, nn.Linear)}
    twin = copy.deepcopy(model, memo)
    vars(twin)["logits"] = PackedLinear(model.output_table, model.output_bias)
    return twin
