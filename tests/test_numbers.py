"""Every number with its sign and unit, and every path, comes through whole, whatever the model does."""

import random
import re

import pytest
from conftest import number_pairs
from test_documents import Scripted, Shouter, shout

from translator import Translator
from translator.decoding.engine import Engine, Search
from translator.decoding.search import Hypothesis
from translator.documents.translation import translate_lines
from translator.text.copying import Copier

FRAMES = ["It is {} today.", "I see {} and {} here.", "{} is in the red book", "She said {}, but he said {}!"]
PATHS = [
    "notes/{}.txt", "/usr/local/{}", "~/{}/red", "../{}", r"C:\Program Files\{}\a.exe", r"\\home\{}", "{}.tar.gz",
    "src/{}", "old/{}/new", ".{}", "./{}.sh", "{}/", "my_{}/house", "{}.PDF", "D:\\", r"E:\2024\{}",
    r"C:\Documents and Settings\my old photos\{}", r"Program Files\{}.exe", r"Program Files (x86)\Big App\{}",
    r"{}\Old Photos\Summer Trip.jpg",
]  # fmt: skip


def literal(rng):
    if rng.random() < 0.3:
        return rng.choice(PATHS).format(rng.choice(["blue", "cat", "water"]))
    small, three = rng.randint(1, 99), rng.randint(100, 999)
    digits = rng.choice(
        [
            f"{small}",
            f"{three}",
            f"{small}.5",
            f"{small} {three}",
            f"{small}\u202f000",
            f"1,{three}.25",
            f"{small}-{three}",
        ]
        + [f"{small % 12}:45", f"{small}/8", f"2020-05-{small % 18 + 10}", f"{small}e-5"]
    )
    before = rng.choice(["", "", "", "-", "−", "+", "±", "$", "€", "-£", "US$"])
    return (
        before
        + digits
        + rng.choice(["", "", "", "%", " %", "°C", " °F", " kg", "km", " km/h", " m²", " €", " GB"])
    )


def check_property(engine, count, to=None):
    rng = random.Random(0)
    frames = rng.choices(FRAMES, k=count)
    wanted = [[literal(rng) for _ in range(frame.count("{}"))] for frame in frames]
    lines = [frame.format(*texts) for frame, texts in zip(frames, wanted, strict=True)]
    for texts, line in zip(wanted, translate_lines(engine, lines, Search(to=to, beam=2)), strict=True):
        rest = line.translation
        for text in sorted(texts, key=len, reverse=True):
            rest, found = re.subn(rf"(?<![0-9]){re.escape(text)}(?![0-9])", "", rest, count=1)
            assert found, (line.source, line.translation)


@pytest.mark.parametrize("pretrained", ["t5", None])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: re.sub(r"[^\w ]", "", text),
        lambda text: re.sub(r"\d", "", text),
        lambda text: re.sub(r"\d+", lambda digits: digits[0][:1], text),
        lambda text: " ".join(reversed(text.replace(".", ",").split())),
        lambda text: "rien",
    ],
    ids=["drops signs", "drops digits", "cuts digits", "turns words round", "ignores its source"],
)
def test_with_a_model_that(spoil, pretrained):
    class Spoiler(Shouter):
        def search(self, sentences, *options):
            return [[Hypothesis([*map(ord, spoil(sentence) + " fin")], 0)] for sentence in sentences]

    check_property(Spoiler(pretrained=pretrained), 200)


def test_with_the_starter(starter):
    check_property(Engine.load(str(starter)), 100)


def test_with_t5(t5):
    check_property(Engine(t5), 8, "de")


def test_with_a_model_that_never_saw_a_digit():
    model = Translator.train(number_pairs(100), to="de", steps=3, layers=1, width=16, heads=1)
    check_property(model._engine, 20)


