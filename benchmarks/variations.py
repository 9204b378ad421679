"""The paper's table 3 at our scale: one change at a time on Multi30k, in equal steps.

python benchmarks/variations.py ["FLAG VALUE"...]
"""

import json
import sys

from common import EN_DE, MULTI30K, TRANSLATOR, measure, record, results

PLAIN = ["--corpus", MULTI30K / "train", *EN_DE, "--size", "small", "--steps", 600, "--batch", 1024]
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

for change in sys.argv[1:] or [f"{flag} {value}" for flag, values in CHANGES.items() for value in values]:
    name = change.strip("-").replace(" ", "-")
    run = measure(*TRANSLATOR, "train", *PLAIN, *change.split(), "--name", name, "--overwrite")
    test = measure(*TRANSLATOR, "evaluate", "-m", name, "--corpus", MULTI30K / "test_2016_flickr", "--json")
    [stored] = json.loads(measure(*TRANSLATOR, "models", name, "--json").output)
    losses = [point["valid_loss"] for point in stored["curve"] if point["valid_loss"] is not None]
    figures = {"parameters": stored["parameters"], "seconds": run.seconds, "loss": losses[-1]}
    record("variations", change, **figures, bleu=json.loads(test.output)["bleu"])

print("| change | million parameters | seconds | validation loss | BLEU |")
for change, row in results("variations").items():
    print(
        f"| `{change}` | {row['parameters'] / 1e6:.1f} | {row['seconds']:.0f} "
        f"| {row['loss']:.2f} | {row['bleu']:.1f} |"
    )
