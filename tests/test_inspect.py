"""What inspect measures, on small untrained models: each number is checked against another way to get it."""

import json
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from translator import Translator
from translator.corpus.starter import EXAMPLES
from translator.decoding.ablation import Head, make_probe
from translator.decoding.engine import Engine, Search
from translator.errors import TranslatorError, UsageError
from translator.inspection.habits import habit
from translator.inspection.trace import source_side
from translator.inspection.words import group, locate, spell
from translator.model.config import Config
from translator.model.probe import Probe
from translator.model.transformer import Transformer
from translator.store.checkpoint import (
    Checkpoint,
    TrainingRecord,
    assemble,
    read_checkpoint,
    write_checkpoint,
)
from translator.store.metadata import Metadata
from translator.text.segmentation import chinese_words
from translator.text.tokenizer import Tokenizer

SENTENCE = "It saw the dog because it didn't sleep."
TARGET = "Il a vu le chien parce qu'il veillait."
KINDS = ("encoder", "decoder", "cross")
LAYOUTS = {
    "paper": {},
    "ours": {"norm_first": True, "bias": False, "qk_norm": True},
    "t5": {"norm": "rms", "norm_first": True, "bias": False, "positions": "relative", "score": "dot"},
    "bare": {"norm": "none", "norm_first": True, "positions": "none", "score": "additive"},
    "rotary": {"positions": "rotary", "qk_norm": True},
    "learned": {"positions": "learned", "score": "cosine"},
}


@cache
def tiny(prefix=(), **fields):
    tokenizer = Tokenizer.learn(
        [SENTENCE, "a cat", "the dog"] * 3, [TARGET, "动物太累了。", "动物"] * 3, 20, fold=True, joint=True
    )
    torch.manual_seed(0)
    shape = dict(encoder_layers=3, decoder_layers=2, d_model=16, heads=4, d_k=6, d_ff=32)
    config = Config(len(tokenizer.source), **shape | fields)
    metadata = Metadata(
        "en",
        {"fr": list(prefix)},
        guided=[3, 3] if config.encoder == "attention" and config.heads > 2 else None,
        steps=9,
    )
    return Engine(Checkpoint("tiny", Transformer(config).eval(), tokenizer, metadata))


def inspect(engine, sentence=None, **options):
    return Translator(engine).inspect(sentence, **options)


def look(engine=None, sentence=SENTENCE, target=TARGET, **options):
    return inspect(engine or tiny(), sentence, target=target, **options)


@pytest.mark.parametrize("pieces", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_head_is_there_and_rows_sum_to_one(kind, pieces):
    data = json.loads(json.dumps(look(tiny((7, 8, 9)), kind=kind, pieces=pieces).to_json()))
    assert len(data["attention"]) == 4 * (3 if kind == "encoder" else 2)
    for head in data["attention"]:
        assert np.shape(head["weights"]) == (len(head["queries"]), len(head["keys"]))
        assert_allclose(np.sum(head["weights"], axis=1), 1, atol=1e-5)
        assert head["guided"] == ((kind, head["layer"], head["head"]) == ("encoder", 3, 3))
        assert head["keys"].count("<task>") == (kind != "decoder")


def test_a_word_sums_its_columns_and_averages_its_rows():
    words, pieces = (look(sentence="a dogcat", pieces=apart).attention[0] for apart in (False, True))
    assert words.keys == ["a", "dogcat", "<end>"] and len(pieces.keys) > 3
    assert words.weights[1][1] == pytest.approx(np.array(pieces.weights)[1:-1, 1:-1].sum(axis=1).mean())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It didn't, (really) 3.5 e-mails!", "It didn't , ( really ) 3.5 e-mails !"),
        ("parce qu'il dort aujourd'hui", "parce qu' il dort aujourd'hui"),
        ("动物太累了。 鸟a 🐕", "动物 太累了 。 鸟 a 🐕"),
        ("हिन्दी İt", "हिन्दी İt"),
    ],
)
def test_pieces_group_into_the_users_own_words(text, words):
    assert [
        word.text for word in source_side(tiny().checkpoint, text, None, False).words[:-1]
    ] == words.split()
    vocabulary = tiny().checkpoint.tokenizer.target
    spelt, pieces = spell(Tokenizer(vocabulary, vocabulary), vocabulary.encode([text])[0], "")
    assert [word.text for word in group(spelt, pieces, 1, False)] == words.split()


def test_chinese_is_shown_in_words_however_it_is_spelt():
    words = source_side(
        tiny().checkpoint, "因为它们没有过马路", None, False
    ).words  # it spells these in bytes
    assert [word.text for word in words] == ["因为", "它们", "没有", "过", "马路", "<end>"]
    assert locate("它们", words, "sentence") == 1


def test_chinese_is_cut_into_words_and_other_text_is_left_whole():
    assert chinese_words("因为它太累了。It's 3.5 米") == ["因为", "它", "太", "累", "了", "。It's 3.5 ", "米"]
    assert chinese_words("a b\n") == ["a b\n"] and chinese_words("") == []


