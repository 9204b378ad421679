"""How well `inspect --align` matches people's word links, as the alignment error rate (AER, lower is better).

    python benchmarks/alignment.py ../shared/data/alignment [--model t5-small]

The folder holds enfr.src-tgt and enfr.gold: 447 English-French sentences of the NAACL 2003 shared task.
Heads are chosen on the first 224 alone. The last 223 are only scored.
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from translator.decoding.engine import Engine, Search
from translator.inspection.questions.align import Alignment, agreeing, align, candidates, link
from translator.inspection.trace import translate
from translator.store.loading import load

CHOOSING = 224
Links = set[tuple[int, int]]
Gold = tuple[Links, Links]  # the sure links, and those that are sure or possible


def read_gold(line: str) -> Gold:
    links = [(int(i) - 1, mark, int(j) - 1) for i, mark, j in re.findall(r"(\d+)([-p])(\d+)", line)]
    return {(i, j) for i, mark, j in links if mark == "-"}, {(i, j) for i, _, j in links}


def error_rate(found: Iterable[Alignment], golds: Iterable[Gold]) -> float:
    """1 - (|A ∩ sure| + |A ∩ possible|) / (|A| + |sure|), in percent (Och and Ney, 2003)."""
    right = total = 0
    for alignment, (sure, possible) in zip(found, golds, strict=True):
        links = set(alignment.pairs)
        right += len(links & sure) + len(links & possible)
        total += len(links) + len(sure)
    return 100 * (1 - right / total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="t5-small")
    args = parser.parse_args()
    pairs = [line.split("|||") for line in (args.folder / "enfr.src-tgt").read_text("utf-8").splitlines()]
    golds = [read_gold(line) for line in (args.folder / "enfr.gold").read_text("utf-8").splitlines()]
    engine = Engine(load(args.model))
    traces = [translate(engine, source, Search(to="fr"), False, target) for source, target in pairs]
    cases = [(trace, candidates(trace)) for trace in traces]
    heads = list(cases[0][1])

    print(f"The best single heads on the first {CHOOSING} sentences")
    alone = {r: error_rate((link(*c, [r]) for c in cases[:CHOOSING]), golds[:CHOOSING]) for r in heads}
    for head, reads in sorted(heads, key=alone.__getitem__)[:6]:
        print(f"  {head}, {'reading' if reads else 'writing'} the word {alone[head, reads]:6.1f}")

    methods = {
        "--align": [align(engine.checkpoint, trace) for trace in traces],
        "heads chosen without people's links": [link(trace, maps, agreeing(maps)) for trace, maps in cases],
        "the mean of all heads, writing": [link(*case, [r for r in heads if not r.reads]) for case in cases],
    }
    print(f"\n{'AER':38}{f'first {CHOOSING}':>10}{f'last {len(pairs) - CHOOSING}':>10}")
    for name, found in methods.items():
        parts = (slice(CHOOSING), slice(CHOOSING, None))
        print(f"{name:38}" + "".join(f"{error_rate(found[part], golds[part]):10.1f}" for part in parts))


if __name__ == "__main__":
    main()
