"""Whether each lesson holds, on ten seeds that it was not designed on.

python benchmarks/lessons.py [NAME...]            the verdict on each seed
python benchmarks/lessons.py --rates [NAME...]    each arm at half and at twice its learning rate
python benchmarks/lessons.py --limits [NAME...]   the cases in which a lesson says that its claim stops holding
"""

import statistics
import sys
import time
from dataclasses import replace
from random import Random

from common import record

from translator import fast
from translator.code import OURS
from translator.course.lessons import Arm, Check, Lesson, distance, heads, positions, running
from translator.course.lessons.digits import reversed_digits

# A first design of `scaling` failed on seeds 100 to 109, so the present one gets ten others.
SEEDS = dict.fromkeys(running.NAMES, range(100, 110)) | {"scaling": range(110, 120)}


def two_nouns(random: Random) -> tuple[str, str]:
    verbs = random.sample(list(distance.KINDS), 2)
    nouns, asked = [random.choice(distance.KINDS[verb].split()) for verb in verbs], random.randrange(2)
    return " ".join([*nouns, verbs[asked]]), nouns[asked]


def two_words(random: Random) -> tuple[str, str]:
    source, _ = heads.pair(random)
    return source, " ".join(heads.last(kind, source.split()) for kind in (heads.COLOURS, heads.ANIMALS))


def settled_roles(random: Random) -> tuple[str, str]:
    """Some nouns are always subjects, and the others always objects."""
    subjects = list(positions.NOUNS)[:6]
    while True:
        source, target = positions.pair(random)
        if source.split()[1] in subjects and source.split()[4] not in subjects:
            return source, target


def same_order(random: Random) -> tuple[str, str]:
    source, target = reversed_digits(random.choices(range(10), k=random.randint(5, 9)))
    return source, " ".join(reversed(target.split()))


NARROW = [Arm("scaled", 0.02), Arm("unscaled", 0.02, {"score": "dot"})]
LIMITS = {
    "distance": {
        "two nouns": {"pair": two_nouns},
        "the RNN for 3,000 steps": {"steps": 3000, "arms": distance.LESSON.arms[2:]},
    },
    "heads": {"an answer of two words": {"pair": two_words, "batch": 240}},
    "scaling": {"d = 16": {"model": {"heads": 1, "d_k": 16}, "steps": 400, "arms": NARROW}},
    "positions": {"meaning settles the roles": {"pair": settled_roles}},
    "mask": {"digits in their own order": {"pair": same_order}},
}


def run(name: str, lesson: Lesson, seed: int, label: str) -> tuple[running.LessonResult, float]:
    begun = time.process_time()
    result = running.run(running.file_of(name), lesson, seed, OURS)
    seconds = time.process_time() - begun
    right = ", ".join(f"{arm.name} {arm.accuracy:.0%}" for arm in result.arms)
    print(f"{name}, {label}: {right}", flush=True)
    record("lessons", f"{name}, {label}", cpu_seconds=seconds, **result.to_json())
    return result, seconds


def variant(name: str, lesson: Lesson, label: str, **changes: object) -> None:
    """A changed lesson on seed 0. Only the arms' accuracy counts, so its own study is left out."""
    run(name, replace(lesson, examples=(), study=lambda *arms: [Check(True, label)], **changes), 0, label)


def ten_seeds(name: str, lesson: Lesson) -> bool:
    results, seconds = zip(*(run(name, lesson, seed, f"seed {seed}") for seed in SEEDS[name]), strict=True)
    right = [
        f"{arms[0].name} {min(arm.accuracy for arm in arms):.0%} to {max(arm.accuracy for arm in arms):.0%}"
        for arms in zip(*(result.arms for result in results), strict=True)
    ]
    held = sum(result.holds for result in results)
    print(f"| `{name}` | {held} | {', '.join(right)} | {statistics.median(seconds):.0f} |", flush=True)
    return held >= 9


fast.tune_process(training=True)
failed = []
for name in [one for one in sys.argv[1:] if not one.startswith("--")] or running.NAMES:
    lesson = running.load(running.file_of(name))
    if "--rates" in sys.argv:
        for factor in (0.5, 2):
            arms = [replace(arm, learning_rate=factor * arm.learning_rate) for arm in lesson.arms]
            variant(name, lesson, f"rates × {factor}", arms=arms)
    elif "--limits" in sys.argv:
        for label, changes in LIMITS.get(name, {}).items():
            variant(name, lesson, label, **changes)
    elif not ten_seeds(name, lesson):
        failed.append(name)
sys.exit(f"Held on fewer than 9 seeds: {', '.join(failed)}" if failed else 0)
