"""A learner's own code, from --code or put in at run time, is what runs, and it is never bypassed."""

import json
import re
import signal
import threading
import warnings
from pathlib import Path

import pytest
import torch
from conftest import number_pairs
from test_model import build, close, every_layout, ids

from translator import Translator, TranslatorError
from translator.cli.evaluate import evaluate
from translator.code import OURS, digests, edits, is_shipped, load_code
from translator.corpus import from_pairs
from translator.corpus.starter import starter
from translator.decoding import search
from translator.errors import TranslatorWarning
from translator.model import attention, layers, positions, transformer
from translator.model.probe import Probe
from translator.training import causality
from translator.training.hyperparameters import Hyperparameters
from translator.training.initialization import untrained_model
from translator.training.options import TrainOptions

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
LONG = " ".join(["one two three four five six seven"] * 3)
HEADER = "import math, torch\nfrom torch import nn\nfrom translator.model import layers, transformer\n"


def attention_with(scores="scores + mask", axis=-1):
    return f"""
def attention(q, k, v, mask):
    scores = torch.einsum("bhqd,bhkd->bhqk", q, k) / math.sqrt(q.shape[-1])
    far = (torch.arange(q.shape[2])[:, None] - torch.arange(k.shape[2])).abs()
    return ({scores}).softmax({axis}) @ v
"""


RIGHT = attention_with()
MANUAL = (Path(__file__).parents[1] / "docs" / "modify.md").read_text("utf-8")
ALIBI, GROUPED_KEYS = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
EDITS = {
    "a local mask of distance 16": attention_with("scores + mask - 1e9 * (far > 16)"),
    "ALiBi": ALIBI,
    "the wrong axis": attention_with(axis=-2),
    "a forgetful causal mask": "def causal_mask(n): return -1e9 * (1 - torch.ones(n, n).tril().triu(-1))",
    "a mask on the end piece": "def padding_mask(ids, pad_id): return -1e9 * (ids < 3)[:, None, None]",
    "positions by length": "def sinusoids(at, d_model): return (at / len(at))[:, None].expand(-1, d_model)",
    "heads interleaved": "def split_heads(x, heads): return x.unflatten(-1, (-1, heads)).permute(0, 3, 1, 2)",
    "a norm over positions": "def layer_norm(x, gain, bias, eps): return gain * (x - x.mean(1, keepdim=True) / 2)",
    "half a residual": "def add_and_norm(x, sublayer, norm, first): return x / 2 + sublayer(norm(x))",
    "a mixing feed-forward": """
class FeedForward(layers.FeedForward):
    def forward(self, x, probe):
        assert x.shape[-1] % 16 == 0
        return super().forward(x.cumsum(1), probe)
""",
    "a layer that mixes late": """
class EncoderLayer(layers.EncoderLayer):
    def forward(self, x, mask, probe):
        return super().forward(x, mask, probe) + x.roll(9, 1) * (x.shape[1] > 9)
""",
    "another forward": """
class Transformer(transformer.Transformer):
    def forward(self, *inputs):
        return super().forward(*inputs) / 2
""",
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.py"):
        (tmp_path / name).write_text(HEADER + text, "utf-8")
        return tmp_path / name

    return write


def found_by(model):
    lines = model.translate_lines(["one two six", LONG, "nine", "four four", "eight one", "zero"])
    return [(line.translation, round(line.score, 4)) for line in lines]


def train(**options):
    return Translator.train(number_pairs(60), **dict(source="en", to="de", steps=3, batch=64) | options)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRANSLATOR_HOME", str(home := tmp_path_factory.mktemp("code")))
        train(steps=60, batch=128, name="stored")
    return home / "models" / "stored"


def said(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TranslatorWarning)
        call()
    return [str(one.message) for one in caught if re.search("code|plain path|future", str(one.message))]


@every_layout
def test_the_code_in_this_checkout_is_recorded_as_shipped(layout):
    assert digests.shipped().keys() == digests.sources().keys(), "Run: make shipped"
    assert edits(OURS) == {} and is_shipped(build(layout)), "Run: make shipped"


def test_a_comment_is_no_edit_but_a_sign_is():
    source = digests.sources()["model/attention.py"]
    assert digests.digest(source.replace("@ v\n", "@ v  # my note\n\n    # more\n")) == digests.digest(source)
    assert digests.digest(source.replace("+ mask", "- mask")) != digests.digest(source)
    assert digests.digest("def f():\n    '''A note.'''\n    x = 1 # it's one") == digests.digest(
        "def f():\n    x = 1"
    )
    for text in ('x = "a  #{}"', 'a = """\n"""\nx = {}\nb = """\n"""'):
        assert digests.digest(text.format(1)) != digests.digest(text.format(2))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_acts_and_the_default_path_agrees_with_the_plain_one(edit, write, monkeypatch, stored):
    path, results = write(EDITS[edit]), []
    for plain in ("", "1"):
        monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
        trained = train(code=path, optimizer="adam").module.state_dict()
        results.append((found_by(Translator.load(stored, code=path)), trained))
    assert results[0][0] == results[1][0] != found_by(Translator.load(stored))
    close(results[0][1], results[1][1], atol=2e-3)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (attention, "attention"),
        (positions, "sinusoids"),
        (layers.FeedForward, "forward"),
        (transformer.Transformer, "forward"),
        (search, "next_logits"),
        (search, "beam_step"),
    ],
)
def test_a_function_replaced_at_run_time_is_called_and_one_line_says_so(owner, name, monkeypatch, stored):
    model, calls, original = Translator.load(stored), [], getattr(owner, name)
    before = found_by(model)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or original(*arguments))
    [line] = said(lambda: (model.translate_lines(["one"]), model.translate_lines(["two"])))
    assert calls and "plain path" in line and not is_shipped(model.module)
    assert [text for text, _ in found_by(model)] == [text for text, _ in before]


