"""With a learner's code, every view shows what that code did, and says only what it has verified."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from test_code import EDITS, GROUPED_KEYS, HEADER, RIGHT, attention_with
from test_inspect import KINDS, LAYOUTS, inspect, tiny
from test_inspect_views import prose

from translator import Translator
from translator.code import load_code
from translator.decoding.engine import Engine
from translator.inspection.options import QUESTIONS
from translator.inspection.questions.why import why
from translator.inspection.trace import NotReported
from translator.inspection.verification import failed_claims
from translator.views.page.data import PageQuestion, page_data
from translator.views.svg.picture import picture

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
SENTENCE, TARGET = "it saw the dog", "Il a vu le chien"
OWN_LAYER = """
class EncoderLayer(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.inner = nn.TransformerEncoderLayer(config.d_model, config.heads, config.d_ff, 0.0, batch_first=True)
    def forward(self, x, mask, probe):
        return self.inner(x)
"""
OWN_FEED_FORWARD = """
class FeedForward(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.only = nn.Linear(config.d_model, config.d_model)
    def forward(self, x, probe):
        return self.only(x).tanh()
"""
# Each piece of code, and the parts whose formulas it breaks.
CODES = {
    "right": (RIGHT, set()),
    "grouped keys": (GROUPED_KEYS, set()),
    "wrong axis": (EDITS["the wrong axis"], {"weights", "causality"}),
    "batch axis": (attention_with(axis=0), {"weights", "batching", "causality"}),
    "no scaling": ("def attention(q, k, v, mask): return (q @ k.mT / 1 + mask).softmax(-1) @ v", {"weights"}),
    "no softmax": ("def attention(q, k, v, mask): return (9 * q @ k.mT * (mask == 0)) @ v", {"weights"}),
    "not linear in v": (
        "def attention(q, k, v, m): return (q @ k.mT + m).softmax(-1) @ v**2",
        {"weights", "weighted_sum"},
    ),
    "ALiBi": (EDITS["ALiBi"], {"weights"}),
    "sliding window": (attention_with("scores + mask - 1e9 * (far > 1)"), {"weights"}),
    "interleaved heads": (EDITS["heads interleaved"], {"projections"}),
    "feed-forward": (OWN_FEED_FORWARD, {"feed_forward"}),
    "norm": ("def layer_norm(x, gain, bias, eps): return gain * x.tanh()", {"norm", "last_norm"}),
    "residual": (EDITS["half a residual"], {"residual"}),
    "positions": ("def sinusoids(at, d): return (at[:, None] ** 2 * torch.arange(d)).sin()", {"positions"}),
    "logits": (EDITS["another forward"], {"linear"}),
    "whole layer": (
        OWN_LAYER,
        {"projections", "weights", "weighted_sum", "output", "residual", "norm", "feed_forward"},
    ),
}
# What a view says of each part only if it holds.
CLAIMS = {
    "weights": ["Z = softmax(", "q · k", "Softmax makes"],
    "weighted_sum": ["each times its weight"],
    "projections": ["Learnt matrices"],
    "norm": ["LayerNorm"],
    "residual": ["x ← x +", "is added to the piece's vector"],
    "positions": ["Sine waves", "PE(pos", "distance alone"],
    "linear": ["against this vector"],
}


def running(text, tmp_path):
    (path := tmp_path / "mine.py").write_text(HEADER + text, "utf-8")
    whole = tiny(**LAYOUTS["ours"], encoder_layers=2, decoder_layers=1).checkpoint
    torch.manual_seed(0)
    return Engine(replace(whole, transformer=load_code(path).build(whole.transformer.config).eval()))


def look(engine, **options):
    return inspect(engine, SENTENCE, target=TARGET, **options)


@pytest.mark.parametrize(
    "fields",
    [
        *LAYOUTS.values(),
        {"encoder": "rnn"},
        {"encoder": "cnn", "positions": "rotary"},
        {"gated": True, "activation": "gelu_tanh", "scale_output": True, "scale_embeddings": False},
        {"positions": "sinusoid_halves", "activation": "silu", "output_bias": True, "tied_output": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("window", [None, 1])
def test_every_formula_holds_on_the_code_that_we_ship(fields, window):
    focus = look(tiny(**fields), kind="cross", window=window).focus
    assert failed_claims(focus.model, focus.trace, focus.probe) == set()


@pytest.mark.parametrize("name", CODES)
def test_a_view_claims_just_what_holds(name, tmp_path):
    text, broken = CODES[name]
    engine = running(text, tmp_path)
    said = ""
    for options in [
        *({"explain": True, "kind": kind} for kind in KINDS),
        *({"flow": True, "kind": kind} for kind in ("encoder", "cross")),
        {"head": 2},
        {},
        {"find": "it:dog"},
        {"align": True},
        {"positions": True},
        {"next": True},
        {"reach": True, "kind": "cross"},
    ]:
        try:
            result = look(engine, **options)
        except NotReported:
            assert name == "whole layer" and options.get("kind", "encoder") == "encoder"
            continue
        data = json.loads(json.dumps(result.to_json(), allow_nan=False))
        assert {claim["part"] for claim in data["unverified"]} == broken
        drawn = " ".join(ElementTree.fromstring(picture(result)).itertext())
        assert ("Our formulas" in prose(result)) == ("formulas" in drawn) == bool(broken)
        said += prose(result)
    if name != "whole layer":  # Its decoder is still ours.
        for part, phrases in CLAIMS.items():
            assert [phrase in said for phrase in phrases] == [part not in broken] * len(phrases), part
    assert "projections" not in broken or name == "whole layer" or "x W^Q" not in said

    focus = result.focus
    for question in sorted(QUESTIONS.keys() - {"find", "history", "search", "compare", "why"}):
        assert page_data(focus, PageQuestion(question, "cross"))
    formulas = page_data(focus, PageQuestion("sentence"))["formulas"]
    for part in ("positions", "projections", "weighted_sum", "residual", "norm", "feed_forward", "linear"):
        assert (
            bool(formulas["encoder"][part]["equations"])
            == formulas["encoder"][part]["verified"]
            == (part not in broken)
        )
    other = inspect(engine, "a cat", target="Il a", kind="cross").focus.trace
    assert np.isfinite([head.effect for head in why(focus, other).heads]).all()


def test_a_row_is_said_to_sum_to_one_only_if_it_does(tmp_path):
    for name, sums in (("ALiBi", True), ("wrong axis", False)):
        result = look(running(CODES[name][0], tmp_path), head=1, layer=1, pieces=True)
        [head] = result.attention
        assert (
            np.allclose(np.sum(head.weights, axis=1 if sums else 0), 1, atol=1e-5)
            and head.sums_to_one == sums
        )
        assert all(("a row sums to 1" in view) == sums for view in (prose(result), picture(result)))
        assert page_data(result.focus, PageQuestion("sentence"))["heads"][0]["sums_to_one"] == sums


@pytest.mark.parametrize("name", ["right", "grouped keys", "ALiBi", "sliding window"])
def test_explain_gives_the_codes_own_result_and_only_true_steps(name, tmp_path):
    result = look(running(CODES[name][0], tmp_path), explain=True, layer=2, head=3)
    found = result.answer
    np.testing.assert_allclose(found.weights @ found.v, found.heads[2], atol=1e-5)
    titles = page_data(result.focus, PageQuestion("explain", layer=2, head=3))["titles"]
    if CODES[name][1]:
        assert found.dots is found.scaled is found.scores is None and titles.keys() == {"z", "output"}
    else:
        np.testing.assert_allclose(torch.tensor(found.scores).softmax(0), found.weights, atol=1e-5)


def test_next_and_flow_end_in_the_logits_that_the_model_returns(tmp_path):
    engine = running(CODES["logits"][0], tmp_path)
    result, flow = look(engine, next=True), look(engine, flow=True, word="vu").answer
    assert sum(step.loss for step in result.answer.steps) == pytest.approx(
        -result.focus.trace.log_probability, abs=1e-3
    )
    assert flow.guesses[-1].logit == pytest.approx(result.answer.steps[flow.place].logit, abs=1e-5)


def test_a_part_that_the_code_hides_is_not_said_to_be_off(tmp_path):
    engine = running(OWN_LAYER, tmp_path)
    for part in ("encoder:1.1", "encoder:1", "encoder:2.ffn"):
        with pytest.raises(NotReported, match="encoder"):
            look(engine, ablate=[part])
    assert [(one.layer, one.kind) for one in look(engine, flow=True).answer.sublayers] == [
        (1, "layer"),
        (2, "layer"),
    ]


def test_a_layer_that_hands_its_probe_straight_on_has_heads_to_show_and_to_switch_off(tmp_path):
    layers = """
from translator.model.attention import MultiHeadAttention
class EncoderLayer(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.attn = MultiHeadAttention(config)
    def forward(self, x, mask, probe):
        return x + self.attn(x, x, mask, probe=probe)
class DecoderLayer(layers.DecoderLayer):
    def forward(self, x, mask, memory, memory_mask, probe):
        x = x + self.self_attention(x, x, mask, probe)
        return x + self.cross_attention(x, memory, memory_mask, probe.at("cross_attention"))
"""
    engine = running(layers, tmp_path)
    for kind in KINDS:
        result = look(engine, kind=kind, layer=1, head=2, explain=True, ablate=[f"{kind}:1.1"])
        assert result.answer.verified == ["weights", "weighted_sum"] and "Z = softmax(" in prose(result)
        assert not result.answer.heads[0].any() and result.answer.heads[1].any()


def test_output_that_other_code_broke_is_not_laid_on_the_sentence(starter, tmp_path):
    (path := tmp_path / "mine.py").write_text(HEADER + EDITS["half a residual"], "utf-8")
    warnings = str(Translator.load(starter, code=path).inspect().warnings)
    assert "switched off or changed" in warnings and "Simplify" not in warnings


def test_a_callers_hook_is_checked_as_code_is():
    model = Translator(tiny()).with_hook("encoder.2.*.scaled", lambda name, scores: scores / 10)
    first, second = (prose(model.inspect(SENTENCE, target=TARGET, explain=True, layer=n)) for n in (1, 2))
    assert "Z = softmax(" in first and "Z = softmax(" not in second


def test_the_tree_is_that_of_the_learners_own_beam_step(starter, tmp_path):
    (path := tmp_path / "second.py").write_text(
        "def beam_step(totals, choices, width):\n"
        "    piece, value = choices[0][1 if totals[0] == 0 else 0]\n"
        "    return [(totals[0] + value, 0, piece)]\n"
    )
    result = Translator.load(starter, code=path).inspect("I see the dog", search=True)
    tree = result.answer
    assert not tree.verified and "keeps the 4 likeliest" not in prose(result) + picture(result)
    assert all(
        [branch.fate != "dropped" for branch in step] == [True, False, False, False] for step in tree.steps
    )
    assert tree.steps[0][0].probability < tree.steps[0][1].probability
    assert Translator.load(starter).inspect("I see the dog", search=True).answer.verified
