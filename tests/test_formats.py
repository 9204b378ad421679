"""Whole documents. Whatever a model does to the words, the rest of the file must survive."""

import json
import random
import re
import shutil
import string
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pyromark
import pytest
from conftest import shared
from test_documents import Forgetful, Scripted, Shouter

from translator import Translator, TranslatorError
from translator.decoding.engine import DEFAULT, Engine
from translator.decoding.search import Hypothesis
from translator.documents.alignment import diagonal
from translator.documents.formats import format_of
from translator.documents.translation import translate_lines
from translator.documents.whole import translate_document
from translator.text.tokenizer import Tokenizer

ROOT = Path(__file__).parents[1]
WORDS = ["cat", "Dog", "runs.", "é", "你好", "it,", "{name}", "a_b", "2", "🐕", "www.a.org/x_y", "go!"]
SIGNS = string.printable[:95] + "é你好吗"
TOKENIZER = Tokenizer.learn([SIGNS], [SIGNS], 0, fold=False)
HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Language: fr\\n"\n\n'


class Changer(Shouter):
    def __init__(self, change):
        super().__init__()
        self.change, self.checkpoint = change, replace(self.checkpoint, tokenizer=TOKENIZER)

    def search(self, sentences, search):
        return [[Hypothesis([*map(ord, self.change(sentence))], 0)] for sentence in sentences]


def reverse(sentence):
    return " ".join(reversed(sentence.split()))


def rewrite(text, format, change=str.upper):
    return translate_document(Changer(change), text, format, DEFAULT, diagonal)[0]


def prose(rng, pairs, singles, depth=0):
    """Random words and `singles`, some of them inside `pairs` of tags."""
    items = rng.choices(WORDS + singles, k=rng.randint(1, 5))
    if depth < 2 and pairs and rng.random() < 0.7:
        pair = rng.choice(pairs)
        inner = prose(rng, [other for other in pairs if other != pair], singles, depth + 1)
        items.insert(rng.randrange(len(items)), pair.replace("…", f"big {inner} end"))
    return " ".join(items)


def random_document(format, rng):
    tags = ["<b>…</b>", "<i>…</i>"]
    if format == "markdown":
        singles = ["`a *b*`", r"\*", "&lt;", "![a cat](c.png)", "<http://a.b>", "on\n{more}in", "[ref]"]
        shapes = [("{}", ""), ("> {}", "> "), ("- {}", "  "), ("```\n{}\n```", ""), ("1. > {}", "   > ")]
        blocks = [
            shape.format("So " + prose(rng, ["**…**", "_…_", "~~…~~", "[…](u)", *tags], singles)).replace(
                "{more}", more
            )
            for shape, more in rng.choices(shapes, k=4)
        ]
        return "\n\n".join([*blocks, f"| a | {prose(rng, tags, [])} |\n|-|-|", "[ref]: /r\n"])
    if format == "html":
        singles = [
            "<br/>",
            "&amp;",
            "&lt;",
            "<code>a &lt; b</code>",
            '<img alt="a cat"/>',
            "\n",
            "<!-- c -->",
        ]
        names, link = rng.sample(["p", "li", "h1", "pre"], k=4), '<a href="u">…</a>'
        blocks = (f"<{n}>{prose(rng, [*tags, link], singles)}</{n}>\n" for n in names)
        return f"<div>{''.join(blocks)}</div>"
    cues = [prose(rng, tags, ["on\nin", "so\n- yes"]) for _ in range(4)]
    if format == "srt":
        return "\n".join(f"{n}\n00:0{n}:00,000 --> 00:0{n}:00,500\n{cue}\n" for n, cue in enumerate(cues, 1))
    if format == "vtt":
        return "WEBVTT\n\nNOTE so\n" + "".join(f"\n00:01.000 --> 00:02.000 line:0\n{c} &amp;\n" for c in cues)
    return "\n\n".join(cue.replace("\n", " ") for cue in cues)


def elements(text, format):
    """The tags that a reader of the format finds, which must be well nested."""
    if format == "markdown":
        text = pyromark.html(
            text, options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
        )
    root = ElementTree.fromstring(f"<root>{text}</root>")
    return sorted((element.tag, element.get("href", "")) for element in root.iter())


@pytest.mark.parametrize("format", ["markdown", "html", "srt", "vtt", "paragraphs"])
def test_random_documents_round_trip_and_keep_their_markup(format):
    rng = random.Random(0)
    for _ in range(40):
        text = random_document(format, rng)
        assert rewrite(text, format, str) == text
        for change in (str.upper, reverse):
            changed = rewrite(text, format, change)
            assert changed != text and elements(changed, format) == elements(text, format), (text, changed)
            assert changed.count("{name}") == text.count("{name}") and changed.count("-->") == text.count(
                "-->"
            )


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name
)
def test_the_manual_round_trips(path):
    text = path.read_text("utf-8")
    page = pyromark.html(text, options=pyromark.Options.ENABLE_TABLES)
    assert rewrite(text, "markdown", str) == text and rewrite(page, "html", str) == page
    shouted = pyromark.html(rewrite(text, "markdown"), options=pyromark.Options.ENABLE_TABLES)
    shouted = re.sub('<a id="[^"]*"></a>', "", shouted)
    assert shouted != page and sorted("".join(shouted.upper().split())) == sorted(
        "".join(page.upper().split())
    )
    assert re.findall("(?s)<code.*?</code>", shouted) == re.findall("(?s)<code.*?</code>", page)


