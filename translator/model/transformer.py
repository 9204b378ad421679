"""The whole of figure 1: an encoder, a decoder, and the embeddings and output layer around them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model import variants
from translator.model.attention import causal_mask, mask_to_scores, padding_mask
from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.layers import DecoderLayer, EncoderLayer, layer_norm
from translator.model.positions import sinusoids
from translator.model.probe import NO_PROBE, Probe
from translator.model.variants.encoders import EncoderLayerWithoutAttention


@dataclass(frozen=True)
class Packing:
    """Lets one row of a batch hold several sentences, which saves padding. Skip it at first reading.

    Positions start again at 0 in each sentence, and a key is visible only to queries of its own sentence.
    """

    source_positions: Tensor | None = None  # (B, S)
    target_positions: Tensor | None = None  # (B, K): of the cached pieces too
    source_visible: Tensor | bool = True  # (B, 1, S, S)
    target_visible: Tensor | bool = True  # (B, 1, T, K)
    memory_visible: Tensor | bool = True  # (B, 1, T, S)


NO_PACKING = Packing()


class Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config

        def table(rows: int) -> nn.Parameter:
            """A random vector for each piece. It has variance 1 once it is multiplied by √d_model."""
            return nn.Parameter(nn.init.normal_(torch.empty(rows, config.d_model), std=config.d_model**-0.5))

        # In the paper, one table embeds both languages and is the output layer too (section 3.4).
        self.embedding = table(config.vocab_size)
        outputs = config.target_vocab_size or config.vocab_size
        self.target_embedding = table(outputs) if config.target_vocab_size else None
        self.output = None if config.tied_output else table(outputs)
        self.output_bias = nn.Parameter(torch.zeros(outputs)) if config.output_bias else None
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)

    def forward(
        self, source: Tensor, target: Tensor, probe: Probe = NO_PROBE, packing: Packing = NO_PACKING
    ) -> Tensor:
        """Logits (B, T, vocabulary) for the piece after each of `target`, which begins with the start id."""
        memory = self.encode(source, probe, packing)
        return self.logits(self.decode(target, memory, source, probe, packing), probe)

    def encode(self, source: Tensor, probe: Probe = NO_PROBE, packing: Packing = NO_PACKING) -> Tensor:
        """Piece ids (B, S) to the memory (B, S, d_model), which the decoder attends to."""
        positions = packing.source_positions
        if positions is None:
            positions = torch.arange(source.shape[1], device=source.device)[None]
        visible = padding_mask(source, self.config.pad_id) & packing.source_visible
        return self.encoder(F.embedding(source, self.embedding), positions, visible, probe.at("encoder"))

    def decode(
        self,
        target: Tensor,
        memory: Tensor,
        source: Tensor,
        probe: Probe = NO_PROBE,
        packing: Packing = NO_PACKING,
        cache: Cache | None = None,
    ) -> Tensor:
        """Piece ids (B, T) to vectors (B, T, d_model). With a cache, `target` is the new pieces alone."""
        new = length = target.shape[1]
        if cache is not None:
            length = cache.length = cache.length + new
        positions = packing.target_positions
        if positions is None:
            positions = torch.arange(length, device=target.device)[None]
        # The target's padding comes last, so the causal mask hides it too.
        visible = causal_mask(positions[:, -new:], positions) & packing.target_visible
        memory_visible = padding_mask(source, self.config.pad_id) & packing.memory_visible
        embedded = F.embedding(target, self.target_table)
        return self.decoder(embedded, positions, visible, memory, memory_visible, probe.at("decoder"), cache)

    def logits(self, x: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """The decoder's vectors (..., d_model) to a score for each possible next piece (..., vocabulary)."""
        if self.config.scale_output:
            x = x / math.sqrt(self.config.d_model)
        return probe("logits", F.linear(x, self.output_table, self.output_bias))

    @property
    def target_table(self) -> Tensor:
        return self.embedding if self.target_embedding is None else self.target_embedding

    @property
    def output_table(self) -> Tensor:
        return self.target_table if self.output is None else self.output


class Stack(nn.Module):
    """What the encoder and the decoder share: N layers, with the positions added below them."""

    def __init__(self, config: Config, layers: list[nn.Module], causal: bool) -> None:
        super().__init__()
        self.scale = math.sqrt(config.d_model) if config.scale_embeddings else 1.0
        self.positional_encoding: Callable[[Tensor], Tensor] = partial(sinusoids, d_model=config.d_model)
        if config.positions != "sinusoid":
            self.positional_encoding = variants.positions(config)
        self.relative = variants.RelativeBias(config, causal) if config.positions == "relative" else None
        self.rotary = partial(variants.rotary_angles, config.d_k) if config.positions == "rotary" else None
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(layers)
        # Layers that normalise first leave their last sum as it is, so one more norm follows them.
        self.norm = layer_norm(config) if config.norm_first else nn.Identity()

    def add_positions(self, embedded: Tensor, positions: Tensor, probe: Probe) -> Tensor:
        """Embeddings (B, n, d_model) and their positions (B, n) to the first layer's input."""
        x = probe("embedding", embedded * self.scale)
        x = x + probe("position", self.positional_encoding(positions).to(x.dtype))
        return self.dropout(probe("input", x))

    def self_attention_mask(self, x: Tensor, positions: Tensor, visible: Tensor, probe: Probe) -> Tensor:
        """What self-attention adds to its scores. x (B, Q, d_model) is at the last Q of `positions` (B, K)."""
        distances = positions[:, None, :] - positions[:, -x.shape[1] :, None]
        if probe.window is not None:
            visible = visible & (distances.abs() <= probe.window)[:, None]
        mask = mask_to_scores(visible, x.dtype)
        return mask if self.relative is None else mask + probe("position_bias", self.relative(distances))


class Encoder(Stack):
    def __init__(self, config: Config) -> None:
        layer = EncoderLayer if config.encoder == "attention" else EncoderLayerWithoutAttention
        super().__init__(config, [layer(config) for _ in range(config.encoder_layers)], causal=False)

    def forward(self, embedded: Tensor, positions: Tensor, visible: Tensor, probe: Probe) -> Tensor:
        x = self.add_positions(embedded, positions, probe)
        mask = self.self_attention_mask(x, positions, visible, probe)
        angles = probe("position_angles", self.rotary(positions)) if self.rotary else None
        for number, layer in enumerate(self.layers, start=1):
            x = probe(f"{number}.output", layer(x, mask, probe.at(number), angles))
        return probe("output", self.norm(x))


class Decoder(Stack):
    def __init__(self, config: Config) -> None:
        super().__init__(config, [DecoderLayer(config) for _ in range(config.decoder_layers)], causal=True)

    def forward(
        self,
        embedded: Tensor,
        positions: Tensor,
        visible: Tensor,
        memory: Tensor,
        memory_visible: Tensor,
        probe: Probe,
        cache: Cache | None,
    ) -> Tensor:
        new_positions = positions[:, -embedded.shape[1] :]
        x = self.add_positions(embedded, new_positions, probe)
        mask = self.self_attention_mask(x, positions, visible, probe)
        memory_mask = mask_to_scores(memory_visible, x.dtype)
        angles = probe("position_angles", self.rotary(new_positions)) if self.rotary else None
        for number, layer in enumerate(self.layers, start=1):
            x = probe(
                f"{number}.output", layer(x, mask, memory, memory_mask, probe.at(number), cache, angles)
            )
        return probe("output", self.norm(x))
