"""Spellings of languages, and which varieties answer to which."""

import subprocess
import sys

import pytest

from translator.text.languages import (
    closest_language,
    is_language,
    language_code,
    language_name,
    language_tag,
    same_language,
    short_tag,
)

SPELLINGS = {
    "fr": ["French", "fra", "fre", " FR ", "français", "Französisch", "法文", "fr_text", "French (checked)"],
    "fr-CA": ["French (Canada)", "Canadian French", "fr_ca", "fra-CA"],
    "en": ["anglais", "inglês", "engels", "английский", "영어", "en_XX", "en_src"],
    "zh": ["中文", "汉语", "cn", "cmn", "zho", "chi", "Mandarin", "中文_text"],
    "zh-Hant": ["繁體中文", "Chinese (Traditional)", "cmn_Hant", "zh-cmn-Hant"],
    "zh-TW": ["zh_tw", "Chinese (Taiwan)", "Chinese (zh-TW)"],
    "ja": ["jp", "jap", "jpn", "日本語"],
    "no": ["nb", "nob", "norsk"],
    "tl": ["tgl", "Tagalog"],
    "sw": ["swh", "Swahili"],
    "pl": ["polski"],
    "yue": ["粵語", "Cantonese", "zh-yue"],
    "ace": ["Acehnese", "ACE"],
}


@pytest.mark.parametrize("tag", SPELLINGS)
def test_spellings(tag):
    for spelling in SPELLINGS[tag]:
        assert (language_tag(spelling), language_code(spelling)) == (tag, tag.split("-")[0]), spelling
        assert is_language(spelling) == (tag != "ace"), spelling


def test_an_unknown_name_is_kept():
    names = ["Toba_Batak", "und", "src", "", "(", "a" * 100_000]
    assert list(map(language_tag, names)) == list(map(language_code, names)) == [n.lower() for n in names]
    assert list(map(language_name, names)) == names
    assert (language_name("zho"), language_name("zh-TW")) == ("Chinese", "Chinese (Taiwan)")


def test_ordinary_column_names_are_no_languages():
    names = (
        "to from key url tag row ref num age run bin mt ts pe my_id to_do to_date tag_id name note male even"
    )
    names += " title date score label Germany lang type text front back new old comment author index"
    assert [name for name in [*names.split(), "French notes", "MT (raw)"] if is_language(name)] == []
    assert all(map(is_language, ["wo", "Wolof", "Maltese", "ace_Latn"]))


@pytest.mark.parametrize(
    ("asked", "same", "other"),
    [
        ("German", ["de", "deu", "de-CH"], ["nl", "und"]),
        ("zh", ["zho", "zh-TW", "cmn_Hans"], ["yue"]),
        ("zh-CN", ["zh", "zh-Hans"], ["zh-TW", "zh-Hant", "zh-SG"]),
        ("zh-TW", ["zh-Hant", "cmn_Hant"], ["zh", "zh-CN", "zh-HK"]),
        ("pt-PT", ["pt", "pt_pt"], ["pt-BR"]),
        ("Toba_Batak", ["toba_batak"], ["toba"]),
    ],
)
def test_varieties(asked, same, other):
    assert [known for known in same + other if same_language(asked, known)] == same


def test_the_closest_of_marians_tags():
    tags = "cmn cmn_Hant cmn_Hans yue pt_BR pt_PT pt fr_CA fr srp_Latn srp_Cyrl jpn_Latn jpn"
    expected = {"zh": "cmn_Hans", "zh-CN": "cmn_Hans", "zh-TW": "cmn_Hant", "pt-PT": "pt_PT", "por": "pt"}
    expected |= {"French (Canada)": "fr_CA", "fr-BE": "fr", "sr": "srp_Cyrl", "ja": "jpn", "de": None}
    assert {asked: closest_language(asked, tags.split()) for asked in expected} == expected


@pytest.mark.parametrize(
    ("asked", "tag"), [("pt-BR", "pob"), ("pob", "pob"), ("pt", "por"), ("pt-PT", "por")]
)
def test_marian_has_a_tag_of_its_own_for_brazil(asked, tag):
    assert closest_language(asked, ["pob", "por"]) == closest_language(asked, ["por", "pob"]) == tag


def test_only_what_goes_without_saying_is_dropped():
    tags = ["en-US", "fra_Latn", "zh-Hans-CN", "en-GB", "zh-TW", "pt-BR", "pt-PT"]
    assert list(map(short_tag, tags)) == ["en", "fr", "zh", *tags[3:]]


def test_comparing_tags_reads_no_names():
    code = "import sys, translator.text.languages as l; l.closest_language('zh-TW', ['de', 'cmn_Hant'])"
    code += "; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "langcodes" in modules and "language_data" not in modules
