"""The paper's table 3 at our scale: one change at a time on Multi30k, in equal steps.

python benchmarks/variations.py ["FLAG VALUE"...]
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from common import EN_DE, ENVIRONMENT, MULTI30K, TRANSLATOR, measure, record, results

PLAIN = ["--corpus", MULTI30K / "train", *EN_DE, "--size", "small", "--steps", 500, "--batch", 768]
CHANGES = {
    "--seed": (0, 1, 2),  # the plain model
    "--heads": (1, 16),
    "--layers": (1, 6),
    "--width": (64, 256),
    "--positions": ("learned", "rotary", "none"),
    "--score": ("dot", "cosine", "additive"),
    "--norm": ("post", "none"),
    "--optimizer": ("adam",),
}


def run(change: str) -> dict[str, float]:
    name = change.strip("-").replace(" ", "-")
    measure(*TRANSLATOR, "train", *PLAIN, *change.split(), "--name", name, "--overwrite")
    test = measure(*TRANSLATOR, "evaluate", "-m", name, "--corpus", MULTI30K / "test_2016_flickr", "--json")
    [stored] = json.loads(measure(*TRANSLATOR, "models", name, "--json").output)
    losses = [point["valid_loss"] for point in stored["curve"] if point["valid_loss"] is not None]
    return {"parameters": stored["parameters"], "loss": losses[-1], "bleu": json.loads(test.output)["bleu"]}


changes = sys.argv[1:] or [f"{flag} {value}" for flag, values in CHANGES.items() for value in values]
ENVIRONMENT["OMP_NUM_THREADS"] = "1"  # Nothing is timed, and two runs on a core each finish sooner.
with ThreadPoolExecutor(2) as pool:
    for change, figures in zip(changes, pool.map(run, changes), strict=True):
        record("variations", change, **figures)

print("| change | million parameters | validation loss | BLEU |")
for change, row in results("variations").items():
    print(f"| `{change}` | {row['parameters'] / 1e6:.1f} | {row['loss']:.2f} | {row['bleu']:.1f} |")
