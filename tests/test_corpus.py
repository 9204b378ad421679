"""The reader, on files written to show one habit or one fault each."""

import gzip
import zipfile

import pytest
from typer import Typer
from typer.testing import CliRunner

from translator.cli.corpus import corpus as corpus_command
from translator.corpus import Drop, files, has_splits, read_corpus
from translator.errors import TranslatorError, UsageError

PAIRS = [("Hello, Tom.", "Bonjour, Tom."), ("The cat is tired.", "Le chat est fatigué.")]
(A, X), (B, Y) = PAIRS
TSV = f"{A}\t{X}\n{B}\t{Y}\n"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


def tmx(body, doctype=""):
    return f'<?xml version="1.0"?>{doctype}<tmx><body>\n{body}</body></tmx>'


def unit(**texts):
    variants = (f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in texts.items())
    return f"<tu>{''.join(variants)}</tu>\n"


SAME = {
    "mixed-endings.tsv": f"en\tfr\r\n{A}\t{X}\r{B}\t{Y}\n",
    "stray-cr.tsv": TSV.replace("cat ", "cat\r"),
    "colours.tsv": TSV.replace("cat", "\x1b[32mcat\x1b[0m"),
    "roles.tsv": f"Target\tSource\n{X}\t{A}\n{Y}\t{B}\n",
    "affixes.tsv": f"no\ttext_fr\tEnglish (US)\n1\t{X}\t{A}\n2\t{Y}\t{B}\n",
    "one-name.tsv": f"Translation\tEnglish\n{X}\t{A}\n{Y}\t{B}\n",
    "unknown-names.tsv": f"n\tfront\tback\n1\t{A}\t{X}\n2\t{B}\t{Y}\n",
    "numbered.tsv": f"1\t{A}\t77\t{X}\n2\t{B}\t78\t{Y}\n",
    "credits.txt": f"{A}\t{X}\tCC-BY 2.0 #1\n{B}\t{Y}\tCC-BY 2.0 #2\n",
    "from-r.tsv": f'"en"\t"fr"\n"1"\t"{A}"\t"{X}"\n"2"\t"{B}"\t"{Y}"\n',
    "from-excel.tsv": f'"{A}"\t"{X}"\n{B}\t{Y}\n',
    "joined.tsv": f"en\tfr\n{A}\t{X}\n\ufeffen\tfr\n{B}\t{Y}\n",
    "title.csv": f'Exported,2024-01-05\n\nen,fr\n"{A}", "{X}"\n{B},{Y}\n',
    "semicolons.csv": TSV.replace("\t", ";"),
    "bars.txt": TSV.replace("\t", " ||| "),
    "flat.jsonl": f'{{"id": "a", "FR": "{X}", "en": "{A}"}}\n\n{{"id": "b", "fr": "{Y}", "en": "{B}"}}',
    "roles.txt": f'{{"tgt": "{X}", "src": "{A}"}}\n{{"tgt": "{Y}", "src": "{B}"}}',
    "three.tmx": tmx(unit(de="Hallo", en=A, fr=X) + unit(en=B, fr=Y)),
    "packed.tsv.gz": gzip.compress(TSV.encode()),
    "opus.zip": {"README": "", "T.en-fr.en": f"{A}\n{B}\n", "T.en-fr.fr": f"{X}\n{Y}\n", "T.en-fr.xml": ""},
    "anki.zip": {"_about.txt": "Info", "fra.txt": TSV, "__MACOSX/._fra.txt": "\0"},
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_same_pairs(write, name):
    assert read_corpus(write(name, SAME[name]), "en", "fr").pairs == PAIRS


@pytest.mark.parametrize("name", ["affixes.tsv", "flat.jsonl", "opus.zip", "anki.zip"])
def test_named_sides_give_the_languages_and_can_be_turned(write, name):
    path = write(name, SAME[name])
    corpus = read_corpus(path)
    assert (corpus.source_language, corpus.target_language) == ("en", "fr")
    assert read_corpus(path, "French").pairs == read_corpus(path, target="en").pairs == [(X, A), (Y, B)]


@pytest.mark.parametrize(
    "text",
    [
        'Hi\t"Salut\nthere"\tlà\n',
        '"Wait\tAttends\nGo\tVa\nhere."\tici\n',
        'Me too.\t"Moi aussi."\nGo\tVa\n',
        '"When?" "Now."\t"几点?""现在。"\n',
        "English\tanglais\nFrench\tfrançais\n",
        "Hi\tनमस्ते\nGo\tजाओ\n",
        "Run!\tCours\u202f!\nWell？\t好，\u3000吗？\n",
    ],
)
def test_text_is_left_as_it_is(write, text):
    pairs = [tuple(line.split("\t")) for line in text.splitlines()]
    assert read_corpus(write("raw.tsv", text), "en", "hi").pairs == pairs


def test_drops_are_counted_by_reason_and_line(write):
    corpus = read_corpus(write("a.csv", 'My list\nen,fr\n"a\nb",x\n,y\nc,\nd, e,z\n\n,\nf,w\nf,w\n'))
    assert (corpus.pairs, corpus.lines) == ([("a b", "x"), ("f", "w"), ("f", "w")], [3, 10, 11])
    assert corpus.drops == {
        "above the header": Drop(1, 1),
        "no source": Drop(1, 5),
        "no target": Drop(1, 6),
        "more cells than the other rows": Drop(1, 7),
        "empty row": Drop(2, 8),
    }


def test_an_unclosed_quote_in_csv_swallows_nothing(write):
    corpus = read_corpus(write("a.csv", 'en,fr\n"Wait,Attends\nGo,Va\n"Yes, sir",Oui\n'))
    assert corpus.pairs == [('"Wait', "Attends"), ("Go", "Va"), ("Yes, sir", "Oui")]


def test_columns_settle_an_ambiguous_table(write):
    path = write("a.tsv", f"{A}\tHallo, Tom.\t{X}\n{B}\tDie Katze ist müde.\t{Y}\n")
    with pytest.raises(TranslatorError, match="--columns"):
        read_corpus(path)
    assert read_corpus(path, columns="1,3").pairs == PAIRS
    assert read_corpus(write("b.tsv", "Back\tFront\n" + TSV), columns="front, back").pairs == [(X, A), (Y, B)]
    with pytest.raises(TranslatorError, match="no column '4'"):
        read_corpus(path, columns="1,4")


def test_a_prefix_finds_its_two_files(write):
    write("train.eng.gz", gzip.compress(f"{A}\n{B}\n\n".encode()))
    write("train.ids", "1\n2\n")
    prefix = write("train.fr", f"{X}\r{Y}\r").removesuffix(".fr")
    assert read_corpus(prefix).pairs == PAIRS
    write("train.de", "Hallo\nKatze\n")
    with pytest.raises(TranslatorError, match="--to"):
        read_corpus(prefix)
    assert read_corpus(prefix, target="fr").pairs == PAIRS


LAUGHS = '<!DOCTYPE tmx [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;&a;">]>'
REFUSED = {
    "empty.tsv": ("", "is empty"),
    "header-only.tsv": ("en\tfr\n", "no pairs"),
    "other-languages.tsv": ("de\tes\nHallo\tHola\n", "has no 'en'.*de, es"),
    "other-target.tsv": ("en\tde\nHello\tHallo\n", "has no 'fr'.*--to"),
    "two-french.tsv": ("en\tfr-FR\tfr-CA\na\tb\tc\n", "--columns"),
    "prose.txt": ("Hello, Tom.\nYes, please.\n", "no second column"),
    "prose.csv": ("Go.\nYes, please.\n", "no second column"),
    "latin.tsv": (TSV.encode("cp1252"), r"line 2.*--encoding"),
    "wide.tsv": ("Go\tVa\n".encode("utf-16-le"), "--encoding"),
    "cut.tsv.gz": (gzip.compress(TSV.encode())[:-9], "can't be unpacked"),
    "cut.zip": (b"PK\x03\x04", "damaged zip"),
    "two.zip": ({"a.tsv": TSV, "b.tsv": TSV}, "a.tsv, b.tsv"),
    "sheet.xlsx": ({"xl/workbook.xml": ""}, "CSV"),
    "fr.po": ('msgid "Go"\nmsgstr "Va"\n', "is a gettext PO file.*TMX"),
    "po.txt": ('# Go, go\n#: a.c:1\nmsgid "Go"\nmsgstr "Va"\n', "is a gettext PO file"),
    "fr.xlf": ("<xliff/>", "is an XLIFF file.*TMX"),
    "xliff.xml": (
        '<?xml version="1.0"?>\n<!-- a -->\n<xliff version="2.0"/>'.encode("utf-16"),
        "is an XLIFF file",
    ),
    "fr.ts": ('<?xml version="1.0"?><!DOCTYPE TS><TS/>', "is a Qt Linguist file"),
    "film.srt": ("1\n00:00:01,000 --> 00:00:02,000\nGo\n", "is a subtitle file"),
    "cut.jsonl": ('{"en": "a", "fr": "b"}\n{"en": "a', "line 2"),
    "cut.tmx": (tmx(unit(en=A, fr=X))[:-8], "TMX.*line 3"),
    "laughs.tmx": (tmx(unit(en="&b;", fr=X), LAUGHS), "entity"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(write, name):
    content, cause = REFUSED[name]
    with pytest.raises(TranslatorError, match=f"{name}.*{cause}"):
        read_corpus(write(name, content), "en", "fr")


def test_bad_specs_and_flags(tmp_path):
    with pytest.raises(TranslatorError, match="not found.*multi30k"):
        read_corpus(str(tmp_path / "multi3k"))
    with pytest.raises(TranslatorError, match="is a folder"):
        read_corpus(str(tmp_path))
    for flag in {"encoding": "utf-9"}, {"encoding": "hex"}, {"columns": "1"}:
        with pytest.raises(UsageError):
            read_corpus("a.tsv", **flag)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BYTES", "GiB unpacked"), ("MAX_PAIRS", "limit of 999 pairs")]
)
def test_limits_hold_for_what_an_archive_unpacks_to(write, monkeypatch, limit, message):
    monkeypatch.setattr(files, limit, 999)
    big = TSV * 1000
    contents = {"a.tsv": big, "a.tsv.gz": gzip.compress(big.encode()), "a.zip": {"a.tsv": big}}
    contents["b.zip"] = {"a.tsv.gz": contents["a.tsv.gz"]}
    contents["a.tmx.gz"] = gzip.compress(tmx(unit(en=A, fr=X) * 1000).encode("utf-16"))
    for name, content in contents.items():
        with pytest.raises(TranslatorError, match=message):
            read_corpus(write(name, content))


def test_an_endless_line_is_refused(write):
    with pytest.raises(TranslatorError, match="line of over 16 MiB"):
        read_corpus(write("a.tsv.gz", gzip.compress(b"a" * (18 << 20), 1)))


def test_only_named_corpora_have_splits():
    assert has_splits("starter") and has_splits("tatoeba") and not has_splits("a.tsv")
    assert read_corpus("starter", split="test").target_language == "fr"


def test_the_command_reports_dumps_and_lists(write):
    app = Typer()
    app.command()(corpus_command)
    path = write("mine.tsv", TSV + "[red]Alone\t\n")
    report = CliRunner().invoke(app, [path, "--to", "fr"]).stdout
    assert "mine: 2 pairs, English to French" in report and "no target (at line 3)" in report and Y in report
    dump = CliRunner().invoke(app, [path, "--dump"])
    assert dump.stdout == TSV and "no target" in dump.stderr
    assert "CC BY 2.0" in CliRunner().invoke(app, []).stdout
