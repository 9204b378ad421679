"""Does attention reach further? Run a copy of this file with: translator lesson my_lesson.py"""

from collections.abc import Iterator
from random import Random
from statistics import fmean

from translator.course.lessons import Arm, Chart, Check, Figure, Finding, Lesson, Say, Trained

KINDS = {
    "ripens": "apple pear plum peach mango lemon fig melon",
    "flies": "crow owl hawk dove gull eagle robin wren",
    "swims": "cod eel carp trout pike tuna shark perch",
    "roams": "wolf fox deer bear lion tiger bison elk",
    "crawls": "ant worm snail slug flea mite beetle spider",
    "blooms": "rose lily tulip daisy poppy iris lotus peony",
    "grows": "oak elm pine birch maple cedar palm yew",
    "sails": "ship boat yacht ferry raft canoe barge tanker",
    "brakes": "car bus van truck tram taxi jeep bike",
    "cuts": "knife saw axe razor sword blade chisel scythe",
    "sounds": "harp drum flute horn piano cello bell tuba",
    "fits": "coat hat shoe shirt dress glove sock skirt",
    "pours": "tea milk wine beer juice cider water soup",
    "melts": "iron gold tin zinc lead copper silver steel",
    "aches": "head back knee tooth neck arm leg foot",
    "orbits": "Mars Venus Earth Saturn Pluto Neptune Uranus Jupiter",
}
DISTANCES = [1, 1, 1, 2, 4, 8, 12, 16]  # As in real text, near words are linked more often than far ones.


def pair(random: Random, distance: int | None = None) -> tuple[str, str]:
    verbs = random.sample(list(KINDS), len(KINDS))
    nouns = [random.choice(KINDS[verb].split()) for verb in verbs]
    back = distance or random.choice(DISTANCES)
    return " ".join([*nouns, verbs[-back]]), nouns[-back]


def study(attention: Trained, cnn: Trained, rnn: Trained) -> Iterator[Finding]:
    places = [source.split().index(noun) for source, noun in attention.test]
    by_distance: dict[int, list[tuple[str, str]]] = {distance: [] for distance in DISTANCES}
    for test_pair, place in zip(attention.test, places, strict=True):
        by_distance[len(KINDS) - place].append(test_pair)
    right = {
        arm.name: {distance: arm.accuracy(pairs) for distance, pairs in by_distance.items()}
        for arm in (attention, cnn, rnn)
    }
    axis = Say("words from the noun to the verb", "名词到动词的距离")
    yield Chart("accuracy_by_distance", Say("Right answers, by distance", "不同距离下的正确率"), axis, right)

    far = {
        name: fmean(share for distance, share in line.items() if distance >= 8)
        for name, line in right.items()
    }
    yield Figure("far_accuracy", Say("right, from 8 words away or more", "相距 8 个词以上的正确率"), far)
    yield Check(
        far[attention.name] >= 0.9,
        Say(
            "From 8 words away or more, attention gets 90% or more right.",
            "相距 8 个词以上时，注意力至少答对 90%。",
        ),
    )
    yield Check(
        far[cnn.name] <= 0.65, Say("There the CNN gets at most 65%.", "同样的距离，CNN 答对的不超过 65%。")
    )
    yield Check(
        far[rnn.name] <= 0.65, Say("There the RNN gets at most 65%.", "同样的距离，RNN 答对的不超过 65%。")
    )

    yield found_by_itself(attention, places)


def found_by_itself(arm: Trained, places: list[int]) -> Finding:
    """The clearest link from a verb to a noun at the far end. `places` has each test sentence's noun."""
    verb = len(KINDS)
    rows = {head: weights[:, verb, :verb] for head, weights in arm.weights(arm.test, "encoder").items()}
    # The heads may share the verbs out between them, so any head counts.
    found = fmean(any(row[i].argmax() == place for row in rows.values()) for i, place in enumerate(places))
    farthest = [i for i, place in enumerate(places) if place == min(places)]
    _, head, i = max((float(rows[head][i, places[i]]), head, i) for head in rows for i in farthest)
    remark = Say(
        f"No head was guided. This is the clearest far link. In {found:.0%} of all sentences, "
        "some head weighs the right noun above the others.",
        f"没有任何头受过引导。这是最清楚的一个远距离例子。在 {found:.0%} 的句子里，都有某个头最看重正确的名词。",
    )
    return arm.pattern(head, remark, query=verb, pair=arm.test[i])


LESSON = Lesson(
    claim=Say(
        "Attention links far words, where a CNN and an RNN of the same size fail.",
        "注意力能连起相距很远的词，同样大小的 CNN 和 RNN 却做不到。",
    ),
    task=Say(
        "Sixteen nouns are followed by a verb that fits just one of them. Name that noun. The models differ in "
        "their one encoder layer: self-attention, a convolution over three words, or a two-way LSTM.",
        "十六个名词后面跟一个动词，它只和其中一个名词搭配，请找出这个名词。"
        "三个模型只有那一层编码器不同：自注意力（attention）、三词宽的卷积（cnn）或双向 LSTM（rnn）。",
    ),
    limit=Say(
        "Near words need no attention, and on short sentences the three tie. A deeper CNN reaches further, and "
        "the RNN gains with more steps, but slowly. All three decoders have attention, which finds some far nouns.",
        "相邻的词用不着注意力，句子短时三者不相上下。更深的 CNN 看得更远，RNN 多训练也会进步，只是很慢。"
        "三个解码器都有注意力，所以也能找到一部分远处的名词。",
    ),
    pair=pair,
    examples=[pair(Random(1), distance=16)],
    arms=[
        Arm("attention", 0.02),
        Arm("cnn", 0.02, {"encoder": "cnn"}),
        Arm("rnn", 0.02, {"encoder": "rnn"}),
    ],
    steps=600,
    batch=96,
    study=study,
)
