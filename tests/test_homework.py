"""Each wrong answer gets just the findings that name its bugs, and each right one passes."""

import inspect
import textwrap
import tomllib
from pathlib import Path

import pytest

from translator.course.exercises import EXERCISES
from translator.course.exercises.grading import grade
from translator.decoding.search import beam_step
from translator.model import attention, layers, positions

IMPORTS = "import heapq, math, numpy, torch\nimport torch.nn.functional as F\nfrom torch import Tensor\n"
SIGNATURES = {
    "attention": "q, k, v, mask",
    "split_heads": "x, heads",
    "join_heads": "x",
    "causal_mask": "n",
    "sinusoids": "positions, d",
    "add_and_norm": "x, sublayer, norm, norm_first",
    "layer_norm": "x, gain, bias, eps",
    "beam_step": "totals, choices, width",
}
# Each answer's body may use these.
PRELUDES = {
    "attention": "B, h, Q, d = q.shape; K = k.shape[2]; dots = q @ k.mT; s = dots / d**0.5",
    "split_heads": "B, n, _ = x.shape",
    "join_heads": "B, h, n, d = x.shape",
    "sinusoids": "i = torch.arange(d // 2); p = positions[:, None]\n"
    "def mix(a, b): return torch.stack([a, b], -1).flatten(1)\n"
    "def waves(a): return mix(a.sin(), a.cos())",
    "layer_norm": "b = 0 if bias is None else bias; c = x - x.mean(-1, keepdim=True)\n"
    "var = x.var(-1, correction=0, keepdim=True)",
    "beam_step": "found = [(t + p, i, piece) for i, t in enumerate(totals) for piece, p in choices[i]]",
}
OTHER_HALF = {"split_heads": attention.join_heads, "join_heads": attention.split_heads}
BLIND = tomllib.loads((Path(__file__).parent / "data" / "blind_answers.toml").read_text("utf-8"))

LOOPS = """\
out = torch.zeros_like(q)
for b in range(B):
    for head in range(h):
        for i in range(Q):
            row = torch.stack([q[b, head, i] @ key for key in k[b, head]]) / math.sqrt(d) + mask[b, head, i]
            row = (row - row.max()).exp()
            out[b, head, i] = row / row.sum() @ v[b, head]
return out"""

