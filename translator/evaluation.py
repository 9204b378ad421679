"""Score a model on a corpus, with sacreBLEU's BLEU and chrF, and tell a difference from noise."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from translator.corpus import Corpus, Pair, from_pairs, read_corpus
from translator.decoding.engine import Engine, Search
from translator.documents.translation import translate_lines
from translator.errors import UsageError
from translator.store.metadata import Metadata
from translator.text.languages import (
    has_variety,
    is_group,
    is_tag,
    language_code,
    language_name,
    language_script,
)

CHUNK = 512  # lines between two reports of progress
# These scripts put no spaces between words, so BLEU has to count their characters.
_TOKENIZERS = dict.fromkeys(["Hans", "Hant"], "zh")
_TOKENIZERS |= dict.fromkeys(
    ["Jpan", "Hani", "Hira", "Kana", "Thai", "Khmr", "Laoo", "Mymr", "Tibt", "Yiii"], "char"
)


@dataclass(frozen=True)
class ScoredSentence:
    source: str
    reference: str
    translation: str

    @cached_property
    def chrf(self) -> float:
        """Sentences are ranked by chrF, since BLEU is 0 for most short ones that have a fault."""
        from sacrebleu import CHRF

        return CHRF().sentence_score(self.translation, [self.reference]).score

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"chrf": self.chrf}


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str  # how BLEU was computed; scores compare only under the same one
    pairs: int
    exact: float  # the share of translations that equal their reference
    trained_on: int = 0  # how many of the sources were in the model's training data
    corpus: str = ""
    model: str = ""
    # For the difference in BLEU from `plain`, or without that from the first model that was compared.
    p_value: float | None = None
    plain: "Scores | None" = field(default=None, repr=False)  # the same model with nothing switched off
    # These two are the parts of the starter's test set.
    natural: "Scores | None" = field(default=None, repr=False)
    generated: "Scores | None" = field(default=None, repr=False)
    sentences: list[ScoredSentence] = field(default_factory=list, repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `translator evaluate --json` prints."""
        return {
            name: value.to_json() if isinstance(value, Scores) else value
            for name, value in vars(self).items()
            if value is not None and name != "sentences"
        }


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
    metadata: Metadata, spec: str | list[Pair] | None, source: str | None, to: str | None, **reading: Any
) -> Corpus:
    """The pairs to score on, in the model's languages. The starter and the catalogue give their test split."""
    if spec is None and not metadata.starter:
        raise UsageError(
            "Only a starter model has a test set of its own. Add --corpus with pairs that it did not train on."
        )
    languages = languages_to_score(metadata, source, to)
    if isinstance(spec, list):
        return from_pairs(spec, *languages)
    return read_corpus(spec or "starter", *languages, split="test", **reading)


def languages_to_score(
    metadata: Metadata, source: str | None, to: str | None
) -> tuple[str | None, str | None]:
    """The source and the target that --from and --to mean for this model, unless it can't translate those."""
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
    return source, to if to and has_variety(to) else target  # a model of "pt" may be scored on either variety


def evaluate(
    engine: Engine, corpus: Corpus, search: Search, progress: Callable[[int, int], None] | None = None
) -> Scores:
    """Translate as `translate` does, and compare with the references."""
    checkpoint, sources = engine.checkpoint, [source for source, _ in corpus.pairs]
    search = replace(search, to=None) if len(checkpoint.metadata.targets) == 1 else search
    translations: list[str] = []
    for first in range(0, len(sources), CHUNK):
        found = translate_lines(engine, sources[first : first + CHUNK], search)
        translations += [line.translation for line in found]
        if progress:
            progress(len(translations), len(sources))
    sentences = [ScoredSentence(*pair, text) for pair, text in zip(corpus.pairs, translations, strict=True)]

    def scores_of(part: slice) -> Scores:
        references = [reference for _, reference in corpus.pairs[part]]
        return replace(
            score(translations[part], references, corpus.target_language),
            trained_on=int(checkpoint.hashes.trained_on(sources[part]).sum()) if checkpoint.hashes else 0,
            corpus=corpus.name,
            model=checkpoint.name,
            sentences=sentences[part],
        )

    whole = scores_of(slice(None))
    if not corpus.generated:
        return whole
    natural = len(sources) - corpus.generated
    return replace(whole, natural=scores_of(slice(natural)), generated=scores_of(slice(natural, None)))


def against(baseline: Scores, scores: Scores, language: str) -> Scores:
    """`scores` with the p-value of sacreBLEU's paired bootstrap, which resamples the test sentences."""
    from sacrebleu.significance import PairedTest

    if baseline.natural and scores.natural and baseline.generated and scores.generated:
        natural = against(baseline.natural, scores.natural, language)
        generated = against(baseline.generated, scores.generated, language)
        scores = replace(scores, natural=natural, generated=generated)
    if scores.bleu == baseline.bleu:  # For a system against itself, sacreBLEU gives its lowest p-value.
        return replace(scores, p_value=1.0)
    systems = [(each.model, [one.translation for one in each.sentences]) for each in (baseline, scores)]
    references = [one.reference for one in scores.sentences]
    # All the resamples are in memory at once, so a very large test set gets fewer.
    samples = max(100, min(1000, 20_000_000 // scores.pairs))
    _, results = PairedTest(systems, {"BLEU": bleu_metric(language)}, [references], "bs", samples)()
    return replace(scores, p_value=results["BLEU"][1].p_value)


def most_telling(runs: Sequence[Scores], count: int) -> list[int]:
    """The indices of one run's worst sentences, or of those in whose chrF several runs differ most."""
    rows = [[one.chrf for one in row] for row in zip(*(run.sentences for run in runs), strict=True)]
    keys = [min(row) - max(row) if len(runs) > 1 else row[0] for row in rows]
    return sorted(range(len(rows)), key=keys.__getitem__)[:count]
