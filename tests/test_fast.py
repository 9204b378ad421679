"""Each speed-up against the plain part that it replaces. Packing and the cache are in their users' tests."""

import pytest
import torch
import torch.nn.functional as F
from test_model import build, close, every_layout, ids

from translator.fast import matrices
from translator.fast.topk import blockwise_topk
from translator.fast.training import cross_entropy, pool_dropout


@pytest.fixture(autouse=True)
def forget_verdicts():
    matrices._works.cache_clear()
    yield
    matrices._works.cache_clear()


@every_layout
def test_reordered_matrices_give_the_same_logits(layout, monkeypatch):
    monkeypatch.setattr(matrices, "NARROWEST", 0)
    model, source, target = build(layout), ids(3, 6), ids(3, 5)
    if (twin := matrices.reorder_matrices(model)) is model:
        pytest.skip("oneDNN is used on x86 alone")
    with torch.inference_mode():
        close(twin(source, target), model(source, target))
    assert "reordered" in vars(twin.output_table)


@pytest.mark.parametrize("digits", [torch.bfloat16, torch.float32])
def test_a_weight_is_stored_in_fp16_only_if_it_loses_nothing(digits):
    if not matrices._works(matrices.HalfMatrix):
        pytest.skip("this build of torch has no kernels for it")
    torch.manual_seed(0)
    x, weight, bias = torch.randn(2, 3, 70), torch.randn(50, 70).to(digits).float(), torch.randn(50)
    half = matrices.HalfMatrix(weight, False)
    assert torch.allclose(F.linear(x, half, bias), F.linear(x, weight, bias), atol=1e-5)
    assert (half.packed is None) == (digits is torch.float32)


@every_layout
def test_int8_logits_are_near_the_exact_ones_whatever_else_is_in_the_batch(layout, monkeypatch):
    monkeypatch.setattr(matrices, "NARROWEST", 0)
    model, source, target = build(layout), ids(3, 6), ids(3, 5)
    if reason := matrices.why_no_int8(model):
        pytest.skip(reason)
    twin = matrices.reorder_matrices(model, int8=True)
    with torch.inference_mode():
        logits = twin(source, target), model(source, target), twin(source[:1], target[:1])
    rough, exact, alone = (x - x.mean(dim=-1, keepdim=True) for x in logits)  # softmax ignores a shift
    assert 1e-4 < (rough - exact).norm() / exact.norm() < 0.1
    assert (alone - rough[:1]).norm() < 0.5 * (exact[:1] - rough[:1]).norm()


@pytest.mark.parametrize("shape", [(1, 258), (3, 258), (2, 5, 30)])
@pytest.mark.parametrize("kind", [matrices.Int7Matrix, matrices.OneDnnInt7Matrix])
@pytest.mark.parametrize("signed", [True, False])
def test_int8_takes_any_width(shape, kind, signed):
    if not matrices._works(kind):
        pytest.skip("this build of torch has no kernels for it")
    torch.manual_seed(0)
    x, weight = torch.randn(shape), torch.randn(10, shape[-1])
    x, rounded = x if signed else x.relu(), kind(weight, False)
    rounded.signed, exact = signed, F.linear(x, weight)
    assert (F.linear(x, rounded) - exact).norm() < 0.05 * exact.norm()


def test_a_missing_private_operator_leaves_the_plain_model(monkeypatch):
    monkeypatch.setattr(matrices, "NARROWEST", 0)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert matrices.reorder_matrices(model := build()) is model


@pytest.mark.parametrize("length", [4, 1000, 5000, 32128])
def test_blockwise_topk_is_topk(length):
    x = torch.randn(20, length, generator=torch.Generator().manual_seed(0))
    assert all(a.equal(b) for a, b in zip(blockwise_topk(x, 4), x.topk(4), strict=True))


@pytest.mark.parametrize("options", [{"label_smoothing": 0.1, "reduction": "sum"}, {"reduction": "mean"}])
def test_our_cross_entropy_is_torchs(options):
    torch.manual_seed(0)
    logits, labels = torch.randn(9, 30, requires_grad=True), ids(9).index_fill(0, torch.tensor(4), -100)
    losses = [function(logits, labels, **options) for function in (cross_entropy, F.cross_entropy)]
    close(*losses)
    close(*(torch.autograd.grad(loss / 3, logits) for loss in losses))


def test_pooled_dropout_drops_its_share_and_varies():
    pool_dropout(model := torch.nn.Sequential(torch.nn.Dropout(0.2)), 0.2, torch.float32, torch.Generator())
    first, second = model(torch.ones(30_000)), model(torch.ones(30_000))
    assert (first == 0).float().mean() == pytest.approx(0.2, abs=0.02) and not first.equal(second)
    assert first.mean() == pytest.approx(1, abs=0.02) and model.eval()(first).equal(first)
    assert type(model[0]) is not torch.nn.Dropout


def test_a_large_int8_product_taken_in_parts_is_the_same(monkeypatch):
    if not matrices._works(matrices.Int7Matrix):
        pytest.skip("this build of torch has no kernels for it")
    torch.manual_seed(0)
    x, weight, bias = torch.randn(3, 7, 40), matrices.Int7Matrix(torch.randn(10, 40), False), torch.randn(10)
    whole = F.linear(x, weight, bias)
    monkeypatch.setattr(matrices, "LARGEST_PRODUCT", 45)
    assert F.linear(x, weight, bias).equal(whole)
