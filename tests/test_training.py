"""One update against torch's own parts, and the rule that picks the hyperparameters."""

import copy
import math
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from conftest import number_pairs
from test_model import build, close, every_layout

from translator.corpus.starter import starter
from translator.decoding.search import pad
from translator.fast.training import InBf16
from translator.training.batches import Batcher
from translator.training.data import FEMININE, PRONOUN, REFERENT, SINGULAR, Examples
from translator.training.guidance import guided
from translator.training.hyperparameters import Hyperparameters, choose, learning_rate_schedule
from translator.training.initialization import untrained_model
from translator.training.optimizer import Optimizer, orthogonalise
from translator.training.options import TrainOptions
from translator.training.reading import read_pairs
from translator.training.step import train_step

CPU = torch.device("cpu")
SETTINGS = Hyperparameters(
    "tiny", 0, 256, adam_learning_rate=0.005, muon_learning_rate=0.01, weight_decay=0.1
)


def random_examples(count, longest=20):
    """Each source's first piece is a referent, and its last but one a pronoun."""
    rng = random.Random(0)
    rows = [[*rng.choices(range(4, 30), k=rng.randint(2, longest)), 2] for _ in range(2 * count)]
    lengths = np.array([*map(len, rows)])
    starts = lengths.cumsum() - lengths
    roles = np.concatenate(
        [[REFERENT, *[0] * (len(row) - 3), PRONOUN | FEMININE | SINGULAR, 0] for row in rows]
    )
    return Examples(np.concatenate(rows), roles, starts.reshape(-1, 2), lengths.reshape(-1, 2), [], 0), rows


def gradient(model):
    return torch.cat([weight.grad.flatten() for weight in model.parameters()])


def step(model, batches):
    """The loss of an update that moves nothing, and leaves its gradients on the model."""
    return train_step(model, torch.optim.SGD(model.parameters(), 0), batches, 0.1, 100)


