"""--flow, --next, --search, --positions, cross reach and ablations, each checked against another way."""

import json
import math
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from test_inspect import LAYOUTS, SENTENCE, inspect, look, tiny, turned

from translator import Translator, answers
from translator.corpus.starter import EXAMPLE
from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.inspection import result
from translator.inspection.options import QUESTIONS, InspectOptions
from translator.inspection.questions import Answer
from translator.model.positions import sinusoids
from translator.model.probe import Probe
from translator.store.checkpoint import assemble
from translator.views.svg.picture import picture
from translator.views.terminal.inspection import lines


def tensors(found):
    return [torch.tensor([side.ids]) for side in (found.focus.trace.source, found.focus.trace.target)]


@pytest.mark.parametrize("question", ["flow", "next", "search", "positions"])
@pytest.mark.parametrize("encoder", ["attention", "rnn", "cnn"])
def test_each_question_has_its_json_and_views_on_each_encoder(encoder, question):
    found = inspect(tiny(encoder=encoder), "a cat", **{question: True})
    assert json.loads(json.dumps(found.to_json(), allow_nan=False))[question]
    assert isinstance(found, answers.Inspection) and type(found.answer) in vars(answers).values()
    assert lines(found, 80) and picture(found)


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_question_has_a_flag_an_exported_answer_and_a_view(question):
    returned = import_module(f"translator.inspection.questions.{question}").answer.__annotations__["return"]
    assert issubclass(returned, Answer) and getattr(answers, returned.__name__) is returned
    assert callable(import_module(f"translator.views.terminal.questions.{question}").draw)
    assert not getattr(InspectOptions(), question)


def test_next_multiplies_out_to_the_probability_of_the_translation():
    found = look(next=True)
    steps = found.to_json()["next"]
    assert "".join(step["piece"] for step in steps).replace("▁", " ").strip() == f"{found.translation}<end>"
    assert sum(step["loss"] for step in steps) == pytest.approx(-found.focus.trace.log_probability, abs=1e-3)
    assert found.to_json()["loss"] == pytest.approx(np.mean([-math.log(s["probability"]) for s in steps]))
    for step in steps:
        likeliest = [candidate["probability"] for candidate in step["candidates"]]
        assert likeliest == sorted(likeliest, reverse=True)
        assert min(step["rank"] - 1, len(likeliest)) == sum(p > step["probability"] for p in likeliest)


@pytest.mark.parametrize("kind", ["encoder", "decoder", "cross"])
@pytest.mark.parametrize("layout", LAYOUTS)
@torch.no_grad()
def test_each_step_of_flow_follows_from_the_one_before(layout, kind):
    engine = tiny(**LAYOUTS[layout])
    model, found = engine.checkpoint.transformer, look(engine, flow=True, kind=kind).answer
    stack = model.encoder if kind == "encoder" else model.decoder
    assert_allclose(found.embedding, model.embedding[found.id] * stack.scale, atol=1e-5)
    x = found.embedding + (0 if found.position is None else found.position)
    wrappers = [part for layer in stack.layers for name, part in layer.named_children() if "add_norm" in name]
    for sublayer, wrapper in zip(found.sublayers, wrappers, strict=True):
        assert_allclose(sublayer.before, x, atol=1e-5)
        assert_allclose(sublayer.sum, x + sublayer.output, atol=1e-5)
        assert sublayer.change == pytest.approx(np.linalg.norm(sublayer.sum - x) / np.linalg.norm(x), 1e-4)
        plain, normed = (x, sublayer.input) if model.config.norm_first else (sublayer.sum, sublayer.result)
        assert_allclose(normed, wrapper.norm(torch.tensor(plain).float()), atol=1e-4)
        x = sublayer.result
    assert_allclose(found.output, stack.norm(torch.tensor(x).float()), atol=1e-4)
    cosines = torch.cosine_similarity(model.embedding, model.embedding[found.id][None])
    names = [engine.checkpoint.tokenizer.source.name(i) for i in range(len(cosines))]
    for near in found.nearest:
        assert near.similarity == pytest.approx(cosines[names.index(near.piece)].item(), abs=1e-5)


def test_flow_finds_a_word_of_the_translation_and_ends_in_its_softmax():
    found = look(flow=True, word="chien").answer
    step = look(next=True).answer.steps[found.place]
    assert found.stack == "decoder" and len(found.guesses) == 2
    assert found.guesses[-1].piece == step.piece == found.writes == found.pieces[1] and found.pieces[0] == "▁"
    assert found.guesses[-1].loss == pytest.approx(step.loss, abs=1e-4) != found.guesses[0].loss


def check_tree(engine, sentence, **options):
    tree = inspect(engine, sentence, search=True, **options).answer
    [line] = Translator(engine).translate_lines([sentence], **options)
    assert tree.finished[0].translation == line.translation
    totals, path = [0.0], []
    for before, step in zip([None, *tree.steps], tree.steps, strict=False):
        assert [branch.fate == "dropped" for branch in step] == [i >= tree.width for i in range(len(step))]
        for branch in step:
            assert before is None or before[branch.parent].fate == "kept"
            assert branch.log_probability == pytest.approx(
                totals[branch.parent] + math.log(branch.probability)
            )
        totals = [branch.log_probability for branch in step]
        path += [branch.piece for branch in step if branch.best]
    assert (
        path[:-1] == inspect(engine, sentence, kind="cross", **options).focus.trace.written[: len(path) - 1]
    )
    return tree


