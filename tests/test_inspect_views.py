"""How an inspection looks: in a terminal, and as SVG."""

from xml.etree import ElementTree

import pytest
from rich.cells import cell_len
from test_inspect import KINDS, LAYOUTS, SENTENCE, look, tiny

from translator.views.inspection import lines, notes, show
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
    assert all("guided" in view for view in (printed(result), picture(result)))


def test_a_layer_chosen_by_measure_is_named():
    result = look(kind="cross", head=2)
    best = max(result.attention, key=lambda head: max(head.weights[result.focus.word][:-1]))
    assert f"Showing layer {best.layer}" in notes(result)[-1] and "--layer" in notes(result)[-1]


def test_explain_shows_what_this_model_does():
    paper, ours, t5 = (" ".join(printed(look(tiny(**f), explain=True)).split()) for f in LAYOUTS.values())
    assert "Z = softmax(QKᵀ/√6)V" in paper and "+ position" in paper and "normalise" not in paper
    assert "normalises q and k" in ours
    assert "Z = softmax(QKᵀ + bias)V" in t5 and "does not divide" in t5 and "+ position" not in t5
