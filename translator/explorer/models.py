"""The models that a request may name: the one that the explorer was started with, and the stored ones."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

import torch

from translator.code import code_of
from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.explorer.engine import SharedEngine
from translator.explorer.turns import Turns
from translator.model.probe import NO_PROBE, Probe
from translator.store import folder, registry
from translator.store.checkpoint import Checkpoint
from translator.store.loading import load

NARROW = 256  # below this width one thread is faster: more would only take cores from the browser
Stamp = tuple[int, int] | None  # changes whenever a model is saved; None if its folder holds none


@dataclass(frozen=True, eq=False)
class Served:
    """One model as it was when it was loaded. The page forgets its answers when `version` changes."""

    name: str
    engine: Engine
    to: str  # the language to translate into, unless a request says another
    hooks: Probe = NO_PROBE
    version: str = field(default_factory=lambda: secrets.token_hex(4))


class Models:
    def __init__(
        self, first: Checkpoint, to: str | None, hooks: Probe = NO_PROBE, follow: bool = True
    ) -> None:
        """Every model runs the code that `first` was built from.

        With `follow`, the first is loaded anew when it is trained again, as the stored ones are.
        """
        self._code = code_of(first.transformer)
        if not first.path and (place := registry.locate(first.name)):
            # A pretrained model in a folder is named by its path, which is not for visitors to see.
            first = replace(first, name=place.resolve().name)
        self.turns = Turns()
        self._threads, self._loading = torch.get_num_threads(), Lock()
        self._load = lru_cache(maxsize=4)(self._load_anew)
        self._to = to and first.metadata.target(to)
        # A folder, or a notebook's copy, may have the name of a stored model, and must not hide that one.
        stored = follow and first.path and first.path.resolve() == (registry.home() / first.name).resolve()
        clashes = not stored and first.name in _stored()
        name = f"{first.name} ({'folder' if follow else 'notebook'})" if clashes else first.name
        self.first = Served(name, SharedEngine(first, self.turns), self._language(first), hooks)
        self._first_path = first.path if follow else None
        self._first_stamp = self._first_path and _stamp(self._first_path)

    def names(self) -> list[str]:
        return list(dict.fromkeys([self.first.name, *sorted(_stored())]))

    def open(self, name: str | None) -> Served:
        """The model of that name, as it is stored now. A name is only ever looked up in the store's list."""
        if name in (None, self.first.name):
            stamp = self._first_path and _stamp(self._first_path)
            if self._first_path and stamp and stamp != self._first_stamp:
                with self._loading:
                    self.first = self._load(self.first.name, self._first_path, stamp)
                    self._first_stamp = stamp
            return self.first
        if name is None or name not in _stored():
            raise UsageError(
                f"There is no stored model of that name. Choose one of: {', '.join(self.names())}."
            )
        with self._loading:
            return self._load(name, registry.home() / name, _stamp(registry.home() / name))

    def without_folders(self, message: str) -> str:
        """A failure's message for visitors: it names a model or the --code file, but not where that is."""
        files = [Path(self._code.path), self.first.engine.checkpoint.path]
        homes = [registry.home(), *(file.parent for file in files if file)]
        spellings = {str(one) for home in homes for one in (home, home.absolute()) if one.name}
        for spelling in sorted(spellings, key=len, reverse=True):
            message = message.replace(spelling + os.sep, "")
        return message

    def choose_threads(self, served: Served) -> None:
        narrow = served.engine.checkpoint.transformer.config.d_model < NARROW
        torch.set_num_threads(1 if narrow else self._threads)

    def _load_anew(self, name: str, path: Path, stamp: Stamp) -> Served:
        checkpoint = load(str(path.absolute()), self._code)
        return Served(name, SharedEngine(checkpoint, self.turns), self._language(checkpoint))

    def _language(self, checkpoint: Checkpoint) -> str:
        targets = checkpoint.metadata.targets
        return self._to if self._to and self._to in targets else next(iter(targets))


def _stamp(path: Path) -> Stamp:
    with suppress(OSError):
        manifest = (path / folder.MANIFEST).stat()
        return manifest.st_ino, manifest.st_mtime_ns
    return None


def _stored() -> list[str]:
    folders = (manifest.parent for manifest in registry.home().glob(f"*/{folder.MANIFEST}"))
    return [path.name for path in folders if _is_whole(path, _stamp(path))]


@lru_cache(maxsize=256)
def _is_whole(path: Path, stamp: Stamp) -> bool:
    """The page asks for the list at every change, so a model's description is read only once for each save."""
    return registry.entry_at(path).metadata is not None