@pytest.mark.filterwarnings("ignore")
def test_search_shows_the_second_try_of_a_model_that_babbles():
    tree = check_tree(tiny(), "a cat")
    assert tree.rejected not in (None, tree.finished[0].translation)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"ablate": ["positions"]}, {"ablate": ["decoder:1"], "window": 2}])
def test_search_ends_in_what_translate_prints(starter, options):
    tree = check_tree(Engine.load(str(starter), "cpu"), EXAMPLE, **options)
    assert options or (tree.rejected is None and tree.finished[0].ended)


def test_the_model_goes_on_from_a_picked_piece(starter):
    engine = Engine.load(str(starter), "cpu")

    def begun(ids):
        return result.inspect(engine, InspectOptions(next=True, begin=ids)).answer.steps

    steps = begun(None)
    own = [step.id for step in steps]
    assert begun(own[:3]) == steps
    other = next(c for c in steps[2].candidates if c.id not in (own[2], own[-1]))
    picked = begun([*own[:2], other.id])
    assert [step.id for step in picked[:3]] == [*own[:2], other.id] and len(picked) > 4
    assert picked[2].probability == pytest.approx(other.probability, rel=1e-3)
    assert [step.piece for step in begun([own[0], own[-1]])] == [steps[0].piece, "<end>"]
    for wrong in ([own[-1]], [10**6], [-1], [own[0], own[-1], own[0]]):
        with pytest.raises(UsageError, match="Pick another"):
            begun(wrong)


def test_the_position_table_is_the_papers():
    found = look(positions=True).answer
    table = sinusoids(torch.arange(len(found.pieces)), 16)
    assert_allclose(found.table, table, atol=1e-6)
    assert_allclose(found.similarity, torch.cosine_similarity(table[:, None], table[None], dim=2), atol=1e-6)
    assert look(positions=True, ablate=["positions"]).answer.table is None


def test_other_kinds_of_positions_show_their_own_table():
    learned, rotary, bare = (tiny(**LAYOUTS[layout]) for layout in ("learned", "rotary", "bare"))
    found = look(learned, positions=True, kind="decoder").answer
    places = torch.arange(len(found.pieces))
    assert_allclose(
        found.table, learned.checkpoint.transformer.decoder.positional_encoding.table(places).detach()
    )
    found = look(rotary, positions=True, kind="decoder").answer
    assert_allclose(found.table, turned(torch.tensor([1.0, 0] * 3), places), atol=1e-5)
    for engine in (bare, tiny(encoder="rnn", positions="rotary")):
        found = look(engine, positions=True).answer
        assert found.kind == "none" and found.table is None
    with pytest.raises(UsageError, match="without positions"):
        look(bare, ablate=["positions"])


@pytest.mark.parametrize("kind", ["encoder", "decoder"])
def test_t5s_positions_are_a_bias_for_each_distance(kind):
    engine = tiny(**LAYOUTS["t5"])
    found = look(engine, positions=True, kind=kind).answer
    assert found.distances[0] == 1 - len(found.pieces) and (found.distances[-1] > 0) == (kind == "encoder")
    relative = getattr(engine.checkpoint.transformer, kind).relative
    assert_allclose(found.bias, relative.table(relative.buckets(torch.tensor(found.distances))).T.detach())


@pytest.mark.parametrize("encoder", ["attention", "rnn"])
def test_cross_reach_is_the_gradient_and_the_effect_of_blanking(encoder):
    engine = tiny(encoder=encoder)
    found = look(engine, "the dog", reach=True, kind="cross", word="veillait")
    model, (source, target) = engine.checkpoint.transformer, tensors(found)
    steps = found.focus.queries[found.focus.word].positions
    assert len(steps) > 1

    def probability(embedded):
        chances = model(source, target, Probe().with_hook("encoder.embedding", lambda *_: embedded)).softmax(
            -1
        )
        return math.prod(chances[0, at, target[0, at + 1]].double() for at in steps)

    embedded = model.embedding[source].detach() * model.encoder.scale
    sizes = torch.autograd.functional.jacobian(probability, embedded)[0].norm(dim=1)
    assert_allclose(found.answer.shares[0], sizes / sizes.sum(), atol=1e-4)
    assert_allclose(found.answer.probability, probability(embedded).item(), rtol=1e-3)
    blanked = [probability(embedded.index_fill(1, torch.tensor(i), 0)).item() for i in range(3)]
    assert_allclose(found.answer.blanked, blanked, rtol=1e-3)


