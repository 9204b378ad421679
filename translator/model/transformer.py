"""The whole of figure 1: an encoder, a decoder, and the embeddings and output layer around them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model import attention, layers, positions
from translator.model.config import Config
from translator.model.probe import NO_PROBE, Probe
from translator.model.variants import encoders, word_order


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

    def forward(self, source: Tensor, target: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """Logits (B, T, vocabulary) for the piece after each of `target`, which begins with the start id."""
        memory = self.encode(source, probe)
        return self.logits(self.decode(target, memory, source, probe), probe)

    def encode(self, source: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """Piece ids (B, S) to the memory (B, S, d_model), which the decoder attends to."""
        embedded = F.embedding(source, self.embedding)
        mask = attention.padding_mask(source, self.config.pad_id).to(embedded)
        return self.encoder(embedded, mask, probe.at("encoder"))

    def decode(self, target: Tensor, memory: Tensor, source: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """Piece ids (B, T) to vectors (B, T, d_model)."""
        embedded = F.embedding(target, self.target_table)
        # The target's padding comes last, so the causal mask hides it too.
        mask = attention.causal_mask(target.shape[1])[None, None].to(embedded)
        memory_mask = attention.padding_mask(source, self.config.pad_id).to(embedded)
        return self.decoder(embedded, mask, memory, memory_mask, probe.at("decoder"))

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

    def __init__(self, config: Config, stacked: list[nn.Module], causal: bool) -> None:
        super().__init__()
        self.scale = math.sqrt(config.d_model) if config.scale_embeddings else 1.0
        self.positional_encoding = word_order.other_encoding(config)  # None in the paper's model
        self.relative = word_order.RelativePositions(config, causal)  # it changes nothing there
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(stacked)
        # Layers that normalise first leave their last sum as it is, so one more norm follows them.
        self.norm = layers.make_norm(config) if config.norm_first else nn.Identity()

    def add_positions(self, embedded: Tensor, probe: Probe) -> Tensor:
        """Embeddings (B, n, d_model) to the first layer's input."""
        _, length, d_model = embedded.shape
        encoding = self.positional_encoding or positions.sinusoids
        vectors = encoding(probe.positions(embedded), d_model)  # The positions are 0, 1, ..., n − 1.
        x = probe("embedding", embedded * self.scale)
        x = x + probe("position", vectors.reshape(-1, length, d_model).to(x))
        return self.dropout(probe("input", x))


class Encoder(Stack):
    def __init__(self, config: Config) -> None:
        layer = layers.EncoderLayer if config.encoder == "attention" else encoders.LayerWithoutAttention
        super().__init__(config, [layer(config) for _ in range(config.encoder_layers)], causal=False)

    def forward(self, embedded: Tensor, mask: Tensor, probe: Probe) -> Tensor:
        x = self.add_positions(embedded, probe)
        mask, probe = self.relative(x, mask, probe)
        for number, layer in enumerate(self.layers, start=1):
            x = probe(f"{number}.output", layer(x, mask, probe.at(number)))
        return probe("output", self.norm(x))


class Decoder(Stack):
    def __init__(self, config: Config) -> None:
        layer = layers.DecoderLayer
        super().__init__(config, [layer(config) for _ in range(config.decoder_layers)], causal=True)

    def forward(
        self, embedded: Tensor, mask: Tensor, memory: Tensor, memory_mask: Tensor, probe: Probe
    ) -> Tensor:
        x = self.add_positions(embedded, probe)
        mask, probe = self.relative(x, mask, probe)
        for number, layer in enumerate(self.layers, start=1):
            x = probe(f"{number}.output", layer(x, mask, memory, memory_mask, probe.at(number)))
        return probe("output", self.norm(x))
