"""Batched, cached beam search against one that takes a sentence and a hypothesis at a time."""

import math
import random
from dataclasses import replace

import pytest
import torch
from test_inspect import tiny
from test_model import build, close, every_layout, ids

from translator.decoding.engine import Engine
from translator.decoding.packed import packed
from translator.decoding.search import Hypothesis, beam_search, top
from translator.model.probe import Probe


@torch.no_grad()
def plain_search(model, source, limit, beam, probe):
    """It never stops early, so it also shows that stopping loses no better hypothesis."""
    live, finished = [([], 0.0)], []
    for _ in range(limit):
        options = []
        for pieces, total in live:
            logits = model(torch.tensor([source]), torch.tensor([[1, *pieces]]), probe)[0, -1]
            logits[:2] = -math.inf
            gains = enumerate(logits.log_softmax(dim=0).tolist())
            options += [([*pieces, piece], total + gain) for piece, gain in gains if pieces or piece != 2]
        options = sorted(options, key=lambda option: -option[1])[:beam]
        finished += [Hypothesis(pieces[:-1], total) for pieces, total in options if pieces[-1] == 2]
        live = [option for option in options if option[0][-1] != 2]
    return sorted(finished, key=lambda hypothesis: -hypothesis.score)


def ending(layout):
    """A random model that ends its sentences at all sorts of lengths."""
    model = build(layout, vocabulary=30)
    with torch.no_grad():
        model.output = torch.nn.Parameter(torch.randn(30, 32) * (2 if layout == "t5" else 0.35))
        model.output[2] = model.decode(ids(8, 8), *model.encode(ids(8, 8))).mean(dim=(0, 1))
        model.output[2] *= 2.5 / model.output[2].square().sum()
    return model


@every_layout
@pytest.mark.parametrize(("beam", "n_best", "window"), [(1, 1, None), (4, 1, None), (5, 3, 2)])
def test_batched_search_equals_plain_search(layout, beam, n_best, window):
    model, rng, probe = ending(layout), random.Random(0), Probe(window=window)
    sources = [[*rng.choices(range(4, 30), k=rng.randint(1, 8)), 2] for _ in range(6)]
    limits = [len(source) + 6 for source in sources]
    compared = 0
    for source, limit, found in zip(
        sources, limits, beam_search(model, sources, limits, beam, n_best, probe), strict=True
    ):
        expected = plain_search(model, source, limit, beam, probe)[:n_best]
        assert [one.ids for one in found if one.ended] == [one.ids for one in expected]
        assert [one.score for one in found if one.ended] == pytest.approx(
            [one.score for one in expected], abs=1e-4
        )
        compared += len(expected)
    assert compared or beam == 1


@every_layout
def test_the_packed_model_gives_the_same_logits(layout, monkeypatch):
    monkeypatch.setattr("translator.decoding.packed.NARROWEST", 0)
    model, source, target = build(layout), ids(3, 6), ids(3, 5)
    with torch.inference_mode():
        close(packed(model)(source, target), model(source, target))


@pytest.mark.parametrize("length", [3, 1000, 5000, 32128])
def test_top_is_topk(length):
    x = torch.randn(5, 4, length, generator=torch.Generator().manual_seed(0))
    assert all(a.equal(b) for a, b in zip(top(x, 4), x.topk(min(4, length)), strict=True))


def test_a_model_that_would_loop_or_say_nothing_does_neither():
    bundle = tiny().bundle
    for favourite in ("▁", "</s>", "a"):
        model = build("marian", len(bundle.tokenizer.source))
        rows = len(bundle.tokenizer.source)
        model.target_embedding = torch.nn.Parameter(torch.randn(rows, 32) / 30)
        names = [bundle.tokenizer.target.name(piece) for piece in range(rows)]
        model.output_bias = torch.nn.Parameter(torch.tensor([20.0 * (name == favourite) for name in names]))
        engine = Engine(replace(bundle, transformer=model))
        best = engine.search(["the dog"])[0][0]
        triples = list(zip(best.ids, best.ids[1:], best.ids[2:], strict=False))
        assert engine.text(best) and len(set(triples)) == len(triples)
