"""The views in a real browser, where each could mislead: they must agree with each other and with the commands."""

import re
import warnings

import pytest
from test_explorer import store
from test_explorer_page import TABS, written
from test_explorer_state import at
from test_inspect import SENTENCE, TARGET, tiny

from translator.corpus.starter import EXAMPLE
from translator.views.page import page

OTHER_AXIS = "def attention(q, k, v, mask):\n    return (q @ k.mT + mask).softmax(-2) @ v\n"
RIGHT = "def attention(q, k, v, mask):\n    return (q @ k.mT / q.shape[-1] ** 0.5 + mask).softmax(-1) @ v\n"
SILENT_LAYERS = """
from translator.model import layers
from translator.model.probe import NO_PROBE

class EncoderLayer(layers.EncoderLayer):
    def forward(self, x, mask, probe):
        return super().forward(x, mask, NO_PROBE)

class DecoderLayer(layers.DecoderLayer):
    def forward(self, x, mask, memory, memory_mask, probe):
        return super().forward(x, mask, memory, memory_mask, NO_PROBE)
"""
pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


def test_without_positions_no_head_moves_when_two_words_change_places(visit, tiny_explorer):
    sentences = dict(sentence="the dog saw the cat", other="the cat saw the dog")
    reader = visit(at(tiny_explorer, **sentences, view="compare", word="dog", ablate="positions"))
    assert set(reader.texts(".ranking b")) == {"0.00"} and reader.text("#other-lines .shown") == "dog"
    assert sorted(reader.weights()) == sorted(reader.weights("other-lines"))


def test_every_box_of_the_decoder_shows_the_step_that_writes_the_word(visit, starter_explorer, starter_model):
    steps = starter_model.inspect(next=True).to_json()["next"]
    reader = visit(f"{starter_explorer}#view=next")
    # A word of one piece, so that no box has a choice of pieces.
    whole = (i for i in range(2, len(steps) - 1) if steps[i]["piece"][0] == steps[i + 1]["piece"][0] == "▁")
    step = next(whole)
    read, wrote = steps[step - 1]["piece"], steps[step]["piece"]
    reader.click(f"step-{step}")
    assert f"reads “{read}”, to write “{wrote}”" in reader.text("#convention")
    probability = reader.texts("#candidates b")[0]
    for box in "embedding", "feed_forward", "feed_forward-add":
        reader.click(f"box-decoder-{box}")
        assert f"To write “{wrote}”, the decoder reads “{read}”" in reader.text(".finding"), box
    reader.click("tab-flow")
    assert reader.texts(".columns > :last-child b")[0] == probability
    reader.click("box-decoder-self_attention", "mode-arithmetic")
    for kind in "decoder", "cross":
        reader.click(f"kind-{kind}")
        assert f"reads “{read}”, to write “{wrote}”" in reader.text(".finding"), kind

    reader.click("box-decoder-linear")
    assert f"to write “{wrote}”" in reader.text("#convention")
    logits = written(one["logit"] for one in steps[step]["candidates"])
    assert reader.texts(".logits b")[: len(logits)] == logits


def test_pointing_at_a_word_changes_the_headline_with_the_lines(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, sentence="the dog saw a cat", view="head", word="dog"))
    reader.tab.hover("#lines-row-3")
    reader.tab.hover("#lines-row-4")
    weight = max(reader.weights())
    assert reader.text(".finding") == f"“cat” looks most at “{reader.text('.strongest')}”: {weight}"
    reader.tab.hover("h2")
    assert reader.text(".finding").startswith("“dog”") and reader.text(".shown") == "dog"


def test_the_arithmetic_of_a_word_of_several_pieces_adds_up(visit, tiny_explorer):
    reader = visit(at(tiny_explorer, sentence="a cat because", view="head", word="because", layer=1, head=1))
    headline = reader.text(".finding").split()[-1]
    reader.click("mode-arithmetic")
    *parts, mean = map(float, re.findall(r"\d\.\d\d", reader.text("#pooling")))
    assert len(parts) > 1 and mean == float(headline) == pytest.approx(sum(parts) / len(parts), abs=0.01)
    assert "“▁”" not in reader.text(".finding")
    reader.click("tab-flow")
    assert "“▁”" not in reader.text(".finding") and "one piece of “because”" in reader.text(".finding")


def test_a_wide_vector_loses_no_number_on_a_phone(visit, serve, home):
    address = serve(store(home / "wide", tiny(d_model=512, d_ff=2048))).addresses[0]
    reader = visit(at(address, view="feedForward", target="le chien"), size=(390, 800))
    sizes = "[...document.querySelectorAll('canvas')].map((c) => [c.width, c.height, c.clientWidth, c.clientHeight])"
    strips = reader.run(sizes)
    assert [columns * rows for columns, rows, _, _ in strips] == [512, 2048, 512]
    assert all(width >= columns and height >= rows for columns, rows, width, height in strips)


