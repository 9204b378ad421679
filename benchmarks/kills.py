"""Kill training at random moments. Each time the saved model must open, and the run must go on.

    python benchmarks/kills.py [KILLS]

The runs save after every step, so that many kills land inside a save.
At the end the weights must equal those of a run that was never killed.
"""

import random
import shutil
import subprocess
import sys
import time

from common import EN_DE, ENVIRONMENT, MULTI30K, TRANSLATOR, WORK, measure

from translator.store import folder
from translator.store.checkpoint import (
    read_checkpoint,
)

EAGER = (
    "from translator.training import loop; loop.SAVE_SECONDS = loop.SAVE_GAP = 0\n"
    "from translator.cli import main; main()"
)
KILLS = int(sys.argv[1]) if len(sys.argv) > 1 else 50
TRAIN = [
    "train",
    "--corpus",
    str(MULTI30K / "val"),
    *EN_DE,
    "--size",
    "tiny",
    "--steps",
    str(12 * KILLS),
    "--seed",
    "1",
]
killed, whole = (WORK / "home" / "models" / name for name in ("killed", "never-killed"))
shutil.rmtree(killed, ignore_errors=True)
rng, step, inside = random.Random(0), 0, 0

for _ in range(KILLS):
    command = [sys.executable, "-c", EAGER, *TRAIN, "--name", killed.name, "--resume"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        if rng.random() < 0.2:  # while it starts
            time.sleep(rng.uniform(0, 2))
        else:
            said = next(line for line in process.stderr if line.startswith(("Resuming", "Training")))
            assert not step or f"from step {step:,}." in said, said
            time.sleep(rng.uniform(0, 0.6))
        assert process.poll() is None, "the run ended before it was killed"
        process.kill()
    if step or (killed / folder.MANIFEST).exists():
        before, step = step, read_checkpoint(killed, whole=True)[1].run["log"]["step"]
        assert step >= before
        inside += any(killed.glob(f".*.{process.pid}.part"))

measure(*TRANSLATOR, *TRAIN, "--name", killed.name, "--resume")
measure(*TRANSLATOR, *TRAIN, "--name", whole.name, "--overwrite")
assert folder.read_manifest(killed)["files"] == folder.read_manifest(whole)["files"]
print(f"{KILLS} kills, {inside} of them while a file was being written, up to step {step}.")
print("No saved model was lost, and the end result equals an unbroken run's bit for bit.")
