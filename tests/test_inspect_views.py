"""How an inspection looks: in a terminal, and as SVG."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.cells import cell_len
from test_inspect import KINDS, LAYOUTS, SENTENCE, inspect, look, tiny

from translator.decoding.engine import Engine
from translator.views.svg.picture import picture
from translator.views.terminal.heat import strip
from translator.views.terminal.inspection import lines, notes, show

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
    {"flow": True},
    {"flow": True, "kind": "cross", "ablate": ["positions", "decoder:1"]},
    {"next": True},
    {"search": True, "target": None},
    {"positions": True},
    {"reach": True, "kind": "cross"},
]


def printed(result, width=80):
    return "\n".join(line.plain for line in lines(result, width))


@pytest.mark.parametrize("options", VIEWS, ids=str)
@pytest.mark.parametrize("sentence", [SENTENCE, LONG, CHINESE, HOSTILE, "a" * 100, "."], ids=lambda s: s[:5])
def test_every_view_fits_and_keeps_text_as_text(sentence, options):
    if options.get("reach") or options.get("search"):
        # An untrained model is slow to end its own translation.
        sentence = sentence[: 50 if options.get("reach") else 8]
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


@pytest.mark.parametrize(
    ("layout", "shown", "absent"),
    [
        ("paper", ["Z = softmax(QKᵀ/√6)V", "+ position"], ["normalise", "and a norm"]),
        ("ours", ["normalises q and k", "and a norm"], ["turns"]),
        ("t5", ["Z = softmax(QKᵀ + bias)V", "does not divide"], ["+ position"]),
        ("bare", ["Z = softmax(w·tanh(Q + K))V", "No position"], ["+ position", "a norm", "bias", "÷"]),
        ("rotary", ["Z = softmax(QKᵀ/√6)V", "and turns q and k"], ["+ position", "bias"]),
        ("learned", ["Z = softmax(cos(Q, K))V", "learnt vector for its position"], ["Sine", "÷"]),
    ],
)
def test_explain_shows_what_this_model_does(layout, shown, absent):
    text = prose(look(tiny(**LAYOUTS[layout]), explain=True))
    assert [part for part in shown + absent if part in text] == shown


@pytest.mark.parametrize("layout", ["bare", "rotary", "learned", "t5"])
def test_every_view_works_on_a_variant_with_one_head_and_one_layer(layout):
    engine = tiny(**LAYOUTS[layout], heads=1, encoder_layers=1, decoder_layers=1)
    for options in VIEWS:
        if options.get("head", 1) == 1 and "ablate" not in options and "target" not in options:
            result = look(engine, "a cat", "Il a", **options)
            assert max(map(cell_len, printed(result, 40).splitlines())) <= 40
            assert ElementTree.fromstring(picture(result)).tag.endswith("svg")
            assert "Showing" not in " ".join(notes(result))  # there was no other layer or head to pick


def prose(result):
    return " ".join(printed(result).split())


def test_a_strip_reads_without_colour():
    assert strip(np.array([-9, -2, 0, 1.4, 2]), 2).plain == "▁▁▄▆▇"


@pytest.mark.parametrize(
    ("layout", "formula"),
    [
        ("paper", "LayerNorm(x + Sublayer(x))"),
        ("t5", "x + Sublayer(RMSNorm(x))"),
        ("bare", "x + Sublayer(x)"),
    ],
)
def test_flow_shows_this_models_formula_and_each_change(layout, formula):
    result = look(tiny(**LAYOUTS[layout]), flow=True, word="chien")
    changes = [f"{sublayer.change:.0%}" for sublayer in result.answer.sublayers]
    assert f"x ← {formula}" in printed(result) and ("+ position" in printed(result)) == (layout == "paper")
    assert re.findall(r"\d+%", printed(result)) == changes
    assert re.findall(r"change (\d+%)", picture(result)) == changes[::-1]  # the picture is read upward


def test_next_shows_the_loss_of_a_given_translation():
    result = look(next=True)
    rows = printed(result).splitlines()[7 : 7 + len(result.answer.steps)]
    for row, step in zip(rows, result.answer.steps, strict=True):
        assert row.split()[0] == step.piece and f" {step.loss:.2f} " in row
    assert f"Mean loss {result.answer.loss:.2f}" in printed(result)


def test_the_drawn_tree_joins_each_branch_to_its_parent(starter):
    result = inspect(Engine.load(str(starter), "cpu"), search=True)
    text = printed(result)
    rows = text[text.index("step <start>") :].split("\n\n")[0].splitlines()[1:]
    steps, parents, lanes = iter(result.answer.steps), {0: 0}, {0: 0}
    for row in rows:
        cells = [row[at : at + 18].strip() for at in range(5, 77, 18)]
        if not row[:5].strip():  # a row of lines: each corner takes the parent of the lane that forks
            fork = [lane for lane, cell in enumerate(cells) if cell[:1] in set("├┤┼")]
            parents |= {lane: parents[fork[0]] for lane, cell in enumerate(cells) if cell[:1] in set("┌┬┐")}
            continue
        step, lanes = next(steps)[: result.answer.width], {}
        for lane, cell in enumerate(cells):
            if cell:
                piece, number = cell.split()[:2]
                [lanes[lane]] = [
                    i
                    for i, one in enumerate(step)
                    if (one.parent, f"{one.log_probability:z.2f}") == (parents[lane], number)
                    and (one.piece == piece or piece.endswith("…") and one.piece.startswith(piece[:-1]))
                ]
        assert sorted(lanes.values()) == list(range(len(step)))
        parents = lanes
    assert next(steps, None) is None and prose(result).endswith(f"best {result.translation}")


def test_numbers_that_would_puzzle_are_explained(starter):
    engine = Engine.load(str(starter), "cpu")
    for options in ({"ablate": ["encoder:1.1"]}, {"next": True}):
        assert "product of its pieces' probabilities" in prose(inspect(engine, **options))
    sharp = tiny.__wrapped__()
    assert "takes nearly all" not in prose(look(sharp, explain=True, layer=1, head=1))
    sharp.checkpoint.transformer.encoder.layers[0].self_attention.w_q.weight.data *= 1000
    assert "takes nearly all" in prose(look(sharp, "a dog", explain=True, layer=1, head=1))