# A body, and the names of its findings.
ANSWERS = {
    "attention": {
        LOOPS: "",
        "return torch.einsum('bhqk,bhkd->bhqd', (torch.einsum('bhqd,bhkd->bhqk', q, k) / d**0.5 + mask).softmax(3), v)": "",  # noqa: E501
        "return F.scaled_dot_product_attention(q, k, v, attn_mask=mask)": "",
        "return F.scaled_dot_product_attention(q, k, v, attn_mask=mask == 0)": "",
        "return s.masked_fill(mask < 0, -math.inf).softmax(-1) @ v": "",
        "return s.masked_fill(mask != 0, -1e4).softmax(-1) @ v": "",
        "return ((dots + mask) / d**0.5).softmax(-1) @ v": "",
        "e = (s + mask).double().exp(); return (e / e.sum(-1, keepdim=True) @ v.double()).float()": "",
        "s += mask; return s.log_softmax(-1).exp() @ v": "",
        "s = s + mask; e = (s - s.amax(-1, keepdim=True).detach()).exp(); return e @ v / e.sum(-1)[..., None]": "",
        "w = s.softmax(-1) * (mask == 0); return w / w.sum(-1, keepdim=True) @ v": "",
        "return (s + mask).softmax(-2) @ v": "wrong-axis",
        "return (s + mask).softmax(1) @ v": "wrong-axis",
        "return F.softmax(s + mask) @ v": "wrong-axis",
        "return (s + mask).softmax(0) @ v": "wrong-axis",
        "return s.masked_fill(mask < 0, -math.inf).softmax(1) @ v": "wrong-axis",
        "return (s + mask).double().softmax(1).float() @ v": "wrong-axis",
        "return (dots + mask).softmax(-1) @ v": "no-scaling",
        "return (dots / d + mask).softmax(-1) @ v": "no-square-root",
        "return (dots * d**0.5 + mask).softmax(-1) @ v": "scale-multiplied",
        "return (dots / (h * d) ** 0.5 + mask).softmax(-1) @ v": "wrong-d-model",
        "return (dots / K**0.5 + mask).softmax(-1) @ v": "wrong-d-length",
        "return (dots / Q**0.5 + mask).softmax(-1) @ v": "wrong-d-length",
        "return (dots / 8 + mask).softmax(-1) @ v": "wrong-d",
        "return (dots / 2 + mask).softmax(-1) @ v": "wrong-d",
        "return (dots / (d / 2) + mask).softmax(-1) @ v": "wrong-d",
        "return (dots / math.isqrt(d) + mask).softmax(-1) @ v": "wrong-d",
        "return (dots + mask).softmax(-1) @ v / d**0.5": "scaled-after-softmax",
        "return s.softmax(-1) @ v": "mask-ignored",
        "s.masked_fill(mask < 0, -1e9); return s.softmax(-1) @ v": "mask-ignored",
        "return (s.softmax(-1) + mask) @ v": "mask-after-softmax",
        "return s.softmax(-1).masked_fill(mask < 0, 0) @ v": "mask-after-softmax",
        "return s.softmax(-1).masked_fill(mask < 0, -math.inf) @ v": "mask-after-softmax",
        "return (s.softmax(-1) * mask) @ v": "mask-after-softmax",
        "return (s * mask).softmax(-1) @ v": "mask-multiplied",
        "return (s * (mask == 0)).softmax(-1) @ v": "mask-multiplied",
        "return s.masked_fill(mask == 0, -1e9).softmax(-1) @ v": "mask-inverted",
        "return s.masked_fill(mask == 0, -math.inf).softmax(-1) @ v": "mask-inverted",
        "return (s - mask).softmax(-1) @ v": "mask-inverted",
        "return (s + mask[0]).softmax(-1) @ v": "mask-partly-used",
        "return F.scaled_dot_product_attention(q, k, v, is_causal=True)": "always-causal",
        "return (s + mask.clamp(min=-2)).softmax(-1) @ v": "mask-wrong",
        "return (s + mask.mT).softmax(-1) @ v": "mask-transposed needs-equal-lengths",
        "return s @ v": "no-softmax mask-ignored",
        "return (s + mask) @ v": "no-softmax",
        "return (s + mask).sigmoid() @ v": "not-softmax",
        "return (s + mask).log_softmax(-1) @ v": "not-softmax",
        "return (s + mask).softmax(-1).softmax(-1) @ v": "softmax-twice",
        "return (s + mask).softmax(-1) @ k": "wrong-operand",
        "return (q @ k.reshape(B, h, d, K) / d**0.5 + mask).softmax(-1) @ v": "reshape-for-transpose",
        "return (k @ q.mT / d**0.5 + mask).softmax(-1) @ v": "queries-and-keys-swapped needs-equal-lengths",
        "return ((s + mask).softmax(-1) @ v).detach()": "no-gradient",
        "return (s + mask).softmax(-1).detach() @ v": "no-gradient",
        "return (s + mask).softmax(-1) @ v.data": "no-gradient",
        "return torch.from_numpy((s + mask).softmax(-1).numpy() @ v.numpy())": "no-gradient",
        "e = (s + mask).exp(); e /= e.sum(-1, keepdim=True); return e @ v": "no-gradient",
        "e = (s + mask).double().exp(); return (e / e.sum(-1, keepdim=True).detach()).float() @ v": "wrong-gradient",
        "q /= d**0.5; return (q @ k.mT + mask).softmax(-1) @ v": "changes-input",
        "mask += s; return mask.softmax(-1) @ v": "changes-input",
        "e = (s + mask).exp(); return e / e.sum(-1, keepdim=True) @ v": "",
        "return (s.clamp(-30, 30) + mask).softmax(-1) @ v": "large-scores",
        "return ((s + mask).softmax(-1) @ v).reshape(k.shape)": "needs-equal-lengths",
        "return (s[:1] + mask[:1]).softmax(-1) @ v[:1]": "needs-batch-of-one",
        "return (s[0] + mask[0]).softmax(-1) @ v": "needs-batch-of-one",
        "return ((s + mask).softmax(-1) @ v).squeeze()": "wrong-shape",
        "return ((s + mask).softmax(-1) @ v).transpose(1, 2)": "wrong-shape",
        "w = (s + mask).softmax(-1); return w @ v, w": "returns-tuple",
        "w = (s + mask).softmax(-1); return w, w @ v": "returns-tuple",
        "return (s + mask).softmax(-1)": "returns-weights",
        "return (s + mask).double().softmax(-1) @ v.double()": "wrong-dtype",
        "return ((s + mask).softmax(-1) @ v).tolist()": "not-a-tensor",
        "(s + mask).softmax(-1) @ v": "returns-nothing",
        "return F.dropout((s + mask).softmax(-1), 0.1) @ v": "not-repeatable",
        "return (s + mask).softmax(-1) @ v + q": "wrong-values",
        "return (s + mask).softmax(-1) @ v / K": "weights-not-normalised",
        "return (s.abs() + mask).softmax(-1) @ v": "wrong-values",
        "return (s + (1 - mask) * -1e9).softmax(-1) @ v": "mask-misread",
        "return (s + mask).bfloat16().softmax(-1).float() @ v": "imprecise",
        "e = (s + mask - s.max()).exp(); return e / e.sum(-1, keepdim=True) @ v": "",
        "return ((s + mask).softmax(-1).flatten(0, 1) @ v.view(B * h, K, d)).view(q.shape)": "not-contiguous",
        "return q @ k": "crashes",
        "return (dots + mask).softmax(-2) @ v": "no-scaling wrong-axis",
        "return (dots / d).softmax(-1) @ v": "no-square-root mask-ignored",
        "return (dots / 8 + mask).softmax(-2) @ v": "wrong-d wrong-axis",
        "return dots.softmax(-2) @ v": "no-scaling wrong-axis mask-ignored",
        "return ((dots / K**0.5).softmax(-1) + mask) @ v": "wrong-d-length mask-after-softmax",
        "return (s.softmax(-2) * (mask == 0)) @ v": "wrong-axis mask-after-softmax",
        "return (s.softmax(-1) @ v).detach()": "mask-ignored no-gradient",
        "w = (dots + mask).softmax(-1); return w @ v, w": "returns-tuple no-scaling",
        "return (dots + mask).softmax(-1)": "returns-weights no-scaling",
        "e = (dots + mask).exp(); return e / e.sum(-1, keepdim=True) @ v": "no-scaling",
    },
    "split_heads": {
        "return torch.stack(x.chunk(heads, -1), 1)": "",
        "return x.view(B, n, heads, -1).permute(0, 2, 1, 3).contiguous()": "",
        "return x.view(B, heads, n, -1)": "split-mixes-positions",
        "return x.view(B, n, heads, -1)": "split-axes-order",
        "return x.view(B, n, -1, heads).permute(0, 3, 1, 2)": "split-interleaved",
        "return x.view(B, n, 2, -1).transpose(1, 2)": "wrong-shape",
        "return x.view(B, n, heads, -1).transpose(1, 2).detach()": "no-gradient",
    },
    "join_heads": {
        "return torch.cat(x.unbind(1), -1)": "",
        "return x.reshape(B, n, -1)": "join-mixes-positions",
        "return x.permute(0, 2, 3, 1).flatten(2)": "join-interleaved",
        "return x.mean(1)": "join-adds-heads",
        "return x.transpose(1, 2).view(B, n, -1)": "not-contiguous",
    },
    "causal_mask": {
        "return torch.full((n, n), -math.inf).triu(1)": "",
        "return torch.ones(n, n).tril().log()": "",
        "return torch.tensor([[-1e9 if j > i else 0 for j in range(n)] for i in range(n)])": "",
        "return (1 - torch.ones(n, n).tril()) * torch.finfo().min": "",
        "return torch.full((n, n), -1e9).triu()": "hides-itself",
        "return torch.full((n, n), -1e9).triu(2)": "sees-one-ahead",
        "return torch.full((n, n), -1e9).tril(-1)": "hides-the-past",
        "return torch.full((n, n), -math.inf).tril()": "mask-inverted",
        "return torch.zeros(n, n)": "hides-nothing",
        "return torch.ones(n, n).tril()": "ones-and-zeros",
        "return torch.ones(n, n).triu(1).bool()": "ones-and-zeros",
        "return torch.ones(n, n).triu(1) * -math.inf": "nan",
        "return torch.full((n, n), 1e9).triu(1)": "wrong-sign",
        "return torch.full((n, n), -1e-9).triu(1)": "mask-too-weak",
        "return torch.full((n, n), -10.0).triu()": "hides-itself mask-too-weak",
        "return torch.full((1, n, n), -1e9).triu(1)": "wrong-shape",
        "return torch.full((100, 100), -1e9).triu(1)[:n, :n]": "wrong-shape",
    },
    "sinusoids": {
        "return waves(p * torch.exp(-math.log(10000) * 2 * i / d))": "",
        "return waves(p.double() / 10000 ** (2 * i.double() / d))": "",
        "return torch.tensor([[math.sin(at / 1e4 ** (j // 2 * 2 / d) + j % 2 * math.pi / 2) for j in range(d)]\n"
        "    for at in positions.tolist()])": "",
        "return waves(p / 10000 ** (i / d))": "exponent-halved",
        "return waves(p / 10000 ** (4 * i / d))": "exponent-doubled",
        "return waves(p * 10000 ** (2 * i / d))": "frequencies-rise",
        "return waves(p / 10000 ** (2 * i // d))": "one-frequency",
        "return waves(p / 1000 ** (2 * i / d))": "wrong-base",
        "return waves((p + 1) / 10000 ** (2 * i / d))": "positions-shifted",
        "return waves(torch.arange(len(p))[:, None] / 10000 ** (2 * i / d))": "positions-ignored",
        "a = p / 10000 ** (2 * i / d); return mix(a.cos(), a.sin())": "sin-cos-swapped",
        "a = p / 10000 ** (i / d); return torch.cat([a.sin(), a.cos()], 1)": "exponent-halved not-interleaved",
        "return mix((p / 1e4 ** (2 * i / d)).sin(), (p / 1e4 ** ((2 * i + 1) / d)).cos())": "pairs-differ",
        "return waves(p / 10000 ** (2 * i / d)).T": "wrong-shape",
        "return waves(p / 10000 ** (2 * i / d)).numpy()": "not-a-tensor",
    },
    "add_and_norm": {
        "total = x + sublayer(norm(x) if norm_first else x); return total if norm_first else norm(total)": "",
        "return norm(x + sublayer(x))": "wrong-order",
        "return norm(x + sublayer(x)) if norm_first else x + sublayer(norm(x))": "wrong-order",
        "return sublayer(norm(x)) if norm_first else norm(sublayer(x))": "no-residual",
        "return x + sublayer(x)": "no-norm",
        "return x + sublayer(norm(x)) if norm_first else x + norm(sublayer(x))": "norm-on-output",
        "return norm(x) + sublayer(norm(x)) if norm_first else norm(x + sublayer(x))": "norm-on-residual",
        "return x + sublayer(norm(x)) if norm_first else F.layer_norm(x + sublayer(x), x.shape[-1:])": "own-norm",
        "x += sublayer(norm(x) if norm_first else x); return x if norm_first else norm(x)": "changes-input",
        "y = x.detach() + sublayer(norm(x) if norm_first else x); return y if norm_first else norm(y)": "wrong-gradient",  # noqa: E501
    },
    "layer_norm": {
        "return gain * c * torch.rsqrt(var + eps) + b": "",
        "return gain * c / (x.var(-1, keepdim=True) + eps).sqrt() + b": "unbiased-variance",
        "return gain * c / (x.std(-1, keepdim=True) + eps) + b": "unbiased-variance eps-outside-root",
        "return gain * c / (var + eps) + b": "no-square-root",
        "return gain * c / var.sqrt() + b": "no-eps",
        "return F.layer_norm(x, gain.shape, gain, bias)": "fixed-eps",
        "return gain * F.layer_norm(x, x.shape[1:], eps=eps) + b": "wrong-axis",
        "return gain * c / (var + eps).sqrt()": "no-bias",
        "return gain * c / (var + eps).sqrt() + bias": "crashes",
    },
    "beam_step": {
        "return heapq.nlargest(width, found)": "",
        "return [list(one) for one in sorted(found, key=lambda one: -one[0])[:width]]": "",
        "best = torch.tensor([one[0] for one in found]).topk(min(width, len(found)))\n"
        "return [(total, *found[i][1:]) for total, i in zip(best.values.tolist(), best.indices.tolist())]": "",
        "best = heapq.nlargest(width, [(math.exp(t), i, piece) for t, i, piece in found])\n"
        "return [(math.log(p), i, piece) for p, i, piece in best]": "",
        "return sorted(found)[:width]": "keeps-worst",
        "return sorted(found)[-width:]": "wrong-order",
        "return found[:width]": "not-ranked",
        "return sorted(found, reverse=True)": "keeps-too-many",
        "return sorted(found, reverse=True)[: len(totals)][:width]": "keeps-too-few",
        "return heapq.nlargest(width, [(t + choices[i][0][1], i, choices[i][0][0]) for i, t in enumerate(totals)])": "one-per-parent",  # noqa: E501
        "return heapq.nlargest(width, [(t - totals[i], i, piece) for t, i, piece in found])": "forgets-total",
        "return heapq.nlargest(width, [(t, piece, i) for t, i, piece in found])": "fields-swapped",
        "return sorted((t - totals[i], i, piece) for t, i, piece in found)[:width]": "forgets-total keeps-worst",
        "return heapq.nlargest(width, {one[0]: one for one in found}.values())": "wrong-values",
        "return heapq.nlargest(width, [one[::2] for one in found])": "wrong-return",
        "return [sorted(found, reverse=True)[i] for i in range(width)]": "crashes",
    },
}


