"""What each part of fast/ buys: how much longer three jobs take when TRANSLATOR_PLAIN turns it off.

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
    measure(*TRANSLATOR, "train", *SMALL, *flags, "--name", "speedups", "--overwrite")
    [model] = json.loads(measure(*TRANSLATOR, "models", "speedups", "--json").output)
    return model["curve"][-1]["seconds"]


def translate() -> float:
    return measure(*TRANSLATOR, "translate", "-m", "t5-small", "--to", "de", text=NEWS).seconds


JOBS = {
    "small": (train, ("bf16", "loss", "muon", "packing", "process")),
    "dropout": (lambda: train("--dropout", 0.1), ("dropout",)),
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
