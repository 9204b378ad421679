"""From the data folder to training, validation and test sets."""

import re
from collections import Counter
from pathlib import Path
from random import Random

from translator.corpus.pairs import Corpus, Span
from translator.corpus.starter.chinese import Chinese
from translator.corpus.starter.english import contract_auxiliaries, contract_negations
from translator.corpus.starter.french import French
from translator.corpus.starter.lexicon import Lexicon
from translator.corpus.starter.patterns import Pattern, Sentence
from translator.corpus.starter.slots import Slots
from translator.corpus.starter.tables import GrammarSettings, read_entries, read_settings, read_table
from translator.errors import TranslatorError

_WORD = re.compile(r"[a-zà-œ]+|[一-鿿]")  # a Chinese character counts as a word
_UNPUNCTUATED = 0.25  # the share of training sources that lose their final mark, as typed ones do


def generate(folder: Path, target: str) -> dict[str, Corpus]:
    """Expand the grammar in `folder` into the three splits."""
    settings = read_settings(folder / "grammar.toml")
    rng = Random(settings.seed)
    lexicon = Lexicon(folder, French(folder) if target == "fr" else Chinese())
    phrases = [
        Sentence(row["english"], row[lexicon.target.column], "", row)
        for row in read_entries(folder / "phrases.tsv", "english french chinese")
    ]
    slots = Slots(lexicon, settings, rng)
    rows = read_table(folder / "patterns.tsv", "count slots english french chinese")
    rows += read_table(folder / "because.tsv", "count slots referent english french chinese")
    drawn = [sentence for row in rows for sentence in Pattern(row, slots, rng).sentences()]
    drawn = _admitted(drawn, phrases, settings)
    rng.shuffle(drawn)

    # Spelling varies after the split, so "didn't" is never tested on a trained "did not".
    held = _held_out(drawn, settings)
    if len(held) < settings.valid + settings.test:
        raise TranslatorError(f"{folder}: the patterns give too few different sentences for valid and test.")
    held_sources = {sentence.source for sentence in held}
    train = [sentence for sentence in drawn if sentence.source not in held_sources]
    train += phrases * settings.phrase_repeats
    rng.shuffle(train)
    return {
        "train": _corpus(train, target, rng, _UNPUNCTUATED),
        "valid": _corpus(held[: settings.valid], target, rng, 0),
        "test": _corpus(held[settings.valid :], target, rng, 0),
    }


def _key(sentence: Sentence) -> str:
    return sentence.source.lower().rstrip(".?!")


def _admitted(drawn: list[Sentence], phrases: list[Sentence], settings: GrammarSettings) -> list[Sentence]:
    """Drop what a set phrase overrides and what must stay unseen; refuse a source with two targets."""
    set_phrases = {_key(phrase) for phrase in phrases}
    unseen = settings.never_together
    kept = [
        sentence
        for sentence in drawn
        if (key := _key(sentence)) not in set_phrases
        and not (unseen and unseen[0] in key and all(word in key for word in unseen))
    ]
    seen: dict[str, Sentence] = {}
    for sentence in phrases + kept:
        other = seen.setdefault(_key(sentence), sentence)
        if other.target != sentence.target:
            raise sentence.row.error(
                f"{sentence.source!r} becomes {sentence.target!r} here, but {other.target!r} at "
                f"{other.row.place}. Give each English sentence one translation."
            )
    return kept


def _held_out(drawn: list[Sentence], settings: GrammarSettings) -> list[Sentence]:
    """Sentences that are new as a whole, but made of words that stay common in training."""
    times = Counter(map(_key, drawn))
    left = Counter(_WORD.findall(" ".join(f"{s.source} {s.target}" for s in drawn).lower()))
    held: list[Sentence] = []
    for sentence in drawn:
        if len(held) == settings.valid + settings.test:
            break
        words = Counter(_WORD.findall(f"{sentence.source} {sentence.target}".lower()))
        # A sentence drawn twice stays in training: the short, common ones are what users type first.
        if times[_key(sentence)] == 1 and all(left[w] - n >= settings.familiar for w, n in words.items()):
            left.subtract(words)
            held.append(sentence)
    return held


def _corpus(sentences: list[Sentence], language: str, rng: Random, unpunctuated: float) -> Corpus:
    corpus = Corpus("starter", "en", language, [])
    for source, target, referent, _ in sentences:
        style = rng.random()
        if style < 0.3:
            source = contract_auxiliaries(source)
        if style < 0.6:
            source = contract_negations(source)
        if rng.random() < unpunctuated:
            source = source.rstrip(".?!")
        corpus.pairs.append((source, target))
        if referent:
            corpus.referents[source] = _spans(source, referent)
    return corpus


def _spans(source: str, noun: str) -> tuple[Span, Span]:
    padded = " " + source.lower().replace("'", " ").replace(",", " ")
    pronoun, start = padded.rindex(" it "), padded.index(f" {noun.lower()} ")
    return (pronoun, pronoun + 2), (start, start + len(noun))