def test_typed_text_is_prepared_as_the_commands_prepare_it(visit, starter_explorer, starter_model):
    reader, losses = visit(f"{starter_explorer}#view=next"), []
    for target in "L'animal n'a pas traversé la rue", "L’animal n’a pas traversé la rue":
        reader.do("fill", "#target", target)
        losses.append(reader.texts(".step small"))
    assert losses[0] == losses[1]
    for sentence in "“The dog is tired.”", "I like the cat 😀", "It didn’t sleep":
        reader.do("fill", "#sentence", sentence)
        assert reader.text("#translation") == starter_model.translate(sentence)
    reader.do("fill", "#sentence", "The zorgle is tired.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        starter_model.translate("The zorgle is tired.")
    assert "zorgle" in reader.text(".warning") and str(caught[0].message) in reader.texts(".warning")
    reader.click("tab-head")
    assert "zorgle" in reader.text(".caveat")


def test_a_switch_that_breaks_the_output_is_shown_and_takes_the_blame(visit, starter_explorer):
    reader = visit(
        at(starter_explorer, sentence=EXAMPLE, view="head", ablate=["cross:1", "cross:2", "encoder:1.ffn"])
    )
    assert reader.text("#now") != reader.text("#before") and "Simplify" not in reader.text("main")
    assert "switched off" in reader.text(".warning")
    marked = reader.run("[...document.querySelectorAll('.box.off')].map((box) => box.id)")
    assert marked == ["box-encoder-feed_forward", "box-decoder-cross_attention"]
    assert reader.texts(".tag") == ["1 off", "1, 2 off"]


def test_a_wrong_piece_is_marked_and_the_beam_says_why_its_winner_won(visit, starter_explorer, starter_model):
    own = starter_model.translate(EXAMPLE).split()
    target = " ".join([*own[:2], "fromage", *own[2:]])
    reader = visit(at(starter_explorer, sentence=EXAMPLE, target=target, view="next"))
    steps = starter_model.inspect(next=True, target=target).to_json()["next"]
    wrong = [step["piece"] for step in steps if step["candidates"][0]["piece"] != step["piece"]]
    assert wrong and reader.texts(".step.wrong > span") == wrong
    reader.click("tab-search")
    rows = reader.texts(".endings tbody td")
    for total, pieces, score in zip(rows[1::4], rows[2::4], rows[3::4], strict=True):
        total, score = (float(text.strip("= ").replace("−", "-")) for text in (total, score))
        assert total / int(pieces.strip("÷ ")) == pytest.approx(score, abs=0.002)
    assert "wins because" in reader.text(".finding") and (
        len(rows) == 4 or rows[3][2:] in reader.text(".finding")
    )


def test_why_shows_every_head_and_the_best_one_by_position(visit, starter_explorer, starter_model):
    result = starter_model.inspect(compare=EXAMPLE.replace("tired", "wide"), why=True)
    found, reader = result.to_json()["why"], visit(f"{starter_explorer}#view=why")
    reader.click("widen")
    for _ in "live", "saved":
        best = found["heads"][0]
        assert f"head {best['layer']}.{best['head']}" in reader.text(".finding")
        cells = dict(
            reader.run("[...document.querySelectorAll('.why button')].map((b) => [b.id, b.textContent])")
        )
        assert len(cells) == len(found["heads"]) and "guided" in reader.text(".note")
        for head in found["heads"]:
            expected = written([head["effect"]])[0] + ("*" if head["guided"] else "")
            assert cells["why-{kind}:{layer}.{head}".format(**head)] == expected
        assert reader.texts(".bars b") == written(place["effect"] for place in found["positions"])
        reader.open(page(result))


@pytest.mark.parametrize("code, ours", [(RIGHT, True), (OTHER_AXIS, False)], ids=["right", "other axis"])
def test_a_learners_code_gets_our_formula_only_where_that_gives_its_numbers(
    visit, serve, home, tmp_path, code, ours
):
    (tmp_path / "mine.py").write_text(code)
    address = serve(store(home / "first", tiny()), code=tmp_path / "mine.py").addresses[0]
    reader = visit(at(address, sentence=SENTENCE, target=TARGET, view="head"))
    assert "mine.py" in reader.text("#code")
    assert ("A row's weights sum to 1" in reader.text(".about")) == ours
    reader.click("mode-arithmetic")
    assert reader.texts("td.weights") and not reader.texts(".problem")
    assert ["√6" in reader.text("#view"), "softmax" in reader.text(".formula, th")] == [ours, ours]


def test_layers_that_report_nothing_leave_every_view_with_something_to_say(visit, serve, home, tmp_path):
    (tmp_path / "mine.py").write_text(SILENT_LAYERS)
    reader = visit(at(serve(store(home / "first", tiny()), code=tmp_path / "mine.py").addresses[0]))
    assert "reports no attention weights" in reader.text(".problem")
    boxes = ["box-encoder-feed_forward", "box-decoder-feed_forward-add"]
    for name in [*(f"tab-{view}" for view in TABS), *boxes]:
        reader.click(name)
        assert reader.text("#view") and not reader.texts("#retry"), name
    assert "does not report its parts" in reader.text("#view")
