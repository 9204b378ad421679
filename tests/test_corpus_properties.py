"""Seeded properties: however random pairs are saved, the same pairs come back."""

import csv
import gzip
import io
import json
import random
import unicodedata
from xml.sax.saxutils import escape

import pytest

from translator.corpus import files, hold_out, read_corpus, sentence_key
from translator.corpus.pairs import clean
from translator.errors import TranslatorError

WORDS = ["cat", "été", "猫，", "l'eau", "yes,", "a;b", '"so"', '"', "<b>", "&", "12", "x\u202f!", "🙂", "\\"]


def random_pairs(rng):
    def sentence():
        return " ".join([*rng.choices(WORDS, k=rng.randint(0, 5)), "word", *rng.choices(WORDS, k=2)])

    return [(sentence(), sentence()) for _ in range(rng.randint(1, 30))]


def roughen(rng, text, gaps):
    text = "".join(rng.choice(gaps) if c == " " and rng.random() < 0.1 else c for c in text)
    return unicodedata.normalize(rng.choice(["NFC", "NFD"]), text)


def save(rng, path, text):
    data = text.encode(rng.choice(["utf-8", "utf-8-sig"]))
    if rng.random() < 0.3:
        path, data = path.with_name(path.name + ".gz"), gzip.compress(data)
    path.write_bytes(data)
    return str(path)


@pytest.fixture(params=range(60))
def rng(request):
    return random.Random(request.param)


def test_a_spreadsheets_export(rng, tmp_path):
    pairs, order = random_pairs(rng), rng.sample(range(4), 4)
    header = [rng.choice(["en", "ENGLISH", "en_US"]), rng.choice(["FR", "French ", "fra"]), "id", "Notes"]
    rows = [header] + [
        [*(roughen(rng, text, ["  ", "\n", "\u2028"]) for text in pair), i, rng.choice(["", "see, above"])]
        for i, pair in enumerate(pairs)
    ]
    rows = [[row[i] for i in order] for row in rows]
    rows.insert(rng.randint(0, len(rows)), rng.choice([[], [""] * 4]))
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    ending = rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting, lineterminator=ending)
    writer.writerows([["My list"]] * rng.randint(0, 1) + rows)
    assert read_corpus(save(rng, tmp_path / "a.csv", text.getvalue())).pairs == pairs


def test_raw_tsv(rng, tmp_path):
    pairs, ending = random_pairs(rng), rng.choice(["\n", "\r\n", "\r"])
    text = ending.join(roughen(rng, "\t".join(pair), ["\x0c", "\x85", "  "]) for pair in pairs)
    corpus = read_corpus(save(rng, tmp_path / "a.tsv", text + rng.choice(["", ending])))
    assert (corpus.pairs, corpus.lines) == (pairs, list(range(1, len(pairs) + 1)))


def test_aligned_files_never_shift(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", rng.randint(300, 400))  # cuts characters and CRLFs in two
    pairs = [(left if rng.random() < 0.9 else "", right) for left, right in random_pairs(rng)]
    pairs.insert(0, ("first", "premier"))
    for side, language in enumerate(["en", "fr"]):
        ending = rng.choice(["\n", "\r\n"])
        lines = [roughen(rng, pair[side], ["\r", "\t", "\u2028", "\x0b", "\x1c"]) + ending for pair in pairs]
        save(rng, tmp_path / f"a.{language}", "".join(lines))
    corpus = read_corpus(str(tmp_path / "a"))
    assert corpus.pairs == [pairs[line - 1] for line in corpus.lines] == [pair for pair in pairs if pair[0]]
    assert len(corpus.pairs) + sum(drop.count for drop in corpus.drops.values()) == len(pairs)


def test_json_lines_and_tmx(rng, tmp_path):
    pairs = random_pairs(rng)
    records = [{"fr": roughen(rng, right, ["\n", "\u2028"]), "en": left} for left, right in pairs]
    lines = [
        json.dumps(rng.choice([r, {"translation": r}]), ensure_ascii=rng.random() < 0.5) for r in records
    ]
    assert read_corpus(save(rng, tmp_path / "a.jsonl", "\n".join(lines))).pairs == pairs
    units = [
        "".join(f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>' for code, text in record.items())
        for record in records
    ]
    text = f"<tmx><body><tu>{'</tu><tu>'.join(units)}</tu></body></tmx>"
    assert read_corpus(save(rng, tmp_path / "a.tmx", text)).pairs == pairs


def test_noise_gives_clean_pairs_or_a_message(rng, tmp_path):
    bits = [*'\t\t,;|"" \n\n\r\0{}<', "en", "fr", "id", "source", "7", "é", "cat", "\ufeff"]
    for suffix in "tsv", "csv", "txt", "jsonl", "tmx":
        path = save(rng, tmp_path / f"a.{suffix}", "".join(rng.choices(bits, k=rng.randint(0, 60))))
        try:
            corpus = read_corpus(path, columns=rng.choice([None, None, "2,1"]))
        except TranslatorError:
            continue
        assert all(text and text == clean(text) for pair in corpus.pairs for text in pair)


def test_no_source_sentence_is_on_both_sides(rng):
    spellings = ["Cat {}.", "cat  {}", "CAT {} !"]
    pairs = [(rng.choice(spellings).format(rng.randint(0, 50)), "x") for _ in range(rng.randint(1, 200))]
    count = rng.choice([0, 1, 20, 500])
    train, valid = hold_out(pairs, count, seed=1)
    assert train and sorted(train + valid) == list(range(len(pairs)))
    assert not {sentence_key(pairs[i][0]) for i in train} & {sentence_key(pairs[i][0]) for i in valid}
    assert (train, valid) == hold_out(pairs, count, seed=1)
    if count == 20 and len(pairs) > 50:
        assert 15 <= len(valid) <= 25


def test_what_makes_sentences_the_same():
    assert (
        sentence_key("Run!") == sentence_key("run\u202f!") == sentence_key(" RUN。") != sentence_key("Ran!")
    )
