"""How many of a newcomer's sentences a model gets right, and how well its warnings mark the wrong ones.

    python benchmarks/newcomers.py MODEL...

It fits review.py's limit on the tuning sentences, and reports on the test sentences. A translation is looked up
in data/labels-*.tsv. One that has no label yet counts as wrong, and is written to .work/ for you to label.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from common import WORK
from pronouns import cases

from translator import Translator
from translator.corpus import sentence_key
from translator.decoding.engine import Engine
from translator.decoding.review import WEAKEST_BELOW
from translator.documents.translation import translate_lines

FALSE_ALARMS = 0.17  # of right translations. The aim is 0.2 at most, so this leaves room for chance.


class Verdict(NamedTuple):
    right: bool
    warned: bool
    weakest: float  # see Hypothesis.weakest; 0 if the translation has a warning of another kind


def verdicts(model: Translator, split: str) -> list[Verdict]:
    rows, engine = cases(f"newcomers-{split}"), model._engine
    labels = {(row["english"], sentence_key(row["french"])): True for row in rows} | {
        (row["english"], sentence_key(row["french"])): row["label"] == "right"
        for row in cases(f"labels-{split}")
    }
    sources, checkpoint = [row["english"] for row in rows], engine.checkpoint
    without_limit = Engine(replace(checkpoint, metadata=replace(checkpoint.metadata, weakest_below=0)))
    found, unlabelled = [], []
    for line, other, [best, *_] in zip(
        translate_lines(engine, sources),
        translate_lines(without_limit, sources),
        engine.search(sources),
        strict=True,
    ):
        if (right := labels.get((line.source, sentence_key(line.translation)))) is None:
            unlabelled.append(f"{line.source}\t{line.translation}\t\n")
        found.append(Verdict(bool(right), bool(line.warnings), 0 if other.warnings else best.weakest))
    if unlabelled:
        (path := WORK / f"unlabelled-{split}-{model.name}.tsv").write_text("".join(unlabelled), "utf-8")
        print(f"  {len(unlabelled)} translations have no label, so count as wrong: see {path}")
    return found


def fitted_limit(found: Sequence[Verdict]) -> float:
    """The highest limit that warns of no more than FALSE_ALARMS of the right translations."""
    right = sorted(one.weakest for one in found if one.right)
    return right[int(FALSE_ALARMS * len(right))]


def summary(found: Sequence[Verdict]) -> str:
    right = sum(one.right for one in found)
    misses = sum(not one.right and not one.warned for one in found)
    false_alarms = sum(one.right and one.warned for one in found)
    return (
        f"{right / len(found):.1%} right; {misses / len(found):.1%} wrong with no warning; "
        f"{false_alarms / right:.1%} of the right ones warned of"
    )


if __name__ == "__main__":
    models = [Translator.load(name) for name in sys.argv[1:] or ["starter-en-fr"]]
    tuning = [one for model in models for one in verdicts(model, "tune")]
    print(f"Tuning sentences: {summary(tuning)}")
    print(f"They fit a limit of {fitted_limit(tuning):.2f}; review.py has {WEAKEST_BELOW}.")
    for model in models:
        print(f"Test sentences, {model.name}: {summary(verdicts(model, 'test'))}")