def graded(tmp_path, source):
    (path := tmp_path / "answer.py").write_text(source, "utf-8")
    return grade(str(path))


def names(result):
    return sorted(finding.name for finding in result.findings)


def answer(function, body):
    other = inspect.getsource(OTHER_HALF[function]) if function in OTHER_HALF else ""
    lines = textwrap.indent(f"{PRELUDES.get(function, '')}\n{body}", "    ")
    return f"{IMPORTS}{other}\ndef {function}({SIGNATURES[function]}):\n{lines}\n"


@pytest.mark.parametrize(
    ("function", "body", "expected"),
    [(function, *item) for function, bodies in ANSWERS.items() for item in bodies.items()],
)
def test_an_answer_gets_the_findings_that_name_its_bugs(tmp_path, function, body, expected):
    result = graded(tmp_path, answer(function, body))
    assert names(result) == sorted(expected.split()), result.findings
    assert result.passed == (not expected)


def test_the_shipped_code_passes_every_exercise_in_one_file(tmp_path):
    parts = [attention.attention, attention.split_heads, attention.join_heads, attention.causal_mask]
    parts += [positions.sinusoids, layers.add_and_norm, layers.layer_norm, beam_step]
    heading = f"from __future__ import annotations\n{IMPORTS}from translator.model.config import MASKED\n"
    result = graded(tmp_path, heading + "\n".join(map(inspect.getsource, parts)))
    assert (result.passed, result.notes) == (True, [])
    assert result.exercises == [one.name for one in EXERCISES]


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda one: one.name)
def test_an_untouched_stub_says_so(tmp_path, exercise):
    result = graded(tmp_path, exercise.stub)
    assert result.exercises == [exercise.name]
    assert names(result) == ["not-written"] * len(exercise.functions)