@pytest.mark.parametrize("switches", [{}, {"ablate": ["cross:1.2"], "window": 1}])
def test_the_trace_is_of_the_translation_that_search_found(switches):
    engine = tiny()
    probe = make_probe(engine.checkpoint.transformer.config, **switches)
    best = engine.search([SENTENCE], Search(probe=probe))[0][0]
    result = look(target=None, kind="cross", **switches)
    assert result.translation == engine.text(best)
    assert result.focus.trace.target.ids[1:] == best.ids


def test_the_example_is_in_the_models_source_language():
    def example(language):
        whole = tiny().checkpoint
        engine = Engine(replace(whole, metadata=replace(whole.metadata, source_language=language)))
        return look(engine, None).focus.trace.sentence

    assert [example(tag) for tag in ("fr", "zh-Hans", "mul")] == [
        EXAMPLES[code] for code in ("fr", "zh", "en")
    ]
    with pytest.raises(UsageError, match="no example in German"):
        example("de")


def test_a_cross_row_is_the_step_that_writes_its_word():
    same, other = (look(kind="cross", target=f"Il a {verb}").attention[-1] for verb in ("vu", "le"))
    assert same.queries == ["Il", "a", "vu", "<end>"]
    assert_allclose(same.weights[2], other.weights[2], atol=1e-6)  # it has not yet read the word
    assert not np.allclose(same.weights[3], other.weights[3])


