"""Time and memory of a whole one-step run, for 100,000 and 1,000,000 pairs.

The pairs are Tatoeba's English-French ones, joined two by two at random so that all differ.
"""

import random

from common import DATA, TRANSLATOR, WORK, lines, measure

pairs = [line.split("\t")[:2] for line in lines(DATA / "tatoeba" / "en-fr.train.tsv.gz")]
rng, path = random.Random(0), WORK / "scale.tsv"
for count in (100_000, 1_000_000):
    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            (a, b), (c, d) = rng.sample(pairs, 2)
            file.write(f"{a} {c}\t{b} {d}\n")
    run = measure(
        *TRANSLATOR, "train", "--corpus", path, "--to", "fr", "--steps", 1, "--name", "scale", "--overwrite"
    )
    print(
        f"{count:9,} pairs, {path.stat().st_size / 2**20:4.0f} MiB: {run.seconds:5.1f} s, {run.peak_mib:5.0f} MiB"
    )
path.unlink()
