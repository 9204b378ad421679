"""The names that every view of an inspection gives to the same things."""

import math
from collections.abc import Iterator

from translator.course.lessons.parts import Say
from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.questions.flow import Flow
from translator.inspection.questions.search import SearchTree
from translator.inspection.questions.why import HeadEffect
from translator.inspection.survey import HeadMean
from translator.inspection.trace import Trace
from translator.inspection.words import SPACE, names
from translator.views.formulas import formulas

TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Cross-attention",
}
ROWS = {
    "encoder": "Each row shows where one word looks",
    "decoder": "Each row is the step that reads that word, to write the next",
    "cross": "Each row shows where the step that writes that word looks",
}
PIECES = "▁ marks the start of a word."
FATES = {
    "finished": "finished",
    "dropped": "dropped: others were likelier",
    "stopped": "stopped: it could not win, was far behind or too like a better one, or was too long",
}
SECOND_TRY = "The first try was blank, endless or a loop. This is the second, in which repeats are banned."
CHANGE = "The change is the length of what a sublayer adds, as a share of the length of x."
PARTS = {
    "embedding": ("the embeddings", "嵌入"),
    "positions": ("the positions", "位置编码"),
    "projections": ("q, k and v", "q、k 和 v"),
    "weights": ("the attention weights", "注意力权重"),
    "weighted_sum": ("the weighted sum", "加权和"),
    "output": ("the joined heads", "各头的拼接"),
    "residual": ("Add & Norm", "残差连接"),
    "norm": ("the norm", "归一化"),
    "last_norm": ("the norm", "归一化"),
    "feed_forward": ("the feed-forward", "前馈网络"),
    "mixer": ("the RNN or CNN", "RNN 或 CNN"),
    "linear": ("the logits", "输出层"),
}


def remarks(focus: Focus, *others: Trace) -> Iterator[Say]:
    """What a reader must know before trusting any picture of this sentence, or of the `others`."""
    if new := focus.new_words(*others):
        shown, more = [word[:30] for word in new[:5]], len(new) > 5
        en, zh = ", ".join(f'"{word}"' for word in shown), "".join(f"“{word}”" for word in shown)
        yield Say(
            f"This model never saw {en}{' and more' if more else ''} in training. Where the meaning of such a "
            'word decides, as in what "it" stands for, the model can only guess.',
            f"模型训练时没见过{zh}{'等' if more else ''}。凡是要靠其词义判断的地方（比如代词指谁），它只能猜。",
        )
    failed = {claim.part for claim in focus.unverified}
    if parts := list(dict.fromkeys(names for part, names in PARTS.items() if part in failed)):
        en, zh = "; ".join(part[0] for part in parts), "，".join(part[1] for part in parts)
        yield Say(
            f"Our formulas don't give this code's numbers for: {en}. The numbers shown are its own.",
            f"我们的公式算不出这份代码的以下部分：{zh}。这里显示的是它自己的数值。",
        )
    if any(not focus.holds("weighted_sum", *block) for block in focus.trace.weights):
        yield Say(
            "A head's result is not its weights times its values. The weights are its result for V = identity.",
            "这里头的结果不等于权重乘以值。所示权重是 V 取单位矩阵时的结果。",
        )
    if "causality" in failed:
        yield Say(
            "In this decoder, later pieces affect earlier ones. These numbers are from one pass over the whole "
            "translation, as in training. The search had no later pieces, and so it saw other numbers.",
            "这个解码器里，后面的词元会影响前面的。这些数值来自对整个译文的一次计算，与训练时相同；搜索时还没有后面的词元，所以数值不同。",
        )


def rows(focus: Focus, head: Head) -> str:
    """What a row of this head's map means."""
    if focus.sums_to_one(head):
        return f"{ROWS[head.kind]}; a row sums to 1."
    totals = focus.maps[head].sum(axis=1)
    return f"{ROWS[head.kind]}. Rows add up to between {totals.min():z.2f} and {totals.max():z.2f}."


def decoder_step(reads: str, writes: str) -> str:
    """Every view names a step of the decoder in these words."""
    return f"the step that reads {quoted(reads)} to write {quoted(writes)}"


def badges(focus: Focus, head: Head) -> str:
    """Whether the head is guided or switched off, as the words that stand after its name."""
    return ", ".join(text for text, on in (("guided", focus.guided(head)), ("off", head in focus.off)) if on)


