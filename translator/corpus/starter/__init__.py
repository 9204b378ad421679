"""The starter corpus: the lexicon and patterns in `corpora/starter/`, expanded from a fixed seed."""

from functools import cache
from typing import Literal

from translator.corpus.pairs import CORPORA, Corpus
from translator.corpus.starter.splits import generate
from translator.errors import UsageError

# The sentence that the starter is built to teach, and never contains.
EXAMPLE = "The animal didn't cross the street because it was too tired"
LANGUAGES = ("fr", "zh")


def starter(target: str, split: Literal["train", "valid", "test"]) -> Corpus:
    """One split of the starter corpus, from English into `target`."""
    if target not in LANGUAGES:
        raise UsageError(
            f"The starter corpus translates English into {' or '.join(LANGUAGES)}, not {target!r}. "
            "For another language, give your own pairs with --corpus."
        )
    shared = _splits(target)[split]
    # A copy, so that a caller who shuffles or trims its pairs doesn't change the next caller's.
    return Corpus(shared.name, "en", target, list(shared.pairs), referents=dict(shared.referents))


@cache
def _splits(target: str) -> dict[str, Corpus]:
    return generate(CORPORA / "starter", target)