def test_a_torch_hook_on_the_module_sees_whole_translations(stored):
    model, lengths = Translator.load(stored), set()
    model.module.decoder.layers[0].register_forward_hook(lambda _, x, y: lengths.add(y.shape[1]))
    assert len(said(lambda: model.translate("one two six", beam=1))) == 1 and lengths >= {1, 2, 3}


@every_layout
def test_a_right_attention_has_our_weights_and_they_can_be_replaced(layout, write):
    ours, source, target = build(layout), ids(2, 19), ids(2, 5)
    theirs = load_code(write(RIGHT)).build(ours.config).eval()
    theirs.load_state_dict(ours.state_dict())
    seen = {}, {}
    for model, weights in zip((ours, theirs), seen, strict=True):
        model(source, target, Probe().with_hook("*.weights", weights.setdefault))
    close(*seen)
    reverse = Probe().with_hook("*cross*.weights", lambda name, weights: weights.flip(-1))
    close(theirs(source, target, reverse), ours(source, target, reverse))
    assert not torch.allclose(ours(source, target, reverse), ours(source, target), atol=1e-3)


@pytest.mark.parametrize("step", ["dots", "scaled", "scores"])
def test_each_step_inside_our_attention_can_be_replaced(step):
    q, k, v = torch.randn(3, 1, 2, 5, 4)
    probe = Probe().with_hook(step, lambda name, value: 0 * value)
    close(probe.attend(attention.attention, q, k, v, torch.zeros(5, 5)), v.mean(2, True).expand_as(v))


def test_the_weights_shown_are_those_used_even_if_they_are_changed_after_the_softmax():
    def doubled(q, k, v, mask):
        return 2 * (q @ k.mT / 2 + mask).softmax(-1) @ v

    (q, k, v), seen = torch.randn(3, 1, 2, 9, 4), {}
    heads = Probe().with_hook("*", seen.setdefault).attend(doubled, q, k, v, torch.zeros(9, 9))
    close(seen["weights"] @ v, heads)
    assert "scores" not in seen


