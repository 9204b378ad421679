"""Scripts, regions and rare languages in corpora."""

import zipfile

import pytest

from translator import Translator, TranslatorError
from translator.corpus import read_corpus

HAIR = {"en-US": "Hair", "zh-CN": "头发", "zh-TW": "頭髮"}


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return str(tmp_path / name)

    return write


def tmx(*units, source="*all*"):
    tuvs = [
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in u.items()) for u in units
    ]
    return f'<tmx><header srclang="{source}"/><body><tu>{"</tu><tu>".join(tuvs)}</tu></body></tmx>'


def languages(corpus):
    return corpus.source_language, corpus.target_language


@pytest.fixture(params=["tmx", "tsv", "jsonl", "aligned"])
def hair(request, write):
    if request.param == "aligned":
        return [write(f"a.{tag}", text) for tag, text in HAIR.items()][0].removesuffix(".en-US")
    table = "\t".join(HAIR) + "\n" + "\t".join(HAIR.values())
    texts = {"tmx": tmx(HAIR), "tsv": table, "jsonl": str(HAIR).replace("'", '"')}
    return write(f"a.{request.param}", texts[request.param])


def test_every_format_gives_the_variety_that_was_asked_for(hair):
    for to, text in {
        "zh-TW": "頭髮",
        "zh-Hant": "頭髮",
        "繁體中文": "頭髮",
        "zh_cn": "头发",
        "zh-Hans": "头发",
    }.items():
        assert read_corpus(hair, target=to).pairs == [("Hair", text)]
    assert read_corpus(hair, "zh-CN", "zh-TW").pairs == [("头发", "頭髮")]
    with pytest.raises(TranslatorError, match="no 'zh-HK'.*zh-CN, zh-TW"):
        read_corpus(hair, target="zh-HK")


def test_a_bare_language_never_chooses_a_variety_in_silence(write):
    with pytest.raises(TranslatorError, match="pt-BR.*pt-PT"):
        read_corpus(write("a.csv", "en,pt-BR,pt-PT\nTrain,Trem,Comboio"), target="pt")
    mixed = read_corpus(write("a.tmx", tmx(HAIR, {"en-GB": "Cat", "zh-TW": "貓"})), target="zh")
    assert mixed.pairs == [("Hair", "头发"), ("Cat", "貓")] and "--to zh-TW" in mixed.notes[1]


@pytest.mark.parametrize(
    ("header", "to", "expected"),
    [
        ("en-US\tfr-FR", None, ("en", "fr")),
        ("en\tzh-TW", "zh", ("en", "zh-TW")),
        ("en\tpt-BR", None, ("en", "pt-BR")),
        ("English\tFrench", "French (Canada)", ("en", "fr-CA")),
        ("en\tzh", "zh-TW", ("en", "zh-TW")),
        ("en-US\ten-GB", None, ("en-US", "en-GB")),
    ],
)
def test_the_languages_found_read_the_same_pairs_again(write, header, to, expected):
    """A resumed run and its validation file are read with the languages of the first reading."""
    unit = dict(zip(header.split("\t"), ["One cat", "Two cats"], strict=True))
    for path in write("a.tsv", f"{header}\nOne cat\tTwo cats"), write("a.tmx", tmx(unit)):
        first = read_corpus(path, target=to)
        again = read_corpus(path, *languages(first))
        assert languages(first) == languages(again) == expected
        assert first.pairs == again.pairs == [("One cat", "Two cats")]


def test_srclang_is_the_source_unless_the_user_says_otherwise(write):
    path = write("a.tmx", tmx({"en": "Cat", "de-DE": "Katze"}, source="de-DE"))
    assert languages(read_corpus(path)) == languages(read_corpus(path, target="en")) == ("de", "en")
    assert languages(read_corpus(path, "en")) == languages(read_corpus(path, target="de")) == ("en", "de")


def test_only_a_break_code_parts_words(write):
    codes = [
        "<ph>&lt;BR /&gt;</ph>",
        '<ph type="lb"/>',
        r"<ph>\line </ph>",
        "<bpt>&lt;b&gt;</bpt>",
        "<ph>{1}</ph>",
    ]
    corpus = read_corpus(write("a.tmx", tmx(*({"en": f"a{code}b", "fr": "c"} for code in codes))))
    assert [source for source, _ in corpus.pairs] == ["a b"] * 3 + ["ab"] * 2


@pytest.mark.parametrize("pair", [("en", "id"), ("en", "ace"), ("ace", "ban")])
def test_any_iso_code_is_a_suffix(tmp_path, pair):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for suffix in (*pair, "ids"):
            archive.writestr(f"Tatoeba.{'-'.join(pair)}.{suffix}", f"in {suffix}")
    corpus = read_corpus(str(tmp_path / "a.zip"))
    assert languages(corpus) == pair and corpus.pairs == [tuple(f"in {code}" for code in pair)]


def test_ordinary_names_beside_two_languages_are_passed_over(write):
    record = '{"key": "k", "to": "you", "mt": "Chatte", "url": "u", "run": "r", "en": "Cat", "fr": "Chat"}'
    prefix = [write(f"b.{suffix}", suffix) for suffix in ("en", "fr", "old", "raw")][0].removesuffix(".en")
    assert languages(read_corpus(write("a.jsonl", record))) == languages(read_corpus(prefix)) == ("en", "fr")


@pytest.mark.parametrize(("language", "text"), [("zh", "猫累了。"), ("ja", "猫です。"), ("ru", "Кот устал.")])
def test_columns_are_turned_round_only_if_their_scripts_say_so(write, language, text):
    path, pair = write("a.tsv", f"The cat is tired.\t{text}"), ("The cat is tired.", text)
    for flags in (language, "en"), (language, None), (None, "en"):
        corpus = read_corpus(path, *flags)
        assert corpus.pairs == [pair[::-1]] and "--columns 1,2" in corpus.notes[0]
    for corpus in read_corpus(path, language, "en", columns="1,2"), read_corpus(path, "en", language):
        assert (corpus.pairs, corpus.notes) == ([pair], [])
    assert read_corpus(write("b.tsv", "\t".join(pair[::-1])), "en").pairs == [pair[::-1]]


def test_one_tab_in_a_short_csv_is_text(write):
    assert read_corpus(write("a.csv", "en,fr\nA\tcat,Un chat\nYes,Oui")).pairs[0] == ("A cat", "Un chat")


def test_the_starter_is_simplified_chinese():
    assert languages(read_corpus("starter", "en-US", "zh-CN", split="test")) == ("en", "zh")
    with pytest.raises(TranslatorError, match="zh-TW"):
        read_corpus("starter", target="zh-TW")


@pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
def test_a_model_keeps_its_variety(numbers):
    numbers.write_text(numbers.read_text("utf-8").replace("en\tde", "en\tpt-BR", 1), "utf-8")
    model = Translator.train(numbers, steps=1)
    assert model.translate("one", to="pt", beam=1) == model.translate("one", to="pt_br", beam=1)
    with pytest.raises(TranslatorError, match="can't translate into 'pt-PT'.*pt-BR"):
        model.translate("one", to="pt-PT")


@pytest.mark.parametrize("unit", ["1", " ", '"', '""', "(", "a-", "\x1b[1"])
def test_a_huge_cell_is_read(write, unit):
    """A pattern that took quadratic time would not finish this."""
    cell = "x" + unit * 300_000 + " y"
    assert len(read_corpus(write("a.tsv", f"{cell}\tUn chat\t1\n")).pairs) == 1
