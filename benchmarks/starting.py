"""How long commands take from a cold process, against importing torch. Medians of interleaved runs."""

import statistics
import sys

from common import TRANSLATOR, WORK, measure

from translator.corpus.starter import EXAMPLE

ROUNDS = 9
COMMANDS = {
    "import torch": [sys.executable, "-c", "import torch"],
    "one sentence": [*TRANSLATOR, "translate", "--model", "starter", EXAMPLE],
    "--help": [*TRANSLATOR, "--help"],
    "models": [*TRANSLATOR, "models"],
    "a usage error": ["sh", "-c", '! "$@"', "sh", *TRANSLATOR, "train", "--minutes", "0"],
}

if not (WORK / "home" / "models" / "starter").exists():
    measure(*TRANSLATOR, "train", "--name", "starter")
rounds = [[measure(*command).seconds for command in COMMANDS.values()] for _ in range(ROUNDS)]
medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
for name, seconds in zip(COMMANDS, medians, strict=True):
    print(f"{name:16}{seconds:6.2f} s{seconds / medians[0]:6.2f} ×")
