"""--why against patches made by hand, gradients against finite differences, and means over many sentences."""

import json
import statistics
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from test_inspect import LAYOUTS, tiny
from test_inspect_views import printed, prose

from translator import Translator, TranslatorError
from translator.cli.inspect import inspect as command
from translator.corpus.starter import EXAMPLE
from translator.decoding.ablation import block_name
from translator.decoding.engine import Engine
from translator.errors import UsageError
from translator.inspection.questions import why
from translator.model.probe import Probe
from translator.views.page import page
from translator.views.svg.picture import picture
from translator.views.terminal.questions.why import draw

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
WIDE = EXAMPLE.replace("tired", "wide")


@pytest.fixture(scope="module")
def model(starter):
    return Translator.load(starter, device="cpu")


def by_hand(model, first, second, found, head, places=slice(None)):
    """One head's effect, from single runs through the public calls. The sentences are of one length."""
    ours, theirs = (model.activations(one) for one in (first, second))
    name, step = f"{block_name(head.kind, head.layer)}.heads", found.step
    ids = [model.inspect(one, next=True).answer.steps[step].id for one in (first, second)]

    def patch(_, heads):
        shared = slice(None) if head.kind == "encoder" else slice(step + 1)
        heads[0, head.head - 1, shared][places] = theirs[name][0, head.head - 1, shared][places]
        return heads

    patched = model.with_hook(name, patch).activations(first, "logits", target=ours.translation)
    a, b, c = (
        one["logits"][0, step, ids[1]] - one["logits"][0, step, ids[0]] for one in (ours, theirs, patched)
    )
    return ((c - a) / (b - a)).item()


def test_the_sweep_gives_what_patches_by_hand_give(model):
    found = model.inspect(EXAMPLE, compare=WIDE, why=True).answer
    config = model.module.config
    assert len(found.heads) == config.heads * (config.encoder_layers + 2 * config.decoder_layers)
    for kind in ("encoder", "decoder", "cross"):
        of_kind = [head for head in found.heads if head.kind == kind]
        for head in (of_kind[0], of_kind[-1]):
            assert head.effect == pytest.approx(by_hand(model, EXAMPLE, WIDE, found, head), abs=2e-3)
    at = [place.label for place in found.positions].index("it")
    place = list(model.inspect(EXAMPLE).focus.queries[at].positions)
    assert found.positions[at].effect == pytest.approx(
        by_hand(model, EXAMPLE, WIDE, found, found.heads[0], place), abs=2e-3
    )


def test_the_guided_head_carries_the_pronoun_and_every_view_labels_it(model):
    result = model.inspect(EXAMPLE, compare=WIDE, why=True)
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    effects = [head["effect"] for head in data["why"]["heads"]]
    [guided] = (head for head in data["why"]["heads"] if head["guided"])
    assert effects == sorted(effects, reverse=True) and guided["effect"] > 0.5
    assert data["why"]["words"] == ["il", "elle"] and data["compare"]["source"] == WIDE
    # An earlier head, which brings the adjective to "it", may carry as much. The headline labels whichever is guided.
    best, checkpoint = data["why"]["heads"][0], model._engine.checkpoint
    for head, label in (([best["layer"], best["head"]], " (guided)"), (None, "")):
        relabelled = replace(checkpoint, metadata=replace(checkpoint.metadata, guided=head))
        found = Translator(Engine(relabelled)).inspect(EXAMPLE, compare=WIDE, why=True)
        assert prose(found).startswith(f"Head encoder:{best['layer']}.{best['head']}{label} carries")
    assert "guided" in picture(result) and '"view":"why"' in page(result) and '"unpaired"' in page(result)
    assert max(map(len, printed(result, 40).splitlines())) <= 40


def test_batches_give_what_single_runs_give_on_sentences_of_unequal_length(model, monkeypatch):
    longer = WIDE.replace("too wide", "much too wide")

    def effects():
        found = model.inspect(longer, compare=EXAMPLE, why=True).answer
        assert found.unpaired > 0
        return {(head.kind, head.layer, head.head): head.effect for head in found.heads}

    batched = effects()
    monkeypatch.setattr(why, "BATCH_PIECES", 1)
    assert effects() == pytest.approx(batched, abs=1e-3)


def test_pieces_of_unequal_sentences_are_paired_with_their_likes():
    assert why.pair_pieces([1, 2, 3, 4, 9], [7, 1, 5, 4, 8, 9]) == [1, None, 2, 3, 5]
    assert why.pair_pieces([1, 2, 9], [2, 1, 9]) == [0, 1, 2]


def test_a_head_that_is_off_carries_nothing_and_an_rnn_has_only_the_decoders_heads(model):
    found = model.inspect("I see the dog", compare="I see the cat", why=True, ablate=["cross:1.2"]).answer
    assert [h.effect for h in found.heads if (h.kind, h.layer, h.head) == ("cross", 1, 2)] == [
        pytest.approx(0, abs=1e-4)
    ]
    focus = Translator(tiny(encoder="rnn")).inspect("a cat", kind="cross", target="Il a").focus
    other = Translator(tiny(encoder="rnn")).inspect("the dog saw it", kind="cross", target="le chien").focus
    found = why.why(focus, other.trace)
    assert {head.kind for head in found.heads} == {"decoder", "cross"}
    assert any("an RNN, so it has no heads" in line.plain for line in draw(focus, found, 80))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compare": EXAMPLE}, "translations are the same"),
        ({}, "Add --compare"),
        ({"compare": WIDE, "head": 1}, "--head"),
    ],
)
def test_a_question_without_an_answer_gets_a_message(model, options, message):
    with pytest.raises(UsageError, match=message):
        model.inspect(EXAMPLE, why=True, **options)


