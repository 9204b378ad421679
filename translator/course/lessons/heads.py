"""Why several heads? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from random import Random
from statistics import fmean

from translator.course.lessons import Arm, Check, Finding, Lesson, Say, Trained

COLOURS = ["red", "blue", "green", "grey", "pink", "black", "white", "brown"]
ANIMALS = ["fox", "cat", "dog", "owl", "hen", "pig", "cow", "bee"]
# With the encoder's attention off, the decoder's one look across is all that a model has.
ONE_LOOK = {"encoder.*.self_attention.heads": lambda name, heads: 0 * heads}


def last(kind: list[str], words: list[str]) -> str:
    return next(word for word in reversed(words) if word in kind)


def pair(random: Random) -> tuple[str, str]:
    earlier, later = random.sample([COLOURS, ANIMALS], 2)
    gap = random.randint(1, 8)
    words = [
        *random.choices(COLOURS + ANIMALS, k=9 - gap),
        random.choice(earlier),
        *random.choices(later, k=gap),
    ]
    return " ".join(words), last(COLOURS, words) + last(ANIMALS, words)


def share(kind: list[str], arm: Trained, head: str) -> float:
    """The mean weight that the head gives to words of this kind, as it writes its answer."""
    rows = arm.weights(arm.test, "cross")[head][:, 0].tolist()
    return fmean(
        sum(weight for word, weight in zip(source.split(), row, strict=False) if word in kind)
        for (source, _), row in zip(arm.test, rows, strict=True)
    )


def study(four: Trained, one: Trained) -> Iterator[Finding]:
    shares = {
        (arm, head): (share(COLOURS, arm, head), share(ANIMALS, arm, head))
        for arm in (four, one)
        for head in arm.weights([arm.example], "cross")
    }
    for (arm, head), (colours, animals) in shares.items():
        remark = Say(
            f"On average: {colours:.0%} on colours, {animals:.0%} on animals.",
            f"平均权重：颜色 {colours:.0%}，动物 {animals:.0%}。",
        )
        yield arm.pattern(head, remark, query=0)
    by_kind = zip(*(both for (arm, _), both in shares.items() if arm is four), strict=True)
    yield Check(
        four.accuracy() >= 0.9, Say("With four heads, 90% or more are right.", "四个头时，至少 90% 答对。")
    )
    yield Check(
        all(max(heads) > 0.7 for heads in by_kind),
        Say(
            "Unguided, some heads take the colours and others the animals.",
            "无人引导，有的头管颜色，有的头管动物。",
        ),
    )
    yield Check(
        one.accuracy() <= 0.75,
        Say(
            "With one head as wide as all four, 75% or fewer are right.",
            "一个头（与四个头一样宽）时，答对的不超过 75%。",
        ),
    )


LESSON = Lesson(
    claim=Say("One head can't follow two relations at once.", "一个头无法同时跟踪两种关系。"),
    task=Say(
        "Name the last colour and the last animal of a list, as one word. Each model gets one look at the list: "
        "the encoder's attention is switched off in both, and the answer is a single piece.",
        "找出列表里最后一个颜色和最后一个动物，合成一个词。每个模型只能看一眼：两者的编码器注意力都已关闭，而答案只有一个词元。",
    ),
    limit=Say(
        "One head can follow two relations in turn. Let the answer be two words, and it gets most of them right.",
        "一个头可以先后跟踪两种关系。把答案改成两个词，它就能答对大多数。",
    ),
    pair=pair,
    examples=[("cat blue owl green red dog hen pig cat fox", "redfox")],
    arms=[
        Arm("four-heads", 0.03, {"heads": 4, "d_k": 8}, ONE_LOOK),
        Arm("one-head", 0.03, {"heads": 1, "d_k": 32}, ONE_LOOK),
    ],
    steps=300,
    batch=160,
    study=study,
)