def test_the_weights_shown_are_those_used_even_if_q_is_scaled_in_place():
    def in_place(q, k, v, mask):
        q /= 2
        return (q @ k.mT + mask).softmax(-1) @ v

    (q, k, v), seen = torch.randn(3, 1, 2, 9, 4), {}
    expected = (q @ k.mT / 2).softmax(-1)
    Probe().with_hook("weights", seen.setdefault).attend(in_place, q, k, v, torch.zeros(9, 9))
    close(seen["weights"], expected)


def test_a_window_leaves_each_query_of_a_padded_batch_a_key_to_see(write, stored):
    path = write(attention_with("scores.masked_fill(mask < 0, -math.inf)"))
    theirs, ours = (
        Translator.load(stored, code=code).translate(["one", LONG], window=1) for code in (path, None)
    )
    assert theirs == ours


def test_a_part_that_is_hidden_from_the_probe_cannot_be_switched_off(write, stored):
    hiding = """
class EncoderLayer(layers.EncoderLayer):
    def forward(self, x, mask, probe):
        return super().forward(x, mask, type(probe)())
"""
    model = Translator.load(stored, code=write(hiding))
    for part in ("encoder:1.2", "encoder:1.ffn", "encoder:1"):
        with pytest.raises(TranslatorError, match=f"Can't switch off {part}:"):
            model.translate("one two", ablate=part)
    with pytest.raises(TranslatorError, match="Can't switch off"):
        model.evaluate(number_pairs(2), ablate="encoder:1")
    reachable = ["cross:1", "decoder:1.1", "decoder:1.ffn", "positions"]
    assert model.translate(LONG, ablate=reachable) == Translator.load(stored).translate(
        LONG, ablate=reachable
    )


def test_code_holds_for_its_own_model_alone_even_through_a_subclass(write, stored):
    before = found_by(Translator.load(stored))
    alone = Translator.load(stored, code=write(EDITS["ALiBi"]))
    subclass = (
        "import translator.model.attention as a\nclass MultiHeadAttention(a.MultiHeadAttention): pass\n"
    )
    both = Translator.load(stored, code=write(subclass + EDITS["ALiBi"], "both.py"))
    assert found_by(alone) == found_by(both) != before == found_by(Translator.load(stored))


def test_a_beam_step_of_ones_own_is_used(write, stored):
    path = write("def beam_step(totals, choices, width): return [(totals[0], 0, choices[0][-1][0])]")
    assert found_by(Translator.load(stored, code=path)) != found_by(Translator.load(stored))


def test_a_model_knows_the_code_that_trained_it(write, stored):
    path = write(EDITS["ALiBi"])
    assert len(said(lambda: train(code=path, name="alibi"))) == 1
    [same] = said(lambda: Translator.load("alibi", code=path))
    assert "attention from mine.py" in same and "trained" not in same
    [without] = said(lambda: Translator.load("alibi"))
    assert "--code mine.py" in without
    [fine_tuned] = said(lambda: train(init="alibi", name="tuned", steps=1))
    assert "--code mine.py" in fine_tuned
    [changed] = said(lambda: Translator.load("alibi", code=write(RIGHT)))
    assert "another version" in changed
    [shipped] = said(lambda: Translator.load(stored, code=path))
    assert "leave out --code" in shipped and said(lambda: Translator.load(stored)) == []


def test_other_weights_are_not_called_damage_and_history_runs_the_same_code(write, stored):
    model = train(code=(path := write(GROUPED_KEYS)), name="grouped", steps=8)
    assert model.inspect("one two", history=True, head=1).answer.frames
    for name, code in (("grouped", None), (stored, path)):
        with pytest.raises(TranslatorError, match="w_k.*--code") as refusal:
            Translator.load(name, code=code)
        assert "damaged" not in str(refusal.value)


