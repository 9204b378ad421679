"""--explain in a terminal: each step of one head, in this model's own terms and numbers."""

from collections.abc import Iterator

from rich.text import Text

from translator.decoding.ablation import Head, Layer
from translator.inspection.focus import Focus
from translator.inspection.questions.explain import Explanation
from translator.inspection.trace import Array
from translator.inspection.words import TASK
from translator.views import wording
from translator.views.formulas import formulas, inline, norm_place, score_formula, step_titles
from translator.views.terminal.console import plain
from translator.views.terminal.heat import bar, caption, fit, heading, numbered, widest_of, wrap

KEYS = 16  # the most that the table of scores lists
TERMS = 3  # the heaviest, whose k and v are written out
SHARP = 0.9  # a weight that calls for a word on why
NAME = 22  # cells for a vector's name


def draw(focus: Focus, found: Explanation, width: int) -> Iterator[Text]:
    assert focus.head
    yield heading(wording.long_name(focus, focus.head))
    word = wording.followed(focus)
    if found.writes is not None:
        yield Text(f"How this head computes its result at {wording.decoder_step(found.piece, found.writes)}.")
    elif len(found.pieces) > 1:
        yield Text(f"How this head computes its result for {wording.quoted(found.piece)}, a piece of {word}.")
    else:
        yield Text(f"How this head computes its result for {word}.")
    if len(found.pieces) > 1:
        weights, count = found.on_top_word, len(found.pieces)
        mean = f"({' + '.join(f'{weight:.2f}' for weight in weights)}) ÷ {count} = {sum(weights) / count:.2f}"
        text = f"{word} is {count} pieces: {' '.join(found.pieces)}. The map of words shows their mean weight"
        yield Text(plain(f'{text}, so on "{found.top_word}" it has {mean}.'))
    steps = _Arithmetic(focus, focus.head, found, width)
    yield from steps.input()
    yield from steps.projections()
    yield from steps.weights()
    yield from steps.weighted_sum()
    yield from steps.output()
    yield from steps.matrices()


