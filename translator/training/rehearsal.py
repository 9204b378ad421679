"""Fine-tuning without forgetting: each batch mixes the new pairs with pairs that the parent knew already.

recall.py finds those pairs. This file chooses among them, weights them, and says which weights are best.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np

from translator.corpus import Corpus, Pair
from translator.store.checkpoint import Checkpoint
from translator.store.log import Validation
from translator.training import Note, Report
from translator.training.data import TrainingData, encode, fingerprints
from translator.training.hyperparameters import count_pieces
from translator.training.options import LISTED, TrainOptions
from translator.training.reading import FEW_PAIRS
from translator.training.recall import (
    ENOUGH,
    Heritage,
    Known,
    Learnt,
    Translations,
    from_translations,
    read_again,
    without,
)
from translator.training.terms import with_terms

LARGEST_SHARE = 0.8  # of the target pieces in a batch
HALVED_AT = 30_000  # A corpus of this many pieces, about 2,000 sentences, gets half of that share.
SMALLEST_SHARE = 0.05
MOST_FOR_TERMS = 2000  # pairs; a larger corpus has enough sentences of its own for its terms
# The falls in BLEU on general text that are noise. Against the parent's own translations, BLEU begins at 100,
# and falls with every change of wording, whether or not that is for the worse.
NOISE, REWORDING = 2, 30


class General(NamedTuple):
    """Validation pairs that show whether the model still knows what its parent did."""

    pairs: list[Pair]
    by_parent: bool  # whether their references are the parent's own translations


@dataclass(frozen=True)
class Rehearsal:
    own: Corpus  # the new pairs
    valid: list[Pair]  # those that show how well they are learnt
    held_out: bool = True  # false if `valid` is trained on too
    general: General | None = None
    share: float = 0.0  # of the target pieces in a batch
    rehearsed: Sequence[Known] = ()

    def fingerprint(self) -> dict[str, str]:
        pairs = [pair for known in self.rehearsed for pair in known.pairs]
        return {"corpus to rehearse": fingerprints(self.own, pairs)["--valid"]}


def plan_rehearsal(
    options: TrainOptions,
    corpus: Corpus,
    valid: list[Pair],
    model: Checkpoint,
    heritage: Heritage,
    translate: Callable[[float], Translations] | None,
    report: Report,
) -> tuple[Rehearsal, Heritage]:
    """What to rehearse, and the part of the `heritage` that it comes from.

    `translate` takes the rehearsal's share, and has the parent translate. A resumed run has no need of it.
    """
    found = {
        learnt: read_again(learnt, model, corpus, valid, learnt.spec in options.specs)
        for learnt in heritage.corpora
    }
    knowledge = [known for known in found.values() if known]
    corpus, valid = _new_part(corpus, valid, [known for known in knowledge if known.spec in options.specs])
    share = 0.0 if options.no_rehearsal else rehearsal_share(corpus.pairs)
    for learnt, known in found.items():
        if share and not known and learnt.spec not in (None, *options.specs):
            what = "a list of pairs" if learnt.spec == LISTED else learnt.spec
            text = f"{options.init} learnt {what}, which can't be read again, so it may forget some of that."
            report(Note(text, warning=True))
    corpora = [learnt for learnt, known in found.items() if known]
    if not found[heritage.corpora[0]]:
        corpora.insert(0, Learnt(None))
        heritage = replace(heritage, translations=translate(share)) if translate else heritage
        knowledge.insert(0, from_translations(heritage.translations, corpus))

    held_out = without(corpus.pairs + valid, knowledge[0].valid)
    general = General(held_out, knowledge[0].valid_by_parent) if len(held_out) >= ENOUGH else None
    rehearsed = _agreeing(knowledge, corpus, valid) if share else []
    rehearsal = Rehearsal(corpus, valid, True, general, share if rehearsed else 0.0, rehearsed)
    if not valid or (rehearsed and not options.valid and len(corpus.pairs + valid) < FEW_PAIRS):
        # A term may be in one pair alone, so none can be spared. The general text guards against overfitting.
        whole = replace(corpus, pairs=corpus.pairs + valid, lines=corpus.lines + [0] * len(valid))
        rehearsal = replace(rehearsal, own=whole, valid=whole.pairs, held_out=False)
    return rehearsal, replace(heritage, corpora=corpora)


def rehearsal_share(own: Sequence[Pair]) -> float:
    """A large corpus is varied enough to keep a model sound, and needs all the time that there is."""
    share = LARGEST_SHARE / (1 + count_pieces(own) / HALVED_AT)
    return share if share >= SMALLEST_SHARE else 0.0


def _new_part(corpus: Corpus, valid: list[Pair], named: Sequence[Known]) -> tuple[Corpus, list[Pair]]:
    """The run's pairs, without those of the `named` corpora, which the parent knows. They are only rehearsed."""
    old = {pair for known in named for pair in known.pairs + known.valid}
    if not old or not (new := [i for i, pair in enumerate(corpus.pairs) if pair not in old]):
        return corpus, valid
    pairs, lines = [corpus.pairs[i] for i in new], [corpus.lines[i] for i in new]
    return replace(corpus, pairs=pairs, lines=lines, referents={}), [one for one in valid if one not in old]


