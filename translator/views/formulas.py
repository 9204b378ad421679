"""What each part of this model computes: its equations, and a sentence in English and in Chinese.

Every view takes them from here. In an equation, _{a} is a subscript, ^{a} a superscript, and [a|b] a fraction.
"""

import re
from dataclasses import dataclass
from typing import Literal

from translator.inspection.focus import Focus
from translator.inspection.questions.explain import Explanation
from translator.model.config import Config


@dataclass(frozen=True)
class Formula:
    equations: list[str]
    en: str = ""
    zh: str = ""
    verified: bool = True


UNVERIFIED = Formula(
    [],
    "Our formula does not give this code's numbers, so only what goes in and what comes out is shown.",
    "我们的公式算不出这份代码的数值，所以这里只显示输入和结果。",
    verified=False,
)


def formulas(focus: Focus, layer: int | None = None) -> dict[str, Formula]:
    """Each part's formula, or UNVERIFIED if it does not give the model's numbers in `layer` (by default, in all)."""
    config, stack = focus.config, focus.stack

    def if_holds(formula: Formula, where: str, *parts: str, layer: int | None = layer) -> Formula:
        return formula if all(focus.holds(part, where, layer) for part in parts) else UNVERIFIED

    scale = f" · √{config.d_model}" if config.scale_embeddings else ""
    embedding = Formula([f"x = E(piece){scale}{' + PE(pos)' if focus.adds_positions else ''}"])
    output = f"[x|√{config.d_model}]" if config.scale_output else "x"
    output += f" {'E' if config.tied_output else 'W'}^{{T}}{' + b' if config.output_bias else ''}"
    norm_is_ours = focus.holds("norm", stack, layer) and focus.holds("last_norm", stack)
    # In a model that should have no norm, our formula has no place for a norm of the code's own.
    residual = _residual(config, norm_is_ours) if norm_is_ours or config.norm != "none" else UNVERIFIED
    return {
        "embedding": if_holds(embedding, stack, "embedding", layer=None),
        "positions": if_holds(_positions(config, focus.positions), stack, "positions", layer=None),
        "projections": if_holds(_projections(focus), focus.kind, "projections"),
        "attention": if_holds(score_formula(focus), focus.kind, "weights", "weighted_sum"),
        "weighted_sum": if_holds(Formula(["z = Σ_{j} w_{j} v_{j}"]), focus.kind, "weighted_sum"),
        "residual": if_holds(residual, stack, "residual"),
        "norm": _norm(config) if norm_is_ours else UNVERIFIED,
        "feed_forward": if_holds(_feed_forward(config), stack, "feed_forward"),
        "mixer": if_holds(_mixer(config), stack, "mixer"),
        "linear": if_holds(Formula([f"logits = {output}"]), "decoder", "linear", layer=None),
        "softmax": Formula(["p(piece) = [exp(logit_{piece})|Σ_{j} exp(logit_{j})]", "loss = −ln p(piece)"]),
        "search": Formula(["score = [ln p_{1} + … + ln p_{n}|n]"]),
    }


def step_titles(focus: Focus, found: Explanation) -> dict[str, str]:
    """A label for each step of one head's arithmetic that was verified."""
    config, titles = focus.config, {}
    if found.bias is not None:
        titles["dots"] = {"cosine": "cos(q, k)", "additive": "w · tanh(q + k)"}.get(config.score, "q · k")
        if config.score == "scaled":
            titles["scaled"] = f"÷ √{config.d_k}"
        if found.bias.any():
            titles["scores"] = "+ bias"
        titles["weights"] = "softmax"
    if "weighted_sum" in found.verified:
        titles["z"] = "z = Σ w v"
    if "output" in found.verified:
        titles["output"] = f"Concat(z) W^{{O}}{' + b' if config.bias else ''}"
    return titles


def inline(equation: str) -> str:
    """An equation on one line of a terminal."""
    text = re.sub(r"([_^])\{(\w+)\}", r"\1\2", equation.replace("^{T}", "ᵀ"))
    return re.sub(r"\[(.+?)\|(.+?)\]", r"\1/\2", text).replace("{", "(").replace("}", ")")


def norm_place(config: Config) -> Literal["pre", "post", "none"]:
    return "none" if config.norm == "none" else "pre" if config.norm_first else "post"


def _positions(config: Config, kind: str) -> Formula:
    angle = f"[pos|10000^{{2i/{config.d_model}}}]"
    sine, cosine = ("2i", "2i + 1") if kind == "sinusoid" else ("i", f"i + {config.d_model // 2}")
    waves = Formula(
        [f"PE(pos, {sine}) = sin({angle})", f"PE(pos, {cosine}) = cos({angle})"],
        "Sine waves of many speeds are added to the embedding, to mark its position.",
        "每个位置有一组快慢不同的波形，加到嵌入上。",
    )
    return {
        "learned": Formula(
            ["PE(pos) = P_{pos}"],
            "A learnt vector for its position is added to the embedding.",
            "这个模型为每个位置学了一个向量，加到嵌入上。",
        ),
        "rotary": Formula(
            [f"angle(pos, i) = [pos|10000^{{2i/{config.d_k}}}]"],
            "This model adds no position to the embedding: it turns each pair i of numbers in q and k by an angle.",
            "这个模型不给嵌入加位置，而是把 q 和 k 中的第 i 对数旋转一个角度，位置越靠后角度越大。",
        ),
        "relative": Formula(
            ["bias = B_{head}(bucket(pos_{key} − pos_{query}))"],
            "This model adds no position to the embedding: its self-attention has a learnt bias for each distance.",
            "这个模型不给嵌入加位置，而是每个头按键与查询的距离，给分数加上一个学到的数。",
        ),
        "none": Formula([], "No position is added to the embedding.", "这里没有给嵌入加任何位置信息。"),
    }.get(kind, waves)


