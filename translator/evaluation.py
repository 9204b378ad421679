"""Score a model on a corpus, with sacreBLEU's BLEU and chrF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from translator.corpus import Corpus, read_corpus
from translator.decoding.engine import Engine
from translator.documents.translation import translate_lines
from translator.errors import UsageError
from translator.languages import has_variety, is_group, is_tag, language_code, language_name, language_script
from translator.model.probe import Probe
from translator.store.metadata import Metadata

CHUNK = 512  # lines between two reports of progress
# These scripts put no spaces between words, so BLEU has to count their characters.
_TOKENIZERS = dict.fromkeys(["Hans", "Hant"], "zh")
_TOKENIZERS |= dict.fromkeys(
    ["Jpan", "Hani", "Hira", "Kana", "Thai", "Khmr", "Laoo", "Mymr", "Tibt", "Yiii"], "char"
)


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str  # how BLEU was computed; scores compare only under the same one
    pairs: int
    exact: float  # the share of translations that equal their reference
    trained_on: int = 0  # how many of the sources were in the model's training data
    corpus: str = ""


def bleu_metric(language: str) -> Any:
    from sacrebleu import BLEU

    return BLEU(tokenize=_TOKENIZERS.get(language_script(language) or "", "13a"), force=True)


def score(translations: Sequence[str], references: Sequence[str], language: str) -> Scores:
    from sacrebleu import CHRF

    metric = bleu_metric(language)
    bleu = metric.corpus_score(translations, [references]).score
    chrf = CHRF().corpus_score(translations, [references]).score
    exact = sum(a == b for a, b in zip(translations, references, strict=True)) / len(references)
    return Scores(bleu, chrf, str(metric.get_signature()), len(references), exact)


def read_test_set(
    metadata: Metadata,
    spec: str | None,
    source: str | None,
    to: str | None,
    encoding: str | None,
    columns: str | None,
) -> Corpus:
    """The pairs to score on, in the model's languages. The starter and the catalogue give their test split."""
    if spec is None and not metadata.starter:
        raise UsageError(
            "Only a starter model has a test set of its own. Add --corpus with pairs that it did not train on."
        )
    reads = metadata.source_language
    # Marian names a group of sources by a code, as in "mul" and "roa", or in its own way: "ROMANCE", "de+nl".
    reads_many = is_group(reads) or (metadata.pretrained == "marian" and not is_tag(reads))
    if source and not reads_many and language_code(reads) not in ("und", language_code(source)):
        raise UsageError(
            f"This model translates from {language_name(reads)}, not '{source}'. "
            "Leave --from out, or choose another --model."
        )
    source = source or (None if reads_many else reads)
    target = to if list(metadata.targets) == ["und"] else metadata.target(to)
    target = to if to and has_variety(to) else target  # a model of "pt" may be scored on either variety
    return read_corpus(spec or "starter", source, target, split="test", encoding=encoding, columns=columns)


def evaluate(
    engine: Engine,
    corpus: Corpus,
    to: str | None,
    beam: int,
    probe: Probe,
    progress: Callable[[int, int], None] | None = None,
) -> Scores:
    """Translate as `translate` does, and compare with the references."""
    sources, references = zip(*corpus.pairs, strict=True)
    to = None if len(engine.checkpoint.metadata.targets) == 1 else to
    translations: list[str] = []
    for first in range(0, len(sources), CHUNK):
        found = translate_lines(engine, sources[first : first + CHUNK], to, beam, probe=probe)
        translations += [line.translation for line in found]
        if progress:
            progress(len(translations), len(sources))
    trained_on = engine.checkpoint.hashes.count_trained(sources) if engine.checkpoint.hashes else 0
    return replace(
        score(translations, references, corpus.target_language), trained_on=trained_on, corpus=corpus.name
    )