def turned(x, places):
    """Rotary positions as --positions states them, with each pair of numbers as one complex number."""
    angles = places[..., None] / 10000 ** (torch.arange(0, 6, 2) / 6)
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (3, 2))) * (1j * angles).exp()).flatten(
        -2
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("layout", LAYOUTS)
@torch.no_grad()
def test_each_step_of_explain_follows_from_the_one_before(layout, kind):
    engine = tiny(**LAYOUTS[layout])
    model, result = engine.checkpoint.transformer, look(engine, kind=kind, layer=1, head=2, explain=True)
    steps = {
        k: torch.tensor(v)
        for k, v in result.to_json()["explain"].items()
        if isinstance(v, list) and k not in ("keys", "pieces", "verified")
    }
    layer = (model.encoder if kind == "encoder" else model.decoder).layers[0]
    block = layer.cross_attention if kind == "cross" else layer.self_attention

    def check(step, expected):
        assert_allclose(steps[step], expected, atol=1e-4)

    if kind != "cross":
        x = steps["embedding"] + steps.get("position", 0)
        check("input", layer.add_norm_1.norm(x) if model.config.norm_first else x)
        own = steps["key_places"].tolist().index(result.answer.place)
        assert_allclose(steps["projected_k"][own], block.w_k(steps["input"])[6:12], atol=1e-4)
        assert_allclose(steps["v"][own], block.w_v(steps["input"])[6:12], atol=1e-4)
    check("projected_q", block.w_q(steps["input"])[6:12])
    q, k = block.q_norm(steps["projected_q"]), block.k_norm(steps["projected_k"])
    if layout == "rotary" and kind != "cross":
        q, k = turned(q, torch.tensor(result.answer.place)), turned(k, steps["key_places"])
    check("q", q)
    check("k", k)
    if model.config.score == "additive":
        check("dots", torch.tanh(q + k) @ block.score.w[1].flatten())
    else:
        check("dots", torch.cosine_similarity(k, q[None]) if model.config.score == "cosine" else k @ q)
    check("scaled", steps["dots"] / (math.sqrt(6) if model.config.score == "scaled" else 1))
    assert steps["bias"].any() == (layout == "t5" and kind != "cross")
    check("scores", steps["scaled"] + steps["bias"])
    check("weights", steps["scores"].softmax(dim=0))
    assert_allclose(steps["heads"][1], steps["weights"] @ steps["v"], atol=1e-4)
    check("output", block.w_o(steps["heads"].flatten()))


def test_find_ranks_every_head_by_the_named_words():
    result = look(find="it#2:DOG")
    weights = sorted(((a.weights[5][3], a.layer, a.head) for a in result.attention), reverse=True)
    assert [(h["layer"], h["head"]) for h in result.to_json()["find"]] == [w[1:] for w in weights]


def test_compare_measures_the_attention_that_moved():
    other = SENTENCE.replace("dog", "cat")
    first = look(target=None, compare=other).to_json()["compare"]["heads"][0]
    a, b = (
        look(sentence=s, layer=first["layer"], head=first["head"]).attention[0] for s in (SENTENCE, other)
    )
    assert first["moved"] == pytest.approx(abs(np.subtract(a.weights[5], b.weights[5])).sum() / 2, abs=1e-6)
    assert look(target=None, compare=SENTENCE).to_json()["compare"]["heads"][0]["moved"] == 0


def test_ablation_is_the_same_as_cutting_the_head_out_of_w_o():
    data = look(ablate=["encoder:2.3"], target="Il").to_json()
    whole = tiny().checkpoint
    weights = {name: value.clone() for name, value in whole.transformer.state_dict().items()}
    weights["encoder.layers.1.self_attention.w_o.weight"][:, 12:18] = 0
    cut = Engine(replace(whole, transformer=assemble(whole.transformer.config, weights)))
    assert data["probability"] == pytest.approx(
        look(cut, target="Il").to_json()["probability"], rel=1e-4, abs=0
    )
    assert data["before"]["probability"] == look(target="Il").to_json()["probability"] != data["probability"]


def test_a_window_hides_all_but_the_neighbours():
    for head in look(window=1, pieces=True).attention:
        assert not np.triu(head.weights, 2).any() and not np.tril(head.weights, -2).any()


@pytest.mark.parametrize(
    ("offset", "tag"),
    [(-1, "previous word"), (0, "itself"), (1, "next word"), (3, "selective"), (None, "broad")],
)
def test_a_habit_is_measured_from_the_weights(offset, tag):
    focus, head = look().focus, Head("encoder", 1, 1)
    count = len(focus.keys)
    focus.maps[head] = (
        np.full((count, count), 1 / count) if offset is None else np.roll(np.eye(count), offset, 1)
    )
    assert habit(focus, head) == tag
    focus.maps[head] = np.eye(count)[[-1] * count]
    assert habit(focus, head) == "end token"


def test_alignment_counts_whitespace_separated_words():
    pairs = look(sentence="(a) dog, cat", target="l'un: chien", align=True).to_json()["alignment"]
    assert pairs and all(0 <= source < 3 and 0 <= target < 2 for source, target in pairs)


@pytest.mark.parametrize(
    ("encoder", "window"), [("cnn", None), ("attention", 1), ("attention", None), ("rnn", None)]
)
def test_reach_is_exactly_zero_outside_the_field(encoder, window):
    result = look(tiny(encoder=encoder), target=None, reach=True, window=window, word="because", pieces=True)
    shares = np.array(result.to_json()["reach"]["shares"])
    distance = abs(np.arange(shares.shape[1]) - result.focus.word)
    for layer, row in enumerate(shares, 1):
        assert ((row > 0) == (distance <= (layer if encoder == "cnn" or window else math.inf))).all()


def test_reach_is_the_norm_of_the_jacobian():
    result = look(sentence="the dog", target=None, reach=True, word="dog")
    model, ids = tiny().checkpoint.transformer, torch.tensor([result.focus.trace.source.ids])

    # The model normalises after each layer, so the encoder's output is its last layer's.
    def vector(embedded):
        return model.encode(ids, Probe().with_hook("encoder.embedding", lambda name, x: embedded))[0, 1]

    sizes = torch.autograd.functional.jacobian(vector, model.embedding[ids] * model.encoder.scale)[:, 0].norm(
        dim=(0, 2)
    )
    assert_allclose(result.answer.shares[-1], sizes / sizes.sum(), atol=1e-5)


def test_history_ends_with_the_model_itself(tmp_path):
    final = tiny().checkpoint
    weights = final.transformer.state_dict()
    old = {step: {name: (value / 2).half() for name, value in weights.items()} for step in (0, 4, 12)}
    write_checkpoint(tmp_path, final, weights, TrainingRecord(snapshots=old))
    result = look(Engine(read_checkpoint(tmp_path)[0]), "a cat", None, history=True, layer=1, head=1)
    frames = result.to_json()["history"]["frames"]
    assert [frame["step"] for frame in frames] == [0, 4, 9]
    assert frames[-1]["translation"] == result.translation
    assert_allclose(frames[-1]["weights"], result.attention[0].weights, atol=1e-6)
    assert not np.allclose(frames[0]["weights"], frames[-1]["weights"])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"head": 5}, UsageError, "from 1 to 4"),
        ({"layer": 0}, UsageError, "from 1 to 3"),
        ({"kind": "cross", "layer": 3}, UsageError, "from 1 to 2"),
        ({"kind": "self"}, UsageError, "encoder.*decoder.*cross"),
        ({"word": "cat"}, UsageError, "It saw the dog because it#2 didn't sleep ."),
        ({"word": "it#3"}, UsageError, "no 'it#3'"),
        ({"word": "dog", "kind": "cross"}, UsageError, "in the translation"),
        ({"find": "it"}, UsageError, "it:animal"),
        ({"find": "a:chien", "kind": "decoder"}, UsageError, "later one"),
        ({"explain": True, "align": True}, UsageError, "--explain and --align"),
        ({"align": True, "head": 0}, UsageError, "--align and --head"),
        ({"align": True, "kind": "encoder"}, UsageError, "--kind encoder"),
        ({"sentence": " \n"}, UsageError, "empty"),
        ({"sentence": "caf\udce9"}, TranslatorError, "UTF-8"),
        ({"sentence": "a " * 257}, TranslatorError, "257 pieces"),
        ({"target": "a " * 257}, TranslatorError, "at most 256"),
        ({"history": True, "target": None}, TranslatorError, "no snapshots"),
        ({"engine": "rnn"}, UsageError, "--kind cross.*--reach"),
    ],
)
def test_a_mistake_gets_its_cause_and_the_choices(options, error, message):
    with pytest.raises(error, match=message):
        look(**options | {"engine": tiny(encoder=options.get("engine", "attention"))})
