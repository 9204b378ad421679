"""Does attention run in parallel? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from translator.course.lessons import Arm, Chart, Check, Finding, Lesson, Say, Trained
from translator.course.lessons.digits import reversed_digits

LENGTHS = [8, 16, 32, 64, 128]


def pair(random: Random) -> tuple[str, str]:
    return reversed_digits(random.choices(range(10), k=random.randint(4, 6)))


def study(attention: Trained, rnn: Trained) -> Iterator[Finding]:
    from translator.course.lessons.counting import milliseconds, sequential_steps

    steps, times = (
        {arm.name: {length: measure(arm.model, length) for length in LENGTHS} for arm in (attention, rnn)}
        for measure in (sequential_steps, milliseconds)
    )
    axis = Say("words in the sentence", "句子的词数")
    yield Chart(
        "sequential_steps", Say("Sequential steps in the encoder", "编码器的串行步数"), axis, steps, ".0f"
    )
    yield Chart(
        "milliseconds", Say("Its time on this machine, in ms", "在本机上的耗时（毫秒）"), axis, times, ".2f"
    )
    yield Check(
        len(set(steps[attention.name].values())) == 1,
        Say(
            "Attention takes the same number of steps at every length.", "无论句子多长，注意力的步数都一样。"
        ),
    )
    yield Check(
        all(
            more - fewer >= longer - shorter
            for (shorter, fewer), (longer, more) in pairwise(steps[rnn.name].items())
        ),
        Say("The RNN takes another step for every word.", "RNN 每多一个词，就多一步。"),
    )


LESSON = Lesson(
    claim=Say(
        "Sequential steps stay level with length for attention, and grow for an RNN.",
        "句子变长时，注意力的串行步数不变，RNN 的却不断增加。",
    ),
    task=Say(
        "Two models learn to write digits backwards, in French. Then each encoder reads ever longer sentences. "
        "From torch's record of what ran, we count the longest chain of matrix products that wait for each other.",
        "两个模型先学会把数字倒过来写成法语，再让各自的编码器读越来越长的句子。"
        "我们从 torch 的运算记录里，数出必须依次等待的矩阵乘法最长有几步。",
    ),
    limit=Say(
        "Fewer steps save time only where there are cores to spare, as on a GPU. Attention's work grows with the "
        "square of the length, so on a CPU it may be the slower. A decoder still translates one piece at a time.",
        "只有核心足够多（如 GPU）时，步数少才省时间。注意力的计算量随长度的平方增长，在 CPU 上可能反而更慢。"
        "而且解码器翻译时仍然一次只写一个词元。",
    ),
    pair=pair,
    examples=[reversed_digits([3, 1, 4, 5, 9])],
    arms=[Arm("attention", 0.02), Arm("rnn", 0.02, {"encoder": "rnn"})],
    steps=200,
    batch=192,
    study=study,
)
