"""Which of our formulas give a model's numbers. A learner's code or a caller's hook may compute anything.

Each formula is worked out here from the inputs that the model reported, and compared with the result that it
reported. A missing activation or weight counts as a failure, since a view says only what was verified.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from translator.code import is_shipped
from translator.decoding.ablation import Kind, block_name, layer_count
from translator.inspection.trace import KINDS, NotReported, Trace, forward, record
from translator.model.config import Config
from translator.model.probe import Probe
from translator.model.transformer import Transformer

ATTENTION_PARTS = ("projections", "weights", "weighted_sum", "output")
TOLERANCE = 2e-4  # as a share of the result's largest number
ACTIVATIONS = {
    "relu": F.relu,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
}

Pairs = Iterator[tuple[Tensor, Tensor]]  # what our formula gives, and what the model reported


class Claim(NamedTuple):
    """That one part of the model follows our formula."""

    part: str  # the method of `_Pass` that checks it
    where: str  # the kind of attention for ATTENTION_PARTS, and otherwise the stack
    layer: int = 0  # 0 outside the layers


def unverified(model: Transformer, trace: Trace, probe: Probe) -> frozenset[Claim]:
    """The claims that fail. The shipped code is not checked here, since the tests show that none fails on it."""
    return frozenset() if is_shipped(model) and not probe.hooks else failed_claims(model, trace, probe)


@torch.inference_mode()
def failed_claims(model: Transformer, trace: Trace, probe: Probe) -> frozenset[Claim]:
    def holds(pairs: Callable[[], Pairs]) -> bool:
        try:
            return all(agree(expected, reported) for expected, reported in pairs())
        except (NotReported, AttributeError, LookupError, RuntimeError, TypeError):
            return False  # The code names or shapes its parts in its own way.

    return frozenset(claim for claim, pairs in _Pass(model, trace, probe).claims() if not holds(pairs))


def score_steps(config: Config, block: Any, q: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """Each query (h, Q, d_k) compared with each key (h, K, d_k), before and after any scaling: (h, Q, K)."""
    if config.score == "additive":
        dots = (torch.tanh(q[:, :, None] + k[:, None]) @ block.score.w.to(q)[:, None])[..., 0]
    elif config.score == "cosine":
        dots = F.normalize(q, dim=-1) @ F.normalize(k, dim=-1).mT
    else:
        dots = q @ k.mT
    return dots, dots / math.sqrt(config.d_k) if config.score == "scaled" else dots


def for_each_head(x: Tensor, heads: int) -> Tensor:
    """Keys or values (groups, K, d_k) as (h, K, d_k). With grouped keys, neighbouring heads share theirs."""
    return x.repeat_interleave(max(1, heads // len(x)), dim=0)


def attention_block(model: Any, kind: Kind, layer: int) -> Any:
    stack, _, name = block_name(kind, layer).split(".")
    return getattr(getattr(model, stack).layers[layer - 1], name)


def agree(expected: Tensor, reported: Tensor) -> bool:
    limit = TOLERANCE * max(reported.abs().max().item(), 1e-3)
    return expected.shape == reported.shape and (expected - reported).abs().max().item() <= limit


def _linear(matrix: Any, x: Tensor) -> Tensor:
    return F.linear(x, matrix.weight.to(x), None if matrix.bias is None else matrix.bias.to(x))


class _Pass:
    """One recorded pass, and a method for each formula. Tensors have no batch axis."""

    def __init__(self, model: Any, trace: Trace, probe: Probe) -> None:
        self.model, self.config, self.trace, self.probe = model, model.config, trace, probe
        names = ("*.[qkv]", "*put", "*.sum", "*.result", "*.mask", "*.weights", "*.heads", "*.embedding")
        self.found = record(model, trace.source, trace.target, probe, *names, "*.position*", "logits")[0]

    def __getitem__(self, name: str) -> Tensor:
        return torch.from_numpy(np.array(self.found[name]))

    def claims(self) -> Iterator[tuple[Claim, Callable[[], Pairs]]]:
        yield Claim("linear", "decoder"), self.linear
        yield Claim("causality", "decoder"), self.causality
        yield Claim("batching", "decoder"), self.batching
        for kind in KINDS:
            attends = kind != "encoder" or self.config.encoder == "attention"
            parts = [*ATTENTION_PARTS] if attends else []
            if kind != "cross":
                yield Claim("embedding", kind), partial(self.embedding, kind)
                yield Claim("positions", kind), partial(self.positions, kind)
                yield Claim("last_norm", kind), partial(self.last_norm, kind)
                parts += ["residual", "norm", "feed_forward" if attends else "mixer"]
            for layer in range(1, layer_count(self.config, kind) + 1):
                yield from ((Claim(p, kind, layer), partial(getattr(self, p), kind, layer)) for p in parts)

    def embedding(self, stack: str) -> Pairs:
        side = self.trace.source if stack == "encoder" else self.trace.target
        rows = (self.model.embedding if stack == "encoder" else self.model.target_table)[side.ids].cpu()
        scale = math.sqrt(self.config.d_model) if self.config.scale_embeddings else 1
        yield rows * scale, self[f"{stack}.embedding"]
        yield self[f"{stack}.embedding"] + self[f"{stack}.position"], self[f"{stack}.input"]

    def positions(self, stack: str) -> Pairs:
        kind, added = self.config.positions, self[f"{stack}.position"]
        width = self.config.d_k if kind == "rotary" else self.config.d_model
        angles = torch.arange(len(added))[:, None] / 10000 ** (torch.arange(0, width, 2) / width)
        if kind in ("sinusoid", "sinusoid_halves"):
            waves = torch.stack([angles.sin(), angles.cos()], dim=2 if kind == "sinusoid" else 1)
            yield waves.flatten(1), added
        elif kind == "learned":
            table = getattr(self.model, stack).positional_encoding.table.weight.cpu()
            yield table[torch.arange(len(added)).clamp(max=len(table) - 1)], added
        else:
            yield torch.zeros_like(added), added
        if kind == "rotary":
            yield angles[None], self[f"{stack}.position_angles"]
        elif kind == "relative":  # The bias depends on the distance alone.
            bias = self[f"{stack}.position_bias"]
            yield bias[:, :-1, :-1], bias[:, 1:, 1:]

    def projections(self, kind: Kind, layer: int) -> Pairs:
        name, block = block_name(kind, layer), attention_block(self.model, kind, layer)
        for letter in "qkv":
            x = self["encoder.output" if kind == "cross" and letter != "q" else f"{name}.input"]
            x = _linear(getattr(block, f"w_{letter}"), x).unflatten(-1, (-1, self.config.d_k)).transpose(0, 1)
            if self.config.qk_norm and letter != "v":
                x = F.layer_norm(x, x.shape[-1:], getattr(block, f"{letter}_norm").weight.to(x))
            if self.config.positions == "rotary" and kind != "cross" and letter != "v":
                turn = torch.exp(1j * self[f"{kind}.position_angles"])
                x = torch.view_as_real(torch.complex(x[..., 0::2], x[..., 1::2]) * turn).flatten(-2)
            reported = self[f"{name}.{letter}"]
            yield for_each_head(x, len(reported)), reported

    def weights(self, kind: Kind, layer: int) -> Pairs:
        name, config = block_name(kind, layer), self.config
        block = attention_block(self.model, kind, layer) if config.score == "additive" else None
        q = self[f"{name}.q"]
        _, scores = score_steps(config, block, q, for_each_head(self[f"{name}.k"], len(q)))
        # Only these formulas have a term for the mask. Elsewhere one that is not all zeros makes them fail.
        by_distance = config.positions == "relative" or self.probe.window is not None
        if kind == "decoder" or (kind == "encoder" and by_distance):
            scores = scores + self[f"{name}.mask"]
        yield scores.softmax(dim=-1), self[f"{name}.weights"]

    def weighted_sum(self, kind: Kind, layer: int) -> Pairs:
        name = block_name(kind, layer)
        weights = self[f"{name}.weights"]
        yield weights @ for_each_head(self[f"{name}.v"], len(weights)), self[f"{name}.heads"]

    def output(self, kind: Kind, layer: int) -> Pairs:
        name, block = block_name(kind, layer), attention_block(self.model, kind, layer)
        yield _linear(block.w_o, self[f"{name}.heads"].transpose(0, 1).flatten(1)), self[f"{name}.output"]

    def feed_forward(self, stack: str, layer: int) -> Pairs:
        name = f"{stack}.{layer}.feed_forward"
        block = getattr(self.model, stack).layers[layer - 1].feed_forward
        x = self[f"{name}.input"]
        hidden = ACTIVATIONS[self.config.activation](_linear(block.w_1, x))  # type: ignore[operator]
        hidden = hidden * _linear(block.gate, x) if self.config.gated else hidden
        yield _linear(block.w_2, hidden), self[f"{name}.output"]

    def mixer(self, stack: str, layer: int) -> Pairs:
        x, block = self[f"encoder.{layer}.mixer.input"], self.model.encoder.layers[layer - 1].mixer
        if self.config.encoder == "rnn":
            read = x.to(block.w_o.weight)
            rightward, leftward = block.rightward(read)[0], block.leftward(read.flip(0))[0].flip(0)
            mixed = torch.cat([rightward, leftward], dim=-1).to(x)
        else:
            padded = F.pad(x, (0, 0, 1, 1))
            mixed = F.glu(_linear(block.kernel, torch.cat([padded[:-2], x, padded[2:]], dim=-1)))
        yield _linear(block.w_o, mixed), self[f"encoder.{layer}.mixer.output"]

    def residual(self, stack: str, layer: int) -> Pairs:
        """Whatever the norm does, it stands where we say, and each sublayer's output is added to x."""
        for name, x, norm in self._sublayers(stack, layer):
            total, like = self[f"{name}.sum"], self.model.embedding
            yield x + self[f"{name}.output"], total
            normed = norm((x if self.config.norm_first else total)[None].to(like))[0].to(x)
            yield normed if self.config.norm_first else x, self[f"{name}.input"]
            yield total if self.config.norm_first else normed, self[f"{name}.result"]
        yield self[f"{name}.result"], self[f"{stack}.{layer}.output"]

    def norm(self, stack: str, layer: int) -> Pairs:
        for name, x, norm in self._sublayers(stack, layer):
            given, step = (x, "input") if self.config.norm_first else (self[f"{name}.sum"], "result")
            yield self._normalised(norm, given), self[f"{name}.{step}"]

    def last_norm(self, stack: Kind) -> Pairs:
        x = self[f"{stack}.{layer_count(self.config, stack)}.output"]
        last = self._normalised(getattr(self.model, stack).norm, x) if self.config.norm_first else x
        yield last, self[f"{stack}.output"]

    def linear(self) -> Pairs:
        x = self["decoder.output"].to(self.model.embedding)
        x = x / math.sqrt(self.config.d_model if self.config.scale_output else 1)
        yield F.linear(x, self.model.output_table, self.model.output_bias).cpu(), self["logits"]

    def causality(self) -> Pairs:
        """A step's logits are the same without the later pieces, which is how the search computed them."""
        source, target = self.trace.source.ids, self.trace.target.ids
        for count in {1, max(1, len(target) // 2), max(1, len(target) - 1)}:
            yield forward(self.model, source, target[:count], self.probe)[0].cpu(), self["logits"][:count]

    def batching(self) -> Pairs:
        """A sentence's logits don't depend on its neighbours in a batch."""
        source, target = self.trace.source.ids, self.trace.target.ids
        yield forward(self.model, source, target, self.probe, copies=2)[1].cpu(), self["logits"]

    def _sublayers(self, stack: str, layer: int) -> Iterator[tuple[str, Tensor, Any]]:
        """The name of each, the vectors x that reach it, and its norm."""
        kinds = ["self_attention", "feed_forward"] if self.config.encoder == "attention" else ["mixer"]
        if stack == "decoder":
            kinds = ["self_attention", "cross_attention", "feed_forward"]
        module = getattr(self.model, stack).layers[layer - 1]
        x = self[f"{stack}.{layer - 1}.output" if layer > 1 else f"{stack}.input"]
        for number, kind in enumerate(kinds, 1):
            yield f"{stack}.{layer}.{kind}", x, getattr(module, f"add_norm_{number}").norm
            x = self[f"{stack}.{layer}.{kind}.result"]

    def _normalised(self, norm: Any, x: Tensor) -> Tensor:
        if self.config.norm == "none":
            return x
        if self.config.norm == "rms":
            return F.rms_norm(x, x.shape[-1:], norm.weight.to(x), self.config.norm_eps)
        bias = norm.bias.to(x) if self.config.bias else None
        return F.layer_norm(x, x.shape[-1:], norm.weight.to(x), bias, self.config.norm_eps)
