"""What each part of fast/ buys: how much longer a job takes when TRANSLATOR_PLAIN turns it off.

python benchmarks/speedups.py [JOB...]

Training is timed in its loop, by the run's own log, and translating as a whole process. The settings take turns,
and each keeps its best time, since a busy neighbour can only slow a run.
"""

import json
import math
import sys

from common import DATA, EN_DE, ENVIRONMENT, MULTI30K, TRANSLATOR, lines, measure

NEWS = "\n".join(lines(DATA / "wmt14" / "en-de.en")[:64])
SMALL = ["--corpus", MULTI30K / "train", *EN_DE, "--size", "small", "--steps", 60, "--batch", 1024]


def train(*flags: object) -> float:
    measure(*TRANSLATOR, "train", *flags, "--name", "speedups", "--overwrite")
    [model] = json.loads(measure(*TRANSLATOR, "models", "speedups", "--json").output)
    return model["curve"][-1]["seconds"]


def translate() -> float:
    return measure(*TRANSLATOR, "translate", "-m", "t5-small", "--to", "de", text=NEWS).seconds


JOBS = {
    "small": (lambda: train(*SMALL), ("bf16", "muon", "packing", "process")),
    "dropout": (lambda: train(*SMALL, "--dropout", 0.1), ("dropout",)),
    # So short a run as that one gets a small vocabulary, and the loss's cost grows with the vocabulary.
    "starter": (lambda: train("--corpus", "starter", "--steps", 200, "--batch", 1024), ("loss",)),
    "t5-small": (translate, ("matrices", "process", "top")),
    "cache": (translate, ("cache",)),
}

for job in sys.argv[1:] or JOBS:
    (run, tricks), seconds = JOBS[job], {}
    for off in ("", *tricks) * (1 if job == "cache" else 3):
        ENVIRONMENT["TRANSLATOR_PLAIN"] = off
        seconds[off] = min(run(), seconds.get(off, math.inf))
    changes = ", ".join(f"{trick} {seconds[trick] / seconds[''] - 1:+.0%}" for trick in tricks)
    print(f"{job}: {seconds['']:.1f} s; {changes}", flush=True)