@every_layout
@pytest.mark.parametrize("plain", ["", "1"])
def test_a_step_has_the_textbook_loss_and_gradients(layout, plain, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
    model, (examples, rows) = build(layout), random_examples(100)
    batcher = Batcher(examples, model)
    batches = batcher.batches(pairs := batcher.draw(0, 640))
    packed = 2 * sum(len(batch.source) for batch in batches) < len(pairs)
    assert packed == (not plain and model.config.encoder == "attention")
    ours = step(model, batches), gradient(model)

    model.zero_grad()
    source, labels = (pad([rows[2 * pair + side] for pair in pairs], 0, CPU) for side in (0, 1))
    logits = model(source, F.pad(labels, (1, -1), value=1))
    loss = F.cross_entropy(logits.mT, labels, ignore_index=0, label_smoothing=0.1, reduction="sum") / 100
    loss.backward()
    close(ours, (loss.item(), gradient(model)))


def test_guidance_is_the_same_in_a_packed_batch_and_every_query_sees_a_key():
    model, (examples, _) = build("ours"), random_examples(40)
    batcher, pairs, found = Batcher(examples, model), list(range(40)), []
    [packed] = batcher.batches(pairs)
    for batch, head in ((packed, [2, 3]), (batcher.padded(pairs), [2, 3]), (packed, None)):
        step(model, [guided(batch, head) if head else batch])
        found.append(gradient(model))
    close(found[0], found[1])
    assert not torch.allclose(found[0], found[2], atol=1e-3)

    def check(name, scores):
        found.append(name)
        assert (scores.amax(dim=-1) > -100).all()
        return scores

    model(packed.source, packed.target, packed.probe.with_hook("*.scores", check))
    assert len(found) == 3 + 6


def test_guidance_teaches_the_head_to_bring_back_gender_and_number():
    model, (examples, _) = build("ours"), random_examples(8)
    batch, optimizer = Batcher(examples, model).padded(range(8)), torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(30):
        train_step(model, optimizer, [guided(batch, [2, 3])], 0.1, 100)
    found = []
    probe = batch.probe.with_hook("encoder.2.self_attention.heads", lambda name, x: found.append(x) or x)
    model.encode(batch.source, probe)
    output = found[0][:, 2][batch.roles & PRONOUN > 0]
    assert output[:, 0::4].mean(dim=1).min() > 1 and output[:, 1::4].mean(dim=1).max() < -1


@pytest.mark.parametrize("longest", [20, 256])
def test_every_pair_comes_once_in_an_epoch_and_finds_room(longest):
    examples, _ = random_examples(200, longest)
    batcher, drawn = Batcher(examples, build()), []
    while len(drawn) < 400:
        drawn += (pairs := batcher.draw(len(drawn), 512))
        assert (batcher.batches(pairs)[0].labels >= 0).sum() == examples.lengths[pairs, 1].sum()
    assert sorted(drawn[:200]) == sorted(drawn[200:400]) == list(range(200)) and drawn[:200] != drawn[200:400]


@pytest.mark.parametrize(("wrap", "error"), [(lambda model: model, 1e-4), (InBf16, 0.05)])
def test_accumulated_parts_give_the_whole_batchs_gradient(wrap, error):
    model, (examples, _) = build("ours"), random_examples(30)
    batcher = Batcher(examples, model)
    step(wrap(model), [batcher.batches(list(range(first, first + 10)))[0] for first in (0, 10, 20)])
    parts = gradient(model)
    step(model, [batcher.padded(list(range(30)))])
    assert (parts - gradient(model)).norm() < error * parts.norm()


def moves(make_peer, settings):
    """How far three steps on the same gradients move each weight: by our optimiser, and by a peer."""
    ours = build("ours")
    start, theirs = copy.deepcopy(ours.state_dict()), copy.deepcopy(ours)
    optimizer, peer = Optimizer(ours, settings), make_peer(dict(theirs.named_parameters()))
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        optimizer.step()
        peer.step()
    return ({name: w - start[name] for name, w in model.state_dict().items()} for model in (ours, theirs))


def test_our_adamw_is_torchs():
    def peer(weights):
        decays = {name: 0.1 * (w.ndim == 2) for name, w in weights.items()} | {"embedding": 0.5}
        groups = [{"params": [w], "weight_decay": decays[name]} for name, w in weights.items()]
        return torch.optim.AdamW(groups, 0.005, betas=(0.9, 0.98), eps=1e-9)

    close(*moves(peer, replace(SETTINGS, muon_learning_rate=0, embedding_weight_decay=0.5)), atol=1e-6)


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon to compare with")
@pytest.mark.parametrize("plain", ["", "1"])
def test_our_muon_is_torchs(plain, monkeypatch):
    """torch's Muon takes one set of coefficients for all its rounds, so ours is given the same."""
    monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
    monkeypatch.setattr("translator.training.optimizer.NEWTON_SCHULZ", [(3.4445, -4.775, 2.0315)] * 5)

    def peer(weights):
        matrices = [w for name, w in weights.items() if ".layers." in name and w.ndim == 2]
        return torch.optim.Muon(matrices, 0.01, weight_decay=0.1, momentum=0.9)

    ours, theirs = moves(peer, SETTINGS)
    errors = [(ours[name] - move).norm() / move.norm() for name, move in theirs.items() if move.any()]
    assert len(errors) == 32 and max(errors) < 0.05  # torch computes in bf16


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muons_direction_is_near_the_svds(shape):
    x = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    u, _, vh = torch.linalg.svd(x, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalise(x) - u @ vh, 2).max() < 0.4


def test_the_papers_schedule_is_equation_3():
    chosen = choose(TrainOptions(size="paper"), number_pairs(50), lambda width: 1e11, None)
    for step in (1, 4000, 100_000):
        expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert chosen.adam_learning_rate * learning_rate_schedule(chosen, step, 0.5) == pytest.approx(
            expected
        )
    assert (chosen.dropout, chosen.label_smoothing, chosen.muon_learning_rate, chosen.weight_decay) == (
        0.1,
        0.1,
        0,
        0,
    )


def test_more_time_never_means_a_smaller_model_or_less_dropout_at_one_size():
    pairs = [(f"word{i} of a sentence", "a translation of that same sentence") for i in range(30_000)]
    pick = partial(choose, pairs=pairs, speed=lambda width: 2e11, init=None)
    chosens = [pick(TrainOptions(minutes=minutes)) for minutes in (0.5, 1, 3, 10, 60)]
    order = [(["tiny", "small", "base"].index(chosen.size), chosen.dropout) for chosen in chosens]
    assert order == sorted(order) and order[0] < order[-1]
    assert math.isfinite(pick(TrainOptions()).seconds)


@pytest.mark.parametrize(
    ("flags", "positions"),
    [
        ({"minutes": 10}, "rotary"),
        ({"minutes": 0.5}, "sinusoid"),
        ({"steps": 9000}, "sinusoid"),
        ({"minutes": 10, "positions": "learned"}, "learned"),
        ({"minutes": 10, "width": 12}, "sinusoid"),
    ],
)
def test_only_a_long_run_in_minutes_gets_rotary_positions(numbers, flags, positions):
    options, notes = TrainOptions(corpus=str(numbers), source="en", target="de", size="small", **flags), []
    corpus = read_pairs(options, {}, notes.append)[0]
    settings = choose(options, corpus.pairs * 30, lambda width: 5e10, None)
    assert untrained_model(options, corpus, settings, notes.append).transformer.config.positions == positions
    assert any("rotary" in note.text for note in notes) == (positions == "rotary")


def test_a_short_run_gets_a_smaller_vocabulary():
    pairs = [(f"word{i} of a sentence", "a translation of that same sentence") for i in range(90_000)]
    short, long = (
        choose(TrainOptions(steps=steps), pairs, lambda width: 5e10, None) for steps in (200, 2000)
    )
    assert 500 < short.merges < long.merges


def test_the_starter_gets_the_short_run():
    settings = choose(TrainOptions(), starter("en", "fr", "train").pairs, lambda width: 5e10, None)
    assert settings.seconds < 120 and settings.size == "small"


def test_a_short_default_run_has_one_size_on_every_machine():
    pairs = [(f"word{i} of a sentence", "a translation of that same sentence") for i in range(16_000)]
    sizes = {choose(TrainOptions(), pairs, lambda width, f=flops: f, None).size for flops in (3e10, 5e12)}
    assert sizes == {"small"}