def _agreeing(knowledge: Sequence[Known], corpus: Corpus, valid: list[Pair]) -> list[Known]:
    """The `knowledge`, oldest first, with the newest corpus given the last word on each sentence and each term."""
    newer, kept = [corpus.pairs], list[Known]()
    for known in reversed(knowledge):
        pairs = without(chain(valid, *newer), known.pairs)
        for later in newer:
            if len(later) <= MOST_FOR_TERMS and len(pairs) > len(later):
                pairs = with_terms(pairs, later, corpus.source_language, corpus.target_language)
        if pairs:
            kept.insert(0, known._replace(pairs=pairs))
            newer.append(known.pairs)
    return kept


def mix(data: TrainingData, rehearsal: Rehearsal, checkpoint: Checkpoint) -> TrainingData:
    """All the examples, repeated so that a random draw from them gives each corpus its share of the pieces."""
    parts = [part for known in rehearsal.rehearsed if (part := encode(known.pairs, checkpoint, {}))]
    if not parts:
        return data
    parts = [data.examples, *parts]
    pieces = np.array([part.lengths[:, 1].sum() for part in parts])
    # The fourth root gives the few terms of an earlier fine-tuning a fair share beside a large corpus.
    weights = pieces[1:] ** 0.25
    shares = np.array([1 - rehearsal.share, *(rehearsal.share * weights / weights.sum())])
    repeats = shares * (pieces / shares).max() / pieces
    rows = [
        np.resize(Random(0).sample(range(len(part)), len(part)), round(times * len(part)))
        for part, times in zip(parts, repeats, strict=True)
    ]
    offsets = np.cumsum([0, *(len(part.ids) for part in parts)])
    examples = replace(
        data.examples,
        ids=np.concatenate([part.ids for part in parts]),
        roles=np.concatenate([part.roles for part in parts]),
        starts=np.concatenate([part.starts[rows[i]] + offsets[i] for i, part in enumerate(parts)]),
        lengths=np.concatenate([part.lengths[rows[i]] for i, part in enumerate(parts)]),
    )
    return replace(data, examples=examples)


def merit(validation: Validation, first: Validation, rehearsal: Rehearsal) -> float:
    """What the weights to keep are chosen by: BLEU on the new pairs, less a penalty for what has been forgotten."""
    if not rehearsal.general or first.general_bleu is None or validation.general_bleu is None:
        return validation.bleu
    harmless = REWORDING if rehearsal.general.by_parent else NOISE
    forgotten = max(0, first.general_bleu - validation.general_bleu - harmless)
    return validation.bleu - rehearsal.share * forgotten