def test_a_run_does_not_resume_with_other_code(write):
    def stop(event):
        if hasattr(event, "step"):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(code=(path := write(RIGHT)), name="cut", steps=6, progress=stop)
    with pytest.raises(TranslatorError, match="--code mine.py"):
        train(name="cut", steps=6, resume=True)
    assert train(code=path, name="cut", steps=6, resume=True).name == "cut"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "def atention(q): pass\nfrom torch.nn import LayerNorm",
            "replaces nothing.*attention, .*FeedForward",
        ),
        ("def attention(:", r"mine.py, line 4: .*\n    def attention\(:"),
        ("import sys\nsys.exit(3)", "line 5: SystemExit"),
        (
            "def attention(q, k, v, mask):\n    return q @ k",
            r"line 5: .*\n    return q @ k\n.*q of shape \(1, 4, ",
        ),
        ("def attention(q, k, v, mask): return q, k", "returned a tuple"),
        ("def attention(q, k, v, mask): return q @ k.mT", r"returned the shape .* is needed"),
        ("def attention(q, k, v, mask): return q * math.nan", "returned NaN"),
        ("def attention(q, k, v, mask): return q.double()", "returned torch.float64"),
        ("def beam_step(totals, choices, width): pass", r"beam_step\(totals = .* returned None"),
        ("def beam_step(totals, choices, width): return [(0.0, 7, 3)]", "each parent below 1"),
        ("def attention(q, k): pass", "takes 2 positional"),
        ("def join_heads(x): return x", r"can't run with the code of .*mine.py.*\n.*self.w_o"),
        (
            "class FeedForward(layers.FeedForward):\n    def forward(self, x, probe): 1 / 0",
            "line 5.*\n.*\n.*x of shape",
        ),
    ],
)
def test_a_fault_in_the_file_is_one_message(text, message, write, stored):
    with pytest.raises(TranslatorError, match=message):
        Translator.load(stored, code=write(text)).translate("one two")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_the_file_may_be_saved_by_notepad(encoding, tmp_path):
    (tmp_path / "作业.py").write_text(HEADER + "# 注意力\n" + RIGHT, encoding, newline="\r\n")
    assert list(load_code(tmp_path / "作业.py").definitions) == ["attention"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
@pytest.mark.parametrize("text", ["# 注意力\n" + RIGHT, RIGHT + "# 注意力\n"])
def test_a_file_that_python_cannot_decode_is_refused_with_the_remedy(text, encoding, tmp_path):
    (tmp_path / "mine.py").write_text(text, encoding)
    with pytest.raises(TranslatorError, match="Save it as a .py file in UTF-8"):
        load_code(tmp_path / "mine.py")


def test_what_the_file_prints_stays_out_of_the_results(write, stored, capsys):
    path = write("print('loaded')" + RIGHT.replace("    return", "    print('called')\n    return"))
    Translator.load(stored, code=path).translate("one")
    printed = capsys.readouterr()
    assert printed.out == "" and printed.err.startswith("loaded\ncalled\n")


def test_a_model_trained_with_a_file_is_compared_with_a_plain_one_as_each_was_trained(
    write, stored, numbers, capsys
):
    train(code=(path := write(GROUPED_KEYS)), name="grouped")
    evaluate([str(stored), "grouped"], str(numbers), code=path, beam=1, as_json=True)
    plain, grouped = map(json.loads, capsys.readouterr().out.splitlines())
    assert plain["bleu"] == pytest.approx(Translator.load(stored).evaluate(numbers, beam=1).bleu, abs=0.01)
    assert grouped["model"] == "grouped"


def test_each_model_gets_the_file_only_if_that_file_trained_it(write, numbers, monkeypatch):
    paths = {name: write(RIGHT, f"{name}.py") for name in ("first", "second")}
    for name, path in paths.items():
        train(code=path, name=name)
    given, load = {}, Translator.load
    monkeypatch.setattr(
        Translator, "load", lambda name, **k: given.update({name: k["code"]}) or load(name, **k)
    )
    evaluate([*paths], str(numbers), code=paths["second"], beam=1, as_json=True)
    assert given == {"first": None, "second": paths["second"]}


WITHOUT_THE_PROBE = """
from translator.model import attention as ours
class MultiHeadAttention(ours.MultiHeadAttention):
    def forward(self, x, attended, mask, probe):
        return super().forward(x, attended, mask, type(probe)())
"""


def test_rotary_positions_that_a_block_leaves_out_are_reported(write):
    for text, lost in ((WITHOUT_THE_PROBE, True), (RIGHT, False)):
        [notice] = said(lambda text=text: train(code=write(text), positions="rotary"))
        assert ("rotary" in notice) == lost


def test_a_head_that_guidance_cannot_reach_is_not_called_guided(write):
    corpus, settings = starter("en", "fr", "valid"), Hyperparameters("tiny", 500, 256, 0.01)
    for text, guided in ((WITHOUT_THE_PROBE, None), (RIGHT, [2, 3])):
        model = untrained_model(TrainOptions(), corpus, settings, print, load_code(write(text)))
        assert model.metadata.guided == guided


def test_a_long_run_keeps_the_sinusoids_of_someone_who_edited_them(monkeypatch):
    corpus, settings = from_pairs(number_pairs(50), "en", "de"), Hyperparameters("tiny", 9, 9, 1, rotary=True)
    assert untrained_model(TrainOptions(), corpus, settings, print).transformer.config.positions == "rotary"
    monkeypatch.setattr(positions, "sinusoids", lambda at, d_model: torch.zeros(len(at), d_model))
    assert untrained_model(TrainOptions(), corpus, settings, print).transformer.config.positions == "sinusoid"


def test_a_window_that_a_stack_would_ignore_is_refused(write, stored):
    ignoring = """
class Encoder(transformer.Encoder):
    def forward(self, embedded, mask, probe):
        return self.norm(self.layers[0](self.add_positions(embedded, probe), mask, probe))
"""
    with pytest.raises(TranslatorError, match="leave out --window"):
        Translator.load(stored, code=write(ignoring)).translate("one two", window=1)


def test_a_part_that_this_model_lacks_is_reported(write):
    path = write(EDITS["positions by length"])
    assert "no sinusoids" in said(lambda: train(code=path, positions="rotary"))[0]


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        (RIGHT, False),
        (EDITS["a mixing feed-forward"], False),
        ("def causal_mask(n): return torch.zeros(n, n)", True),
        (EDITS["the wrong axis"], True),
        ("def causal_mask(n): return torch.full((n, n), -1e9).triu(2)", True),
    ],
)
def test_training_warns_if_the_decoder_can_see_the_future(text, leaks, write):
    assert (causality.WARNING in said(lambda: train(code=write(text), steps=1))) == leaks


