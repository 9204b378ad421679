"""What `translator models` and `translator corpus` read, for Python."""

import os
from collections.abc import Sequence
from typing import Literal

from translator.api.arguments import PathOrName, guard, warn
from translator.store import registry


@guard
def models(names: PathOrName | Sequence[PathOrName] = ()) -> list[registry.StoredModel]:
    """The named models, each with its settings and curve; by default all that are stored, the latest first."""
    paths = [names] if isinstance(names, str | os.PathLike) else names
    return [registry.named(name) for name in dict.fromkeys(map(str, paths))] or registry.entries()


@guard
def read_pairs(
    corpus: PathOrName,
    *,
    source: str | None = None,
    to: str | None = None,
    split: Literal["train", "valid", "test"] = "train",
    encoding: str | None = None,
    columns: str | None = None,
) -> list[tuple[str, str]]:
    """The cleaned pairs that `translator corpus --dump` prints. A file is the same whatever the split."""
    from translator.corpus import read_corpus

    read = read_corpus(os.fspath(corpus), source, to, split=split, encoding=encoding, columns=columns)
    warn(read.notes + read.drop_lines)
    return read.pairs
