"""The encoder, the decoder, and the whole of figure 1."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from translator.model.cache import Cache
from translator.model.config import Config
from translator.model.layers import DecoderLayer, EncoderLayer, Residual, make_norm
from translator.model.positions import RelativeBias, sinusoids
from translator.model.probe import NO_PROBE, Probe, Tap
from translator.model.rivals import Convolution, Recurrence

# The paper's −∞. Softmax makes it exactly 0 too, and a row with nothing to see gives no NaN.
HIDDEN = -1e9


def additive(visible: Tensor, like: Tensor) -> Tensor:
    """A mask to add to scores: 0 where `visible`, HIDDEN elsewhere."""
    return torch.where(visible, 0.0, HIDDEN).to(like.dtype)


class Stack(nn.Module):
    """What the encoder and the decoder share: positions below the layers, and a norm above."""

    def __init__(self, config: Config, layers: list[nn.Module], both_ways: bool) -> None:
        super().__init__()
        self.config = config
        self.relative = RelativeBias(config, both_ways) if config.positions == "relative" else None
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(layers)
        self.norm = make_norm(config) if config.norm_first else nn.Identity()

    def place(self, embedded: Tensor, positions: Tensor, tap: Tap) -> Tensor:
        """Add positions (n,) or (B, n) to embeddings (B, n, d_model)."""
        config = self.config
        x = tap("embedding", embedded * math.sqrt(config.d_model) if config.scale_embeddings else embedded)
        if self.relative is None:
            waves = sinusoids(positions, config.d_model, halves=config.positions == "sinusoid_halves")
            x = x + tap("position", waves.to(x.dtype))
        return self.dropout(x)

    def self_mask(self, x: Tensor, positions: Tensor, visible: Tensor, window: int | None) -> Tensor:
        """The mask for x (B, Q, d_model), whose pieces are the last Q of `positions` (K,)."""
        offsets = positions - positions[-x.shape[1] :, None]
        if window is not None:
            visible = visible & (offsets.abs() <= window)
        mask = additive(visible, x)
        return mask if self.relative is None else (mask + self.relative(offsets)[None]).contiguous()


class Encoder(Stack):
    def __init__(self, config: Config) -> None:
        def layer() -> nn.Module:
            if config.encoder == "attention":
                return EncoderLayer(config)
            return Residual({"rnn": Recurrence, "cnn": Convolution}[config.encoder](config), config)

        super().__init__(config, [layer() for _ in range(config.encoder_layers)], both_ways=True)

    def forward(self, embedded: Tensor, real: Tensor, probe: Probe) -> Tensor:
        positions = torch.arange(embedded.shape[1], device=embedded.device)
        x = self.place(embedded, positions, probe.at("encoder", 0))
        mask = self.self_mask(x, positions, real[:, None, None], probe.window)
        for number, layer in enumerate(self.layers, start=1):
            tap = probe.at("encoder", number)
            x = tap("layer", layer(x, mask, tap) if isinstance(layer, EncoderLayer) else layer(x, real))
        return self.norm(x)


class Decoder(Stack):
    def __init__(self, config: Config) -> None:
        layers: list[nn.Module] = [DecoderLayer(config) for _ in range(config.decoder_layers)]
        super().__init__(config, layers, both_ways=False)

    def forward(
        self, embedded: Tensor, memory: Tensor, real: Tensor, cache: Cache | None, probe: Probe
    ) -> Tensor:
        count = embedded.shape[1]
        # No piece sees a later one. That hides the target's padding too, which comes last.
        positions, visible = (cache or Cache()).advance(count, embedded.device)
        x = self.place(embedded, positions[-count:], probe.at("decoder", 0))
        mask = self.self_mask(x, positions, visible, probe.window)
        memory_mask = additive(real[:, None, None], x)
        for number, layer in enumerate(self.layers, start=1):
            tap, cross_tap = probe.at("decoder", number), probe.at("cross", number)
            x = tap("layer", layer(x, mask, tap, memory, memory_mask, cross_tap, cache))
        return self.finish(x)

    def finish(self, x: Tensor) -> Tensor:
        x = self.norm(x)
        return x / math.sqrt(self.config.d_model) if self.config.scale_output else x


class Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        outputs = config.target_vocab_size or config.vocab_size

        def table(rows: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(rows, config.d_model))

        # One matrix embeds both languages and scores the next piece (section 3.4), unless the config says no.
        self.embedding = table(config.vocab_size)
        self.target_embedding = table(outputs) if config.target_vocab_size else None
        self.output = None if config.tied_output else table(outputs)
        self.output_bias = nn.Parameter(torch.zeros(outputs)) if config.output_bias else None
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)

    @classmethod
    def random(cls, config: Config) -> "Transformer":
        """An untrained model. Its embeddings have variance 1 once they are multiplied by √d_model."""
        model = cls(config)
        for table in (model.embedding, model.target_embedding, model.output):
            if table is not None:
                nn.init.normal_(table, std=config.d_model**-0.5)
        return model

    @property
    def target_table(self) -> Tensor:
        return self.embedding if self.target_embedding is None else self.target_embedding

    @property
    def output_table(self) -> Tensor:
        return self.target_table if self.output is None else self.output

    def encode(self, source: Tensor, probe: Probe = NO_PROBE) -> tuple[Tensor, Tensor]:
        """Piece ids (B, S) to the memory (B, S, d_model), and `real` (B, S), which is false on padding."""
        real = source != self.config.pad_id
        return self.encoder(F.embedding(source, self.embedding), real, probe), real

    def decode(
        self,
        target: Tensor,
        memory: Tensor,
        real: Tensor,
        cache: Cache | None = None,
        probe: Probe = NO_PROBE,
    ) -> Tensor:
        """Piece ids (B, T) to vectors (B, T, d_model). With a cache, pass only the new pieces."""
        return self.decoder(F.embedding(target, self.target_table), memory, real, cache, probe)

    def logits(self, x: Tensor) -> Tensor:
        """The decoder's vectors (..., d_model) to a score for each possible next piece (..., vocabulary)."""
        return F.linear(x, self.output_table, self.output_bias)

    def forward(self, source: Tensor, target: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        """Logits (B, T, vocabulary) for the piece after each of `target`, which begins with the start id."""
        return self.logits(self.decode(target, *self.encode(source, probe), probe=probe))