@pytest.mark.parametrize("plain", ["", "1"])
def test_training_neither_uses_nor_rewinds_the_callers_random_numbers(plain, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
    weights, drawn = [], []
    for seed in (1, 2):
        torch.manual_seed(seed)
        models, drawn = [], []
        progress = lambda event: drawn.append(torch.rand(()).item())  # noqa: B023, E731
        thread = threading.Thread(target=lambda: models.append(train(dropout=0.3, progress=progress)))  # noqa: B023
        thread.start(), thread.join()
        drawn.append(torch.rand(()).item())
        alone = torch.Generator().manual_seed(seed)
        assert drawn == [torch.rand((), generator=alone).item() for _ in drawn] and len(drawn) > 2
        weights.append(models[0].module.state_dict())
    close(*weights, atol=0, rtol=0)


def test_every_command_that_runs_a_model_takes_the_flag(run, write, numbers):
    path = write(EDITS["ALiBi"])
    for arguments in (
        ["train", "--corpus", numbers, "--steps", 2],
        ["translate", "one two"],
        ["evaluate", "--corpus", numbers, "--beam", 1],
        ["inspect", "one two", "--json"],
    ):
        done = run(*arguments, "--code", path)
        assert done.returncode == 0 and " ".join(done.stderr.split()).count("attention from mine.py") == 1
        if arguments[0] == "train":
            assert f"translator translate --code {path} " in done.stdout
    assert json.loads(done.stdout)["attention"]
    assert run("translate", "one", "--code", path, "-o", path).returncode == 2
