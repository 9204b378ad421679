"""How an inspection looks: in a terminal, as SVG, and as a page in a real browser."""

import shutil
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len
from test_inspect import KINDS, LAYOUTS, SENTENCE, look, tiny

from translator.views.inspection import lines, notes, show
from translator.views.page import page
from translator.views.svg import picture

HOSTILE = '[/b] </script><img src=x onerror="alert(1)"> <!-- $data &amp; \x1b[31m \uffff :smile:'
LONG = " ".join(["the dog saw a cat because it didn't sleep, a"] * 6)
CHINESE = "动物没有过马路，因为它太累了。"
VIEWS = [
    {},
    *({"head": 3, "kind": kind} for kind in KINDS),
    *({"explain": True, "kind": kind} for kind in KINDS),
    {"head": 1, "pieces": True, "window": 2},
    {"ablate": ["encoder:3.3"]},
    {"align": True},
    {"reach": True, "target": None},
    {"find": "<end>:<end>"},
]


def printed(result, width=80):
    return "\n".join(line.plain for line in lines(result, width))


@pytest.mark.parametrize("options", VIEWS, ids=str)
@pytest.mark.parametrize("sentence", [SENTENCE, LONG, CHINESE, HOSTILE, "a" * 100, "."], ids=lambda s: s[:5])
def test_every_view_fits_and_keeps_text_as_text(sentence, options):
    if options.get("reach") and len(sentence) > 50:
        sentence = sentence[:50]  # an untrained model is slow to end its own translation
    result = look(tiny((7, 8)), **{"sentence": sentence, "target": sentence} | options)
    text = printed(result)
    assert max(map(cell_len, text.splitlines())) <= 80 and "\x1b" not in text
    assert max(map(cell_len, printed(result, 40).splitlines())) <= 40
    if options or len(sentence) < 50:  # every head's lines for a long sentence make a slow test
        tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(picture(result)).iter()}
        assert tags <= {"svg", "title", "g", "rect", "text", "path"}


def test_a_long_sentence_keeps_one_line_a_word():
    result = look(sentence=LONG, head=3)
    rows = [line for line in printed(result).splitlines() if line[2:4].strip().isdigit()]
    assert [row[2:].split()[1] for row in rows] == result.attention[0].queries


def test_chinese_rows_line_up():
    result = look(sentence="a cat", target="动物 太 a 累了", kind="cross", head=1)
    rows = lines(result, 80)[7 : 7 + len(result.attention[0].queries)]
    assert "动物" in rows[0].plain and len({row.cell_len for row in rows}) == 1


def test_piped_output_is_plain_and_shows_the_numbers(capsys):
    result = look(sentence="[/b] it", head=3)
    show(result)
    out, err = capsys.readouterr()
    assert "[/b] it" in out and "\x1b" not in out + err
    assert "layer 3, head 3 (guided)" in out and "--layer" in err
    head = result.attention[-1]
    assert f"<end> {head.weights[head.queries.index('it')][-1]:.2f}" in out


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"head": 3},
        {"explain": True},
        {"find": "it:dog"},
        {"ablate": ["encoder:3.3"]},
        {"compare": "It saw a cat because it slept", "target": None},
    ],
    ids=str,
)
def test_every_view_labels_the_guided_head(options):
    result = look(**options)
    assert all("guided" in view for view in (printed(result), picture(result), page(result)))


def test_a_layer_chosen_by_measure_is_named():
    result = look(kind="cross", head=2)
    best = max(result.attention, key=lambda head: max(head.weights[result.focus.word][:-1]))
    assert f"Showing layer {best.layer}" in notes(result)[-1] and "--layer" in notes(result)[-1]


def test_explain_shows_what_this_model_does():
    paper, ours, t5 = (" ".join(printed(look(tiny(**f), explain=True)).split()) for f in LAYOUTS.values())
    assert "Z = softmax(QKᵀ/√6)V" in paper and "+ position" in paper and "normalise" not in paper
    assert "normalises q and k" in ours
    assert "Z = softmax(QKᵀ + bias)V" in t5 and "does not divide" in t5 and "+ position" not in t5


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()
        tab.set_default_timeout(20_000)
        yield tab


def test_the_page_in_a_browser(tab):
    problems = []
    for event in ("pageerror", "dialog", "request"):
        tab.on(event, lambda problem: problems.append(problem))
    tab.set_content(page(look(head=3)))

    def shares():
        return pytest.approx([float(n) for n in tab.locator("#shares text").all_text_contents()], abs=0.006)

    def colours():
        return tab.eval_on_selector_all(
            "#lines line", "ls => new Set(ls.map(l => l.getAttribute('stroke'))).size"
        )

    assert tab.locator("#heads [aria-pressed=true]").all_text_contents() == ["3 guided"]
    assert look(layer=3, head=3).attention[0].weights[5] == shares() and colours() == 1
    tab.select_option("#kind", "cross")
    tab.select_option("#layer", "1")
    tab.locator("#heads button").nth(1).click()
    weights = look(kind="cross", layer=1, head=2).attention[0].weights
    tab.locator(".queries", has_text="chien").hover()
    assert weights[4] == shares()
    tab.locator(".keys", has_text="dog").hover()
    assert [row[3] for row in weights] == shares()
    tab.get_by_role("button", name="all").click()
    assert colours() == 4

    tab.set_content(page(look(sentence=HOSTILE, target=HOSTILE, explain=True)))
    assert tab.inner_text("h1").startswith(HOSTILE[:55]) and tab.locator("img").count() == 0
    assert tab.locator("#lines line").count() and "softmax" in tab.text_content("#answer")

    tab.set_content(page(look(tiny(encoder="cnn"), "a cat", None, reach=True)))
    assert tab.locator("#kind option").count() == 2
    assert not problems


def test_a_result_shows_itself_in_a_notebook(tab):
    tab.set_content(look(sentence='a "cat" </iframe>')._repr_html_())
    frame = tab.frame_locator("iframe")
    assert frame.locator("h1").inner_text() == 'a "cat" </iframe>'
    assert frame.locator(".keys").last.text_content() == "<end>"
