"""Ablation: probes that switch parts of a model off or narrow its view, to show what the model needs them for."""

import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal, NamedTuple, cast

import torch
from torch import Tensor

from translator.code import is_shipped
from translator.errors import TranslatorError, UsageError
from translator.model.config import Config
from translator.model.probe import NO_PROBE, Hook, Probe
from translator.model.transformer import Transformer

Kind = Literal["encoder", "decoder", "cross"]


class Head(NamedTuple):
    """One attention head. Layers and heads count from 1."""

    kind: Kind
    layer: int
    head: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.layer}.{self.head}"


class Layer(NamedTuple):
    """A whole layer, or its feed-forward alone. A cross layer is the cross-attention of that decoder layer."""

    kind: Kind
    layer: int
    only: Literal["", ".ffn"] = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.layer}{self.only}"

    def holds(self, head: Head) -> bool:
        kinds = ("decoder", "cross") if self.kind == "decoder" else (self.kind,)
        return not self.only and head.layer == self.layer and head.kind in kinds


Part = Head | Layer | Literal["positions"]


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
    if layer is not None:
        _check_layer(config, kind, layer)
    if head is not None and not 1 <= head <= config.heads:
        raise UsageError(f"There is no head {head}. Choose a head from 1 to {config.heads}.")


def _check_layer(config: Config, kind: Kind, layer: int) -> None:
    layers = layer_count(config, kind)
    if not 1 <= layer <= layers:
        raise UsageError(f"There is no {kind} layer {layer}. Choose a layer from 1 to {layers}.")


def parse_part(text: str, config: Config) -> Part:
    if text == "positions":
        if config.positions == "none":
            raise UsageError("This model was trained without positions. Leave out --ablate positions.")
        return "positions"
    if not (match := re.fullmatch(r"(encoder|decoder|cross):(\d{1,9})(?:\.(\d{1,9}|ffn))?", text)):
        raise UsageError(
            f"'{text}' does not name a part of the model. Write KIND:LAYER.HEAD for a head, such as encoder:2.3, "
            "encoder:2 for a layer, encoder:2.ffn for its feed-forward, or positions. "
            "KIND is encoder, decoder or cross."
        )
    kind, layer, within = cast(Kind, match[1]), int(match[2]), match[3]
    if within not in (None, "ffn"):
        check_head(config, kind, layer, int(within))
        return Head(kind, layer, int(within))
    _check_layer(config, kind, layer)
    if within and kind == "cross":
        raise UsageError(f"Cross-attention has no feed-forward of its own. Write decoder:{layer}.ffn.")
    if within and kind == "encoder" and config.encoder != "attention":
        raise UsageError(f"An RNN or CNN layer has no feed-forward. Write encoder:{layer} for all of it.")
    return Layer(kind, layer, ".ffn" if within else "")


def parse_parts(texts: Iterable[str], config: Config) -> list[Part]:
    parts = {parse_part(text, config) for text in ([texts] if isinstance(texts, str) else texts)}
    return sorted(parts, key=str)


def make_probe(
    config: Config, ablate: Iterable[str] = (), window: int | None = None, base: Probe = NO_PROBE
) -> Probe:
    """`base`, made to zero what each part in `ablate` adds, and to narrow self-attention to `window`."""
    if window is not None and window < 0:
        raise UsageError("--window can't be negative. Give 0 or more.")
    probe = replace(base, window=window)
    for part in parse_parts(ablate, config):
        match part:
            case Head(kind, layer, head):
                probe = probe.with_hook(f"{block_name(kind, layer)}.heads", _switch_off(head - 1))
            case Layer("cross", layer):
                probe = probe.with_hook(f"{block_name('cross', layer)}.output", _zero)
            case Layer(kind, layer, only):
                # The residual connections still carry each vector past the sublayers.
                probe = probe.with_hook(f"{kind}.{layer}.{'feed_forward' if only else '*'}.output", _zero)
            case "positions":
                probe = probe.with_hook("*.position*", _zero)  # vectors, rotary angles or T5's bias
    return probe


@torch.no_grad()
def _run_on_two_pieces(model: Transformer, probe: Probe) -> None:
    ids = torch.full((1, 2), model.config.end_id, device=model.embedding.device)
    model(ids, ids, probe)


def activation_names(model: Transformer) -> list[str]:
    """Every name that the model's code shows to a probe."""
    seen: dict[str, Tensor] = {}
    _run_on_two_pieces(model, NO_PROBE.with_hook("*", seen.setdefault))
    return list(seen)


def check_reachable(model: Transformer, ablate: Iterable[str], window: int | None) -> None:
    """A learner's code may keep a part from the probe, and changing that part would silently do nothing."""
    parts = parse_parts(ablate, model.config)
    if (not parts and window is None) or is_shipped(model):
        return
    if window is not None and not _heeds_window(model):
        raise TranslatorError(
            "Can't narrow attention: your Encoder or Decoder does not hand its mask and the probe to "
            "`self.relative`. Do as translator/model/transformer.py does, or leave out --window."
        )
    reported = activation_names(model) if parts else []
    for part in parts:
        for pattern, _ in make_probe(model.config, [str(part)]).hooks:
            if not any(fnmatchcase(name, pattern) for name in reported):
                raise TranslatorError(
                    f"Can't switch off {part}: your code does not show '{pattern}' to the probe. "
                    "Hand the probe on as translator/model/ does, or leave out this --ablate."
                )


def _heeds_window(model: Transformer) -> bool:
    """Whether both stacks ask the probe for the distances that a window is made from."""
    heard = set()

    class Listener(Probe):
        def distances(self, x: Tensor) -> Tensor:
            heard.add(self.path.partition(".")[0])
            return super().distances(x)

    # Only a probe with a hook keeps its path.
    _run_on_two_pieces(model, Listener(window=0).with_hook("logits", _zero))
    return heard >= {"encoder", "decoder"}


def _zero(name: str, value: Tensor) -> Tensor:
    return torch.zeros_like(value)


@cache  # Equal ablations then make equal probes, so the explorer can search for them in one batch.
def _switch_off(head: int) -> Hook:
    return lambda name, heads: heads.index_fill(1, torch.tensor([head], device=heads.device), 0)
