"""The models that a request may name: the one that the explorer was started with, and the stored ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import torch

from translator.decoding.engine import Engine
from translator.decoding.search import Beam, Hypothesis
from translator.errors import UsageError
from translator.model.probe import NO_PROBE, Probe
from translator.store import registry
from translator.store.checkpoint import Checkpoint

NARROW = 256  # below this width one thread is faster: more would only take cores from the browser


class RememberingEngine(Engine):
    """A sentence's trace, its warnings and each ablation's "before" all need the same search, so it runs once."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._remembered = lru_cache(maxsize=32)(super().search)

    def search(
        self,
        sentences: Sequence[str],
        to: str | None = None,
        beam: int = 4,
        n_best: int = 1,
        probe: Probe = NO_PROBE,
        retry: bool = True,
        new_beam: Callable[[int, int, int, int], Beam] = Beam,
    ) -> list[list[Hypothesis]]:
        return self._remembered(tuple(sentences), to, beam, n_best, probe, retry, new_beam)


class Models:
    def __init__(self, model: str | None, to: str | None) -> None:
        self.first = RememberingEngine.load(model, "cpu")
        checkpoint, metadata = self.first.checkpoint, self.first.checkpoint.metadata
        self.threads = torch.get_num_threads()
        self.to = to and metadata.target(to)
        # A folder may have the name of a stored model, and must not hide that one.
        stored = (
            checkpoint.path and checkpoint.path.resolve() == (registry.home() / checkpoint.name).resolve()
        )
        clashes = not stored and checkpoint.name in _stored()
        self.name = f"{checkpoint.name} (folder)" if clashes else checkpoint.name

    def names(self) -> list[str]:
        return list(dict.fromkeys([self.name, *_stored()]))

    def open(self, name: str | None, to: str | None) -> tuple[Engine, str]:
        """A model, and the language to translate into. A name is only ever looked up in the store's list."""
        if name in (None, self.name):
            engine, to = self.first, to or self.to
        elif name in _stored():
            engine = _load(str(registry.home() / name))
        else:
            raise UsageError(
                f"There is no stored model of that name. Choose one of: {', '.join(self.names())}."
            )
        narrow = engine.checkpoint.transformer.config.d_model < NARROW
        torch.set_num_threads(1 if narrow else self.threads)
        return engine, to or next(iter(engine.checkpoint.metadata.targets))


def _stored() -> list[str]:
    return [entry.name for entry in registry.entries() if entry.metadata]


@lru_cache(maxsize=2)
def _load(path: str) -> Engine:
    return RememberingEngine.load(path, "cpu")
