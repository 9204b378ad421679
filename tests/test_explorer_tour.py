"""The first screen, the tour and the page's manners, in a real browser, in both languages."""

import re
from dataclasses import replace

import pytest
import torch
from test_explorer import store
from test_explorer_page import SMALLEST_TEXT, TABS
from test_explorer_state import at
from test_inspect import tiny

from translator.corpus.starter import EXAMPLE
from translator.decoding.engine import Engine
from translator.model.transformer import Transformer
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata
from translator.text.tokenizer import Tokenizer

PHONE, DESKTOP = (390, 800), (1280, 800)
# The one thing that each step of the tour asks for. {it} is the pronoun's place among the words.
TASKS = ["#word-1", "#word-{it}", "#guess-0", ".few [aria-pressed=false]", "#widen", ".switch", "#pick-1"]
# All that can be read or heard. What the program folds away as untranslated counts too.
ALL_TEXT = """() => [document.title, ...[...document.querySelectorAll("body :not(noscript)")].flatMap((one) => [
    ...[...one.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data),
    ...["title", "aria-label", "placeholder"].map((name) => one.getAttribute(name)),
])].join(" ")"""
# Names and notation that Chinese texts write in Latin letters too.
NOTATION = "Transformer English Softmax softmax LayerNorm ReLU FFN LSTM exp sin cos max"


def test_the_first_screen_has_one_picture_and_one_plain_sentence(visit, starter_explorer, starter_model):
    reader, result = visit(starter_explorer), starter_model.inspect()
    assert (reader.value("sentence"), reader.text("#translation")) == (EXAMPLE, result.translation)
    [sentence] = reader.texts(".finding")
    assert (
        "“it”" in sentence and f"“{reader.text('.strongest')}”" in sentence and not re.search(r"\d", sentence)
    )
    assert len(reader.texts(".lines")) == 1 and not reader.texts("#tabs button, .box")
    assert "probability" not in reader.text("main") and "guided" in reader.text(".badge")
    assert reader.in_view("#tour")
    reader.click("tour", "tour-skip")
    assert len(reader.texts("#tabs button")) == len(TABS) and not reader.texts("#task")


@pytest.mark.parametrize("language, size", [("en", DESKTOP), ("zh", PHONE)])
def test_each_step_of_the_tour_asks_for_one_thing_and_answers_it(visit, starter_explorer, language, size):
    reader, titles = visit(f"{starter_explorer}#lang={language}", size=size), set()
    reader.click("tour")
    for task in TASKS:
        asked = reader.text("#task")
        assert asked and reader.in_view("#task") and not reader.texts("#task.done, .problem"), task
        reader.do("click", task.format(it=EXAMPLE.split().index("it")))
        assert reader.text("#task.done") not in ("", asked) and reader.in_view("#task"), task
        assert reader.run("document.documentElement.scrollWidth <= innerWidth"), task
        assert reader.run(SMALLEST_TEXT) >= (12 if size == PHONE else 11), task
        assert bool(re.search("[一-鿿]", reader.text("#task"))) == (language == "zh")
        titles.add(reader.text("h2"))
        reader.click("tour-next")
    assert len(titles) == 7 and reader.texts("#tabs button") and not reader.texts("#task")


def test_no_english_is_left_on_the_chinese_page(visit, serve, home):
    """This model reads and writes Cyrillic, so any word in Latin letters is the page's own."""
    tokenizer = Tokenizer.learn(["кот видит пса."] * 3, ["кіт бачить пса."] * 3, 20, fold=True, joint=True)
    torch.manual_seed(0)
    model = Transformer(replace(tiny().checkpoint.transformer.config, vocab_size=len(tokenizer.source)))
    metadata = Metadata("ru", {"uk": []}, guided=[3, 3], steps=9)
    address = serve(store(home / "м", Engine(Checkpoint("м", model.eval(), tokenizer, metadata)))).addresses[
        0
    ]
    reader = visit(at(address, sentence="Кот видит. Кот 看 😀", lang="zh", ablate="cross:1.1", head="нет"))
    seen = reader.run(ALL_TEXT).replace("head=нет", "")
    assert reader.texts(".warning")
    for sentence in "кот " * 300, "", "😀":
        reader.do("fill", "#sentence", sentence)
        seen += reader.run(ALL_TEXT)
    reader.load(at(address, sentence="кот видит", other="пса видит кот", lang="zh", view="head"))
    boxes = ["embedding", "positions", "self_attention-add", "feed_forward", "linear"]
    controls = [*(f"tab-{view}" for view in TABS), "mode-heat", "mode-arithmetic", "kind-decoder"]
    for name in [*controls, *(f"box-decoder-{box}" for box in boxes), "tour", *["tour-next"] * 6]:
        reader.click(name)
        seen += reader.run(ALL_TEXT)
    # The untrained model also writes pieces such as <end> and <name1>, and single letters over and over.
    seen = re.sub(r"<\w+>|(name|number|word)\d|([A-Za-z])\2{2,}", " ", seen)
    left = set(re.findall("[A-Za-z]{3,}", seen)) - set(NOTATION.split())
    assert not left


def test_switches_stay_put_and_keep_the_focus_with_the_result_in_view(visit, starter_explorer):
    views = {"heads": "cross:1.2", "head&layer=1&head=1": "encoder:1.1", "positions": "positions"}
    for size in DESKTOP, PHONE:
        reader = visit(starter_explorer, size=size)
        for view, part in views.items():
            reader.load(f"{starter_explorer}#view={view}")
            switch = f'[id="ablate-{part}"]'
            reader.run("(one) => document.querySelector(one).scrollIntoView({ block: 'center' })", switch)
            before = reader.box(switch)
            for is_off in True, False:
                reader.do("press", switch, "Enter")
                assert reader.box(switch) == pytest.approx(before, abs=1.5), (size, view)
                assert reader.run("document.activeElement.id") == f"ablate-{part}"
                assert not is_off or reader.in_view("#now")


def test_the_focus_is_never_dropped_the_tabs_fit_and_the_title_names_the_state(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, view="head", layer=2, head=3, word="cat", ablate="encoder:1.1"))
    title = reader.run("document.title")
    assert all(part in title for part in ("layer 2, head 3", "“cat”", "encoder:1.1 off", "a cat", "first"))
    assert len({reader.box(f"#tab-{view}")["top"] for view in TABS}) == 1
    # Each of these removes itself, or reaches the end of what it can do.
    for name in "undo-encoder:1.1", "tab-heads", "open-cross:1.1", "tab-next", "step-0", "step-back", "tour":
        reader.do("press", f'[id="{name}"]', "Enter")
        assert reader.run("document.activeElement !== document.body"), name
        assert reader.run("getComputedStyle(document.activeElement).outlineStyle") == "solid", name
