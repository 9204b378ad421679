"""The starter corpus: the natural sentences in corpora/starter/, and generated ones with a pronoun."""

import zlib
from collections import Counter
from functools import cache
from random import Random

from translator.corpus.pairs import CORPORA, Corpus, Span
from translator.corpus.pronouns import drills, pronoun_sentences
from translator.corpus.splits import Split, sentence_key
from translator.errors import TranslatorError, UsageError

LANGUAGES = ("en", "fr", "zh")  # the tables' columns
# The sentence that the starter is built to teach, and never contains.
EXAMPLES = {
    "en": "The animal didn't cross the street because it was too tired",
    "fr": "L'animal n'a pas traversé la rue parce qu'il était trop fatigué",
    "zh": "动物没穿过街道，因为它太累了",
}
EXAMPLE = EXAMPLES["en"]
UNPUNCTUATED = 0.2  # the share of training sources that lose their final mark, as typed sentences do


def starter(source: str | None, target: str | None, split: Split) -> Corpus:
    """One split, by default from English and into French. Its generated pairs come last."""
    source = source or ("fr" if target == "en" else "en")
    target = target or ("fr" if source == "en" else "en")
    if source == target or not {source, target} <= set(LANGUAGES):
        raise UsageError(
            f"The starter corpus translates between two of en, fr and zh (Simplified), not from {source} to "
            f"{target}. For other languages, give your own pairs with --corpus."
        )
    left, right, rng = LANGUAGES.index(source), LANGUAGES.index(target), Random(0)
    natural, generated = _natural_sentences()[split], pronoun_sentences(split)
    corpus = Corpus("starter", source, target, [], generated=len(generated))
    for texts, spans in [
        *((row, None) for row in natural),
        *((one.texts, one.spans[left]) for one in generated),
    ]:
        text = _as_typed(texts[left], rng) if split == "train" else texts[left]
        corpus.pairs.append((text, texts[right]))
        if spans:
            corpus.referents[text] = spans
    return corpus


@cache
def starter_drills(language: str) -> dict[str, tuple[Span, Span]]:
    """Untranslated sentences for the guided head, each with the places of its pronoun and its noun."""
    rng = Random(0)
    return {_as_typed(text, rng): spans for text, spans in drills(LANGUAGES.index(language)).items()}


def _as_typed(text: str, rng: Random) -> str:
    return text.rstrip(" .?!。？！") if rng.random() < UNPUNCTUATED else text


@cache
def _natural_sentences() -> dict[str, list[list[str]]]:
    """A sentence's split depends on its own checksum, so an edit to the tables moves no other sentence."""
    rows = []
    for path in sorted((CORPORA / "starter").glob("*.tsv")):
        for number, line in enumerate(path.read_text("utf-8-sig").splitlines()[1:], start=2):
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) == 3 and all(cells):
                rows.append(cells)
            elif any(cells):
                raise TranslatorError(
                    f"{path}, line {number}: give English, French and Chinese, with tabs between."
                )
    times = Counter(sentence_key(cell) for row in rows for cell in row)
    splits: dict[str, list[list[str]]] = {"train": [], "valid": [], "test": []}
    for row in rows:
        # Short set phrases can't be worked out from other sentences, and a repeated one would not be new.
        new = row[0].count(" ") >= 3 and all(times[sentence_key(cell)] == 1 for cell in row)
        per_mille = zlib.crc32(row[0].encode()) % 1000 if new else 999
        splits["valid" if per_mille < 28 else "test" if per_mille < 63 else "train"].append(row)
    return splits
