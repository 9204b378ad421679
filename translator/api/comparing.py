"""Several models scored on the same pairs: `translator evaluate`, for Python."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from translator.api.arguments import Pairs, PathOrName, guard
from translator.api.translator import Translator, warn_if_trained_on
from translator.errors import UsageError
from translator.flags import SearchOptions, options_from

if TYPE_CHECKING:
    from translator.evaluation import Scores


@guard
@options_from(SearchOptions)
def compare(
    models: Sequence[Translator],
    corpus: PathOrName | Pairs | None = None,
    *,
    source: str | None = None,
    to: str | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> list["Scores"]:
    """Score each model on the same pairs, and test it against the first; or with `ablate`, against its plain self."""
    from translator.evaluation import against, evaluate, languages_to_score

    if not models:
        raise UsageError("There is no model to compare. Give a list of them, each from Translator.load.")
    if not to and len(loaded_for := sorted({model._to for model in models if model._to})) > 1:
        raise UsageError(f"These models were loaded for {' and '.join(loaded_for)}. Choose one with to=.")
    to = to or next(filter(None, (model._to for model in models)), None)
    # One model chooses the pairs: a starter model if it must supply them, and else the one with fewest targets,
    # which needs no --to.
    metadata = {model: model._engine.checkpoint.metadata for model in models}
    leader = min(
        models,
        key=lambda model: (corpus is None and not metadata[model].starter, len(metadata[model].targets)),
    )
    pairs = leader._test_set(corpus, source, to, encoding=encoding, columns=columns)
    source, to = (
        None if tag == "und" else tag for tag in (pairs.source_language, to or pairs.target_language)
    )
    changed, searches = bool(options.get("ablate")) or options.get("window") is not None, []
    for model in models:
        try:
            if model is not leader:
                languages_to_score(metadata[model], source, to)
            search = model._search(to, **options)
            searches.append([replace(search, probe=model._hooks), search] if changed else [search])
        except UsageError as error:
            raise UsageError(f"{model.name}: {error}" if len(models) > 1 else str(error)) from None

    finished, total = 0, len(pairs.pairs) * sum(map(len, searches))

    def report(done: int, _: int) -> None:
        if progress:
            progress(finished + done, total)

    plain: list[Scores] = []
    results = []
    for model, its_searches in zip(models, searches, strict=True):
        runs = []
        for search in its_searches:
            runs.append(evaluate(model._engine, pairs, search, report))
            finished += len(pairs.pairs)
        warn_if_trained_on(runs[0])
        plain.append(against(plain[0], runs[0], pairs.target_language) if plain else runs[0])
        if changed:
            results.append(replace(against(plain[-1], runs[1], pairs.target_language), plain=plain[-1]))
    return results if changed else plain