class _Arithmetic:
    """A method for each numbered step. Where our formula does not give its numbers, they stand without one."""

    def __init__(self, focus: Focus, head: Head, found: Explanation, width: int) -> None:
        self.focus, self.head, self.found, self.width, self.config = focus, head, found, width, focus.config
        self.step, self.formulas = numbered(width), formulas(focus, head.layer)
        self.heaviest: list[int] = (-found.weights).argsort(kind="stable").tolist()
        self.plus = " + b" if focus.config.bias else ""

    def vector(self, name: str, values: Array | None) -> Iterator[Text]:
        if values is not None:
            count = max(1, min(6, (self.width - NAME - 20) // 7))
            shown = "".join(f"{_number(value):>7}" for value in values[:count])
            more = " …" if len(values) > count else ""
            yield Text.assemble(f"   {fit(name, NAME)}[{shown}{more} ]", (f" {len(values)} numbers", "dim"))

    def input(self) -> Iterator[Text]:
        focus, found, layer = self.focus, self.found, self.head.layer
        yield from self.step("From a piece to a vector", wording.embedding(focus))
        yield from self.vector("embedding", found.embedding)
        if found.position is not None and self.formulas["embedding"].verified:
            yield from self.vector(f"+ position {found.place}", found.position)
            yield from self.vector("=", found.embedding + found.position)
        earlier = {
            "layer 1": layer == 2,
            f"layers 1 to {layer - 1}": layer > 2,
            "this layer's self-attention": focus.kind == "cross",
            "a norm": norm_place(self.config) == "pre",
        }
        below = [name for name, comes_first in earlier.items() if comes_first]
        text = f"After {' and '.join(below)}, it is x." if below else "That is x."
        if not (self.formulas["residual"].verified and self.formulas["embedding"].verified):
            text = "When it reaches this head, it is x."
        if found.input is not None:
            yield from wrap(Text(f"   {text}"), self.width)
            yield from self.vector("x", found.input)

    def projections(self) -> Iterator[Text]:
        focus, found = self.focus, self.found
        owner = "source piece's encoder output" if focus.kind == "cross" else "piece's x"
        text = f"Learnt matrices make a query q of x, and a key k and a value v of each {owner}."
        done = ["normalises q and k"] if self.config.qk_norm else []
        if focus.positions == "rotary" and focus.kind != "cross":
            done.append("turns q and k by their positions")
        if done:
            text += f" This model then {', and '.join(done)}."
        ours = self.formulas["projections"]
        yield from self.step("Query, keys and values", text if ours.verified else ours.en)
        if found.projected_q is None:
            yield from self.vector("q", found.q)
        else:
            yield from self.vector(f"{'' if done else 'q = '}x W^Q{self.plus}", found.projected_q)
            yield from self.vector("q, after that", found.q if done else None)
        for name, vectors in (("k", found.k), ("v", found.v)):
            for i in self.heaviest[:TERMS]:
                yield from self.vector(f"{name} of {found.keys[i]}", vectors[i])

    def weights(self) -> Iterator[Text]:
        focus, found, heaviest = self.focus, self.found, self.heaviest
        if found.scores is None:
            total = f"They sum to {found.weights.sum():.2f}."
            yield from self.step("The weights", f"Our formula does not give these from q and k. {total}")
            yield from _scores(focus, found, heaviest, self.width)
            return
        text = score_formula(focus).en + " "
        if focus.positions == "relative" and focus.kind != "cross":
            text += "In place of positions it adds a learnt bias for each distance. "
        if hidden := focus.keys[-1].positions.stop - len(found.keys):
            text += f"The mask hides {hidden} of the pieces. "
        yield from self.step("Scores, then softmax", text + "Softmax makes weights that sum to 1.")
        yield from _scores(focus, found, heaviest, self.width)
        if len(heaviest) > 1 and found.weights.max() >= SHARP:
            gap = found.scores[heaviest[0]] - found.scores[heaviest[1]]
            text = (
                f"One key takes nearly all, because its score leads by {gap:.1f}, and each point of lead multiplies "
                "the odds by e = 2.72. Training can make scores as far apart as it needs."
            )
            yield from (Text("   ") + line for line in wrap(caption(text), self.width - 3))

    def weighted_sum(self) -> Iterator[Text]:
        found, heaviest, z = self.found, self.heaviest, self.found.heads[self.head.head - 1]
        switched_off = self.head in self.focus.ablated
        if "weighted_sum" in found.verified:
            text = "The result z is the sum of the values, each times its weight."
            yield from self.step("The weighted sum", text)
            terms = found.weights[:, None] * found.v
            for rank, i in enumerate(heaviest[:TERMS]):
                sign = "+" if rank else " "
                yield from self.vector(f"{sign} {found.weights[i]:.2f} × {found.keys[i]}", terms[i])
            if rest := heaviest[TERMS:]:
                yield from self.vector("+ the rest", terms[rest].sum(axis=0))
            yield from self.vector("= z", terms.sum(axis=0))
        else:
            text = "This code's z is not the sum of the values times those weights."
            yield from self.step("The result", text)
            yield from self.vector("z", None if switched_off else z)
        yield from self.vector("z, switched off", z if switched_off else None)

    def output(self) -> Iterator[Text]:
        found, (count, d_k), number = self.found, self.found.heads.shape, self.head.head
        if found.output is None:
            return
        joined, text = "z", "There is one head. W^O maps its z to the output."
        if count > 1:
            joined, numbers = "joined", f"{(number - 1) * d_k + 1} to {number * d_k}"
            text = f"The {count} heads' z stand end to end, this one at numbers {numbers}. W^O mixes them."
        name = f"{joined} W^O{self.plus}"
        if "output" not in found.verified:
            name, text = "output", "This code makes the output of the heads' z in its own way."
        if self.formulas["residual"].verified:
            text += " The output is added to the piece's vector."
        yield from self.step("The output", text)
        yield from self.vector(joined, found.heads.flatten() if count > 1 and name != "output" else None)
        layer_off = any(isinstance(part, Layer) and part.holds(self.head) for part in self.focus.ablated)
        yield from self.vector("output, switched off" if layer_off else name, found.output)

    def matrices(self) -> Iterator[Text]:
        if not (attention := self.formulas["attention"]).verified:
            return
        (count, d_k), d_model = self.found.heads.shape, self.config.d_model
        rows, columns = (words[-1].positions.stop for words in (self.focus.queries, self.focus.keys))
        yield from self.step(
            "Every piece at once", "With each q, k and v as a row of Q, K and V, steps 3 and 4 are:"
        )
        yield heading(f"   {inline(attention.equations[0])}") + caption("    the paper: softmax(QKᵀ/√d)V")
        yield Text(f"   Q, Z: {rows}×{d_k}    K, V: {columns}×{d_k}    scores: {rows}×{columns}")
        if "output" in self.found.verified:
            yield Text(f"   W^O: {count * d_k}×{d_model}    output: {rows}×{d_model}")


def _scores(focus: Focus, found: Explanation, heaviest: list[int], width: int) -> Iterator[Text]:
    titles = step_titles(focus, found)
    steps = {"dots": found.dots, "scaled": found.scaled, "scores": found.bias}
    columns = {
        titles[name]: values for name, values in steps.items() if name in titles and values is not None
    }
    if "scores" in titles and found.scores is not None:
        columns["= score"] = found.scores
    task = [i for i in heaviest if found.keys[i].startswith(TASK)]
    others = [i for i in heaviest if i not in task]
    shown = sorted({*others[:KEYS], max(heaviest)})
    margin = max(8, widest_of(found.keys[i] for i in shown))
    size = 2 + max([7, *map(len, columns)])
    length = max(2, min(24, width - margin - size * len(columns) - 10))
    header = "".join(f"{name:>{size}}" for name in columns)
    yield caption(f"   {'key':{margin}}{header}  {titles.get('weights', 'weight')}")
    for i in shown:
        cells = "".join(f"{values[i]:z{size}.2f}" for values in columns.values())
        yield Text.assemble("   ", fit(found.keys[i], margin), cells, "  ", bar(found.weights[i], length))
    for name, group in ((TASK, task), ("the rest", [i for i in others if i not in shown])):
        if group:
            share = bar(found.weights[group].sum(), length)
            yield Text.assemble("   ", (fit(name, margin + size * len(columns) + 2), "dim"), share)


def _number(value: float) -> str:
    return f"{value:z.{2 if abs(value) < 99 else 0}f}"