def test_a_survey_has_the_mean_and_spread_of_the_single_answers(model):
    pairs = [(EXAMPLE, WIDE), ("I see the dog", "I see the cat")]
    found = model.survey([pairs[0], "", (WIDE, WIDE), "\t".join(pairs[1]), "alone"], why=True)
    singles = [model.inspect(a, compare=b, why=True).answer.heads for a, b in pairs]
    assert found.sentences == 2 and [one.line for one in found.skipped] == [3, 5]
    for head in found.heads:
        each = [
            h.effect
            for one in singles
            for h in one
            if (h.kind, h.layer, h.head) == (head.kind, head.layer, head.head)
        ]
        assert (head.mean, head.spread) == pytest.approx(
            (statistics.mean(each), statistics.stdev(each)), abs=1e-4
        )

    best = model.survey([EXAMPLE, (WIDE, "street")], find="it:animal").heads[0]
    weights = [
        model.inspect(s, find=f"it:{w}").answer.ranking[0][1]
        for s, w in ((EXAMPLE, "animal"), (WIDE, "street"))
    ]
    assert best.guided and best.first == 2 and best.mean == pytest.approx(statistics.mean(weights))

    sentences, off = [EXAMPLE, WIDE, "I see the dog"], f"encoder:{best.layer}.{best.head}"
    ablation = model.survey(sentences, ablate=off).ablation
    singles = [model.inspect(one, ablate=off) for one in sentences]
    assert ablation.changed == sum(one.translation != one.effect.before.translation for one in singles)
    falls = [one.effect.log_probability_after - one.effect.before.log_probability for one in singles]
    assert (ablation.mean, ablation.spread) == pytest.approx(
        (statistics.mean(falls), statistics.stdev(falls))
    )


def test_the_command_surveys_a_file_as_a_spreadsheet_saves_it(starter, tmp_path, capsys, monkeypatch):
    path = tmp_path / "pairs.tsv"
    path.write_bytes(f"\ufeff{EXAMPLE}\t{WIDE}\r\n\r\n{WIDE}\t{EXAMPLE}\t\r\n{WIDE}\t{WIDE}".encode())
    command(model=str(starter), input=path, why=True)
    out, err = capsys.readouterr()
    assert " leads with a mean effect" in out and "* guided" in out and "±" in out
    assert "Skipped line 4: The two translations are the same" in err
    with path.open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        command(model=str(starter), input=Path("-"), why=True, as_json=True)
    data = json.loads(capsys.readouterr().out)
    assert data["sentences"] == 2 and {"kind", "layer", "head", "effect", "spread"} <= set(
        data["why"]["heads"][0]
    )
    with pytest.raises(UsageError, match="Choose one"):
        command(model=str(starter), input=path)
    with pytest.raises(TranslatorError, match="No line could be used. Line 1: There is no 'zebra'"):
        command(model=str(starter), input=path, find="zebra:it")


@pytest.mark.parametrize("layout", ["ours", "t5", "rotary"])
def test_the_gradient_at_every_activation_matches_finite_differences(layout):
    engine = tiny.__wrapped__(**LAYOUTS[layout], encoder_layers=1, decoder_layers=1)
    model, generator = Translator(engine), torch.Generator().manual_seed(0)
    model.module.double()
    found = model.gradients("a cat", "vu", target="Il a vu")
    step = [piece.lstrip("▁")[:1] for piece in found.target].index("v") - 1
    piece = model.tokenizer.target_pieces("Il a vu", "a cat")[step].id
    assert found.keys() == model.activations("a cat", target="Il a vu").keys()
    assert torch.equal(model.gradients("a cat", step, "logits", target="Il a vu")["logits"], found["logits"])
    trace = model.inspect("a cat", target="Il a vu").focus.trace
    ids = [torch.tensor([side.ids]) for side in (trace.source, trace.target)]
    for name, gradient in found.items():
        direction = 1e-6 * torch.randn(gradient.shape, generator=generator, dtype=torch.double)
        up, down = (
            model.module(*ids, Probe().with_hook(name, lambda _, x, by=by: x + by))[0, step]
            .log_softmax(-1)[piece]
            .item()
            for by in (direction, -direction)
        )
        assert (up - down) / 2 == pytest.approx((gradient * direction).sum().item(), rel=1e-3, abs=1e-12), (
            name
        )


def test_activations_take_many_sentences():
    model, sentences, targets = Translator(tiny()), ["a cat", "the dog saw it"], ["Il a", "le chien"]
    many = model.activations(sentences, "*.weights", target=targets)
    for found, sentence, target in zip(many, sentences, targets, strict=True):
        torch.testing.assert_close(dict(found), dict(model.activations(sentence, "*.weights", target=target)))
    with pytest.raises(UsageError, match="one target for each"):
        model.activations(sentences, target=["Il a"])
    with pytest.raises(UsageError, match="no piece 99"):
        model.gradients("a cat", 99, target="Il a")
