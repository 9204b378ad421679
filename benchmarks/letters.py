"""How many of the letters that T5 can't write are put back, in real text from which they were blanked.

    python benchmarks/letters.py de ../shared/data/wmt14/en-de.de
    python benchmarks/letters.py fr ../shared/data/wmt14/en-fr.fr

Every letter that the vocabulary lacks is blanked, whether or not there is a rule for it. The rules come from the
spelling of the two languages and from the training sets of Tatoeba and Multi30k, so newstest2014 is a test.
"""

import argparse
from collections import Counter
from pathlib import Path

from common import lines

from translator.documents.letters import respell, rules_for
from translator.store.loading import load
from translator.text.tokenizer import GAP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("language")
    parser.add_argument("file", type=Path, help="a sentence on each line, or in its last column")
    args = parser.parse_args()
    vocabulary = load("t5-small").tokenizer.target
    rules, texts = rules_for(args.language, vocabulary), [line.split("\t")[-1] for line in lines(args.file)]
    letters = filter(str.isalpha, set("".join(texts)))
    lacking = {ord(letter): GAP for letter in letters if not all(p.known for p in vocabulary.pieces(letter))}
    counts = Counter(
        "restored" if new == old else "left as a gap" if new == GAP else "wrong"
        for text in texts
        for old, new in zip(text, respell(text.translate(lacking), rules), strict=True)
        if ord(old) in lacking
    )
    for outcome in ("restored", "wrong", "left as a gap"):
        print(f"{outcome:14}{counts[outcome]:6,}{counts[outcome] / counts.total():7.1%}")


if __name__ == "__main__":
    main()
