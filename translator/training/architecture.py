"""A model's architecture: a named size, changed by the flags of an experiment such as --heads and --positions."""

from typing import Any

from translator.errors import UsageError
from translator.model.config import SIZES, Config
from translator.training.options import TrainOptions

NARROWEST_HEAD = 2  # A norm or a cosine would turn a query of one number into a constant.


def architecture_fields(options: TrainOptions, size: str) -> dict[str, Any]:
    """The fields of `Config` for this size, with the user's changes."""
    fields = dict(SIZES[size])
    width, heads = options.width or fields["d_model"], options.heads or fields["heads"]
    # As in the paper's table 3, the heads share the width, so their number does not change the parameters.
    if width % heads:
        raise UsageError(
            f"{heads} heads can't share a width of {width} equally. Give a --width that is a multiple of --heads."
        )
    if options.positions == "rotary" and width // heads % 2:
        raise UsageError(
            f"Rotary positions turn pairs of numbers, but each of {heads} heads would have {width // heads}. "
            "Give a --width that is a multiple of twice --heads."
        )
    if width // heads < NARROWEST_HEAD:
        raise UsageError(
            f"{heads} heads in a width of {width} would leave each fewer than {NARROWEST_HEAD} numbers. "
            "Give fewer --heads or a larger --width."
        )
    d_ff = width * fields["d_ff"] // fields["d_model"]
    fields.update(d_model=width, heads=heads, d_k=width // heads, d_ff=d_ff)
    fields.update(positions=options.positions or "sinusoid", score=options.score or "scaled")
    if options.layers:
        fields["encoder_layers"], fields["decoder_layers"] = map(int, str(options.layers).split("+"))
    if options.norm:
        fields.update(norm="none" if options.norm == "none" else "layer", norm_first=options.norm == "pre")
    return fields


def flag_against_qk_norm(options: TrainOptions) -> str | None:
    """The flag, if any, whose effect a norm on q and k would hide by keeping the scores in range."""
    if options.score not in (None, "scaled"):
        return f"--score {options.score}"
    return "--norm none" if options.norm == "none" else None


def layer_weights(config: Config) -> int:
    """How many numbers the matrices of all the layers hold."""
    attention, feed_forward = 4 * config.d_model**2, 2 * config.d_model * config.d_ff
    encoder_layer, decoder_layer = attention + feed_forward, 2 * attention + feed_forward
    return config.encoder_layers * encoder_layer + config.decoder_layers * decoder_layer
