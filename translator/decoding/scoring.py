"""BLEU and chrF, by sacreBLEU, on plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from translator.corpus.languages import language_code


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str  # how BLEU was computed; scores compare only under the same one
    pairs: int
    exact: float  # the share of translations that equal their reference
    trained_on: int = 0  # how many of the sources were in the model's training data


def bleu_metric(language: str) -> Any:
    from sacrebleu import BLEU

    # Without spaces there are no words to match, so these count characters.
    tokenize = {"zh": "zh", "ja": "char", "th": "char"}.get(language_code(language), "13a")
    return BLEU(tokenize=tokenize, force=True)


def score(
    translations: Sequence[str], references: Sequence[str], language: str, trained_on: int = 0
) -> Scores:
    from sacrebleu import CHRF

    metric = bleu_metric(language)
    bleu = metric.corpus_score(translations, [references]).score
    chrf = CHRF().corpus_score(translations, [references]).score
    exact = sum(a == b for a, b in zip(translations, references, strict=True)) / len(references)
    return Scores(bleu, chrf, str(metric.get_signature()), len(references), exact, trained_on)
