"""Score a model on a corpus."""

from collections.abc import Callable

from translator.corpus import Corpus, read_corpus
from translator.corpus.languages import language_code, language_name
from translator.decoding.documents import translate_lines
from translator.decoding.engine import Engine
from translator.decoding.scoring import Scores, score
from translator.errors import UsageError
from translator.model.probe import Probe
from translator.store.card import Card

CHUNK = 512  # lines between two reports of progress


def read_test_set(
    card: Card,
    spec: str | None,
    source: str | None,
    to: str | None,
    encoding: str | None,
    columns: str | None,
) -> Corpus:
    """The pairs to score on, in the model's languages. The starter and the catalogue give their test split."""
    if spec is None and not card.starter:
        raise UsageError(
            "Only a starter model has a test set of its own. Add --corpus with pairs that it did not train on."
        )
    if source and card.source_language not in ("und", language_code(source)):
        raise UsageError(
            f"This model translates from {language_name(card.source_language)}, not '{source}'. "
            "Leave --from out, or choose another --model."
        )
    unnamed = list(card.targets) == ["und"]
    target = to if unnamed else card.target(to).split("_")[0]
    source = source or card.source_language
    return read_corpus(spec or "starter", source, target, split="test", encoding=encoding, columns=columns)


def evaluate(
    engine: Engine,
    corpus: Corpus,
    to: str | None,
    beam: int,
    probe: Probe,
    advance: Callable[[int], None] = lambda lines: None,
) -> Scores:
    """Translate as `translate` does, and compare with the references."""
    sources, references = zip(*corpus.pairs, strict=True)
    to = None if len(engine.bundle.card.targets) == 1 else to
    translations: list[str] = []
    for first in range(0, len(sources), CHUNK):
        found = translate_lines(engine, sources[first : first + CHUNK], to, beam, probe=probe)
        translations += [line.translation for line in found]
        advance(len(found))
    trained_on = engine.bundle.seen.count_trained(sources) if engine.bundle.seen else 0
    return score(translations, references, corpus.target_language, trained_on)
