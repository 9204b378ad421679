"""Fine-tuning without forgetting: each batch mixes the new pairs with pairs that the parent knew already.

recall.py finds those pairs. This file chooses among them, weights them, and says which weights are best.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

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

USUAL_SHARE = 0.8  # of the target pieces in a batch
HALVED_AT = 30_000  # A corpus of this many pieces, about 2,000 sentences, gets half of that share.
SMALLEST_SHARE = 0.05
SHORTEST_PASS = 1024  # pieces in all, so that even a corpus of one pair is not in every batch
MOST_FOR_TERMS = 2000  # pairs; a larger corpus has enough sentences of its own for its terms
# The falls in BLEU on general text that are noise. Against the parent's own translations, BLEU begins at 100,
# and falls with every change of wording, whether or not that is for the worse.
NOISE, REWORDING = 2, 30


@dataclass(frozen=True)
class Criterion:
    """How a run judges its weights."""

    held_out: bool = True  # false if the run's validation pairs are trained on too
    general: Sequence[Pair] = ()  # more of them, which show whether the model still knows what its parent did
    by_parent: bool = False  # whether the references of those are the parent's own translations
    share: float = 0.0  # the rehearsal's, of the target pieces in a batch

    def merit(self, validation: Validation, first: Validation) -> float:
        """BLEU on the new pairs, less a penalty for what has been forgotten since the `first` validation."""
        if first.general_bleu is None or validation.general_bleu is None:
            return validation.bleu
        forgotten = first.general_bleu - validation.general_bleu - (REWORDING if self.by_parent else NOISE)
        return validation.bleu - self.share * max(0, forgotten)


@dataclass(frozen=True)
class Rehearsal:
    own: Corpus  # the new pairs
    valid: list[Pair]  # those that show how well they are learnt
    criterion: Criterion = Criterion()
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
    new, new_valid = _new_part(corpus, valid, [known for known in knowledge if known.spec in options.specs])
    share = 0.0 if options.no_rehearsal else rehearsal_share(new.pairs)
    if share:  # Without rehearsal, a corpus that the user names is trained on like any other.
        corpus, valid = new, new_valid
    for learnt, known in found.items():
        if share and not known and learnt.spec:
            what = "a list of pairs" if learnt.spec == LISTED else learnt.spec
            text = f"{options.init} learnt {what}, which can't be read again, so it may forget some of that."
            report(Note(text, warning=True))
    corpora = [learnt for learnt, known in found.items() if known]
    if not found[heritage.corpora[0]]:
        corpora.insert(0, Learnt(None))
        heritage = replace(heritage, translations=translate(share)) if translate else heritage
        knowledge.insert(0, from_translations(heritage.translations, corpus))

    rehearsed = _agreeing(knowledge, corpus, valid) if share else []
    general = without(corpus.pairs + valid, knowledge[0].valid)
    # Among few pairs a term may be in one alone, so none can be spared. The general text guards against overfitting.
    few = bool(rehearsed) and not options.valid and len(corpus.pairs + valid) < FEW_PAIRS
    criterion = Criterion(
        held_out=bool(valid) and not few,
        general=general if len(general) >= ENOUGH else (),
        by_parent=knowledge[0].valid_by_parent,
        share=share if rehearsed else 0.0,
    )
    if not criterion.held_out:
        lines = corpus.lines + [corpus.held_out_lines.get(pair, 0) for pair in valid]
        corpus = replace(corpus, pairs=corpus.pairs + valid, lines=lines)
        valid = corpus.pairs
    return Rehearsal(corpus, valid, criterion, rehearsed), replace(heritage, corpora=corpora)


def rehearsal_share(own: Sequence[Pair]) -> float:
    """A large corpus is varied enough to keep a model sound, and needs all the time that there is."""
    pieces = count_pieces(own)
    share = max(USUAL_SHARE / (1 + pieces / HALVED_AT), 1 - pieces / SHORTEST_PASS)
    return share if share >= SMALLEST_SHARE else 0.0


def _new_part(corpus: Corpus, valid: list[Pair], named: Sequence[Known]) -> tuple[Corpus, list[Pair]]:
    """The run's pairs, without those of the `named` corpora, which the parent knows. They are only rehearsed."""
    old = {pair for known in named for pair in known.pairs + known.valid}
    new = [i for i, pair in enumerate(corpus.pairs) if pair not in old]
    if not old or not new:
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
    share = rehearsal.criterion.share
    shares = np.array([1 - share, *(share * weights / weights.sum())])
    total = (pieces / shares).max()  # the fewest pieces in which each corpus fits whole within its share
    repeats = shares * total / pieces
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
