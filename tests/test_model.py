"""The model against plainer ways to get the same numbers, and against torch's own Transformer."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

from translator.fast.cache import Cache, decode_new_pieces
from translator.model import variants
from translator.model.attention import MultiHeadAttention, attention, causal_mask
from translator.model.config import MASKED, SIZES, Config
from translator.model.positions import sinusoids
from translator.model.probe import Probe
from translator.model.transformer import Transformer
from translator.model.variants import word_order

LAYOUTS = {
    "paper": {},
    "ours": {"norm_first": True, "bias": False, "qk_norm": True},
    "t5": {
        "norm": "rms",
        "norm_first": True,
        "positions": "relative",
        "gated": True,
        "scale_output": True,
        "score": "dot",
    },
    "marian": {"positions": "sinusoid_halves", "output_bias": True, "target_vocab_size": 30},
    "learned": {"positions": "learned", "score": "cosine"},
    "rotary": {"positions": "rotary", "norm_first": True, "qk_norm": True},
    "bare": {"positions": "none", "score": "additive", "norm": "none"},
    "rnn": {"norm_first": True, "encoder": "rnn"},
    "cnn": {"norm_first": True, "encoder": "cnn"},
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS)
close = partial(assert_close, atol=1e-4, rtol=1e-4)


def build(layout="paper", vocabulary=30):
    torch.manual_seed(0)
    config = Config(vocabulary, 2, 2, d_model=32, heads=4, d_k=8, d_ff=48, dropout=0, **LAYOUTS[layout])
    return Transformer(config).eval()


def ids(*shape):
    return torch.randint(4, 30, shape)


def test_attention_equals_a_loop_over_words():
    torch.manual_seed(0)
    q, k, v = torch.randn(1, 2, 3, 8), torch.randn(1, 2, 5, 8), torch.randn(1, 2, 5, 8)
    visible = torch.ones(3, 5, dtype=torch.bool).tril(1)
    plain = torch.zeros_like(q)
    for head in range(2):
        for i in range(3):
            seen = [j for j in range(5) if visible[i, j]]
            powers = [math.exp(q[0, head, i].dot(k[0, head, j]) / math.sqrt(8)) for j in seen]
            for j, power in zip(seen, powers, strict=True):
                plain[0, head, i] += power / sum(powers) * v[0, head, j]
    close(attention(q, k, v, torch.where(visible, 0, MASKED)), plain)


@every_layout
def test_watching_changes_nothing(layout):
    model, source, target = build(layout), ids(2, 6), ids(2, 5)
    steps = defaultdict(int)

    def count(name, value):
        steps[name.rpartition(".")[2]] += 1
        return value

    probe = Probe().with_hook("*", count)
    close(model(source, target, probe), model(source, target))
    assert steps["weights"] == (6 if model.config.encoder == "attention" else 4)


@every_layout
@pytest.mark.parametrize("window", [None, 1])
def test_cached_decoding_equals_uncached(layout, window):
    model, target, cache, probe = build(layout), ids(2, 7), Cache(), Probe(window=window)
    memory = model.encode(source := ids(2, 6))
    steps, mask = [], causal_mask(7)[None, None]
    for first, last in ((0, 1), (1, 4), (4, 5), (5, 7)):
        new = target[:, first:last], torch.arange(last).expand(2, -1), mask[:, :, first:last, :last]
        x = decode_new_pieces(model, *new, None if first else memory, source, cache, probe)
        steps.append(x.unflatten(0, (len(source), -1)))
    close(torch.cat(steps, dim=1), model.decode(target, memory, source, probe))


@every_layout
def test_padding_and_batch_mates_change_nothing(layout):
    model, source, target = build(layout), ids(2, 9), ids(2, 8)
    source[0, 4:], target[0, 5:] = 0, 0
    close(model(source, target)[0, :5], model(source[:1, :4], target[:1, :5])[0])


@every_layout
def test_no_position_sees_the_future(layout):
    model, source, target = build(layout), ids(1, 6), ids(1, 6)
    other = target.clone()
    other[0, 3] = 3
    before, after = model(source, target)[0], model(source, other)[0]
    assert before[:3].equal(after[:3]) and not before[3:].isclose(after[3:]).all(dim=1).any()


@pytest.mark.parametrize(
    "wrong",
    [{"positions": "banana"}, {"norm": None}, {"heads": 0}, {"d_k": 2.5}, {"bias": "no"}, {"dropout": 1}],
)
def test_a_config_rejects_what_it_does_not_know(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Config(30, **wrong)


@pytest.mark.parametrize("positions", ["sinusoid", "learned", "rotary", "none"])
def test_word_order_matters_unless_there_are_no_positions(positions):
    model, source, target = Transformer(replace(build().config, positions=positions)), ids(1, 6), ids(1, 4)
    assert torch.allclose(model(source, target), model(source.flip(1), target), atol=1e-4) == (
        positions == "none"
    )


def test_the_other_scores_follow_their_formulas():
    q, k = torch.randn(2, 1, 4, 3, 8)
    additive_score, (one_q, one_k) = variants.AdditiveScore(build().config), (q[0, 1, 2], k[0, 1, 0])
    for score, expected in (
        (additive_score, additive_score.w[1, :, 0].dot((one_q + one_k).tanh())),
        (variants.cosine_score, F.cosine_similarity(one_q, one_k, dim=0)),
        (variants.dot_score, one_q.dot(one_k)),
    ):
        seen = {}
        Probe().with_hook("*", seen.setdefault).attend(attention, q, k, k, torch.zeros(3, 3), score)
        close((seen["dots"][0, 1, 2, 0], seen["scaled"][0, 1, 2, 0]), (expected, expected))


def test_a_rotary_score_depends_on_the_distance_alone():
    angles = word_order.rotary_angles(torch.arange(9), 8)
    q, k = (word_order.rotate(torch.randn(8).expand(1, 1, 9, 8), angles)[0, 0] for _ in range(2))
    close((q @ k.T)[1:, 1:], (q @ k.T)[:-1, :-1])
    assert (q @ k.T)[0].std() > 0.01


def test_sinusoids_follow_the_formula():
    waves = sinusoids(torch.arange(50), 16)
    for position, i in ((0, 0), (7, 3), (49, 7)):
        angle = position / 10000 ** (2 * i / 16)
        assert waves[position, 2 * i : 2 * i + 2].tolist() == pytest.approx(
            [math.sin(angle), math.cos(angle)], abs=1e-5
        )


@torch.no_grad()
def test_the_papers_layout_matches_torchs_transformer():
    ours, theirs = build(), nn.Transformer(32, 4, 2, 2, 48, dropout=0, batch_first=True)
    theirs.encoder.norm = theirs.decoder.norm = None  # the paper has no norm after the last layer's
    for weight in ours.parameters():
        weight.add_(0.1 * torch.randn_like(weight))
    for stack in ("encoder", "decoder"):
        for our, their in zip(getattr(ours, stack).layers, getattr(theirs, stack).layers, strict=True):
            blocks = [block for block in our.children() if isinstance(block, MultiHeadAttention)]
            for block, name in zip(blocks, ("self_attn", "multihead_attn"), strict=False):
                heads, peer = block, getattr(their, name)
                peer.in_proj_weight.copy_(torch.cat([w.weight for w in (heads.w_q, heads.w_k, heads.w_v)]))
                peer.in_proj_bias.copy_(torch.cat([w.bias for w in (heads.w_q, heads.w_k, heads.w_v)]))
                peer.out_proj = heads.w_o
            their.linear1, their.linear2 = our.feed_forward.w_1, our.feed_forward.w_2
            for number in range(1, len(blocks) + 2):
                setattr(their, f"norm{number}", getattr(our, f"add_norm_{number}").norm)
    source, target = ids(2, 7), ids(2, 5)
    source[1, 4:] = 0

    def embed(pieces):
        return ours.embedding[pieces] * math.sqrt(32) + sinusoids(torch.arange(pieces.shape[1]), 32)

    expected = theirs(
        embed(source),
        embed(target),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(5),
        src_key_padding_mask=source == 0,
        memory_key_padding_mask=source == 0,
    )
    close(ours.decode(target, ours.encode(source), source), expected)


def test_it_learns_to_reverse_a_sequence():
    model = build("ours", vocabulary=12).train()
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(400):
        source = torch.randint(4, 12, (32, 5))
        logits = model(source, F.pad(source.flip(1), (1, -1), value=1))
        optimizer.zero_grad()
        F.cross_entropy(logits.mT, source.flip(1)).backward()
        optimizer.step()
    source, written = torch.randint(4, 12, (100, 5)), torch.ones(100, 1, dtype=torch.long)
    for _ in range(5):
        written = torch.cat([written, model(source, written)[:, -1:].argmax(dim=-1)], dim=1)
    assert (written[:, 1:] == source.flip(1)).all(dim=1).sum() >= 95


@pytest.mark.parametrize("size", SIZES)
def test_the_three_encoders_are_about_one_size(size):
    with torch.device("meta"):
        models = [
            Transformer(Config(1000, **SIZES[size], encoder=kind)) for kind in ("attention", "rnn", "cnn")
        ]
    counts = [sum(weight.numel() for weight in model.encoder.parameters()) for model in models]
    assert max(counts) < 1.1 * min(counts) and SIZES[size]["heads"] >= 4
