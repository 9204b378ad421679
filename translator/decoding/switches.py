"""Experiments on a model: heads switched off, and a narrowed view."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, cast

import torch
from torch import Tensor

from translator.errors import UsageError
from translator.model.config import Config
from translator.model.probe import Kind, Probe, Site


class Head(NamedTuple):
    """One attention head. Layers and heads count from 1."""

    kind: Kind
    layer: int
    head: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.layer}.{self.head}"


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
    off: dict[Site, list[int]] = {}
    for kind, layer, head in parse_heads(ablate, config):
        off.setdefault(Site(kind, layer), []).append(head - 1)
    return Probe({site: partial(_silence, heads) for site, heads in off.items()}, window)


def _silence(heads: list[int], step: str, value: Tensor) -> Tensor:
    return value.index_fill(1, torch.tensor(heads, device=value.device), 0) if step == "heads" else value
