"""--explain in a terminal: each step of one head, in this model's own terms and numbers."""

from collections.abc import Iterator

import numpy as np
from rich.text import Text

from translator.decoding.ablation import Layer
from translator.inspection.focus import Focus
from translator.inspection.questions.explain import Explanation
from translator.inspection.trace import Array
from translator.inspection.words import TASK, Word
from translator.views import wording
from translator.views.formulas import formulas, inline, norm_place
from translator.views.terminal.heat import bar, caption, fit, heading, label, numbered, widest, wrap

KEYS = 16  # the most that the table of scores lists
TERMS = 3  # the heaviest, whose k and v are written out
SHARP = 0.9  # a weight that calls for a word on why
SCORES = {"cosine": "cos(q, k)", "additive": "w·tanh(q+k)"}
NAME = 22  # cells for a vector's name


def draw(focus: Focus, found: Explanation, width: int) -> Iterator[Text]:
    assert focus.head
    config, head = focus.config, focus.head
    d_k, within = config.d_k, focus.kind != "cross"  # positions act only within one sentence
    step, attention = numbered(width), formulas(focus)["attention"]

    def vector(name: str, values: Array) -> Text:
        count = max(1, min(6, (width - NAME - 20) // 7))
        shown = "".join(f"{_number(value):>7}" for value in values[:count])
        more = " …" if len(values) > count else ""
        return Text.assemble(f"   {fit(name, NAME)}[{shown}{more} ]", (f" {len(values)} numbers", "dim"))

    yield heading(wording.long_name(focus, head))
    piece, word = wording.quoted(found.piece), wording.followed(focus)
    if focus.kind == "cross":
        yield Text(f"How the decoder, having read {piece}, looks at the source to write {word}.")
    else:
        several = len(focus.queries[focus.word].positions) > 1
        yield Text(
            f"How this head computes its result for {f'{piece}, the last piece of ' if several else ''}{word}."
        )

    yield from step("From a piece to a vector", wording.embedding(focus))
    yield vector("embedding", found.embedding)
    if found.position is not None:
        yield vector(f"+ position {found.place}", found.position)
        yield vector("=", found.embedding + found.position)
    earlier = {
        "layer 1": head.layer == 2,
        f"layers 1 to {head.layer - 1}": head.layer > 2,
        "this layer's self-attention": focus.kind == "cross",
        "a norm": norm_place(config) == "pre",
    }
    below = [name for name, comes_first in earlier.items() if comes_first]
    yield from wrap(Text(f"   After {' and '.join(below)}, it is x." if below else "   That is x."), width)
    yield vector("x", found.input)

    heaviest = (-found.weights).argsort(kind="stable").tolist()
    owner = "source piece's encoder output" if focus.kind == "cross" else "piece's x"
    text = f"Learnt matrices make a query q of x, and a key k and a value v of each {owner}."
    done = ["normalises q and k"] if config.qk_norm else []
    if focus.positions == "rotary" and within:
        done.append("turns q and k by their positions")
    yield from step(
        "Query, keys and values", f"{text} This model then {', and '.join(done)}." if done else text
    )
    plus = " + b" if config.bias else ""
    yield vector(f"{'' if done else 'q = '}x W^Q{plus}", found.projected_q)
    if done:
        yield vector("q, after that", found.q)
    for name, vectors in (("k", found.k), ("v", found.v)):
        yield from (vector(f"{name} of {found.keys[i]}", vectors[i]) for i in heaviest[:TERMS])

    text = attention.en + " "
    if focus.positions == "relative" and within:
        text += "In place of positions it adds a learnt bias for each distance. "
    if hidden := focus.keys[-1].positions.stop - len(found.keys):
        text += f"The mask hides {hidden} of the pieces. "
    yield from step("Scores, then softmax", text + "Softmax makes weights that sum to 1.")
    yield from _scores(focus, found, heaviest, width)
    if len(heaviest) > 1 and found.weights.max() >= SHARP:
        gap = found.scores[heaviest[0]] - found.scores[heaviest[1]]
        text = (
            f"One key takes nearly all, because its score leads by {gap:.1f}, and each point of lead multiplies "
            "the odds by e = 2.72. Training can make scores as far apart as it needs."
        )
        yield from (Text("   ") + line for line in wrap(caption(text), width - 3))

    yield from step("The weighted sum", "The result z is the sum of the values, each times its weight.")
    terms = found.weights[:, None] * found.v
    for rank, i in enumerate(heaviest[:TERMS]):
        yield vector(f"{'+' if rank else ' '} {found.weights[i]:.2f} × {found.keys[i]}", terms[i])
    if heaviest[TERMS:]:
        yield vector("+ the rest", terms[heaviest[TERMS:]].sum(axis=0))
    yield vector("= z", terms.sum(axis=0))
    if head in focus.ablated:
        yield vector("z, switched off", found.heads[head.head - 1])

    joined, text = "z", "There is one head. W^O maps its z to the output."
    if config.heads > 1:
        joined, numbers = "joined", f"{(head.head - 1) * d_k + 1} to {head.head * d_k}"
        text = f"The {config.heads} heads' z stand end to end, this one at numbers {numbers}. W^O mixes them."
    yield from step("The output", f"{text} The output is added to the piece's vector.")
    if config.heads > 1:
        yield vector(joined, found.heads.flatten())
    layer_off = any(isinstance(part, Layer) and part.holds(head) for part in focus.ablated)
    yield vector("output, switched off" if layer_off else f"{joined} W^O{plus}", found.output)

    rows, columns = (words[-1].positions.stop for words in (focus.queries, focus.keys))
    yield from step("Every piece at once", "With each q, k and v as a row of Q, K and V, steps 3 and 4 are:")
    yield heading(f"   {inline(attention.equations[0])}") + caption("    the paper: softmax(QKᵀ/√d)V")
    yield Text(f"   Q, Z: {rows}×{d_k}    K, V: {columns}×{d_k}    scores: {rows}×{columns}")
    yield Text(f"   W^O: {config.heads * d_k}×{config.d_model}    output: {rows}×{config.d_model}")


def _scores(focus: Focus, found: Explanation, heaviest: list[int], width: int) -> Iterator[Text]:
    config = focus.config
    columns = {SCORES.get(config.score, "q·k"): found.dots}
    if config.score == "scaled":
        columns[f"÷ √{config.d_k}"] = found.scaled
    if np.any(found.bias):
        columns |= {"+ bias": found.bias, "= score": found.scores}
    task = [i for i in heaviest if found.keys[i].startswith(TASK)]
    others = [i for i in heaviest if i not in task]
    shown = sorted({*others[:KEYS], max(heaviest)})
    keys = [Word(text, range(0), 0) for text in found.keys]
    margin = max(8, widest([keys[i] for i in shown]))
    size = 2 + max(7, *map(len, columns))
    length = max(2, min(24, width - margin - size * len(columns) - 10))
    yield caption(f"   {'key':{margin}}" + "".join(f"{name:>{size}}" for name in columns) + "  softmax")
    for i in shown:
        cells = "".join(f"{values[i]:z{size}.2f}" for values in columns.values())
        yield Text.assemble("   ", label(keys[i], margin), cells, "  ", bar(found.weights[i], length))
    for name, group in ((TASK, task), ("the rest", [i for i in others if i not in shown])):
        if group:
            share = bar(found.weights[group].sum(), length)
            yield Text.assemble("   ", (fit(name, margin + size * len(columns) + 2), "dim"), share)


def _number(value: float) -> str:
    return f"{value:z.{2 if abs(value) < 99 else 0}f}"
