"""What each part of fast/ buys: how much longer three jobs take when TRANSLATOR_PLAIN turns it off.

python benchmarks/speedups.py [JOB...]
"""

import sys

from common import DATA, EN_DE, ENVIRONMENT, MULTI30K, TRANSLATOR, lines, measure

ROUNDS = 2
NEWS = "\n".join(lines(DATA / "wmt14" / "en-de.en")[:96])
TRAIN = [*TRANSLATOR, "train", "--name", "speedups", "--overwrite", "--corpus", MULTI30K / "train", *EN_DE]
TRAINING = ("loss", "muon", "packing", "process")
JOBS = {
    "small": ([*TRAIN, "--size", "small", "--steps", 200], ("bf16", *TRAINING)),
    "dropout": ([*TRAIN, "--dropout", 0.1, "--size", "small", "--steps", 200], ("dropout",)),
    "t5-small": (
        [*TRANSLATOR, "translate", "-m", "t5-small", "--to", "de"],
        ("cache", "matrices", "process", "top"),
    ),
}


def seconds(command: list[object], off: str) -> float:
    ENVIRONMENT["TRANSLATOR_PLAIN"] = off
    return measure(*command, text=NEWS).seconds


for job in sys.argv[1:] or JOBS:
    command, tricks = JOBS[job]
    rounds = [[seconds(command, off) for off in ("", *tricks)] for _ in range(ROUNDS)]
    fast, *others = map(min, zip(*rounds, strict=True))
    print(
        f"{job}: {fast:.1f} s;",
        ", ".join(f"{t} {s / fast - 1:+.0%}" for t, s in zip(tricks, others, strict=True)),
    )
