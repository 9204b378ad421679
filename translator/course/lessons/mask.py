"""Does the decoder need its mask? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from random import Random

from translator.course.lessons import Arm, Check, Finding, Lesson, Say, Trained
from translator.course.lessons.digits import reversed_digits


def pair(random: Random) -> tuple[str, str]:
    return reversed_digits(random.choices(range(10), k=random.randint(5, 9)))


def study(masked: Trained, unmasked: Trained) -> Iterator[Finding]:
    # A weight just above the diagonal is on the next word, which is the one to be predicted.
    heads = unmasked.weights(unmasked.test, "decoder")
    peek = {head: float(weights.diagonal(1, 1, 2)[:, :4].mean()) for head, weights in heads.items()}
    head = max(peek, key=lambda head: peek[head])
    yield masked.pattern(
        head, Say("In training, no word sees a later one.", "训练时，每个词都看不到后面的词。")
    )
    yield unmasked.pattern(
        head,
        Say(
            f"In training, {peek[head]:.0%} of its weight is on the word to predict.",
            f"训练时，它把 {peek[head]:.0%} 的权重放在要预测的那个词上。",
        ),
    )
    yield Check(
        masked.accuracy() >= 0.9, Say("With the mask, 90% or more are right.", "有掩码时，至少 90% 译对。")
    )
    yield Check(
        unmasked.loss < 0.1,
        Say(
            "Without it, the training loss falls below 0.1, which looks perfect.",
            "没有掩码时，训练损失降到 0.1 以下，看似完美。",
        ),
    )
    yield Check(
        unmasked.accuracy() <= 0.25,
        Say(
            "Yet 25% or fewer are right: a translation has no next word to copy.",
            "可译对的不超过 25%：真正翻译时，没有下一个词可抄。",
        ),
    )


LESSON = Lesson(
    claim=Say(
        "Without the causal mask, the loss looks perfect and the output is rubbish.",
        "没有因果掩码，损失看似完美，译文却一团糟。",
    ),
    task=Say(
        "Write a row of digits backwards, in French. In training the decoder reads the whole correct answer. "
        "The mask hides the words still to come, and one model has none.",
        "把一串数字倒过来写成法语。训练时解码器读到的是完整的正确答案，掩码遮住后面的词；no-mask 没有掩码。",
    ),
    limit=Say(
        "A model cheats when cheating is the easier way. If the digits keep their order, the honest way is as "
        "easy, and the model without a mask may learn it.",
        "只有作弊更省力时，模型才会作弊。如果数字不必倒序，老实翻译同样容易，没有掩码的模型也可能学会。",
    ),
    pair=pair,
    examples=[reversed_digits([3, 1, 4, 5, 9, 2])],
    arms=[
        Arm("mask", 0.02),
        Arm("no-mask", 0.02, hooks={"decoder.*.self_attention.mask": lambda name, mask: 0 * mask}),
    ],
    steps=300,
    batch=256,
    study=study,
)
