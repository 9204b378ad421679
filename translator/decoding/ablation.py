"""Ablation: probes that switch heads off or narrow their view, to show what the model needs them for."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple, cast

import torch
from torch import Tensor

from translator.errors import UsageError
from translator.model.config import Config
from translator.model.probe import Probe

Kind = Literal["encoder", "decoder", "cross"]


class Head(NamedTuple):
    """One attention head. Layers and heads count from 1."""

    kind: Kind
    layer: int
    head: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.layer}.{self.head}"


def block_name(kind: Kind, layer: int) -> str:
    """What a probe calls this attention block."""
    return f"decoder.{layer}.cross_attention" if kind == "cross" else f"{kind}.{layer}.self_attention"


def layer_count(config: Config, kind: Kind) -> int:
    return config.encoder_layers if kind == "encoder" else config.decoder_layers


def check_head(config: Config, kind: Kind, layer: int | None = None, head: int | None = None) -> None:
    if kind == "encoder" and config.encoder != "attention":
        raise UsageError(
            f"This model's encoder is {'an RNN' if config.encoder == 'rnn' else 'a CNN'}, so it has no attention. "
            "Use 'inspect --kind cross' to see where its decoder looks, or 'inspect --reach' to see which words "
            "affect a word."
        )
    if layer is not None and layer not in range(1, (layers := layer_count(config, kind)) + 1):
        raise UsageError(f"There is no {kind} layer {layer}. Choose a layer from 1 to {layers}.")
    if head is not None and not 1 <= head <= config.heads:
        raise UsageError(f"There is no head {head}. Choose a head from 1 to {config.heads}.")


def parse_head(text: str, config: Config) -> Head:
    if not (match := re.fullmatch(r"(encoder|decoder|cross):(\d{1,9})\.(\d{1,9})", text)):
        raise UsageError(
            f"'{text}' does not name a head. Write KIND:LAYER.HEAD, such as encoder:2.3; "
            "KIND is encoder, decoder or cross."
        )
    head = Head(cast(Kind, match[1]), int(match[2]), int(match[3]))
    check_head(config, *head)
    return head


def parse_heads(texts: Iterable[str], config: Config) -> list[Head]:
    return sorted({parse_head(text, config) for text in ([texts] if isinstance(texts, str) else texts)})


def make_probe(config: Config, ablate: Iterable[str] = (), window: int | None = None) -> Probe:
    """A probe that zeroes the output of each head in `ablate`, and narrows self-attention to `window`."""
    if window is not None and window < 0:
        raise UsageError("--window can't be negative. Give 0 or more.")
    probe = Probe(window=window)
    for kind, layer, head in parse_heads(ablate, config):
        probe = probe.with_hook(f"{block_name(kind, layer)}.heads", partial(_switch_off, head - 1))
    return probe


def _switch_off(head: int, name: str, heads: Tensor) -> Tensor:
    return heads.index_fill(1, torch.tensor([head], device=heads.device), 0)