def test_random_catalogues_are_filled_and_otherwise_unchanged():
    rng = random.Random(0)
    for _ in range(30):
        ids = [f"{n} " + prose(rng, ["<b>…</b>"], ["%s", '\\"', "\\\\"]) for n in range(4)]
        empty = filled = HEADER
        for id in ids:
            above = rng.choice(["", "#: a.c:1\n", f'msgid "{id[0]}"\nmsgstr ""\n"fait"\n\n'])
            below = rng.choice(["", '#| msgid "old"\n']) + rng.choice(
                ["", 'msgctxt "c"\n', 'msgctxt ""\n"c"\n']
            )
            empty += f'{above}{below}msgid "{id}"\nmsgstr ""\n\n'
            filled += f'{above}#, fuzzy\n{below}msgid "{id}"\nmsgstr "{id}"\n\n'
        assert rewrite(empty, "po", str) == filled


@pytest.mark.parametrize(
    ("format", "text", "written", "expected"),
    [
        ("markdown", "so", "# a *b* <i> [c](d) &lt;", r"\# a \*b\* \<i> \[c\](d) \&lt;"),
        ("markdown", "so", "1. Mai", r"1\. Mai"),
        ("markdown", "| so |\n|-|", "a|b", "| a\\|b |\n|-|"),
        ("markdown", "[so]\n\n[so]: u", "ja", "[ja][so]\n\n[so]: u"),
        ("markdown", "a _b_ c", "你好吗", "你<em>好</em>吗"),
        ("markdown", "<p align=center>\nso\n</p>", "a<b", "<p align=center>\na&lt;b\n</p>"),
        ("markdown", "1. so\n\n    So.\n\n    ls -l", "ja", "1. ja\n\n    ja\n\n    ls -l"),
        (
            "html",
            "<p title='so'>so",
            '"a" & <b>',
            '<p title="&quot;a&quot; &amp; &lt;b&gt;">"a" &amp; &lt;b&gt;',
        ),
        ("html", "<p translate=no>so<p>so", "ja", "<p translate=no>so<p>ja"),
        ("html", "<a>so</a> | <a>so</a>", "ja", "<a>ja</a> | <a>ja</a>"),
        ("html", "<meta charset=gbk>so", "é", "<meta charset=utf-8>é"),
        ("html", "<?xml encoding='latin1'?>so", "é", "<?xml encoding='utf-8'?>é"),
        ("html", "<span>So</span><span>So</span>", "ja", "<span>ja</span><span>ja</span>"),
        ("html", "so<sup><a>[1]</a></sup>", "ja", "ja<sup><a>[1]</a></sup>"),
        ("html", "{% if a %}so{% endif %} so", "ja", "{% if a %}ja{% endif %} ja"),
        ("html", "<p lang=de>so<p lang=en-GB>so", "ja", '<p lang=de>so<p lang="fr">ja'),
        ("html", "<textarea title=so>so</textarea>", "ja", '<textarea title="ja">so</textarea>'),
        ("html", "<meta property=og:title content=so>", "ja", '<meta property=og:title content="ja">'),
        ("markdown", "# So, b\n# So\n[so](#so-b)", "ja", '# ja<a id="so-b"></a>\n# ja\n[ja](#so-b)'),
        ("markdown", "::: tip\nso\n:::\n\n!!! note\n    so", "ja", "::: tip\nja\n:::\n\n!!! note\n    ja"),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n \nso", "ja", "WEBVTT\n\n00:01.000 --> 00:02.000\n \nja"),
        ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nso", "a<b", "WEBVTT\n\n00:01.000 --> 00:02.000\na&lt;b"),
        ("po", 'msgid "so"\nmsgstr ""', '"a"', '#, fuzzy\nmsgid "so"\nmsgstr "\\"a\\""'),
        ("paragraphs", "a\nb\n\n- c\n  d\n- e\n", "ja", "ja\n\n- ja\n- ja\n"),
    ],
)
def test_a_translation_is_written_as_its_format_needs(format, text, written, expected):
    assert rewrite(text, format, lambda _: written) == expected


