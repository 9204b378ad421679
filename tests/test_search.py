"""Beam search, with and without its cache, against a search that never stops early."""

import math
import random
from dataclasses import replace

import pytest
import torch
from test_inspect import tiny
from test_model import build, every_layout

from translator.decoding.engine import Engine
from translator.decoding.search import Beam, Hypothesis, beam_search
from translator.fast import decoder
from translator.model.probe import Probe


def ending(window):
    """A probe under which a random model ends its sentences, at all sorts of lengths."""

    def favour_the_end(name, logits):
        logits = (7 * logits / logits.std(dim=-1, keepdim=True)).sin() * 3
        logits[..., 2] = 2.6 + logits[..., 2] / 4
        return logits

    return Probe(window=window).with_hook("logits", favour_the_end)


@torch.no_grad()
def exhaustive_search(model, source, limit, beam, probe):
    """It runs to the limit, so it also shows that stopping early loses no better hypothesis."""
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
    return sorted(finished, key=lambda one: -one.score) or [Hypothesis(*live[0], ended=False)]


@every_layout
@pytest.mark.parametrize(("beam", "n_best", "window"), [(1, 1, None), (4, 1, None), (5, 3, 2)])
def test_search_equals_an_exhaustive_one(layout, beam, n_best, window, monkeypatch):
    model, rng, probe = build(layout), random.Random(0), ending(window)
    sources = [[*rng.choices(range(4, 30), k=rng.randint(1, 8)), 2] for _ in range(6)]
    expected = [exhaustive_search(model, source, len(source) + 6, beam, probe)[:n_best] for source in sources]
    assert len({len(best[0].ids) for best in expected}) > 1 and any(best[0].ended for best in expected)
    for plain in ("", "1"):
        monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
        beams = [Beam(beam, n_best, len(source) + 6, 2) for source in sources]
        for ours, theirs in zip(beam_search(model, sources, beams, probe), expected, strict=True):
            assert [(one.ids, one.ended) for one in ours] == [(one.ids, one.ended) for one in theirs]
            assert [one.score for one in ours] == pytest.approx([one.score for one in theirs], abs=1e-3)


@every_layout
@pytest.mark.parametrize(("hypotheses", "steps"), [(4, 1), (10, 3)])
def test_a_batch_that_is_refilled_finds_what_the_plain_search_does(layout, hypotheses, steps, monkeypatch):
    monkeypatch.setattr(decoder, "HYPOTHESES", hypotheses)
    monkeypatch.setattr(decoder, "STEPS", steps)
    model, rng, found = build(layout), random.Random(1), []
    sources = [[*rng.choices(range(4, 30), k=rng.randint(1, 12)), 2] for _ in range(20)]
    for plain in ("", "cache"):
        monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
        beams = [Beam(4, 2, len(source) + 6, 2) for source in sources]
        found.append([one.ids for best in beam_search(model, sources, beams, ending(None)) for one in best])
    assert found[0] == found[1] and len(set(map(len, found[0]))) > 2


def test_a_model_that_would_loop_or_say_nothing_does_neither():
    checkpoint = tiny().checkpoint
    for favourite in ("▁", "</s>", "a"):
        model = build("marian", len(checkpoint.tokenizer.source))
        rows = len(checkpoint.tokenizer.source)
        model.target_embedding = torch.nn.Parameter(torch.randn(rows, 32) / 30)
        names = [checkpoint.tokenizer.target.name(piece) for piece in range(rows)]
        model.output_bias = torch.nn.Parameter(torch.tensor([20.0 * (name == favourite) for name in names]))
        engine = Engine(replace(checkpoint, transformer=model))
        best = engine.search(["the dog"])[0][0]
        triples = list(zip(best.ids, best.ids[1:], best.ids[2:], strict=False))
        assert engine.text(best) and len(set(triples)) == len(triples)


def grown(beam, *steps):
    """Each step gives, for each live hypothesis, its next pieces and their probabilities."""
    for step in steps:
        beam.step([[(piece, math.log(p)) for piece, p in choices.items()] for choices in step])
    return [one.ids for one in beam.live]


def test_pruning_drops_what_is_far_behind_and_what_ends_as_a_likelier_one_does():
    first = [{5: 0.5, 6: 0.2, 7: 0.07, 8: 0.05}]
    assert grown(Beam(4, 1, 20, 2), first) == [[5], [6], [7], [8]]
    assert grown(beam := Beam(4, 1, 20, 2, margin=1.5), first) == [[5], [6], [7]]
    assert grown(beam, [{9: 1}, {9: 1}, {4: 1}]) == [[5, 9], [6, 9], [7, 4]]
    assert grown(beam, [{3: 1}, {3: 1}, {3: 1}]) == [[5, 9, 3], [7, 4, 3]]


def test_pruning_keeps_a_long_translation_that_does_better_for_each_piece_than_a_short_one():
    beam = Beam(4, 1, 40, 2, margin=1.5)
    grown(beam, [{5: 0.5}], [{2: 0.5, 6: 0.5}], *([{7 + i: 0.6}] for i in range(20)), [{2: 0.9}])
    assert [len(one.ids) for one in beam.finished] == [22, 1]


@every_layout
def test_the_cache_finds_what_the_plain_search_does_when_beams_are_pruned(layout, monkeypatch):
    monkeypatch.setattr(decoder, "HYPOTHESES", 10)
    monkeypatch.setattr(decoder, "STEPS", 3)
    model, rng, found, widths = build(layout), random.Random(2), [], set()

    class Counted(Beam):
        def step(self, choices):
            widths.add(len(self.live))
            super().step(choices)

    sources = [[*rng.choices(range(4, 30), k=rng.randint(1, 12)), 2] for _ in range(12)]
    for plain in ("", "1"):
        monkeypatch.setenv("TRANSLATOR_PLAIN", plain)
        beams = [Counted(4, 1, len(source) + 6, 2, margin=1.5) for source in sources]
        found.append([best for [best] in beam_search(model, sources, beams, ending(None))])
    assert [one.ids for one in found[0]] == [one.ids for one in found[1]] and len(widths) > 2
    assert [one.score for one in found[0]] == pytest.approx([one.score for one in found[1]], abs=1e-3)
