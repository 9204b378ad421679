"""Lines of real text. A model that only shouts shows what was translated and what was left alone."""

import io
import random
from dataclasses import replace

import pytest

from translator import Translator, TranslatorError
from translator.decoding.engine import Engine, Search
from translator.decoding.review import review
from translator.decoding.search import Hypothesis
from translator.documents.boundaries import cut_sentences
from translator.documents.letters import respell, rules_for
from translator.documents.lines import read_lines
from translator.documents.translation import translate_lines
from translator.model.probe import NO_PROBE
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata
from translator.text.copying import Copier
from translator.text.tokenizer import GAP, Tokenizer

LETTERS = "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 .,!?;:'-/@ é 你好再见吗。！？，"
TOKENIZER = Tokenizer.learn([LETTERS], [LETTERS], 0, fold=False)


class Shouter(Engine):
    def __init__(self, source="en", target="fr", pretrained="t5"):
        metadata = Metadata(source, {target: []}, pretrained=pretrained, longest=60)
        self.checkpoint = Checkpoint("shouter", None, TOKENIZER, metadata)
        self.read = []

    def search(self, sentences, search):
        self.read += sentences
        styles = [str.upper, str.lower, str.upper][: search.n_best]
        return [
            [Hypothesis([*map(ord, style(s))], -0.1 * (i + 1)) for i, style in enumerate(styles)]
            for s in sentences
        ]

    def text(self, hypothesis):
        return "".join(map(chr, hypothesis.ids))


class Scripted(Shouter):
    """It knows the whole beam for each sentence that it expects."""

    def __init__(self, beams, **options):
        super().__init__(**options)
        self.beams = beams

    def search(self, sentences, search):
        beams = (enumerate(self.beams[sentence][: search.n_best]) for sentence in sentences)
        return [[Hypothesis([*map(ord, text)], -0.1 * rank) for rank, text in each] for each in beams]


def shout(text, **options):
    engine = Shouter(**options)
    return translate_lines(engine, [text])[0].translation, engine.read


@pytest.mark.parametrize(
    "line", ["", "   ", "\t", "---", "12.5 %", "🐕", " https://example.org/a?b=c ", "кошка"]
)
def test_a_line_with_nothing_to_read_passes_through(line):
    assert shout(line) == (line, [])


@pytest.mark.parametrize(
    ("line", "translation", "read"),
    [
        ("  Dr. Li came.  He left! ", "  DR. LI CAME.  HE LEFT! ", ["Dr. Li came.", "He left!"]),
        ("- a\tb\rc", "- A\tB\rC", ["a", "b", "c"]),
        ("12. cafe\u0301", "12. CAFÉ", ["café"]),
        ("👩‍👧 hi ❤️", "👩‍👧 HI ❤️", ["hi"]),
        ("a 🐕 ran", "A 🐕 RAN", ["a ran"]),
        ("see https://a.org/x.Y?z=1, then go.", "SEE https://a.org/x.Y?z=1, THEN GO.", ["see X1Q, then go."]),
        ("Łódź wrote to a.b@c.org.", "Łódź WROTE TO a.b@c.org.", ["X1Q wrote to X2Q."]),
        ("'Why?' she asked.", "'WHY?' SHE ASKED.", ["'Why?' she asked."]),
        ("X2Q is at a.org/b.", "X2Q IS AT a.org/b.", ["X1Q is at X2Q."]),
        (r"add 1½ to C:\a\b, if x < y.", r"ADD 1½ TO C:\a\b, IF X < Y.", ["add X1Q to X2Q, if x X3Q y."]),
        ("Go. 'We are shut. Call us.'", "GO. 'WE ARE SHUT. CALL US.'", ["Go.", "'We are shut.", "Call us.'"]),
    ],
)
def test_sentences_are_translated_and_the_rest_is_kept(line, translation, read):
    assert shout(line) == (translation, read)


def test_a_small_model_gets_no_aliases():
    assert shout("go to www.a.org now", pretrained=None) == ("GO TO www.a.org NOW", ["go to now"])


def test_the_space_between_sentences_follows_the_target():
    assert shout("你好！ok吗？再见。", source="zh") == (
        "你好！ OK吗？ 再见。",
        ["你好！", "ok吗？", "再见。"],
    )
    assert shout("Hi there. Go home.", target="zh")[0] == "HI THERE.GO HOME."


