"""Does attention need positions? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from random import Random
from statistics import fmean

from translator.course.lessons import Arm, Check, Figure, Finding, Lesson, Say, Trained

NOUNS = dict(dog="chien", cat="chat", wolf="loup", fox="renard", horse="cheval", sheep="mouton", pig="cochon")
NOUNS |= dict(duck="canard", rabbit="lapin", tiger="tigre", monkey="singe", king="roi", boy="garçon")
VERBS = dict(follows="suit", sees="voit", likes="aime", finds="trouve", helps="aide", hears="entend")


def pair(random: Random) -> tuple[str, str]:
    (subject, other), verb = random.sample(list(NOUNS), 2), random.choice(list(VERBS))
    return f"the {subject} {verb} the {other}", f"le {NOUNS[subject]} {VERBS[verb]} le {NOUNS[other]}"


def same_when_swapped(arm: Trained) -> float:
    sources = [source for source, _ in arm.test]
    swapped = [f"the {other} {verb} the {subject}" for _, subject, verb, _, other in map(str.split, sources)]
    return fmean(a == b for a, b in zip(arm.translate(sources), arm.translate(swapped), strict=True))


def right_words(arm: Trained) -> float:
    sources, targets = zip(*arm.test, strict=True)
    return fmean(
        sorted(a.split()) == sorted(b.split()) for a, b in zip(arm.translate(sources), targets, strict=True)
    )


def study(sinusoids: Trained, blind: Trained) -> Iterator[Finding]:
    words = {arm.name: right_words(arm) for arm in (sinusoids, blind)}
    same = {arm.name: same_when_swapped(arm) for arm in (sinusoids, blind)}
    yield Figure("right_words", Say("right words, in any order", "词全对（不论顺序）"), words)
    yield Figure("same_when_swapped", Say("unchanged if the nouns swap", "名词对调后译文不变"), same)
    yield Check(
        sinusoids.accuracy() >= 0.9,
        Say("With positions, 90% or more are right.", "有位置时，至少 90% 译对。"),
    )
    yield Check(
        same[blind.name] >= 0.95,
        Say("Without them, swapping the nouns changes nothing.", "没有位置时，对调两个名词，译文不变。"),
    )
    yield Check(
        words[blind.name] >= 0.8 and blind.accuracy() <= 0.6,
        Say(
            "It knows the words, but can only guess who does what.",
            "它认得这些词，但谁对谁做了什么只能靠猜。",
        ),
    )


LESSON = Lesson(
    claim=Say("Without positions, word order is lost.", "没有位置编码，词序就丢了。"),
    task=Say(
        "Translate who does what to whom. One model adds the paper's sinusoids to its words, and one adds nothing.",
        "翻译“谁对谁做了什么”。sinusoids 给每个词加上论文里的正弦位置编码，no-positions 什么也不加。",
    ),
    limit=Say(
        "Only the encoder is blind to order. The decoder's mask tells it what it has written, so its French is "
        "still well formed. Where meaning settles the roles, as in “the boy reads the book”, little is lost.",
        "看不见词序的只是编码器。解码器靠掩码知道自己写过什么，所以法语仍然通顺。"
        "如果词义已经决定了角色（如“男孩读书”），损失就很小。",
    ),
    pair=pair,
    examples=[
        ("the dog follows the cat", "le chien suit le chat"),
        ("the cat follows the dog", "le chat suit le chien"),
    ],
    arms=[Arm("sinusoids", 0.02), Arm("no-positions", 0.02, {"positions": "none"})],
    steps=200,
    batch=192,
    study=study,
)
