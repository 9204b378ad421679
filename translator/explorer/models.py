"""The models that a request may name: the one that the explorer was started with, and the stored ones."""

from functools import lru_cache

from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.store import registry


class Models:
    def __init__(self, model: str | None, to: str | None) -> None:
        self.first = Engine.load(model, "cpu")
        checkpoint, metadata = self.first.checkpoint, self.first.checkpoint.metadata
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
        return engine, to or next(iter(engine.checkpoint.metadata.targets))


def _stored() -> list[str]:
    return [entry.name for entry in registry.entries() if entry.metadata]


@lru_cache(maxsize=2)
def _load(path: str) -> Engine:
    return Engine.load(path, "cpu")
