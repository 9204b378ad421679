"""Everything that tells one model from another. The defaults are the paper's base model."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

# The score of a key that is masked out. The paper has −∞; softmax turns this into exactly 0 too.
MASKED = -1e9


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
    pad_id: int = 0
    start_id: int = 1
    end_id: int = 2

    # Departures from the paper that our own models can make.
    encoder: Literal["attention", "rnn", "cnn"] = "attention"
    positions: Literal["sinusoid", "learned", "rotary", "none", "sinusoid_halves", "relative"] = "sinusoid"
    score: Literal["scaled", "dot", "cosine", "additive"] = "scaled"  # how a query is compared with a key
    norm: Literal["layer", "rms", "none"] = "layer"
    norm_first: bool = False  # x + f(norm(x)), where the paper has norm(x + f(x))
    qk_norm: bool = False  # normalise each head's q and k
    bias: bool = True
    target_vocab_size: int | None = None  # None: both languages share one embedding

    # Only T5 and Marian change these.
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    gated: bool = False  # a second projection multiplies the feed-forward's hidden layer
    norm_eps: float = 1e-5
    scale_embeddings: bool = True  # multiply embeddings by √d_model
    scale_output: bool = False  # divide the decoder's output by √d_model
    tied_output: bool = True  # the output layer is the target embedding
    output_bias: bool = False
    relative_buckets: int = 32
    relative_distance: int = 128

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            choices = (False, True) if field.type is bool else get_args(field.type)
            if (field.type is bool or get_origin(field.type) is Literal) and value not in choices:
                raise ValueError(f"{name} can't be {value!r}. It can be: {', '.join(map(str, choices))}.")
            least = 0 if name.endswith("_id") else 1
            if field.type is int and not (isinstance(value, int) and value >= least):
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
        widths = {"rotary": self.d_k, "sinusoid": self.d_model, "sinusoid_halves": self.d_model}
        if widths.get(self.positions, 0) % 2:
            raise ValueError(f"{self.positions} positions work on pairs of numbers, so need an even width.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be from 0 to below 1, not {self.dropout}.")


# Our own sizes normalise first, which needs next to no warm-up, and keep the decoder shallow,
# since it runs once for each piece of a translation. The model that the paper calls base is "paper" here.
_OURS = {"norm_first": True, "bias": False}
SIZES: dict[str, dict[str, Any]] = {
    "tiny": dict(_OURS, encoder_layers=2, decoder_layers=2, d_model=64, heads=4, d_k=16, d_ff=192),
    "small": dict(_OURS, encoder_layers=3, decoder_layers=2, d_model=128, heads=4, d_k=32, d_ff=384),
    "base": dict(_OURS, encoder_layers=4, decoder_layers=2, d_model=256, heads=4, d_k=64, d_ff=768),
    "paper": dict(encoder_layers=6, decoder_layers=6, d_model=512, heads=8, d_k=64, d_ff=2048),
}
