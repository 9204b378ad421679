"""What is √d for? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from random import Random

from translator.course.lessons import Arm, Check, Figure, Finding, Lesson, Say, Trained
from translator.course.lessons.digits import reversed_digits

HEAD = "cross:1.1"


def pair(random: Random) -> tuple[str, str]:
    # With rows of one length, a saturated head can hit on the right places by luck.
    return reversed_digits(random.choices(range(10), k=random.randint(4, 8)))


def watch(arm: Trained) -> dict[str, float]:
    longest = [pair for pair in arm.test if len(pair[0].split()) == 8][:50]  # They need no padding.
    weights, gradient = arm.weights_and_gradient(longest, HEAD)
    # This is the chain rule through softmax. It is near 0 wherever a weight is near 0 or 1.
    at_scores = weights * (gradient - (weights * gradient).sum(dim=-1, keepdim=True))
    return {"top_weight": float(weights.amax(dim=-1).mean()), "gradient": float(at_scores.abs().median())}


def study(scaled: Trained, unscaled: Trained) -> Iterator[Finding]:
    top = {arm.name: arm.history["top_weight"][0] for arm in (scaled, unscaled)}
    # Each layer begins by changing nothing, so at step 0 no gradient reaches any score.
    step = min(list(scaled.history["gradient"])[1:], default=0)
    gradient = {arm.name: arm.history["gradient"].get(step, 0) for arm in (scaled, unscaled)}
    yield Figure("top_weight", Say("a row's top weight, untrained", "训练前每行的最大权重"), top, ".2f")
    title = Say(f"a score's median gradient, step {step}", f"第 {step} 步分数梯度的中位数")
    yield Figure("gradient", title, gradient, ".1e")
    for arm in (scaled, unscaled):
        yield arm.untrained().pattern(
            HEAD, Say("Before training, with the same q and k.", "训练之前，两者的 q 和 k 相同。")
        )
    yield Check(
        top[unscaled.name] > 0.6 and top[scaled.name] < 0.3,
        Say(
            "Without ÷√d, softmax is saturated before training begins.",
            "不除以 √d，还没开始训练，softmax 就已饱和。",
        ),
    )
    yield Check(
        gradient[unscaled.name] < gradient[scaled.name] / 10,
        Say("A typical score gets less than a tenth of the gradient.", "典型的分数得到的梯度不足十分之一。"),
    )
    yield Check(
        scaled.accuracy() >= 0.9 and unscaled.accuracy() <= 0.5,
        Say(
            "Learning stalls: at most 50% are right, against 90% or more.",
            "学习停滞：译对的不超过 50%，而缩放的模型至少 90%。",
        ),
    )


LESSON = Lesson(
    claim=Say(
        "Without ÷√d, a wide head's softmax saturates, gradients shrink and learning stalls.",
        "不除以 √d，宽注意力头的 softmax 会饱和，梯度变小，学习停滞。",
    ),
    task=Say(
        "Write a row of digits backwards, in French, with one head of width d = 512. A dot product of 512 terms is "
        "about √512 ≈ 23 times as large as one term. One model divides by that, and one does not.",
        "用一个宽度 d = 512 的头，把一串数字倒过来写成法语。512 项的点积约为单项的 √512 ≈ 23 倍。"
        "scaled 除以这个数，unscaled 不除。",
    ),
    limit=Say(
        "A narrow head hardly needs the division: at d = 16 both models learn.",
        "窄的头几乎不需要缩放：d = 16 时两个模型都学得会。",
    ),
    pair=pair,
    examples=[reversed_digits([3, 1, 4, 5, 9, 2, 6, 8])],
    model={"heads": 1, "d_k": 512},
    arms=[Arm("scaled", 0.02), Arm("unscaled", 0.008, {"score": "dot"})],
    steps=200,
    batch=170,
    watch=watch,
    study=study,
)
