"""Placeholders for names, numbers and unknown words."""

import random
import string

import pytest
from conftest import number_pairs

from translator import Translator
from translator.corpus import read_corpus
from translator.text.copying import Copier, hide, locate, restore
from translator.text.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def pairs():
    return read_corpus("starter").pairs


@pytest.fixture(scope="module")
def copier(pairs):
    return Copier.learn(pairs)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("She met Zoltán Green and Wu Xiu-Lan.", "She met <name1> and <name2>."),
        ("It costs $3,000.50 or 17%, at 7:43.", "It costs <number1> or <number2>, at <number3>."),
        ("Yusra's blorp glarp is in Paris", "<name1>'s <word1> is in Paris"),
        ("X1Q likes windows", "<name1> likes windows"),
        ("<name1>", "<<name1>>"),
    ],
)
def test_what_is_hidden(copier, text, hidden):
    assert hide(text, copier.find(text)) == hidden


def test_any_text_comes_back_and_its_pieces_keep_their_places(copier, pairs):
    sources, targets = zip(*pairs[:500], strict=True)
    learnt = Tokenizer.learn(sources, targets, 100, fold=True)
    tokenizer = Tokenizer.from_files(Tokenizer(learnt.source, learnt.target, True, copier).to_files(), True)
    rng, parts = (
        random.Random(0),
        [*["the", "Zork", "blorp", "2.5", "77", "$9", "-", ",", "'", "İx", "猫", "<word1>", "é"], *"      "],
    )
    for _ in range(300):
        text = " ".join("".join(rng.choices(parts, k=14)).split())
        copies, pieces = tokenizer.find_copies(text), tokenizer.source_pieces(text)
        assert restore(hide(text, copies), copies) == text
        assert [piece.id for piece in pieces] == tokenizer.encode_sources([text])[0]
        whole = [text[p.start : p.end] for p in pieces if p.text.startswith(("<n", "<w"))]
        assert whole == [copy.text for copy in copies]


def test_a_copy_is_not_found_inside_a_longer_word(copier):
    copies = copier.find("Zan has 77")
    assert hide("177 Zany 77 Zan", locate(copies, "177 Zany 77 Zan")) == "177 Zany <number1> <name1>"


def test_both_sides_of_a_training_pair_get_the_same_placeholders(copier, pairs):
    hidden = [
        [sorted(w[:6] for w in text.split("<")[1:]) for text in pair] for pair in copier.hide_in_pairs(pairs)
    ]
    assert all(source == target for source, target in hidden)
    assert len({slot for source, _ in hidden for slot in source}) >= 7


def test_a_corpus_of_new_words_or_of_rewritten_numbers_copies_neither():
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(900)]
    assert Copier.learn([(word, word[::-1]) for word in words]).find("abcdefg") == []
    assert (
        Copier.learn([(f"say the number {n}", f"sag {n:b}") for n in range(200, 900)]).find("say 1234") == []
    )


def test_a_model_of_a_users_corpus_copies_into_the_right_place(tmp_path):
    rng, rows = random.Random(0), []
    for english, german in number_pairs(1500):
        name = "".join(rng.choices(string.ascii_lowercase, k=6)).title()
        rows.append(
            f"{english} for {name}\t{name} hat {german}" if rng.random() < 0.15 else f"{english}\t{german}"
        )
    (path := tmp_path / "pairs.tsv").write_text("en\tde\n" + "\n".join(rows), "utf-8")
    model = Translator.train(path, steps=300, batch=400)
    named, unknown = model.translate_lines(["two six for Li Ming", "one quark four"])
    assert (named.translation, unknown.translation) == ("Li Ming hat zwei sechs", "eins quark vier")
    assert "never trained" not in str(named.warnings) and '"quark"' in str(unknown.warnings)
