"""The one rule on other corpora and budgets. Each is trained, then scored on its test set.

python benchmarks/corpora.py [RUN...]
"""

import json
import sys

from common import DATA, EN_DE, MULTI30K, TRANSLATOR, WORK, lines, measure

FEW = WORK / "thousand.tsv"
TEST_2016 = MULTI30K / "test_2016_flickr"


def tatoeba(language: str, minutes: int) -> tuple[list[object], object]:
    train, test = (next((DATA / "tatoeba").glob(f"en-{language}.{part}.tsv*")) for part in ("train", "test"))
    return ["--corpus", train, "--from", "en", "--to", language, "--minutes", minutes], test


RUNS: dict[str, tuple[list[object], object]] = {
    "thousand": (["--corpus", FEW, *EN_DE], TEST_2016),
    "tatoeba-zh": tatoeba("zh", 2),
    "tatoeba-fr": tatoeba("fr", 2),
}


def score(model: str, test: object) -> str:
    run = measure(*TRANSLATOR, "evaluate", "--model", model, "--corpus", test, "--json")
    return "BLEU {bleu:.1f}, {exact:.1%} exact".format(**json.loads(run.output))


pairs = zip(*(lines(MULTI30K / f"train.{side}.gz")[:1000] for side in ("en", "de")), strict=True)
FEW.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), "utf-8")
for name in sys.argv[1:] or RUNS:
    flags, test = RUNS[name]
    run = measure(*TRANSLATOR, "train", *flags, "--name", name, "--overwrite")
    print(f"{name}: {run.seconds:.0f} s, {run.peak_mib:.0f} MiB, {score(name, test)}", flush=True)
