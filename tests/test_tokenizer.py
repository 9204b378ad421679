import random

import pytest
from conftest import number_pairs, shared

from translator.corpus import read_corpus
from translator.text.tokenizer import Tokenizer

ALPHABET = "abc XYZ  éüßİ，。！？（）“”动物累🐕👩‍👧 \u00a0'’<s>[/b]1"


def learn(pairs, fold=False):
    return Tokenizer.learn(*zip(*pairs, strict=True), merges=1000, fold=fold)


@pytest.mark.parametrize("count", [1, 20])
def test_any_text_survives_the_round_trip(count):
    vocabulary = Tokenizer.from_files(learn(number_pairs(count)).to_files()).target
    rng = random.Random(count)
    texts = ["".join(rng.choices(ALPHABET, k=rng.randint(1, 30))) for _ in range(500)]
    assert [vocabulary.decode(ids) for ids in vocabulary.encode(texts)] == texts


@pytest.mark.parametrize("fold", [False, True])
def test_pieces_know_their_place(fold):
    tokenizer, rng = learn([*number_pairs(20), ("abc", "动物")], fold), random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(ALPHABET, k=20))
        pieces = tokenizer.source_pieces(text)
        assert [piece.id for piece in pieces] == tokenizer.encode_sources([text])[0]
        assert "".join(text[piece.start : piece.end] for piece in pieces) == text
        assert all(piece.known for piece in pieces) == tokenizer.source.spells([piece.id for piece in pieces])


def test_folding_hides_case_and_curly_apostrophes():
    first, second = learn(number_pairs(20), fold=True).encode_sources(["One didn’t", "one didn't"])
    assert first == second


def test_thousands_of_chinese_characters_each_get_a_piece():
    pairs = read_corpus(str(shared("data/tatoeba/en-zh.train.tsv.gz")), "en", "zh").pairs
    vocabulary, texts = learn(pairs).target, [target for _, target in pairs]
    encoded = vocabulary.encode(texts)
    assert len(vocabulary) > 3000 and all(map(vocabulary.spells, encoded))
    assert list(map(vocabulary.decode, encoded)) == texts