@pytest.mark.parametrize(
    ("layout", "part", "matrices"),
    [
        ("paper", "encoder:2.ffn", ["encoder.layers.1.feed_forward.w_2"]),
        ("paper", "cross:1", ["decoder.layers.0.cross_attention.w_o"]),
        ("ours", "encoder:3", ["encoder.layers.2.self_attention.w_o", "encoder.layers.2.feed_forward.w_2"]),
        (
            "ours",
            "decoder:2",
            ["decoder.layers.1.self_", "decoder.layers.1.cross_", "decoder.layers.1.feed_"],
        ),
        ("t5", "positions", ["encoder.relative", "decoder.relative"]),
    ],
)
def test_ablating_a_part_is_the_same_as_zeroing_its_weights(layout, part, matrices):
    whole = tiny(**LAYOUTS[layout]).checkpoint
    weights = {
        name: value * (not name.startswith(tuple(matrices)))
        for name, value in whole.transformer.state_dict().items()
    }
    cut = look(Engine(replace(whole, transformer=assemble(whole.transformer.config, weights))))
    ablated = look(Engine(whole), ablate=[part])
    assert ablated.focus.trace.log_probability == pytest.approx(cut.focus.trace.log_probability, abs=1e-3)
    assert abs(ablated.effect.before.log_probability - cut.focus.trace.log_probability) > 0.01


@pytest.mark.parametrize("layout", ["paper", "rotary", "learned", "t5"])
def test_without_positions_the_order_of_words_is_lost(layout):
    engine = tiny(**LAYOUTS[layout])

    def difference(**options):
        a, b = (look(engine, s, **options).focus.trace.log_probability for s in ("a dog cat", "cat a dog"))
        return abs(a - b)

    assert difference(ablate=["positions"]) < 1e-4 < difference()


@pytest.mark.parametrize("positions", ["sinusoid", "learned", "rotary", "relative"])
def test_ablating_positions_leaves_the_model_that_has_none(positions):
    whole = tiny(positions=positions).checkpoint
    bare = tiny(positions="none").checkpoint.transformer
    weights = {name: whole.transformer.state_dict()[name] for name in bare.state_dict()}
    without = Engine(replace(whole, transformer=assemble(bare.config, weights)))
    for kind in ("encoder", "decoder", "cross"):
        ablated, expected = look(Engine(whole), kind=kind, ablate=["positions"]), look(without, kind=kind)
        assert_allclose(ablated.attention[-1].weights, expected.attention[-1].weights, atol=1e-5)
    assert abs(ablated.effect.before.log_probability - expected.focus.trace.log_probability) > 0.01


def test_the_heads_of_an_ablated_layer_are_off():
    off = look(ablate=["decoder:2", "encoder:1.ffn", "encoder:3.1"]).focus.off
    assert {(head.kind, head.layer) for head in off} == {("decoder", 2), ("cross", 2), ("encoder", 3)}
    assert len(off) == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ablate": ["encoder"]}, "encoder:2.ffn"),
        ({"ablate": ["encoder:4"]}, "from 1 to 3"),
        ({"ablate": ["cross:1.ffn"]}, "decoder:1.ffn"),
        ({"ablate": ["encoder:1.ffn"], "engine": "cnn"}, "no feed-forward"),
        ({"search": True}, "--search and --target"),
        ({"next": True, "flow": True}, "--flow and --next"),
        ({"reach": True}, "only with --kind cross"),
        ({"reach": True, "kind": "decoder"}, "--kind decoder"),
        ({"flow": True, "word": "zebra"}, "no 'zebra'"),
    ],
)
def test_a_mistake_gets_its_cause(options, message):
    with pytest.raises(UsageError, match=message):
        look(sentence=SENTENCE, **options | {"engine": tiny(encoder=options.get("engine", "attention"))})


@torch.no_grad()
def test_next_flow_and_search_on_t5_match_transformers(t5):
    transformers = pytest.importorskip("transformers")
    theirs, engine = transformers.T5ForConditionalGeneration.from_pretrained("t5-small").eval(), Engine(t5)
    found = inspect(engine, to="fr", next=True)
    source, target = tensors(found)
    expected = theirs(input_ids=source, decoder_input_ids=target, output_hidden_states=True)
    for step, chances in zip(found.answer.steps, expected.logits[0].softmax(dim=-1), strict=True):
        assert step.probability == pytest.approx(chances[step.id].item(), abs=1e-4)
        assert [c.id for c in step.candidates] == chances.topk(8).indices.tolist()
        assert_allclose([c.probability for c in step.candidates], chances.topk(8).values, atol=1e-4)
    for word, states in (("it", expected.encoder_hidden_states), ("rue", expected.decoder_hidden_states)):
        flow = inspect(engine, to="fr", target=found.translation, flow=True, word=word).answer
        # transformers gives each layer's input, and then the normalised output.
        ours = [s.before for s in flow.sublayers if s.kind == "self_attention"] + [flow.output]
        for vector, state in zip(ours, states, strict=True):
            # T5's vectors hold numbers in the thousands, which float32 itself holds less finely than 1e-4.
            assert_allclose(vector, state[0, flow.place], atol=max(1e-4, 1e-6 * abs(vector).max()))
    check_tree(engine, "The house is small.", to="de")
