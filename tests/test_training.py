"""Training's fast paths against plain ones, and the rule that picks a recipe."""

import copy
import math
import random
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from conftest import number_pairs
from test_model import build, close, every_layout

from translator.decoding.search import pad
from translator.training import batches
from translator.training.batches import Packer, Place
from translator.training.examples import Examples
from translator.training.learner import Learner, PooledDropout
from translator.training.objective import Objective
from translator.training.optimizer import Optimizer, orthogonalise
from translator.training.ranks import Ranks
from translator.training.recipe import Recipe, choose, rate_factor
from translator.training.settings import Settings

CPU = torch.device("cpu")
RECIPE = Recipe("tiny", 0, 256, adam_rate=0.005, muon_rate=0.01, weight_decay=0.1)


def random_examples(count, longest=20):
    rng = random.Random(0)
    rows = [[*rng.choices(range(4, 30), k=rng.randint(1, longest)), 2] for _ in range(2 * count)]
    lengths = np.array([*map(len, rows)])
    starts = lengths.cumsum() - lengths
    return Examples(np.concatenate(rows), starts.reshape(-1, 2), lengths.reshape(-1, 2), {}, [], 0), rows


def plain_loss(model, rows, pairs):
    source, labels = (pad([rows[2 * pair + side] for pair in pairs], 0, CPU) for side in (0, 1))
    logits = model(source, F.pad(labels, (1, -1), value=1))
    return F.cross_entropy(logits.mT, labels, ignore_index=0, label_smoothing=0.1, reduction="sum")


@every_layout
def test_a_packed_batch_has_the_plain_loss_and_gradients(layout):
    model, (examples, rows) = build(layout), random_examples(100)
    plan = Packer(examples, 640, 0, Place()).next()
    ours, _ = Objective(model, 0.1)(batches.build(plan, examples, model.config, CPU))
    theirs = plain_loss(model, rows, plan.pairs)
    assert len(plan.pairs) > 2 * plan.rows
    close(ours, theirs)
    close(*(torch.autograd.grad(loss / 640, [*model.parameters()]) for loss in (ours, theirs)))


@pytest.mark.parametrize("longest", [20, 256])
def test_every_pair_comes_once_in_a_pass(longest):
    examples, _ = random_examples(200, longest)
    packer, taken = Packer(examples, 512, 0, place := Place()), []
    while place.cursor < 1000:
        taken += packer.next().pairs
    counts = np.bincount(taken + place.waiting)
    assert counts.sum() == place.cursor and counts.max() - counts.min() <= 1 and len(place.waiting) < 30


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05)])
def test_accumulated_parts_give_the_whole_batchs_gradient(dtype, error):
    model, (examples, rows) = build("ours"), random_examples(100)
    packer = Packer(examples, 128, 0, Place())
    plans = [packer.next() for _ in range(3)]
    gradients, _ = Learner(model, RECIPE, None, dtype, Ranks(CPU)).gradients(plans, examples)
    pairs = [pair for plan in plans for pair in plan.pairs]
    (plain_loss(model, rows, pairs) / examples.lengths[pairs, 1].sum()).backward()
    ours = torch.cat([gradient.flatten() for gradient in gradients.values()])
    theirs = torch.cat([weight.grad.flatten() for weight in model.parameters()])
    assert (ours - theirs).norm() < error * theirs.norm()


def test_our_adam_is_torchs():
    ours = build("ours")
    theirs = copy.deepcopy(ours)
    optimizer = Optimizer(ours, Recipe("tiny", 0, 1, adam_rate=0.01), torch.float32)
    peer = torch.optim.Adam(theirs.parameters(), 0.01, betas=(0.9, 0.98), eps=1e-9)
    for step in (1, 2, 3):
        for weight in theirs.parameters():
            weight.grad = torch.randn_like(weight)
        optimizer.update({name: weight.grad for name, weight in theirs.named_parameters()}, step, 1)
        peer.step()
    close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muons_direction_is_near_the_svds(shape):
    x = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    u, _, vh = torch.linalg.svd(x, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalise(x) - u @ vh, 2).max() < 0.4


def test_pooled_dropout_drops_its_share_and_varies():
    torch.manual_seed(0)
    dropout = PooledDropout((torch.rand(10_000) >= 0.2) / 0.8)
    first, second = dropout(torch.ones(30_000)), dropout(torch.ones(30_000))
    assert (first == 0).float().mean() == pytest.approx(0.2, abs=0.02) and not first.equal(second)
    assert first.mean() == pytest.approx(1, abs=0.02) and dropout.eval()(first) is first


def test_the_papers_schedule_is_equation_3():
    recipe = choose(Settings(size="paper"), number_pairs(50), lambda width: 1e11, None)
    for step in (1, 4000, 100_000):
        expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert recipe.adam_rate * rate_factor(recipe, step, 0.5) == pytest.approx(expected)
    assert (recipe.dropout, recipe.smoothing, recipe.muon_rate, recipe.weight_decay) == (0.1, 0.1, 0, 0)


def test_more_time_never_means_a_smaller_model_or_less_dropout_at_one_size():
    pairs = [(f"word{i} of a sentence", "a translation of that same sentence") for i in range(30_000)]
    pick = partial(choose, pairs=pairs, speed=lambda width: 2e11, init=None)
    recipes = [pick(Settings(minutes=minutes)) for minutes in (0.5, 1, 3, 10, 60)]
    order = [(["tiny", "small", "base"].index(recipe.size), recipe.dropout) for recipe in recipes]
    assert order == sorted(order) and order[0] < order[-1]
    assert math.isfinite(pick(Settings()).seconds)
