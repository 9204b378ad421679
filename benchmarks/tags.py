"""How often inline tags land on the words that people linked.

    python benchmarks/tags.py ../shared/data/alignment [--model t5-small]

Each stretch of one to three English words gets a pair of tags, which `translate`'s own code carries over to the
French sentence. A stretch is tried if people linked its first and last words surely. The tags are right if they
hold every word with a sure link to the stretch, and begin and end on words with at least a possible one.
The method was chosen on the first 224 sentences. The last 223 are only scored.
"""

import argparse
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from alignment import CHOOSING, Gold, read_gold

from translator.decoding.engine import Engine, Search
from translator.documents.alignment import Aligner, Segment, diagonal
from translator.documents.markup import Mark
from translator.documents.placement import Placement, Stripped
from translator.documents.protection import Sentence
from translator.inspection.aligner import aligner


def trials(source: str, target: str, gold: Gold, align: Aligner) -> Iterator[bool]:
    sure, possible = gold
    words, spans = ([word.span() for word in re.finditer(r"\S+", text)] for text in (source, target))
    segment = Segment(source, target, Sentence(source, list(source), [], False, ()), target, cache(align))
    linked = {i for i, _ in sure if any(map(str.isalnum, source[slice(*words[i])]))}
    for first, last in ((i, j) for i in linked for j in linked if 0 <= j - i < 3):
        start, end = words[first][0], words[last][1]
        parts = [
            source[:start],
            Mark("open", "<b>", "b"),
            source[start:end],
            Mark("close", "</b>", "b"),
            source[end:],
        ]
        placed = Placement(Stripped.of(parts), [segment]).parts
        low, high = (len("".join(p for p in placed[: placed.index(i)] if isinstance(p, str))) for i in (1, 3))
        held = [j for j, (a, b) in enumerate(spans) if a < high and low < b]
        needed, allowed = ({j for i, j in links if first <= i <= last} for links in (sure, possible))
        yield bool(held) and needed <= set(held) and {held[0], held[-1]} <= allowed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="t5-small")
    args = parser.parse_args()
    pairs = [line.split("|||") for line in (args.folder / "enfr.src-tgt").read_text("utf-8").splitlines()]
    golds = [read_gold(line) for line in (args.folder / "enfr.gold").read_text("utf-8").splitlines()]
    cases = [
        (*(" ".join(side.split()) for side in pair), gold) for pair, gold in zip(pairs, golds, strict=True)
    ]
    methods = {
        "the model's alignment": aligner(Engine.load(args.model), Search(to="fr")),
        "by position": diagonal,
    }
    for name, align in methods.items():
        for title, part in ((f"first {CHOOSING}", cases[:CHOOSING]), ("the rest", cases[CHOOSING:])):
            results = [right for case in part for right in trials(*case, align)]
            print(f"{name:24}{title:10}{sum(results) / len(results):7.1%} of {len(results):,} pairs of tags")


if __name__ == "__main__":
    main()
