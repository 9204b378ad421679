"""The page in a real browser, live and saved. Its numbers are compared with those of `inspect --json`."""

import math
import warnings

import pytest
from test_explorer import store
from test_inspect import LAYOUTS, look, tiny

from translator.corpus.starter import EXAMPLE
from translator.errors import TranslatorWarning
from translator.views.page import page

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
HOSTILE = '</script><img src=x onerror="alert(1)"> <!-- $data &amp;'
TABS = ["heads", "flow", "next", "search", "align", "reach", "compare", "why", "history", "head"]
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body :not(sub, sup)")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))"""

# WCAG's ratio between each button's text and what lies behind it.
LEAST_CONTRAST = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = (e) => {
        const colour = channels(getComputedStyle(e).backgroundColor);
        return colour[3] === 0 ? behind(e.parentElement) : colour;
    };
    return Math.min(...[...document.querySelectorAll("button, select, .badge")].map((e) => {
        const ratio = light(channels(getComputedStyle(e).color)) / light(behind(e));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


def written(numbers, digits=2):
    return [f"{number:.{digits}f}".replace("-", "−").replace("−0.00", "0.00") for number in numbers]


def row(data):
    return written(data["attention"][0]["weights"][data["word"]])


def test_one_head_opens_on_the_pronoun_and_follows_the_typing(visit, starter_explorer, starter_model):
    reader = visit(f"{starter_explorer}#view=head")
    guided = next(head for head in starter_model.inspect().attention if head.guided)
    head = dict(layer=guided.layer, head=guided.head)
    weights = guided.weights[guided.queries.index("it")]
    noun = guided.keys[list(weights).index(max(weights))]
    assert reader.text(".finding").startswith(f"“it” looks most at “{noun}”") and "guided" in reader.text(
        "h2"
    )
    assert "pronoun" in reader.text(".glossary") and "<end>" in reader.text(".glossary")
    reader.click(f"lines-row-{guided.queries.index('it')}")
    assert reader.weights() == row(starter_model.inspect(**head).to_json())

    sentence = "The zorgle saw it. She 看 it."
    reader.do("fill", "#sentence", sentence)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        data = starter_model.inspect(sentence, word="it", **head).to_json()
    assert reader.weights() == row(data) and reader.text("#translation") == data["translation"]
    assert set(reader.texts(".warning")) == {str(one.message) for one in caught}
    assert "never trained on" in reader.text(".warning") and "zorgle" in reader.text(".warning")

    reader.do("fill", "#sentence", "cat " * 300)
    assert "256" in reader.text(".problem") and not reader.weights()
    reader.back()
    assert reader.value("sentence") == EXAMPLE and not reader.texts(".problem")


def test_the_address_back_and_the_keyboard(visit, starter_explorer, starter_model):
    reader = visit(f"{starter_explorer}#view=head")
    reader.click("layer-1", "head-2")
    reader.do("press", "#lines-row-5", "Enter")
    assert reader.run("document.activeElement.id") == "lines-row-5"
    street = row(starter_model.inspect(layer=1, head=2, word="street").to_json())
    assert reader.weights() == street

    reader.click("kind-cross")
    [cross] = starter_model.inspect(kind="cross", layer=1, head=2).attention
    assert reader.pressed("lines-") == "street"
    assert reader.weights() == written(weights[5] for weights in cross.weights)
    reader.reload()
    assert [reader.pressed(name) for name in ("kind", "layer", "head", "lines-")] == [
        "Cross",
        "1",
        "2",
        "street",
    ]
    reader.back()
    assert reader.pressed("kind") == "Encoder" and reader.weights() == street
    reader.do("press", "#box-decoder-softmax", "Enter")
    assert reader.pressed("tab") == "Next piece"


def test_heat_map_arithmetic_and_switching_a_head_off(visit, starter_explorer, starter_model):
    reader = visit(f"{starter_explorer}#view=head")
    reader.click("tab-heads")
    config = starter_model.module.config
    assert len(reader.texts(".tile")) == config.heads * (config.encoder_layers + 2 * config.decoder_layers)
    reader.click("open-encoder:1.2", "mode-heat")
    data = starter_model.inspect(layer=1, head=2, explain=True).to_json()
    assert reader.texts("#heat tbody td") == written(sum(data["attention"][0]["weights"], []))
    reader.click("mode-arithmetic")
    for step in ("dots", "scaled", "weights"):
        assert reader.texts(f"td.{step}") == written(data["explain"][step])

    off = [f"cross:{config.decoder_layers}.{head + 1}" for head in range(config.heads)]
    reader.click("tab-heads")
    reader.click(*(f"ablate-{head}" for head in off))
    data = starter_model.inspect(ablate=off).to_json()
    assert reader.text("#translation") == data["translation"]
    assert reader.text("#before") == data["before"]["translation"]
    shown = float(reader.text("#probability").split()[1])
    assert math.isclose(shown, data["probability"], rel_tol=0.05, abs_tol=0.0005)
    reader.click(*(f"undo-{head}" for head in off))
    assert not reader.texts("#before, .tile.off")


def test_two_sentences_and_the_snapshots(visit, starter_explorer, starter_model):
    reader, other = visit(f"{starter_explorer}#view=head"), EXAMPLE.replace("tired", "wide")
    reader.click("layer-1", "head-1", "tab-compare")
    reader.do("fill", "#other", other)
    assert reader.weights("other-lines") == row(starter_model.inspect(other, layer=1, head=1).to_json())
    moved = [head["moved"] for head in starter_model.inspect(compare=other).to_json()["compare"]["heads"]]
    assert reader.texts(".ranking b") == written(moved[:8])

    reader.click("tab-history")
    reader.do("press", "#frame", "ArrowLeft")
    reader.reload()
    data = starter_model.inspect(layer=1, head=1, history=True).to_json()
    frame = data["history"]["frames"][-2]
    assert reader.weights() == written(frame["weights"][data["word"]])
    assert reader.text("#frame-step") == f"step {frame['step']:,}"
    assert reader.text("#frame-translation") == frame["translation"]


def test_stepping_picking_and_a_given_translation(visit, starter_explorer, starter_model):
    reader = visit(f"{starter_explorer}#view=head")
    reader.click("tab-next", "step-0", "step-on", "step-on")
    steps = starter_model.inspect(next=True).to_json()["next"]
    assert reader.texts(".step > span") == [step["piece"] for step in steps]
    assert reader.texts("#candidates b")[:1] == written([steps[2]["candidates"][0]["probability"]], 3)
    at, other = next((i, one) for i, one in enumerate(steps[2]["candidates"]) if i and one["id"] > 2)
    reader.click(f"pick-{at}")
    pieces = reader.texts(".step > span")
    assert pieces[:3] == [steps[0]["piece"], steps[1]["piece"], other["piece"]] and pieces[-1] == "<end>"

    reader.do("fill", "#target", "Le chat dort.")
    assert reader.text("label[for=translation]") == "Given translation"
    given = starter_model.inspect(next=True, target="Le chat dort.").to_json()
    assert reader.texts(".step small") == written(step["loss"] for step in given["next"])
    assert reader.text("#loss").endswith(f"{given['loss']:.2f}.")
    reader.click("tab-search")
    tree = starter_model.inspect(search=True).to_json()["search"]
    best = [branch["log_probability"] for step in tree["steps"] for branch in step if branch["best"]]
    assert reader.texts(".tree .node.best small") == written(best)
    assert reader.texts(".endings td")[0] == starter_model.translate(EXAMPLE)


def test_another_model_in_chinese(visit, starter_explorer, home):
    store(home / "untrained", tiny(encoder="rnn"))
    reader = visit(f"{starter_explorer}#view=head", locale="zh-CN")
    assert "最关注" in reader.text(".finding") and "受引导" in reader.text("h2")
    reader.do("select_option", "#model", "untrained")
    assert "LSTM" in reader.text("#map") and reader.texts("[id^=kind-]") == ["解码器", "交叉"]
    reader.click("lang-en")
    assert reader.text("h2").startswith("Cross-attention")
    keys = """async (name) => {
        const paths = (one) => Object.entries(one).flatMap(([key, value]) =>
            value?.constructor === Object && !["habits", "terms"].includes(key)
                ? paths(value).map((rest) => `${key}.${rest}`) : key);
        return paths((await import(`page/${name}.js`)).default);
    }"""
    assert reader.run(keys, "en") == reader.run(keys, "zh")


def test_every_view_fits_a_phone_in_the_dark(visit, starter_explorer):
    reader = visit(f"{starter_explorer}#view=head&theme=dark", size=(390, 800))
    boxes = [f"box-encoder-{name}" for name in ("embedding", "feed_forward", "feed_forward-add")]
    for name in [*(f"tab-{view}" for view in TABS), "mode-heat", "mode-arithmetic", *boxes]:
        reader.click(name)
        assert reader.texts("h2") and not reader.texts(".problem"), name
        assert reader.run("document.documentElement.scrollWidth <= innerWidth"), name
        assert reader.run(SMALLEST_TEXT) >= 12, name
        assert reader.run(LEAST_CONTRAST) >= 4.5, name
    assert reader.in_view("h2")  # a click on the map brings its view up
    colour = "getComputedStyle(document.querySelector('#panel')).backgroundColor.match(/\\d+/g).map(Number)"
    assert max(reader.run(colour)) < 64
    reader.click("theme")
    assert min(reader.run(colour)) > 240 and reader.run(LEAST_CONTRAST) >= 4.5


def test_sixty_words_stay_readable(visit):
    reader, result = visit(), look(sentence=" ".join(["a cat"] * 30), layer=1, head=1)
    reader.open(page(result))
    assert reader.weights() == row(result.to_json()) and reader.run(SMALLEST_TEXT) >= 11
    reader.click("mode-heat")
    cells = "[...document.querySelectorAll('#heat tbody td')]"
    assert reader.run(f"{cells}.map((cell) => cell.title)") == written(sum(result.attention[0].weights, []))
    assert reader.run(f"Math.max(...{cells}.map((cell) => cell.style.getPropertyValue('--shade')))") == 1


@pytest.mark.parametrize(
    "fields, shown, absent",
    [
        (LAYOUTS["paper"], ["Add & Norm", "LayerNorm(x + Sublayer(x))", "√6", "sin("], ["RMSNorm"]),
        (LAYOUTS["t5"], ["x + Sublayer(RMSNorm(x))", "+ bias", "Relative"], ["Add & Norm", "√6", "PE("]),
        (LAYOUTS["bare"], ["tanh(Q + K)", "x ← x + Sublayer(x)", "No position is added"], ["Norm", "PE("]),
        (LAYOUTS["rotary"] | {"heads": 1}, ["Rotary", "angle(pos, i)"], ["Multi-Head", "PE("]),
        (LAYOUTS["learned"] | {"encoder": "cnn"}, ["cos(Q, K)", "Learned", "GLU("], ["sin("]),
    ],
)
def test_the_map_and_the_formulas_fit_the_model(visit, fields, shown, absent):
    reader, seen = visit(), ""
    reader.open(page(look(tiny(**fields), "a cat", "le chien", flow=True)))
    for box in reader.run("[...document.querySelectorAll('.box')].map((box) => box.id)"):
        reader.do("evaluate", "(id) => document.getElementById(id).dispatchEvent(new Event('click'))", box)
        assert reader.texts("h2") and not reader.texts(".problem")
        seen += reader.text("main")
    assert [text for text in shown + absent if text in seen] == shown


@pytest.mark.parametrize(
    "question, selector, expected",
    [
        ({"kind": "cross", "layer": 1, "head": 2, "word": "chien"}, "#lines .shares b", row),
        ({"explain": True}, "td.dots", lambda data: written(data["explain"]["dots"])),
        ({"find": "it:dog"}, ".ranking b", lambda data: written(h["weight"] for h in data["find"][:8])),
        ({"reach": True, "kind": "cross"}, ".bars b", lambda data: written(data["reach"]["shares"][0])),
        (
            {"positions": True},
            "#similarity tbody td",
            lambda d: written(sum(d["positions"]["similarity"], [])),
        ),
        ({"ablate": ["encoder:3.3"]}, ".chip", lambda data: ["encoder:3.3 offguided"]),
        (
            {"flow": True, "word": "chien"},
            ".change b",
            lambda data: written(one["change"] for one in data["flow"]["sublayers"]),
        ),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_saved_page_opens_on_the_question(visit, question, selector, expected):
    reader, result = visit(), look(**question)
    reader.open(page(result))
    assert reader.texts(selector) == expected(result.to_json())
    assert reader.text("label[for=translation]") == "Given translation"


def test_a_saved_page_says_what_it_lacks_and_keeps_the_way_back(visit):
    reader = visit()
    reader.open(page(look(sentence="a cat", target=None, compare="a dog", word="a", layer=1, head=1)))
    weights = reader.weights("other-lines")
    reader.click("lines-row-1")
    assert "translator explore" in reader.text(".problem")
    reader.click("word-0")
    assert weights and reader.weights("other-lines") == weights


def test_a_notebook_gets_the_page_and_text_stays_text(visit):
    tab = visit(offline=True).tab
    with pytest.warns(TranslatorWarning):
        tab.set_content(look(sentence=HOSTILE, target=HOSTILE)._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator("#mode-heat").click()
    assert frame.locator("#heat thead th").last.text_content() == "<end>"
    assert frame.locator("#sentence").input_value() == HOSTILE and frame.locator("img").count() == 0
