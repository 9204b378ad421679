"""The part of the Python API that belongs to no one model. As in api.py, each keyword is a command's flag."""

from __future__ import annotations

import os
from collections.abc import Sequence

from translator.api import PathOrName
from translator.boundary import guard
from translator.store import registry


@guard
def models(names: PathOrName | Sequence[PathOrName] = ()) -> list[registry.StoredModel]:
    """The named models, each with its settings and curve; by default all that are stored, the latest first."""
    paths = [names] if isinstance(names, str | os.PathLike) else names
    return [registry.named(name) for name in dict.fromkeys(map(str, paths))] or registry.entries()
