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


def study(two: Trained, one: Trained) -> Iterator[Finding]:
    leanings = []
    for arm in (two, one):
        sentences = [source.split() for source, _ in arm.test]
        for head, weights in arm.weights(arm.test, "cross").items():
            rows = list(zip(sentences, weights[:, 0].tolist(), strict=True))
            colour, animal = (
                fmean(
                    sum(row[i] for i, word in enumerate(words) if word == last(kind, words))
                    for words, row in rows
                )
                for kind in (COLOURS, ANIMALS)
            )
            if arm is two:
                leanings.append(colour - animal)
            remark = Say(
                f"On average it gives the last colour {colour:.0%}, and the last animal {animal:.0%}.",
                f"平均而言，它给最后的颜色 {colour:.0%} 的权重，给最后的动物 {animal:.0%}。",
            )
            yield arm.pattern(head, remark, query=0)
    yield Check(
        two.accuracy() >= 0.9, Say("With two heads, 90% or more are right.", "两个头时，至少 90% 答对。")
    )
    yield Check(
        min(leanings) < -0.3 and max(leanings) > 0.3,
        Say(
            "Untold, one head takes the colours and the other the animals.",
            "没人指定，一个头管颜色，另一个头管动物。",
        ),
    )
    yield Check(
        one.accuracy() <= 0.75,
        Say(
            "With one head, twice as wide, 75% or fewer are right.",
            "只有一个头（宽度加倍）时，答对的不超过 75%。",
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
        "One head can follow two relations in turn. Let the answer be two words, and it does as well as two heads.",
        "一个头可以先后跟踪两种关系。把答案改成两个词，它就不比两个头差。",
    ),
    pair=pair,
    examples=[("cat blue owl green red dog hen pig cat fox", "redfox")],
    model={"d_model": 16, "d_ff": 32},
    arms=[
        Arm("two-heads", 0.035, {"heads": 2, "d_k": 8}, ONE_LOOK),
        Arm("one-head", 0.035, {"heads": 1, "d_k": 16}, ONE_LOOK),
    ],
    steps=300,
    batch=192,
    study=study,
)
