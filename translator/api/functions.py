"""The part of the Python API that belongs to no one model. As in api.py, each keyword is a command's flag."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from translator.api.arguments import guard, warn
from translator.api.translator import Pairs, PathOrName, Translator, _doubted
from translator.errors import UsageError
from translator.store import registry

if TYPE_CHECKING:
    from translator.evaluation import Scores


@guard
def models(names: PathOrName | Sequence[PathOrName] = ()) -> list[registry.StoredModel]:
    """The named models, each with its settings and curve; by default all that are stored, the latest first."""
    paths = [names] if isinstance(names, str | os.PathLike) else names
    return [registry.named(name) for name in dict.fromkeys(map(str, paths))] or registry.entries()


@guard
def compare(
    models: Sequence[Translator],
    corpus: PathOrName | Pairs | None = None,
    *,
    source: str | None = None,
    to: str | None = None,
    beam: int = 4,
    ablate: Sequence[str] = (),
    window: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Scores]:
    """Score each model on the same pairs, and test it against the first; or with `ablate`, against its plain self."""
    from translator.evaluation import against, evaluate, languages_to_score

    if not models:
        raise UsageError("There is no model to compare. Give a list of them, each from Translator.load.")
    # A starter model brings a test set, and a model of one target language spares the user a --to.
    cards = {model: model._engine.checkpoint.metadata for model in models}
    leader = min(
        models, key=lambda model: (corpus is None and not cards[model].starter, len(cards[model].targets))
    )
    pairs = leader._test_set(corpus, source, to, encoding, columns)
    source, to = (
        None if tag == "und" else tag for tag in (pairs.source_language, to or pairs.target_language)
    )
    changed, probes = bool(ablate) or window is not None, []
    for model in models:
        try:
            if model is not leader:
                languages_to_score(cards[model], source, to)
            probes.append([model._probe((), None)] + [model._probe(ablate, window)] * changed)
        except UsageError as error:
            raise UsageError(f"{model.name}: {error}" if len(models) > 1 else str(error)) from None

    finished, total = 0, len(pairs.pairs) * sum(map(len, probes))

    def report(done: int, _: int) -> None:
        if progress:
            progress(finished + done, total)

    plain: list[Scores] = []
    results = []
    for model, its_probes in zip(models, probes, strict=True):
        runs = []
        for probe in its_probes:
            runs.append(evaluate(model._engine, pairs, to, beam, probe, report))
            finished += len(pairs.pairs)
        plain.append(_doubted(against(plain[0], runs[0], pairs.target_language) if plain else runs[0]))
        results.append(
            replace(against(plain[-1], runs[1], pairs.target_language), plain=plain[-1])
            if changed
            else plain[-1]
        )
    return results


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
    warn([*read.notes, *(drop.describe(reason) for reason, drop in read.drops.items())])
    return read.pairs
