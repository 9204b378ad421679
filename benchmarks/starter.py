"""The default run: its time, its scores, its pronouns, and what the guided head does.

python benchmarks/starter.py [SEED... | zh]
"""

import re
import statistics
import sys
from collections.abc import Sequence

from common import DATA, TRANSLATOR, WORK, lines, measure

from translator import Translator
from translator.corpus import sentence_key
from translator.corpus.pronouns import pronoun_sentences
from translator.corpus.starter import EXAMPLE, starter


def pronouns_right(model: Translator, pairs: Sequence[Sequence[str]], ablate: Sequence[str] = ()) -> float:
    """The share of English "because it was too ..." sentences whose French gets the right "il" or "elle"."""
    pronoun = re.compile(r"qu'(il|elle) ").findall
    found = model.translate_lines([pair[0] for pair in pairs], ablate=ablate)
    return statistics.mean(
        pronoun(one.translation) == pronoun(pair[1]) != [] for one, pair in zip(found, pairs, strict=True)
    )


def train(name: str, language: str, *flags: str) -> Translator:
    run = measure(*TRANSLATOR, "train", "--to", language, *flags, "--name", name, "--overwrite")
    model = Translator.load(WORK / "home" / "models" / name)
    tatoeba = next((DATA / "tatoeba").glob(f"en-{language}.test.tsv*"))
    known = {sentence_key(source) for source, _ in starter("en", language, "train").pairs}
    held = sum(sentence_key(line.split("\t")[0]) in known for line in lines(tatoeba))
    scores = model.evaluate(tatoeba, source="en", to=language)
    print(f"{name}: {run.seconds:.0f} s, {run.peak_mib:.0f} MiB")
    print(f"  Tatoeba: BLEU {scores.bleu:.1f}; the corpus holds {held} of its {scores.pairs} sentences")
    print(measure(*TRANSLATOR, "evaluate", "--model", name).output, flush=True)
    return model


def show_pronouns(model: Translator) -> None:
    for adjective, noun in (("tired", "animal"), ("wide", "street")):
        result = model.inspect(EXAMPLE.replace("tired", adjective), head=3)
        head = next(head for head in result.attention if head.guided)
        weight = head.weights[head.queries.index("it")][head.keys.index(noun)]
        print(f"  {weight:.2f} on {noun}: {result.translation}")
    pairs, guided = [one.texts for one in pronoun_sentences()["test"]], f"encoder:{head.layer}.{head.head}"
    right, without = pronouns_right(model, pairs), pronouns_right(model, pairs, [guided])
    print(f"  right pronoun: {right:.1%}; with the guided head off: {without:.1%}", flush=True)


if __name__ == "__main__":
    for seed in sys.argv[1:] or ["0", "1", "2", "zh"]:
        if seed == "zh":
            train("starter-en-zh", "zh")
        else:
            show_pronouns(train(f"seed{seed}", "fr", "--seed", seed))
