"""The probe, for Python's callers: read any activation by its name, replace it, or take a gradient there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

import torch
from torch import Tensor

from translator.decoding.ablation import activation_names
from translator.decoding.engine import Engine, Search
from translator.errors import UsageError
from translator.inspection.preparation import trace_typed
from translator.inspection.trace import Trace, forward
from translator.inspection.words import SPACE, locate
from translator.model.probe import Probe
from translator.model.transformer import Transformer


class Activations(dict[str, Tensor]):
    """Tensors by name, in the order of the forward pass. Each has a batch axis of 1."""

    def __init__(self, trace: Trace) -> None:
        self.source = trace.source.pieces  # the pieces that the encoder read
        self.target = trace.target.pieces  # those that the decoder read: the start, and then the translation
        self.translation = trace.translation


def read(
    engine: Engine, sentences: Sequence[str], pattern: str, search: Search, targets: Sequence[str | None]
) -> list[Activations]:
    """One pass over each sentence and its translation, or else over its given target."""
    model = engine.checkpoint.transformer
    check_name(model, pattern)
    if len(targets) != len(sentences):
        raise UsageError(f"Give one target for each sentence: {len(sentences)} of them, not {len(targets)}.")

    def one(sentence: str, target: str | None) -> Activations:
        trace = trace_typed(engine, sentence, search, True, target)
        found = Activations(trace)

        def keep(name: str, value: Tensor) -> Tensor:
            found[name] = value.clone()
            return value

        with torch.no_grad():
            forward(model, trace.source.ids, trace.target.ids, search.probe.with_hook(pattern, keep))
        return found

    return list(map(one, sentences, targets))


def gradients(
    engine: Engine, sentence: str, piece: int | str, pattern: str, search: Search, target: str | None
) -> Activations:
    """d(the log probability of one piece of the translation) / d(each activation that `pattern` fits)."""
    model = engine.checkpoint.transformer
    check_name(model, pattern)
    trace = trace_typed(engine, sentence, search, False, target)
    written = [*trace.target.ids[1:], model.config.end_id]
    step = piece if isinstance(piece, int) else _step_of(piece, trace)
    if not -len(written) <= step < len(written):
        raise UsageError(
            f"There is no piece {step}. The translation's go from 0 to {len(written) - 1}, its end."
        )
    nudges: dict[str, Tensor] = {}

    def nudge(name: str, value: Tensor) -> Tensor:
        # An activation such as the mask has no gradient of its own, but a zero that is added to it has.
        nudges[name] = torch.zeros_like(value, requires_grad=True)
        return value + nudges[name]

    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        logits = forward(model, trace.source.ids, trace.target.ids, search.probe.with_hook(pattern, nudge))
        chosen = logits[0, step].log_softmax(dim=-1)[written[step]]
        values = torch.autograd.grad(chosen, list(nudges.values()), materialize_grads=True)
    found = Activations(trace)
    found.update(zip(nudges, values, strict=True))
    return found


def with_hook(model: Transformer, probe: Probe, pattern: str, hook: Callable[[str, Tensor], object]) -> Probe:
    """`probe` with a caller's hook, which gets a copy of each value, and may return None to leave it as it was."""
    check_name(model, pattern)

    def checked(name: str, value: Tensor) -> Tensor:
        new = hook(name, value.clone())
        if new is None:
            return value
        try:
            return torch.empty_like(value).copy_(new)  # type: ignore[arg-type]
        except (TypeError, RuntimeError) as error:
            got = f"the shape {tuple(new.shape)}" if isinstance(new, Tensor) else f"a {type(new).__name__}"
            raise UsageError(
                f"The hook on {name} returned {got}. Return a tensor that fits {tuple(value.shape)}, or None."
            ) from error

    return replace(probe.with_hook(pattern, checked), cached=False)


def check_name(model: Transformer, pattern: str) -> None:
    names = activation_names(model)
    if not any(fnmatchcase(name, pattern) for name in names):
        nearest = ", ".join(get_close_matches(pattern, names, cutoff=0))
        raise UsageError(
            f"This model has no activation named '{pattern}'. The nearest are: {nearest}. "
            "The keys of .activations(sentence) are all the names."
        )


def _step_of(name: str, trace: Trace) -> int:
    """The step that writes the first piece of that word which is more than a space."""
    words = trace.queries("cross")
    word = words[locate(name, words, "translation")]
    return next((at for at in word.positions if trace.written[at] != SPACE), word.positions[0])
