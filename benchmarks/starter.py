"""The default run, for three seeds: its time, its exact matches, and what the guided head does.

python benchmarks/starter.py [SEED...]
"""

import sys

from common import TRANSLATOR, WORK, measure

from translator import Translator
from translator.corpus.starter import EXAMPLE

for seed in sys.argv[1:] or "012":
    name = "starter" if seed == "0" else f"starter-{seed}"
    run = measure(*TRANSLATOR, "train", "--seed", seed, "--name", name, "--overwrite")
    model = Translator.load(WORK / "home" / "models" / name)
    print(f"seed {seed}: {run.seconds:.0f} s, {model.evaluate().exact:.1%} exact")
    for adjective, noun in (("tired", "animal"), ("wide", "street")):
        result = model.inspect(EXAMPLE.replace("tired", adjective), head=3)
        head = next(head for head in result.attention if head.guided)
        print(
            f"  {head.weights[head.queries.index('it')][head.keys.index(noun)]:.2f} on {noun}: {result.translation}"
        )
    off = [f"encoder:{head.layer}.{head.head}"]
    print(f"  with {off[0]} off: {model.evaluate(ablate=off).exact:.1%} exact")
    for adjective in ("tired", "wide"):
        print(f"    {model.translate(EXAMPLE.replace('tired', adjective), ablate=off)}")
