"""Everything that tells one model from another. The defaults are the paper's base model."""

from dataclasses import dataclass
from typing import Any, Literal

EncoderKind = Literal["attention", "rnn", "cnn"]


@dataclass(frozen=True)
class Config:
    vocab_size: int
    encoder_layers: int = 6
    decoder_layers: int = 6
    d_model: int = 512
    heads: int = 8
    d_k: int = 64  # the width of one head; d_v is the same
    d_ff: int = 2048
    dropout: float = 0.1

    encoder: EncoderKind = "attention"
    norm: Literal["layer", "rms"] = "layer"
    norm_eps: float = 1e-5
    norm_first: bool = False  # x + f(norm(x)), where the paper has norm(x + f(x))
    qk_norm: bool = False  # normalise each head's q and k
    positions: Literal["sinusoid", "sinusoid_halves", "relative"] = "sinusoid"
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    bias: bool = True

    # What T5 and Marian do otherwise.
    gated: bool = False  # a second projection multiplies the feed-forward's hidden layer
    scale_scores: bool = True  # divide q·k by √d_k
    scale_embeddings: bool = True  # multiply embeddings by √d_model
    scale_output: bool = False  # divide the decoder's output by √d_model
    tied_output: bool = True  # the output layer is the target embedding
    output_bias: bool = False
    target_vocab_size: int | None = None  # None: both sides share one embedding
    relative_buckets: int = 32
    relative_distance: int = 128

    pad_id: int = 0
    start_id: int = 1
    end_id: int = 2


# Our own sizes normalise first, which needs next to no warm-up, and keep the decoder shallow,
# since it runs once for each piece of a translation.
_OURS = {"norm_first": True, "bias": False}
SIZES: dict[str, dict[str, Any]] = {
    "tiny": dict(_OURS, encoder_layers=2, decoder_layers=2, d_model=64, heads=4, d_k=16, d_ff=192),
    "small": dict(_OURS, encoder_layers=3, decoder_layers=2, d_model=128, heads=4, d_k=32, d_ff=384),
    "base": dict(_OURS, encoder_layers=4, decoder_layers=2, d_model=256, heads=4, d_k=64, d_ff=768),
    "paper": dict(encoder_layers=6, decoder_layers=6, d_model=512, heads=8, d_k=64, d_ff=2048),
}
