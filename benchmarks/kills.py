"""Kill training at random moments. Each time what was saved must open, and the run must go on to the same end.

    python benchmarks/kills.py [KILLS] [SEED]

Each kill gets a short run of its own, which saves after every step; every other run replaces an older model.
The moment is drawn evenly from the whole run: reading the corpus, the steps, the saves and the clearing up.
The runs are forked from this process, which spares each the import of torch.
"""

import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import torch

from translator.store import folder, registry
from translator.store.checkpoint import read_checkpoint
from translator.training import launch, trainer
from translator.training.options import TrainOptions

KILLS = int(sys.argv[1]) if len(sys.argv) > 1 else 300
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else 0
STEPS = 5
DIGITS = {"one": "eins", "two": "zwei", "three": "drei", "four": "vier", "five": "fünf", "six": "sechs"}


def train(name: str, seed: int = 1, resume: bool = False, overwrite: bool = False) -> Path:
    options = TrainOptions(corpus=str(corpus), steps=STEPS, batch=64, seed=seed)
    return launch.train(options, name, resume, overwrite, "cpu", lambda event: None, time.monotonic()).path


def killed_after(seconds: float, overwrite: bool) -> bool:
    """Whether the run was still going after that much processor time, which a busy machine does not stretch."""

    def run() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal has no handler, so it acts like SIGKILL.
        train("killed", overwrite=overwrite)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGPROF)
    return process.exitcode != 0


def files(path: Path) -> dict[str, str]:
    read_checkpoint(path, whole=True)  # This checks that each file has the checksum in its name.
    return folder.read_manifest(path)["files"]


def stage(path: Path, overwrite: bool) -> str:
    """Check what a kill has left, and say how far the run had come."""
    if overwrite:
        assert files(path) in (files(older), files(unbroken))
    if not registry.holds_model(path):
        return "before the first save"
    if files(path) == files(unbroken):
        return "after the last save"
    if files(saved := registry.run_folder(path)) == files(older):
        return "before the first save"
    return f"after the save of step {folder.read_manifest(saved)['run']['log']['step']}"


with tempfile.TemporaryDirectory() as home:
    os.environ["TRANSLATOR_HOME"] = home
    torch.set_num_threads(1)  # A pool of threads does not survive a fork.
    trainer.SAVE_SECONDS = trainer.SAVE_GAP = 0
    rng = random.Random(SEED)
    rows = [rng.sample(list(DIGITS), 3) for _ in range(40)]
    corpus = Path(home, "digits.tsv")
    corpus.write_text(
        "en\tde\n" + "".join(f"{' '.join(r)}\t{' '.join(map(DIGITS.get, r))}\n" for r in rows), "utf-8"
    )
    older, unbroken, path = train("older", seed=2), train("unbroken"), registry.path_of("killed")
    before = os.times()
    assert not killed_after(600, overwrite=False)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])  # the processor time of that child

    stages, inside = Counter[str](), 0
    while stages.total() < KILLS:
        shutil.rmtree(path)
        if overwrite := stages.total() % 2 == 1:
            shutil.copytree(older, path)
        # Runs vary in length, so some moments lie past the end. A run that ends first is not counted.
        if killed_after(rng.uniform(0.001, 1.2 * seconds), overwrite):
            inside += any(path.rglob("*.part"))
            stages[stage(path, overwrite)] += 1
            assert files(train("killed", resume=True, overwrite=overwrite)) == files(unbroken)

for name, count in sorted(stages.items()):
    print(f"{count:5}  {name}")
print(f"{KILLS} kills, {inside} of them while a file was being written. No saved model was lost,")
print("and each resumed run ended with an unbroken run's files, bit for bit.")
