"""The starter's tables, its grammar and its splits."""

import re
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from conftest import shared

from translator.corpus import read_corpus, sentence_key
from translator.corpus.pairs import CORPORA
from translator.corpus.pronouns import pronoun_sentences
from translator.corpus.starter import EXAMPLES, LANGUAGES, starter_drills
from translator.errors import UsageError

ROWS = [
    line.split("\t")
    for path in (CORPORA / "starter").glob("*.tsv")
    for line in path.read_text("utf-8").splitlines()[1:]
]
HAN = re.compile("[\u4e00-\u9fff]")


def test_the_tables_are_large_and_no_source_has_two_targets():
    assert len(ROWS) >= 12_000
    assert [text for text, count in Counter(row[0].lower() for row in ROWS).items() if count > 1] == []


def test_each_row_has_its_scripts_its_digits_and_a_likely_length():
    for english, french, chinese in ROWS:
        assert HAN.search(chinese) and not HAN.search(english + french), english
        assert len({str(sorted(re.findall(r"\d+", text))) for text in (english, french, chinese)}) == 1, (
            english
        )
        assert len(english.split()) <= 28 and len(english) / 3 - 5 < len(french) < 3 * len(english) + 10, (
            english
        )
        assert not re.search(r"[’您]|  | [,.]", french + chinese), english


def test_animal_and_street_never_meet():
    generated = [one.texts[0] for split in ("train", "valid", "test") for one in pronoun_sentences(split)]
    texts = [text.lower() for text in (*generated, *starter_drills("en"), *(row[0] for row in ROWS))]
    assert sum("animal" in text for text in texts) > 100 < sum("street" in text for text in texts)
    assert [text for text in texts if "animal" in text and "street" in text] == []


@pytest.mark.parametrize("language", ["fr", "zh"])
def test_no_long_sentence_is_from_the_public_test_data(language):
    public = set()
    for split in ("train", "test"):
        pairs = read_corpus(str(shared(f"data/tatoeba/en-{language}.{split}.tsv.gz"))).pairs
        public |= {sentence_key(source) for source, _ in pairs}
    assert [row[0] for row in ROWS if len(row[0].split()) >= 5 and sentence_key(row[0]) in public] == []


@pytest.mark.parametrize("name", ["pronouns-tune", "pronouns-test", "newcomers-test"])
def test_the_benchmarks_sentences_are_not_trained_on(name):
    lines = (
        (Path(__file__).parents[1] / "benchmarks" / "data" / f"{name}.tsv").read_text("utf-8").splitlines()
    )
    held = {sentence_key(line.split("\t")[0]) for line in lines[1:]}
    trained = (*dict(read_corpus("starter").pairs), *starter_drills("en"))
    assert len(held & set(map(sentence_key, trained))) == 0


@pytest.mark.parametrize(("source", "target"), list(permutations(LANGUAGES, 2)))
def test_held_out_sentences_and_the_example_are_not_trained_on(source, target):
    train, *held = (
        read_corpus("starter", source, target, split=split) for split in ("train", "valid", "test")
    )
    trained = {sentence_key(text) for text in (*dict(train.pairs), *starter_drills(source))}
    assert sentence_key(EXAMPLES[source]) not in trained
    for corpus in held:
        assert 0 < corpus.generated < len(corpus.pairs) - 300
        assert [text for text, _ in corpus.pairs if sentence_key(text) in trained] == []


@pytest.mark.parametrize(
    ("asked", "languages"),
    [((None, None), ("en", "fr")), ((None, "en"), ("fr", "en")), (("zh-CN", None), ("zh", "en"))],
)
def test_a_missing_language_is_filled_in(asked, languages):
    corpus = read_corpus("starter", *asked)
    assert (corpus.source_language, corpus.target_language) == languages


@pytest.mark.parametrize("asked", [("en", "de"), ("en", "zh-TW"), ("fr", "fr")])
def test_other_languages_are_refused(asked):
    with pytest.raises(UsageError, match="--corpus"):
        read_corpus("starter", *asked)