@pytest.mark.parametrize(
    ("source", "beams", "translation"),
    [
        ("add 3.5% to $20", {"add 3.5% to $20": ["ajouter 3,5 % à 20 $"]}, "ajouter 3.5% à $20"),
        ("it is -12", {"it is -12": ["il fait 12"], "it is 731": ["il fait 731"]}, "il fait -12"),
        ("pay $5", {"pay $5": ["payer cinq"], "pay 731": ["payer 731 $"]}, "payer $5"),
        ("it is -1", {"it is -1": ["il fait"], "it is 731": ["731 ou 731"]}, "-1 ou -1"),
        ("the 21st of 1,500", {"the 21st of 1,500": ["le 21e de 1 500"]}, "le 21e de 1 500"),
    ],
)
def test_a_number_stands_where_the_model_put_it(source, beams, translation):
    [line] = translate_lines(Scripted(beams), [source])
    assert (line.translation, line.warnings) == (translation, [])


def test_a_guessed_place_is_warned_of():
    [line] = translate_lines(Scripted({"it is -12": ["il fait"], "it is 731": ["il fait"]}), ["it is -12"])
    assert line.translation == "il fait -12" and 'lost track of "-12"' in line.warnings[0]


def test_a_number_that_chinese_counts_otherwise_is_left_to_the_model():
    into = Scripted({"5 million": ["500万"]}, target="zh")
    assert translate_lines(into, ["5 million"])[0].translation == "500万"


@pytest.mark.parametrize("line", ["tea and/or milk", "e.g. at the U.S. bank", "a Ph.D. w/ us", "wait...what"])
def test_prose_is_not_taken_for_a_path(line):
    assert shout(line)[0] == line.upper()


@pytest.mark.parametrize(
    ("line", "read"),
    [
        (r"Look in Team Notes\a.txt now", "Look in X1Q now"),
        (r"Open Program Files\app.exe now", "Open X1Q now"),
        (r"Run Scripts\activate and bin\go now", "Run X1Q and X2Q now"),
    ],
)
def test_a_relative_path_takes_its_own_words_and_no_others(line, read):
    assert shout(line, pretrained="t5")[1] == [read]


@pytest.mark.parametrize("filler", ["1", "1.", "1 ", "a/", "a.", "-", "/a b"])
def test_a_long_run_is_split_and_comes_back_whole(filler):
    line = f"GO {filler * (6000 // len(filler))} NOW"
    translation, read = shout(line)
    assert translation.upper().replace(" ", "") == line.upper().replace(" ", "") and max(map(len, read)) < 100


def test_a_corpus_that_rewrites_its_numbers_is_believed():
    sums = [(f"add {a} and {b}", f"{a + b}") for a in range(1, 9) for b in range(1, 9)]
    assert not Copier.learn([(source, source.upper()) for source, _ in sums]).rewrites_numbers
    model = Translator.train(sums, steps=60, layers=1, width=32, heads=1)
    assert model.translate_lines(["add 3 and 4"])[0].translation.isdecimal()


def test_marian_s_chinese_gets_chinese_punctuation():
    beams = {"Hi, is it 3.5?": ["你好, 是3.5吗(真的)?"], "Call Tom.": ["打给Tom."]}
    lines = translate_lines(Scripted(beams, target="zh", pretrained="marian"), ["Hi, is it 3.5? Call Tom."])
    assert lines[0].translation == "你好，是3.5吗（真的）？打给Tom。"


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("It fell 5.8 percent.", "Es fiel um 5,8 Prozent.", "Es fiel um 5,8 Prozent."),
        ("It cost $4.1 million.", "Es kostete 4,1 Millionen Dollar.", "Es kostete 4,1 Millionen Dollar."),
        (
            "It cost $4.1 million.",
            "Cela a coûté 4,1 millions de dollars.",
            "Cela a coûté 4,1 millions de dollars.",
        ),
        ("It cost $96.24 then.", "Es kostete damals 96,24 Dollar.", "Es kostete damals $96.24."),
        ("Use Python 3.11 now.", "Nimm jetzt Python 3,11.", "Nimm jetzt Python 3.11."),
    ],
)
def test_an_amount_keeps_the_spelling_of_the_target_language(source, written, expected):
    class Writer(Shouter):
        def search(self, sentences, *options):
            assert sentences == [source]  # No second try is needed.
            return [[Hypothesis([*map(ord, written)], 0)]]

    assert translate_lines(Writer(), [source])[0].translation == expected