@pytest.mark.parametrize("line", ["one two, " * 200, "a" * 1000, "你好" * 500, "a 🐕 " * 300])
def test_a_long_sentence_is_split_and_never_cut(line):
    translation, read = shout(line)
    assert translation.replace(" ", "") == line.upper().replace(" ", "")
    assert max(map(len, TOKENIZER.encode_sources(read))) <= 62


@pytest.mark.parametrize("filler", [" ", ".", "`", "\u0316\u0317"])
def test_a_line_of_one_long_run_comes_back_whole(filler):
    line = f"GO {filler * (40_000 // len(filler))} NOW"
    assert shout(line)[0].replace(" ", "") == line.replace(" ", "")


def test_sentences_are_found_across_the_windows_of_a_long_line():
    sentences = [f"Dr. Li saw {number} cats." for number in range(300)]
    assert shout(" ".join(sentences))[1] == sentences


@pytest.mark.parametrize("pretrained", ["t5", None])
def test_no_character_is_lost_from_any_line(pretrained):
    rng = random.Random(0)
    bits = [
        "cat",
        "Mr.",
        "é",
        "你好",
        "。",
        ". ",
        "!",
        " ",
        " ",
        "\t",
        "🐕",
        "Ж",
        "http://a.b/c",
        "{",
        "\u00a0",
        "1",
        "\u2028",
        "- ",
        "\x01",
        '"',
        "(",
        "½",
        "<",
        "X1Q",
    ]
    for _ in range(1500):
        line = "".join(rng.choices(bits, k=rng.randint(1, 25)))
        translation, _ = shout(line, pretrained=pretrained)
        assert sorted("".join(translation.upper().split())) == sorted("".join(line.upper().split())), line


def test_alternatives_are_distinct_and_best_first():
    [line] = translate_lines(Shouter(), ["Go now. Stop it."], Search(n_best=3))
    assert [one.translation for one in line.alternatives][0] == line.translation == "GO NOW. STOP IT."
    assert {one.translation for one in line.alternatives[1:]} == {"GO NOW. stop it.", "go now. STOP IT."}
    assert line.score > line.alternatives[1].score >= line.alternatives[2].score


class Trickle(io.BytesIO):
    def read1(self, size):
        return super().read1(3)


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("saved", "flag"), [("utf-8", None), ("utf-8-sig", None), ("utf-16", "utf-16"), ("gbk", "gbk")]
)
def test_a_file_reads_the_same_however_it_was_saved(stream, ending, saved, flag):
    lines = ["你好", "", "  a\x0cb", "last"]
    for text in (ending.join(lines), ending.join([*lines, ""])):
        assert sum(read_lines(stream(text.encode(saved)), flag), []) == lines


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\nb\ncaf\xe9\n", "Line 3 .*--encoding"),
        ("hi".encode("utf-16-le"), "Line 1 .*--encoding"),
        (b"a\n" + b"b" * 100_001, "Line 2 .*100,000"),
    ],
)
def test_a_bad_line_is_named(data, message):
    with pytest.raises(TranslatorError, match=message):
        list(read_lines(io.BytesIO(data), None))


def test_the_first_lines_of_a_long_file_come_in_a_small_batch():
    first, second = read_lines(io.BytesIO(b"A line of about thirty letters.\n" * 1000), None)
    assert (len(first), len(second)) == (128, 872)


def test_a_stray_cr_ends_no_line():
    assert list(read_lines(io.BytesIO(b"a\rb\nc\n"), None)) == [["a\rb", "c"]]


def test_t5_keeps_what_it_cannot_spell(t5):
    model = Translator(Engine(t5))
    text = "Read https://example.org/a_b today. The dog is happy 🐕!\n\n  My friend 李明 lives in Berlin."
    with pytest.warns(UserWarning, match='can\'t spell "李明"'):
        first, blank, last = model.translate(text, to="de").split("\n")
    assert all(part in first for part in ("https://example.org/a_b", "heute", "Hund", "🐕")) and blank == ""
    assert last.startswith("  Mein Freund 李明 ")


@pytest.mark.parametrize(
    ("language", "text", "restored"),
    [
        (
            "de",
            "_sterreich, _nderung, _l, _ltere, _stlich, _sthetik, A_b",
            "Österreich, Änderung, Öl, Ältere, Östlich, Ästhetik, A_b",
        ),
        ("fr", "_ No_l, c_ur na_f. _a va ? _tes-vous 5 _ 6", "À Noël, cœur naïf. Ça va ? Êtes-vous 5 _ 6"),
        ("ro", "_sterreich", "_sterreich"),
    ],
)
def test_a_missing_letter_is_restored_where_its_neighbours_tell(language, text, restored):
    rules = rules_for(language, TOKENIZER.target)
    assert "".join(respell(text.replace("_", GAP), rules)) == restored.replace("_", GAP)


