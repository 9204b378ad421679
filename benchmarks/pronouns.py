"""How often a model's guided head finds the noun that a pronoun means, and how often its French pronoun is right."""

import csv
import re
import statistics
import warnings
from collections.abc import Sequence
from pathlib import Path

from translator import Translator

HELD_OUT = Path(__file__).parent / "data"


def cases(name: str) -> list[dict[str, str]]:
    """The rows of a file in benchmarks/data."""
    with (HELD_OUT / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def guided_weights(model: Translator, sentence: str, pronoun: str = "it") -> dict[str, float]:
    """The guided head's weights from the pronoun to each word."""
    warnings.filterwarnings(
        "ignore", "This model never trained on"
    )  # Such a sentence is scored like any other.
    # The encoder does not depend on the translation, so giving one saves a search.
    head = next(head for head in model.inspect(sentence, target=".").attention if head.guided)
    row = head.weights[[query.lower() for query in head.queries].index(pronoun.lower())]
    weights: dict[str, float] = {}
    for key, weight in zip(head.keys, row, strict=True):
        weights[key] = max(weight, weights.get(key, 0))
    return weights


def heads_right(model: Translator, rows: Sequence[dict[str, str]]) -> list[bool]:
    """The head is right if the referent gets more weight than any other word."""
    found = (guided_weights(model, row["english"], row["pronoun"]) for row in rows)
    return [
        max(weights, key=weights.__getitem__) == row["referent"]
        for weights, row in zip(found, rows, strict=True)
    ]


def french_pronouns(text: str) -> list[str]:
    return re.findall(r"\b(?:il|elle)s?\b", text.lower())


def pronouns_right(
    model: Translator, pairs: Sequence[Sequence[str]], ablate: Sequence[str] = ()
) -> list[bool]:
    """Whether each translation has the "il", "elle", "ils" or "elles" of its reference, and no other."""
    found = model.translate_lines([pair[0] for pair in pairs], ablate=ablate)
    return [
        french_pronouns(one.translation) == french_pronouns(pair[1]) != []
        for one, pair in zip(found, pairs, strict=True)
    ]


def share(verdicts: Sequence[bool]) -> str:
    return f"{statistics.mean(verdicts):.1%}"
