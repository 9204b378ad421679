"""A learner's layer may hand its probe straight to its attention. The tools still need that block's usual name."""

from functools import partial
from typing import Any

from torch import nn

from translator.model.probe import Probe

NAMES = ("self_attention", "cross_attention")


def name_attention_blocks(model: nn.Module, attention_class: type[nn.Module]) -> None:
    """A block is known by having one of our names, or by being the only one in an encoder layer."""
    for path, layer in model.named_modules():
        blocks = {name: part for name, part in layer.named_children() if isinstance(part, attention_class)}
        if path.startswith("encoder.") and len(blocks) == 1:
            blocks = dict(zip(NAMES, blocks.values(), strict=False))
        for name in blocks.keys() & NAMES:
            blocks[name].register_forward_pre_hook(partial(_with_name, name), with_kwargs=True)


def _with_name(name: str, block: nn.Module, arguments: tuple, keywords: dict) -> tuple[tuple, dict]:
    def named(value: Any) -> Any:
        is_the_layers = isinstance(value, Probe) and value.path.rstrip(".").rpartition(".")[2].isdigit()
        return value.at(name) if is_the_layers else value

    return tuple(map(named, arguments)), {key: named(value) for key, value in keywords.items()}