def test_only_a_gap_that_is_left_is_warned_of():
    sure, unsure = translate_lines(
        Scripted({"oil": [f"{GAP}l"], "so": [f"a{GAP}b"]}, target="de"), ["oil", "so"]
    )
    assert (sure.translation, sure.warnings) == ("Öl", [])
    assert unsure.translation == f"a{GAP}b" and "lacks a character" in unsure.warnings[0]


def test_capitals_are_read_as_ordinary_text_and_come_back():
    engine = Scripted({"Go to X1Q now.": ["Va à X1Q."]})
    assert translate_lines(engine, ["GO TO a.org/b NOW."])[0].translation == "VA À a.org/b."


def test_invisible_characters_change_nothing():
    assert shout("the gov\xadern\u200bment") == shout("the government")


def test_a_japanese_quotation_belongs_to_its_sentence():
    sentences = ["「行きます。」と彼は言った。", "「はい。」", "雨だ。"]
    assert [s for s in cut_sentences("".join(sentences), "ja") if s] == sentences


@pytest.mark.parametrize(
    ("beam", "translation", "warning"),
    [
        (["voir x1 q et X2Q"], "voir {a} et `b`", None),
        (["voir X1Q", "voir X2Q et X1Q"], "voir `b` et {a}", None),
        (["voir X1Q et"], "voir {a} et `b`", 'lost track of "`b`"'),
        (["voir X1Q X2Q et X1Q"], "voir {a} `b` et ", 'lost track of "{a}"'),
    ],
)
def test_a_spoilt_alias_is_mended_or_warned_of(beam, translation, warning):
    [line] = translate_lines(Scripted({"see X1Q and X2Q": beam}), ["see {a} and `b`"])
    assert line.translation == translation
    assert [warning in each for each in line.warnings] == [True] * bool(warning)


def test_unnumbered_placeholders_keep_their_order():
    [line] = translate_lines(Scripted({"X1Q has X2Q": ["X2Q de X1Q"]}), ["%s has %d"])
    assert line.translation == "%s de %d" and "another order" in line.warnings[0]


class Forgetful(Shouter):
    """It should copy a word that it doesn't know, such as "Tom", but always writes the same."""

    def __init__(self):
        super().__init__()
        known = Copier.learn([("the cat", "le chat")]).known
        self.checkpoint.tokenizer = replace(TOKENIZER, copier=Copier(known, {"name": "name"}))

    def search(self, sentences, *options):
        return [[Hypothesis([*map(ord, "le chat X1Q")], 0, source=source)] for source in sentences]


def test_a_name_that_is_not_copied_is_named():
    [line] = translate_lines(Forgetful(), ["the cat Tom"])
    assert len(line.warnings) == 1 and 'seems to leave out "Tom". ' in line.warnings[0]


def test_a_sentence_that_comes_back_untranslated_is_doubted():
    shouted, copied = translate_lines(
        Scripted({"it is": ["il est"], "it is late": ["it is late"]}), ["it is", "it is late"]
    )
    assert not shouted.warnings and "as it was" in copied.warnings[0]


def test_a_small_model_knows_its_limits(starter):
    engine = Engine.load(str(starter))
    fine, unseen = translate_lines(engine, ["The cat is black.", "The quark is black."])
    assert not fine.warnings and 'never trained on "quark"' in unseen.warnings[0]
    strict = Engine(replace(engine.checkpoint, metadata=replace(engine.checkpoint.metadata, unsure_below=1)))
    assert "unsure" in translate_lines(strict, ["The cat is black."])[0].warnings[0]


def test_a_translation_that_does_not_fit_its_source_is_doubted_more(starter):
    engine = Engine.load(str(starter))
    found = [best for best, *_ in engine.search([f"I see the {noun}." for noun in ("cat", "car", "house")])]
    mismatched = [one._replace(source="I see the dog.") for one in found]
    reviewed = review(engine.checkpoint, mismatched, NO_PROBE)
    assert max(one.weakest for one in reviewed) < min(one.weakest for one in found)
