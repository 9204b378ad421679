"""The trust in a translation, which decides whether it draws a warning."""

import numpy as np
import pytest
from conftest import number_pairs

from translator import Translator
from translator.corpus.starter import starter
from translator.decoding.review import trust
from translator.decoding.search import Hypothesis
from translator.store.hashes import TrainingHashes, trigrams

END = 2
SMALL = dict(steps=1, layers=1, width=16, heads=1)


@pytest.mark.parametrize(
    ("ids", "share"), [([5, 6, 7], 0), ([8, 9], 0), ([5, 6, 9], 2 / 3), ([6, 7], 1 / 2), ([7, 8], 1), ([], 0)]
)
def test_a_trigram_is_new_unless_one_sentence_had_it(ids, share):
    known = np.unique(trigrams(np.array([5, 6, 7, END, 8, 9, END], np.int32), END))
    assert TrainingHashes(known[:0], known[:0], known).new_share(ids, END) == pytest.approx(share)


def test_the_stored_starter_trusts_its_own_wording_more():
    Translator.train(**SMALL)
    checkpoint = Translator.load()._engine.checkpoint
    french = starter("en", "fr", "train").pairs[-1][1]
    [ids] = checkpoint.tokenizer.target.encode([french])
    known, backwards = (trust(checkpoint, Hypothesis(one, 0, weakest=0.6)) for one in (ids, ids[::-1]))
    assert known == pytest.approx(0.6) and backwards < 0.2


@pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
def test_a_users_own_targets_are_not_stored():
    checkpoint = Translator.train(number_pairs(40), to="fr", name="starter", **SMALL)._engine.checkpoint
    assert len(checkpoint.hashes.trigrams) == 0
    assert trust(checkpoint, Hypothesis([5, 6], 0, weakest=0.6)) == 0.6