@pytest.mark.parametrize(
    ("message", "read", "written", "expected"),
    [
        ("Save &As", "Save As", "Sauver sous", "S&auver sous"),
        ("E_xit", "Exit", "Quitter", "_Quitter"),
        ("Do _it %s", "Do it X1Q", "X1Q va", "%s _va"),
        ("-v    say more", "say more", "en dire plus", "-v    en dire plus"),
        ("or --dry-run", "or X1Q", "ou X1Q", "ou --dry-run"),
        ("%<PRIu64> of %s", "X1Q of X2Q", "X2Q de X1Q", "%<PRIu64> de %s"),
        ("%d percent", "X1Q percent", "X1Q %", "%d %%"),
        ("%<PRIu64> in $dir", "X1Q in X2Q", "X1Q dans X2Q", "%<PRIu64> dans $dir"),
        *((same, same, "oui", "oui") for same in ("my file_name", "R&D costs", "a &amp; b", "the __init__")),
    ],
)
def test_a_message_keeps_what_its_program_reads(message, read, written, expected):
    entry = 'c-format\nmsgid "{}"\nmsgstr "{}"'.format
    result = rewrite("#, " + entry(message, ""), "po", lambda text: written if text == read else text)
    assert result == "#, fuzzy, " + entry(message, expected)


@pytest.mark.parametrize(("target", "forms"), [("zh", 1), ("de", 2), ("ro", 3)])
def test_a_template_gets_the_plural_forms_of_its_language(target, forms):
    template = (
        'msgid ""\nmsgstr ""\n"Language: \\n"\n"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
        'msgid "cat"\nmsgid_plural "cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    )
    result, _ = translate_document(Shouter(target=target), template, "po", DEFAULT, diagonal)
    assert f"nplurals={forms};" in result and result.endswith(f'msgstr[{forms - 1}] "CATS"\n')


def test_tags_that_find_no_words_are_kept_and_warned_of():
    engine = Scripted({"red button": ["Rotknopf"]})
    text, warnings = translate_document(engine, "\n<p><b>red</b> <i>button</i>", "html", DEFAULT, diagonal)
    assert text == "\n<p><b>Rotknopf</b><i></i>" and re.match('Line 2: .*"button"', warnings[0])


def test_a_word_that_is_left_out_is_named_with_its_line():
    text, warnings = translate_document(Forgetful(), "\nthe *cat*\nTom `a`", "markdown", DEFAULT, diagonal)
    assert "`a`" in text and len(warnings) == 1 and re.match('Line 2: .* leave out "Tom"\\. ', warnings[0])


@pytest.mark.parametrize("copied", ["{name}", "%1$s", "%(who)s", "`git log -n 1`", "{{ user.name }}"])
def test_a_model_of_our_own_copies_code_and_placeholders(starter, copied):
    [line] = Translator.load(starter).translate_lines([f"My name is {copied}."])
    assert line.translation == f"Je m'appelle {copied}." and not line.warnings


def test_only_markup_around_words_costs_an_alignment():
    asked = []
    lines = ["a cat, 5% [sic] at a.org/b", "a {name} runs", "<i>a cat runs</i>", "a <i>red</i> cat"]
    translate_lines(Shouter(), lines, align=lambda source, target: asked.append(source))
    assert asked == ["a red cat"]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:03 -> 4\nb", "Line 5 "),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\na\n2\n00:00:03,000 --> 00:00:04,000\nb", "Line 5 "),
        ("vtt", "hello", "Line 1 .*WEBVTT"),
        ("vtt", "WEBVTT\n\n00:01 --> x\na", "Line 3 "),
        ("po", '\nmsgid "a\nmsgstr ""', "Line 2 "),
        ("html", "a\n<p class='b", "Line 2 "),
        ("html", "<div>\n" * 201, "Line 201 .*200 deep"),
        ("markdown", "a\n\n" + ">" * 201, "Line 3 .*200 deep"),
        ("markdown", "a " * 50_001, "Line 1 .*100,000"),
        ("markdown", "a" * (21 << 20), "20 MiB"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused_with_the_way_on(format, text, message):
    with pytest.raises(TranslatorError, match=f"{message}.*--format lines"):
        rewrite(text, format)


def test_a_catalogue_for_another_language_is_refused():
    with pytest.raises(TranslatorError, match="for German, not French"):
        rewrite(HEADER.replace(": fr", ": de"), "po")


@pytest.mark.filterwarnings("error::translator.errors.TranslatorWarning")
def test_the_shared_cases(t5):
    model, folder = Translator(Engine(t5)), shared("cases/documents")
    for case in json.loads((folder / "files.json").read_text("utf-8")):
        path = folder / case["file"]
        result = model.translate_document(
            path.read_bytes().decode(), format_of(path) or case["args"][1], to="de"
        )
        assert all(text in result for text in case["kept"]), result
        assert not any(text in result for text in case["gone"]), result
        if path.suffix == ".po" and shutil.which("msgfmt"):
            subprocess.run(
                ["msgfmt", "--check", "--use-fuzzy", "-o-", "-"],
                input=result.encode(),
                capture_output=True,
                check=True,
            )
    for case in json.loads((folder / "lines.json").read_text("utf-8")):
        result = model.translate(case["text"], to=case.get("to", "de"))
        assert all(text in result for text in case.get("has", [])), result
        assert "like" not in case or result.upper() == model.translate(case["like"], to="de").upper()
