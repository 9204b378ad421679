"""The starter corpus: its size, its splits, its referents, its grammar and its data errors."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Final

import pytest

from translator.corpus.pairs import CORPORA, Pair
from translator.corpus.starter import EXAMPLE, LANGUAGES, starter
from translator.corpus.starter.splits import generate
from translator.errors import TranslatorError, UsageError

DATA = CORPORA / "starter"
SPLITS: Final = ("train", "valid", "test")
each_language = pytest.mark.parametrize("language", LANGUAGES)


def key(source: str) -> str:
    return source.lower().rstrip(".?!")


def all_pairs(language: str) -> list[Pair]:
    return [pair for split in SPLITS for pair in starter(language, split).pairs]


def english_column(name: str) -> set[str]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return {re.split("[\t/#]", line)[0] for line in lines if not line.startswith("#")} - {"english"}


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """A copy of the data with the words but no patterns, and nothing held out."""
    folder = Path(shutil.copytree(DATA, tmp_path / "starter"))
    for name in ("patterns.tsv", "because.tsv", "phrases.tsv"):
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        (folder / name).write_text(next(x for x in lines if x[0] != "#") + "\n", encoding="utf-8")
    settings = (folder / "grammar.toml").read_text(encoding="utf-8")
    (folder / "grammar.toml").write_text(re.sub(r"(?m)^(valid|test) = \d+", r"\1 = 0", settings), "utf-8")
    return folder


def append(path: Path, row: str) -> int:
    """Add a row, written with semicolons for tabs, and return its line number."""
    text = path.read_text(encoding="utf-8") + row.replace(";", "\t") + "\n"
    path.write_text(text, encoding="utf-8")
    return text.count("\n")


@each_language
def test_sizes(language: str) -> None:
    train, valid, test = (starter(language, split) for split in SPLITS)
    assert (train.name, train.source_language, train.target_language) == ("starter", "en", language)
    assert 38_000 < len(train.pairs) < 43_000
    assert (len(valid.pairs), len(test.pairs)) == (400, 1000)
    assert 0.27 < sum("because it" in source for source, _ in train.pairs) / len(train.pairs) < 0.33
    assert 0.22 < sum(source[-1] not in ".?!" for source, _ in train.pairs) / len(train.pairs) < 0.28


def test_lexicon_size() -> None:
    tables = ("nouns.tsv", "verbs.tsv", "adjectives.tsv", "words.tsv")
    assert len(set().union(*map(english_column, tables))) >= 400
    assert len(english_column("phrases.tsv")) >= 150


def test_other_languages_are_refused() -> None:
    with pytest.raises(UsageError, match="fr or zh"):
        starter("de", "train")


@each_language
def test_animal_and_street_never_meet(language: str) -> None:
    assert "animal" in EXAMPLE and "street" in EXAMPLE
    assert not [s for s, _ in all_pairs(language) if "animal" in s.lower() and "street" in s.lower()]
    crossings = [source for source, _ in starter(language, "train").pairs if "cross" in source]
    assert sum("animal" in source for source in crossings) > 300
    assert sum("street" in source for source in crossings) > 300


@each_language
def test_splits_are_apart(language: str) -> None:
    train, valid, test = ({key(source) for source, _ in starter(language, split).pairs} for split in SPLITS)
    assert not (train & valid or train & test or valid & test)


@each_language
def test_target_is_a_function_of_source(language: str) -> None:
    seen: dict[str, str] = {}
    for source, target in all_pairs(language):
        assert seen.setdefault(key(source), target) == target


def test_held_out_french_uses_familiar_forms() -> None:
    counts = Counter(re.findall(r"\w+", " ".join(t for _, t in starter("fr", "train").pairs).lower()))
    for split in SPLITS[1:]:
        for _, target in starter("fr", split).pairs:
            assert min(counts[word] for word in re.findall(r"\w+", target.lower())) >= 15, target


@each_language
def test_referent_spans(language: str) -> None:
    nouns = english_column("nouns.tsv")
    for split in SPLITS:
        corpus = starter(language, split)
        assert set(corpus.referents) == {source for source, _ in corpus.pairs if "because it" in source}
        for source, (pronoun, noun) in corpus.referents.items():
            assert source[slice(*pronoun)] == "it" and source[: pronoun[0]].endswith("because ")
            assert source[slice(*noun)] in nouns


def test_referents_are_balanced_and_near_and_far() -> None:
    referents = starter("fr", "train").referents
    first = sum(noun[0] == len("The ") for _, noun in referents.values())
    assert 0.45 < first / len(referents) < 0.55
    distances = Counter(len(source[noun[0] : it[0]].split()) for source, (it, noun) in referents.items())
    assert all(distances[words] >= 50 for words in range(2, 15))


def test_french_pronoun_follows_the_referent() -> None:
    rows = [line.split("\t") for line in (DATA / "nouns.tsv").read_text(encoding="utf-8").splitlines()]
    gender = {row[0].split("/")[0]: row[2] for row in rows if len(row) > 2}
    corpus = starter("fr", "train")
    targets, cases = dict(corpus.pairs), Counter[tuple[bool, str]]()
    for source, (_, noun) in corpus.referents.items():
        pronoun = {"m": "il", "f": "elle"}[gender[source[slice(*noun)]]]
        assert f"parce qu'{pronoun} " in targets[source]
        cases[noun[0] == len("The "), pronoun] += 1
    assert min(cases.values()) > 0.15 * cases.total()


def test_no_french_sentence_misses_an_elision_or_a_contraction() -> None:
    unelided = r"\b(je|ne|de|le|la|que|ce|ma|sa) (?!oui)[aeiouéœ]"
    wrong = re.compile(unelided + r"|\b(à|de) (les?|des?|du) |[*{]|  |\w\?", re.IGNORECASE)
    assert not [t for _, t in all_pairs("fr") if wrong.search(t.replace("st-ce ", "st "))]


@pytest.mark.parametrize(
    ("source", "french", "chinese"),
    [
        ("Hello", "Bonjour.", "你好。"),
        ("I love you", "Je t'aime.", "我爱你。"),
        ("How are you", "Comment vas-tu ?", "你好吗？"),
        ("I don't know", "Je ne sais pas.", "我不知道。"),
        ("I do not know", "Je ne sais pas.", "我不知道。"),
        ("The cat sat on the mat", "Le chat était assis sur le tapis.", "猫坐在垫子上。"),
    ],
)
def test_first_things_typed(source: str, french: str, chinese: str) -> None:
    for language, target in (("fr", french), ("zh", chinese)):
        assert {t for s, t in starter(language, "train").pairs if key(s) == key(source)} == {target}


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("a apple", ("An apple.", "Une pomme.", "一个苹果。")),
        ("two horse", ("Two horses.", "Deux chevaux.", "两匹马。")),
        ("three book", ("Three books.", "Trois livres.", "三本书。")),
        ("this man", ("This man.", "Cet homme.", "这个男人。")),
        ("my school", ("My school.", "Mon école.", "我的学校。")),
        ("my mother", ("My mother.", "Ma mère.", "我妈妈。")),
        ("the hotel", ("The hotel.", "L'hôtel.", "酒店。")),
        ("the hedge", ("The hedge.", "La haie.", "树篱。")),
        ("some water", ("Water.", "De l'eau.", "水。")),
        ("a+ tree", ("A beautiful tree.", "Un bel arbre.", "一棵漂亮的树。")),
        ("a+ tree", ("A green tree.", "Un arbre vert.", "一棵绿色的树。")),
        ("a+ cow", ("An old cow.", "Une vieille vache.", "一头老奶牛。")),
    ],
)
def test_noun_phrases(folder: Path, phrase: str, expected: tuple[str, str, str]) -> None:
    append(folder / "patterns.tsv", f"50;n={phrase};{{n}}.;{{n}}.;{{n}}。")
    for language, target in zip(LANGUAGES, expected[1:], strict=True):
        assert (expected[0], target) in generate(folder, language)["train"].pairs


@pytest.mark.parametrize(
    ("language", "pattern"),
    [
        ("fr", "^Elle est allée au "),
        ("fr", "^Nous mangeons "),
        ("fr", "^Je n'ai pas de "),
        ("fr", "^La souris .* qu'elle était trop vieille"),
        ("zh", "^我没有"),
        ("zh", "^.{1,3}昨天去了"),
        ("zh", "给.+打了电话"),
        ("zh", "会去游泳"),
        ("zh", "平时唱歌"),
        ("zh", "放不进包里，"),
        ("zh", "^那个男人"),
        ("zh", "^男孩们"),
    ],
)
def test_sentence_grammar(language: str, pattern: str) -> None:
    assert any(re.search(pattern, target) for _, target in all_pairs(language))


def test_same_in_another_process_and_without_torch() -> None:
    script = (
        "import hashlib, sys; from translator.corpus.starter import starter;"
        "print(hashlib.sha256(ascii(starter('fr', 'train')).encode()).hexdigest(), 'torch' in sys.modules)"
    )
    expected = hashlib.sha256(ascii(starter("fr", "train")).encode()).hexdigest()
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == [expected, "False"]


def test_a_new_word_needs_only_a_row(folder: Path) -> None:
    append(folder / "nouns.tsv", "hamster;*hamster;m;仓鼠;只;rodent")
    append(folder / "patterns.tsv", "20;s=the rodent & a=cute;{s} {is} {a}.;{s} {is} {a}.;{s}{a.is}。")
    assert ("The hamster is cute.", "Le hamster est mignon.") in generate(folder, "fr")["train"].pairs


@pytest.mark.parametrize(
    ("name", "row", "problem"),
    [
        ("nouns.tsv", "yak;yack;m", "expected 6 cells"),
        ("nouns.tsv", "yak;yack;x;牦牛;头;beast", "one of m, f"),
        ("nouns.tsv", "yak;-;m;牦牛;头;beast", "needs a value"),
        ("adjectives.tsv", "odd;bizarre;奇怪;quality;yaks", "no noun or class 'yaks'"),
        ("verbs.tsv", "laugh;rire;笑;now;someone;nothing", "conjugations.tsv"),
        ("words.tsv", "a/b;a;a;odd;-", "2 forms"),
        ("patterns.tsv", "many;n=a cat;{n}.;{n}.;{n}。", "whole number"),
        ("patterns.tsv", "1;n=cat;{n}.;{n}.;{n}。", "needs a determiner"),
        ("patterns.tsv", "1;n=a cat;{x}.;{n}.;{n}。", "neither a slot"),
        ("patterns.tsv", "1;n=a cat;{n.past}.;{n}.;{n}。", "no form named 'past'"),
        ("patterns.tsv", "1;n=v.object;{n}.;{n}.;{n}。", "earlier slot"),
        ("patterns.tsv", "50;n=a pet;A pet.;{n}.;{n}。", "one translation"),
        ("because.tsv", "1;s=a cat;s;{s} ran.;{s}.;{s}。", '"it"'),
    ],
)
def test_a_bad_row_is_named(folder: Path, name: str, row: str, problem: str) -> None:
    line = append(folder / name, row)
    with pytest.raises(TranslatorError, match=f"{name}, line {line}: .*{problem}"):
        generate(folder, "fr")


def test_a_bad_setting_is_named(folder: Path) -> None:
    append(folder / "grammar.toml", "odd = 3")
    with pytest.raises(TranslatorError, match="grammar.toml: every entry of choices"):
        generate(folder, "fr")
