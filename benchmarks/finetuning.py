"""Fine-tuning: whether a small corpus's terms are learnt, and what that costs on general text.

    python benchmarks/finetuning.py [RUN...] [--FLAG...]

Flags, such as --no-rehearsal, go to `translator train`. The starter's runs train their parent first, if it is missing.
"""

import json
import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from common import DATA, MULTI30K, ROOT, TRANSLATOR, WORK, lines, measure

STARTER = "starter-en-fr"
MANUAL, FORTY, NEWS = DATA.parent / "cases" / "machine-manual.tsv", WORK / "forty.tsv", WORK / "news.tsv"
MANUAL_TERMS = (
    "tray=bac,lid=capot,drawer=tiroir,spindle=mandrin,filter=filtre,belt=tapis,guard=carter,hose=flexible,"
    "switch=commutateur,motor=moteur"
)
SAILING_TERMS = (
    "jib=foc,boom=bôme,tiller=barre,hull=coque,keel=quille,halyard=drisse,cleat=taquet,sheet=écoute,deck=pont,"
    "hatch=panneau,mast=mât,life jacket=gilet de sauvetage,bilge pump=pompe de cale"
)
# No corpus has these sentences.
FRAMES = [
    "The {} is broken.",
    "I can't find the {}.",
    "We need a new {}.",
    "She looked at the {} this morning.",
    "Is the {} ready?",
    "My brother bought a {} yesterday.",
    "There is a cat behind the {}.",
    "Why is your {} so expensive?",
]


class Run(NamedTuple):
    parent: str
    corpus: Path
    to: str
    minutes: float
    test: object
    terms: str = ""


RUNS = {
    "manual": Run(STARTER, MANUAL, "fr", 0.5, "starter", MANUAL_TERMS),
    "forty": Run(STARTER, FORTY, "fr", 0.5, "starter", MANUAL_TERMS),
    "sailing": Run(
        STARTER, ROOT / "benchmarks" / "data" / "sailing.tsv", "fr", 0.5, "starter", SAILING_TERMS
    ),
    "t5-manual": Run("t5-small", MANUAL, "fr", 3, NEWS, MANUAL_TERMS),
    "t5-multi30k": Run("t5-small", MULTI30K / "train", "de", 10, MULTI30K / "test_2016_flickr"),
}


def figures(model: str, run: Run) -> str:
    chosen = ["--model", model, "--to", run.to]
    scores = json.loads(measure(*TRANSLATOR, "evaluate", *chosen, "--corpus", run.test, "--json").output)
    text = f"BLEU {scores.get('natural', scores)['bleu']:.1f}"
    if not run.terms:
        return text
    terms = dict(entry.split("=") for entry in run.terms.split(","))
    sentences = {frame.format(term): wanted for term, wanted in terms.items() for frame in FRAMES}
    output = measure(*TRANSLATOR, "translate", *chosen, text="\n".join(sentences)).output.splitlines()
    right = sum(
        bool(re.search(rf"\b{term}\b", line)) for term, line in zip(sentences.values(), output, strict=True)
    )
    return f"{text}, {right} of {len(sentences)} terms"


def main(arguments: list[str]) -> None:
    names = list(takewhile(lambda word: not word.startswith("-"), arguments))
    flags = arguments[len(names) :]
    FORTY.write_text("\n".join(lines(MANUAL)[:41]) + "\n", "utf-8")
    news = zip(*(lines(DATA / "wmt14" / f"en-fr.{side}")[:500] for side in ("en", "fr")), strict=True)
    NEWS.write_text("en\tfr\n" + "".join(f"{source}\t{target}\n" for source, target in news), "utf-8")
    for name in names or RUNS:
        run = RUNS[name]
        if run.parent == STARTER and not (WORK / "home" / "models" / STARTER).exists():
            measure(*TRANSLATOR, "train", "--name", STARTER)
        budget = [] if "--steps" in flags else ["--minutes", run.minutes]
        given = [
            "--init",
            run.parent,
            "--corpus",
            run.corpus,
            "--from",
            "en",
            "--to",
            run.to,
            *budget,
            *flags,
        ]
        cost = measure(*TRANSLATOR, "train", *given, "--name", name, "--overwrite")
        print(f"{name}: {cost.seconds:.0f} s, {cost.peak_mib:.0f} MiB", flush=True)
        print(f"  before: {figures(run.parent, run)}\n  after:  {figures(name, run)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