def test_torchs_function_under_our_name_is_an_answer_but_a_mere_import_is_not(tmp_path):
    source = "from torch.nn.functional import layer_norm, scaled_dot_product_attention as attention"
    result = graded(tmp_path, source)
    assert result.passed and result.exercises == ["attention"]


def test_an_example_holds_the_learners_own_numbers(tmp_path):
    (finding,) = graded(tmp_path, answer("attention", "return (dots / d + mask).softmax(-1) @ v")).findings
    assert "d_k = 4, a dot product of 6 should become 3, but becomes 1.5" in finding.message
    (finding,) = graded(tmp_path, answer("split_heads", "return x.view(B, heads, n, -1)")).findings
    assert "[4, 5, 6, 7], result[0, 0, 1] should be [4, 5], but is [2, 3]" in finding.message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return s.masked_fill(mask < 0, -1e9).softmax(-1) @ v", "t5-small"),
        ("e = (s + mask).exp(); return e / e.sum(-1, keepdim=True) @ v", "overflows"),
        ("e = (s + mask).exp(); return (e / e.sum(-1, keepdim=True)).nan_to_num() @ v", "overflows"),
        ("e = (s + mask).exp(); assert e.isfinite().all(); return e @ v / e.sum(-1)[..., None]", "overflows"),
        ("e = (s + mask - s.max()).exp(); return e / e.sum(-1, keepdim=True) @ v", "underflows"),
    ],
)
def test_a_form_that_is_right_within_limits_passes_with_a_note(tmp_path, body, words):
    result = graded(tmp_path, answer("attention", body))
    (note,) = result.notes
    assert result.passed and words in note


