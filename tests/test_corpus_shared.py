"""The reader on the agreed cases and on real files, which live beside the checkout and not in it."""

import csv
import json
import zipfile

import pytest
from conftest import SHARED, shared

from translator.corpus import read_corpus
from translator.corpus.pairs import clean
from translator.errors import TranslatorError

CASES = [
    case | {"corpus": str(path.with_name(case["corpus"]).relative_to(SHARED))}
    for path in sorted(SHARED.glob("cases/**/expected.json"))
    for case in json.loads(path.read_text("utf-8"))
] or [{"corpus": "cases/absent"}]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["corpus"])
def test_case(case):
    spec = str(shared("cases").parent / case["corpus"])
    flags = dict(zip(case["args"][::2], case["args"][1::2], strict=True))

    def read():
        return read_corpus(spec, flags.get("--from"), flags.get("--to"), encoding=flags.get("--encoding"))

    if "pairs" in case:
        assert read().pairs == [tuple(pair) for pair in case["pairs"]]
    else:
        with pytest.raises(TranslatorError) as error:
            read()
        assert all(word in str(error.value) for word in case["error_mentions"])


@pytest.mark.parametrize(("name", "language"), [("cmn", "zh"), ("fra", "fr")])
def test_manythings_zip(name, language):
    path = shared(f"data/formats/{name}-eng.zip")
    with zipfile.ZipFile(path) as archive:
        lines = archive.read(f"{name}-eng/{name}.txt").decode().rstrip("\n").split("\n")
    corpus = read_corpus(str(path))
    assert (corpus.source_language, corpus.target_language) == ("en", language)
    assert corpus.pairs == [tuple(map(clean, line.split("\t")[:2])) for line in lines]


@pytest.mark.parametrize(
    ("name", "flags", "columns"),
    [
        ("nusax-valid", {"target": "id"}, (4, 1)),
        ("nusax-valid", {"source": "Acehnese", "target": "toba_batak"}, (2, 12)),
        ("mateo-en-fr", {"columns": "English source,Professional translation"}, (2, 3)),
        ("mateo-en-fr", {"columns": "3,8"}, (2, 7)),
    ],
)
def test_wide_csv_agrees_with_the_csv_module(name, flags, columns):
    path = shared(f"data/formats/{name}.csv")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = [tuple(clean(row[i]) for i in columns) for row in csv.reader(stream)][1:]
    assert read_corpus(str(path), **flags).pairs == [row for row in rows if all(row)]
    with pytest.raises(TranslatorError, match="--columns"):
        read_corpus(str(path))


def test_hugging_face_json_lines():
    path = shared("data/formats/wmt_en_ro-val.json")
    records = [json.loads(line)["translation"] for line in path.read_bytes().splitlines()]
    assert read_corpus(str(path)).pairs == [(clean(record["en"]), clean(record["ro"])) for record in records]


@pytest.mark.parametrize(
    ("name", "language", "count"),
    [("compliance-ImportTest2A.tmx", "fr-CA", 7), ("heartsome-UTF-16LE.TMX", "zh", 2)],
)
def test_translation_memory(name, language, count):
    corpus = read_corpus(str(shared(f"data/formats/{name}")))
    assert (corpus.target_language, len(corpus.pairs), corpus.drops) == (language, count, {})
    assert not any(
        code in text for pair in corpus.pairs for text in pair for code in ("<b>", "<img", "toggle")
    )
    if language == "fr-CA":  # its last unit has French first, and text inside <hi>
        assert corpus.pairs[-1][0].endswith("highlighted.")