def short_name(focus: Focus, head: Head) -> str:
    return f"{head.layer}.{head.head} {badges(focus, head)}".strip()


def long_name(focus: Focus, head: Head) -> str:
    extra = badges(focus, head)
    return f"{TITLES[head.kind]}, layer {head.layer}, head {head.head}" + (f" ({extra})" if extra else "")


def followed(focus: Focus) -> str:
    """The word that the view follows, in quotes."""
    return f'"{names(focus.queries)[focus.word]}"'


def quoted(piece: str) -> str:
    return "a space" if piece == SPACE else f'"{piece.lstrip(SPACE)}"'


def flow_title(focus: Focus, found: Flow) -> str:
    if focus.kind == "cross":
        return f"How the decoder comes to write {followed(focus)}"
    return f"The way of {followed(focus)} up the {found.stack}"


def flow_subject(focus: Focus, found: Flow) -> str:
    """Whose vector is followed."""
    if found.writes is not None:
        return f"This is the vector of {decoder_step(found.piece, found.writes)}."
    return f"This is the vector of its {'last' if len(found.pieces) > 1 else 'only'} piece, {quoted(found.piece)}."


def embedding(focus: Focus) -> str:
    if not (formula := formulas(focus)["embedding"]).verified:
        return formula.en
    if not focus.holds("positions", focus.stack):
        return "The embedding is the piece's row in a learnt table. The positions are this code's own."
    scale = f", times √{focus.config.d_model}" if focus.config.scale_embeddings else ""
    return f"The embedding is the piece's row in a learnt table{scale}. {formulas(focus)['positions'].en}"


def strips(focus: Focus, most: int) -> str:
    width = focus.config.d_model
    return f"A strip shows {f'the first {most} of ' if most < width else ''}a vector's {width} numbers."


def beam(found: SearchTree) -> str:
    step = f"Each step grows every beginning by a piece, and keeps the {found.width} likeliest."
    if not found.verified:
        return (
            "This beam_step does not keep the likeliest beginnings with their true totals. These are its own."
        )
    return f"{step} A number is the log probability of the whole beginning, so nearer 0 is likelier."


def fates(found: SearchTree) -> dict[str, str]:
    return FATES if found.verified else FATES | {"dropped": "dropped"}


def winner(found: SearchTree) -> str:
    """Why the best translation won, and whether the length penalty made any difference."""
    best, likeliest = found.finished[0], found.finished[found.likeliest]
    rule = "A score is the log probability divided by the number of pieces, and the highest wins."
    if len(found.finished) == 1:
        outcome = "Only one translation ended." if best.ended else "None ended within the length limit."
        return f"{rule} {outcome}"
    if likeliest is best:
        return f"{rule} Here the winner has the highest total too, so the division changed nothing."
    totals = f"{likeliest.log_probability:z.2f} against {best.log_probability:z.2f}"
    return f"{rule} By the total alone, one of {likeliest.pieces} pieces would beat these {best.pieces}: {totals}."


def head_name(head: HeadEffect | HeadMean) -> str:
    return f"{head.kind}:{head.layer}.{head.head}{' (guided)' if head.guided else ''}"


def ablations(focus: Focus) -> str:
    """What was done to the model, as in "encoder:2.3 off and a window of 2"."""
    parts = [f"{p} (guided)" if isinstance(p, Head) and focus.guided(p) else str(p) for p in focus.ablated]
    done = [f"{', '.join(parts)} off"] if parts else []
    if focus.options.window is not None:
        done.append(f"a window of {focus.options.window}")
    return " and ".join(done)


def probability(log: float) -> str:
    if log > math.log(0.001):
        return f"{math.exp(log):.3f}"
    exponent, rest = divmod(log / math.log(10), 1)  # a long sentence's can be too small for a float
    return f"{10**rest:.1f}e{exponent:.0f}"


def product(trace: Trace) -> str:
    """Why a good translation can have a low probability."""
    count = len(trace.written)
    return (
        f"A translation's probability is the product of its pieces' probabilities, so even a right one's "
        f"can be low: {count} pieces at {probability(trace.log_probability / count)} on average make "
        f"{probability(trace.log_probability)}."
    )


def chance(value: float) -> str:
    """A probability, with enough digits to tell it from 0."""
    for digits in (2, 3, 4):
        if value >= 10**-digits:
            return f"{value:.{digits}f}"
    return f"{value:.0e}"


def size(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f}"
