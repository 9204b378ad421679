"""The probe, for Python's callers: read any activation by its name, or replace it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

import torch
from torch import Tensor

from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.inspection.trace import translate
from translator.model.probe import NO_PROBE, Probe
from translator.model.transformer import Transformer


class Activations(dict[str, Tensor]):
    """Tensors by name, in the order of the forward pass. Each has a batch axis of 1."""

    source: list[str]  # the pieces that the encoder read
    target: list[str]  # those that the decoder read: the start, and then the translation
    translation: str


def read(
    engine: Engine, sentence: str, pattern: str, to: str | None, target: str | None, probe: Probe
) -> Activations:
    """One pass over `sentence` and its translation, or else over the given `target`."""
    model = engine.checkpoint.transformer
    check_name(model, pattern)
    trace = translate(engine, sentence, to, probe, True, target)
    found = _forward(model, trace.source.ids, trace.target.ids, pattern, probe)
    found.source, found.target = trace.source.pieces, trace.target.pieces
    found.translation = trace.translation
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
    names = _forward(model, [model.config.end_id], [model.config.start_id], "*", NO_PROBE)
    if not any(fnmatchcase(name, pattern) for name in names):
        nearest = ", ".join(get_close_matches(pattern, names, cutoff=0))
        raise UsageError(
            f"This model has no activation named '{pattern}'. The nearest are: {nearest}. "
            "The keys of .activations(sentence) are all the names."
        )


@torch.no_grad()
def _forward(
    model: Transformer, source: Sequence[int], target: Sequence[int], pattern: str, probe: Probe
) -> Activations:
    found = Activations()

    def keep(name: str, value: Tensor) -> Tensor:
        found[name] = value.clone()
        return value

    inputs = (torch.tensor([ids], device=model.embedding.device) for ids in (source, target))
    model(*inputs, probe.with_hook(pattern, keep))
    return found
