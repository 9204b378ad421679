"""What a model knew before fine-tuning, as pairs to rehearse.

They come from the corpora that it learnt. Where we lack those, as for a pretrained model, they are the starter's
sentences with the model's own translations.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from random import Random
from typing import NamedTuple, TypeVar

import msgspec

from translator.corpus import Corpus, Pair, Split, files_of, has_splits, read_corpus, sentence_key
from translator.corpus.starter import LANGUAGES, starter
from translator.decoding.engine import Engine, Search
from translator.errors import TranslatorError
from translator.store import folder
from translator.store.checkpoint import Checkpoint
from translator.text.languages import closest_language, language_code
from translator.text.tokenizer import GAP
from translator.training.options import LISTED, TrainOptions
from translator.training.reading import FEW_PAIRS, VALID_PAIRS

T = TypeVar("T")

ENOUGH = 20  # pairs; fewer say nothing about what a model knows
MOST_PAIRS = 15_000  # of one corpus
MOST_TRANSLATIONS = 5_000
VALID_TRANSLATIONS = 100
SENTENCE_PIECES = 16  # in a translation of one of the starter's longer sentences


@dataclass(frozen=True)
class Learnt:
    """A corpus that a model has learnt, and how to read it again."""

    spec: str | None  # None stands for all that it learnt from text that we don't have
    valid: str | None = None
    encoding: str | None = None
    columns: str | None = None


@dataclass(frozen=True)
class Translations:
    """The parent's, of sentences from the starter's two splits."""

    train: list[Pair] = field(default_factory=list)
    valid: list[Pair] = field(default_factory=list)


@dataclass(frozen=True)
class Heritage:
    """What a run saves, so that it rehearses the same pairs when it is resumed. No user's corpus is copied here."""

    corpora: list[Learnt] = field(default_factory=list)  # the parent's and its ancestors', the oldest first
    translations: Translations = field(default_factory=Translations)


class Known(NamedTuple):
    spec: str | None  # None for the parent's own translations
    pairs: list[Pair]  # to rehearse
    valid: list[Pair]
    valid_by_parent: bool = False  # whether the references in `valid` are the parent's own translations


def knows_languages(parent: Checkpoint, corpus: Corpus) -> bool:
    """A model that is learning another pair of languages has nothing to keep."""
    metadata = parent.metadata
    writes = (
        "und" in metadata.targets or closest_language(corpus.target_language, metadata.targets) is not None
    )
    return writes and language_code(corpus.source_language) == language_code(metadata.source_language)


def corpora_learnt(parent: Checkpoint) -> list[Learnt]:
    """The corpora of `parent` and of its ancestors, the oldest and most general first."""
    run = folder.read_manifest(parent.path)["run"] if parent.path else {}
    with suppress(KeyError, msgspec.ValidationError, TranslatorError):
        options = msgspec.convert(run["options"], TrainOptions)
        earlier = msgspec.convert(run.get("heritage", {}), Heritage).corpora
        if options.init and not earlier:
            earlier = [Learnt(None)]
        specs = sorted(options.specs, key=lambda spec: not has_splits(spec))
        own = [Learnt(spec, options.valid, options.encoding, options.columns) for spec in specs]
        return list({one.spec: one for one in earlier + own}.values())
    return [Learnt(None)]


def read_again(
    learnt: Learnt, model: Checkpoint, corpus: Corpus, valid: list[Pair], named: bool
) -> Known | None:
    """A corpus that `model` has learnt, for a run with this `corpus` and `valid`. None if it can't be had.

    A model's folder may come from anywhere, and the file that it points to may have changed. So unless the user
    `named` the corpus too, only sentences that the model has been trained on are rehearsed.
    """

    def read(spec: str | None, split: Split) -> list[Pair]:
        languages = corpus.source_language, corpus.target_language
        with suppress(TranslatorError, OSError, ValueError):
            if spec and spec != LISTED and files_of(spec):  # The catalogue's are not downloaded again.
                return read_corpus(
                    spec, *languages, split=split, encoding=learnt.encoding, columns=learnt.columns
                ).pairs
        return []

    pairs = read(learnt.spec, "train")
    if not model.hashes or not (seen := model.hashes.trained_on(source for source, _ in pairs)).any():
        return None
    ready = read(learnt.valid or (learnt.spec if has_splits(str(learnt.spec)) else None), "valid")
    if named:
        held = set(valid) if len(pairs) >= FEW_PAIRS else set()  # A small corpus can spare no pair.
        return Known(
            learnt.spec, [p for p in pairs if p not in held], ready or [p for p in pairs if p in held]
        )
    if learnt.spec == "starter":  # It is our own text, and releases reword much of it.
        seen[:] = True
    new = corpus.pairs + valid
    trained, held_out = without(new, compress(pairs, seen)), without(new, compress(pairs, ~seen))
    return Known(learnt.spec, _sample(trained, MOST_PAIRS), _sample(ready or held_out, VALID_PAIRS))


def without(others: Iterable[Pair], pairs: Iterable[Pair]) -> list[Pair]:
    """Those of `pairs` whose source is not among the `others`."""
    taken = {sentence_key(source) for source, _ in others}
    return [pair for pair in pairs if sentence_key(pair[0]) not in taken]


def translate_starter(parent: Checkpoint, corpus: Corpus, pieces: float) -> Translations:
    """The parent's translations of the starter's sentences: about `pieces` pieces to rehearse, and some to validate."""
    if not (language := closest_language(corpus.source_language, LANGUAGES)):
        return Translations()
    engine = Engine(parent)
    to = corpus.target_language if len(parent.metadata.targets) > 1 else None

    def translated(split: Split, count: int) -> list[Pair]:
        # A long sentence exercises more of a model. One with an unknown word would only teach a mistake.
        text = starter(language, None, split)
        sources = sorted((source for source, _ in text.pairs if source not in text.referents), key=len)
        sources = [one for one in sources[len(sources) // 2 :] if not _has_new_word(parent, one)]
        found = engine.search(_sample(sources, count), Search(to=to, beam=1))
        sure = [best for best, *_ in found if best.ended and best.confidence >= parent.metadata.unsure_below]
        pairs = [(best.source, engine.text(best)) for best in sure]
        return [(source, target) for source, target in pairs if target and GAP not in target]

    if len(valid := translated("valid", VALID_TRANSLATIONS)) < ENOUGH:
        return Translations()  # This model can't translate everyday text, so it has none to forget.
    return Translations(translated("train", min(MOST_TRANSLATIONS, round(pieces / SENTENCE_PIECES))), valid)


def from_translations(translations: Translations, corpus: Corpus) -> Known:
    """The parent's translations. They are validated against the starter's own, if it has both languages."""
    tags = (corpus.source_language, corpus.target_language)
    source, target = (closest_language(tag, LANGUAGES) for tag in tags)
    if source and target and source != target:
        references = dict(starter(source, target, "valid").pairs)
        valid = [(text, references[text]) for text, _ in translations.valid if text in references]
        return Known(None, translations.train, valid)
    return Known(None, translations.train, translations.valid, valid_by_parent=True)


def _has_new_word(model: Checkpoint, text: str) -> bool:
    return bool(model.hashes and model.hashes.new_words(text))


def _sample(items: Sequence[T], count: int) -> list[T]:
    return Random(0).sample(items, min(count, len(items)))