@pytest.mark.parametrize("name", BLIND)
def test_an_answer_written_without_sight_of_the_checks_is_graded_rightly(tmp_path, name):
    heading = f"{IMPORTS}import numpy as np\nfrom torch import nn\n"
    result, expected = graded(tmp_path, heading + BLIND[name]["code"]), BLIND[name].get("findings", [])
    assert names(result) == sorted(expected), result.findings
    assert result.passed == ("bug" not in BLIND[name])


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("def attention(q, k, v, mask)\n    pass", "syntax-error", "line 1: def attention"),
        ("def atention(q, k, v, mask): ...", "no-exercise", "Should atention be called attention?"),
        ("from translator.model.attention import attention", "no-exercise", "defines none"),
        ("", "no-exercise", "defines none"),
        ("def attention(q, k, v): ...", "wrong-arguments", "4 arguments"),
        ("def attention(q, k, v, mask):\n    return q @ k", "crashes", "line 2: return q @ k"),
        ("def attention(q, k, v, mask):\n    return torch.zeros(3)", "crashes", "q of shape (2, 3, 5, 4)"),
        ("import sys\nsys.exit(0)", "exits", "line 2"),
        (f"{IMPORTS}{inspect.getsource(attention.split_heads)}", "not-written", "join_heads"),
    ],
)
def test_a_file_that_cannot_be_graded_says_why(tmp_path, source, name, words):
    (finding,) = graded(tmp_path, source).findings
    assert finding.name == name and words in finding.message