def _projections(focus: Focus) -> Formula:
    equations = []
    for name in "QKV":
        term = f"{'m' if focus.kind == 'cross' and name != 'Q' else 'x'} W^{{{name}}}"
        if focus.config.bias:
            term += f" + b^{{{name}}}"
        if focus.config.qk_norm and name != "V":
            term = f"LayerNorm({term})"
        if focus.positions == "rotary" and focus.kind != "cross" and name != "V":
            term = f"rotate({term})"
        equations.append(f"{name.lower()} = {term}")
    return Formula(equations)


def score_formula(focus: Focus) -> Formula:
    """Equation 1, as this kind of block computes it."""
    root = f"√{focus.config.d_k}"
    score, en, zh = {
        "scaled": (
            f"[QK^{{T}}|{root}]",
            f"q·k says how well a key fits the query. Dividing by {root} keeps an untrained model's scores small.",
            f"q·k 表示每个键与查询有多匹配。除以 {root}，分数就不会随头的宽度增大。",
        ),
        "dot": (
            "QK^{T}",
            "q·k says how well a key fits the query. Unlike the paper, this model does not divide it.",
            "q·k 表示每个键与查询有多匹配。与论文不同，这个模型不做缩放。",
        ),
        "cosine": (
            "cos(Q, K)",
            "The score is the cosine of the angle between q and k. It lies from −1 to 1, so weights can't be sharp.",
            "分数是 q 与 k 夹角的余弦，取值在 −1 到 1 之间，所以权重不会很集中。",
        ),
        "additive": (
            "w·tanh(Q + K)",
            "In place of the paper's q·k, a tiny network with a learnt vector w says how well a key fits the query.",
            "这个模型不用论文的 q·k，而是由一个带可学习向量 w 的小网络给出每个键与查询的匹配程度。",
        ),
    }[focus.config.score]
    if focus.positions == "relative" and focus.kind != "cross":
        score += " + bias"
    if focus.kind == "decoder" or (focus.kind == "encoder" and focus.options.window is not None):
        score += " + mask"
    return Formula([f"Z = softmax({score})V"], en, zh)


def _residual(config: Config, norm_is_ours: bool) -> Formula:
    norm = "Norm" if not norm_is_ours else "RMSNorm" if config.norm == "rms" else "LayerNorm"
    equation, en, zh = {
        "post": (
            f"{norm}(x + Sublayer(x))",
            "A norm then brings the sum back to a standard size.",
            "随后归一化把和调回标准大小。",
        ),
        "pre": (
            f"x + Sublayer({norm}(x))",
            "This model normalises the copy that the sublayer reads, where the paper normalises the sum.",
            "这个模型对子层读取的那一份做归一化，论文则是对和做归一化。",
        ),
        "none": ("x + Sublayer(x)", "This model has no norm.", "这个模型没有归一化，向量的大小不受约束。"),
    }[norm_place(config)]
    if not norm_is_ours:
        en, zh = "Norm is this code's own.", "Norm 是这份代码自己的。"
    return Formula(
        [f"x ← {equation}"],
        f"Each sublayer adds to x, and the residual connection keeps what was there. {en}",
        f"子层从不替换向量 x，而是把输出加到 x 上，原有的信息因此得以保留。{zh}",
    )


def _norm(config: Config) -> Formula:
    layer = f"LayerNorm(x) = γ [(x − mean(x))|std(x)]{' + β' if config.bias else ''}"
    return Formula({"layer": [layer], "rms": ["RMSNorm(x) = γ [x|rms(x)]"], "none": []}[config.norm])


def _feed_forward(config: Config) -> Formula:
    first, second = (f"W_{{{n}}} + b_{{{n}}}" if config.bias else f"W_{{{n}}}" for n in (1, 2))
    activation = {"relu": "max(0, {})", "silu": "SiLU({})"}.get(config.activation, "GELU({})")
    hidden = activation.format(f"x {first}")
    return Formula([f"FFN(x) = {f'({hidden} ⊙ x W_{{gate}})' if config.gated else hidden} {second}"])


def _mixer(config: Config) -> Formula:
    if config.encoder == "rnn":
        return Formula(["y_{i} = Concat(LSTM_{→}(x), LSTM_{←}(x))_{i} W^{O}"])
    return Formula(["y_{i} = GLU(Concat(x_{i−1}, x_{i}, x_{i+1}) W) W^{O}"])
