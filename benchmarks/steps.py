"""200 steps of `small` on Multi30k, timed as whole processes, in turns with earlier commits.

python benchmarks/steps.py [COMMIT...]
"""

import os
import statistics
import subprocess
import sys

from common import EN_DE, MULTI30K, ROOT, TRANSLATOR, WORK, measure

TRAIN = ["train", "--corpus", MULTI30K.resolve() / "train", *EN_DE, "--size", "small", "--steps", 200]
ROUNDS = 4

folders = {"this checkout": ROOT}
for commit in sys.argv[1:] or ["7e685c2", "1390fd7"]:
    folders[commit] = WORK / commit
    folders[commit].mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folders[commit]], input=archive, check=True)

times: dict[str, list[float]] = {name: [] for name in folders}
for _ in range(ROUNDS):
    for number, (name, folder) in enumerate(folders.items()):
        os.chdir(folder)  # `python -m` looks for the package in the current folder first.
        times[name].append(measure(*TRANSLATOR, *TRAIN, "--name", f"steps{number}", "--overwrite").seconds)
for name, seconds in times.items():
    print(f"{name:14} median {statistics.median(seconds):.1f} s, best {min(seconds):.1f} s")
