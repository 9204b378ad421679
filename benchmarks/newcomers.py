"""How many of a newcomer's sentences a model gets right, and how well its warnings mark the wrong ones.

    python benchmarks/newcomers.py MODEL...

It fits review.py's limits on the tuning sentences, and reports on the test sentences. A translation is looked up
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
from translator.decoding.review import LIMIT, LIMIT_WITH_TRIGRAMS, trust
from translator.documents.translation import translate_lines

# The aim is to warn of a fifth of right translations at most. The corpus was mended where the tuning sentences
# showed faults, so they are easier than new ones, and get a smaller share.
FALSE_ALARMS = 0.12


class Verdict(NamedTuple):
    right: bool
    warned: bool
    # These are 0 if the translation has a warning of another kind.
    trust: float
    weakest: float  # what `trust` is for a model that keeps no trigrams


def verdicts(model: Translator, split: str) -> list[Verdict]:
    rows, checkpoint = cases(f"newcomers-{split}"), model._engine.checkpoint
    labels = {(row["english"], sentence_key(row["french"])): True for row in rows} | {
        (row["english"], sentence_key(row["french"])): row["label"] == "right"
        for row in cases(f"labels-{split}")
    }
    sources = [row["english"] for row in rows]
    # A model stores the limit of its day. This uses review.py's, so that a new limit needs no new training.
    engine, without_limit = (
        Engine(replace(checkpoint, metadata=replace(checkpoint.metadata, weakest_below=limit)))
        for limit in (LIMIT_WITH_TRIGRAMS, 0)
    )
    found, unlabelled = [], []
    for line, other, [best, *_] in zip(
        translate_lines(engine, sources),
        translate_lines(without_limit, sources),
        engine.search(sources),
        strict=True,
    ):
        if (right := labels.get((line.source, sentence_key(line.translation)))) is None:
            unlabelled.append(f"{line.source}\t{line.translation}\t\n")
        scores = (0.0, 0.0) if other.warnings else (trust(checkpoint, best), best.weakest)
        found.append(Verdict(bool(right), bool(line.warnings), *scores))
    if unlabelled:
        (path := WORK / f"unlabelled-{split}-{model.name}.tsv").write_text("".join(unlabelled), "utf-8")
        print(f"  {len(unlabelled)} translations have no label, so count as wrong: see {path}")
    return found


def fitted_limit(found: Sequence[Verdict], score: str) -> float:
    """The highest limit that warns of no more than FALSE_ALARMS of the right translations."""
    right = sorted(getattr(one, score) for one in found if one.right)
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
    for score, limit in (("trust", LIMIT_WITH_TRIGRAMS), ("weakest", LIMIT)):
        print(
            f"  They fit a limit of {fitted_limit(tuning, score):.2f} for `{score}`; review.py has {limit}."
        )
    for model in models:
        print(f"Test sentences, {model.name}: {summary(verdicts(model, 'test'))}")
