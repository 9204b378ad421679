"""The default run: its time, its scores, its pronouns, and what the guided head does.

    python benchmarks/starter.py [SEED | zh | slow | FOLDER]...

A seed, "zh" or "slow" trains a model first. A folder holds one that is trained already.
"""

import sys
from pathlib import Path

import newcomers
from common import DATA, TRANSLATOR, WORK, lines, measure
from pronouns import cases, guided_weights, heads_right, pronouns_right, share

from translator import Translator
from translator.corpus import sentence_key
from translator.corpus.starter import EXAMPLE, starter

# "slow" has the steps that a processor without bf16 takes in the default run.
FLAGS = {"zh": ["--to", "zh"], "slow": ["--steps", "850", "--batch", "768"]}


def train(name: str, *flags: str) -> Path:
    run = measure(*TRANSLATOR, "train", *flags, "--name", name, "--overwrite")
    print(f"{name} trained in {run.seconds:.0f} s and {run.peak_mib:.0f} MiB")
    return WORK / "home" / "models" / name


def show_bleu(model: Translator, language: str) -> None:
    natural = model.evaluate().natural
    assert natural
    print(f"  held-out natural sentences: BLEU {natural.bleu:.1f}")
    tatoeba = next((DATA / "tatoeba").glob(f"en-{language}.test.tsv*"))
    known = {sentence_key(source) for source, _ in starter("en", language, "train").pairs}
    held = sum(sentence_key(line.split("\t")[0]) in known for line in lines(tatoeba))
    scores = model.evaluate(tatoeba, source="en", to=language)
    print(f"  Tatoeba: BLEU {scores.bleu:.1f}; the corpus holds {held} of its {scores.pairs} sentences")


def show_pronouns(model: Translator, language: str) -> None:
    for adjective, noun in (("tired", "animal"), ("hungry", "animal"), ("wide", "street")):
        sentence = EXAMPLE.replace("tired", adjective)
        [line] = model.translate_lines([sentence])
        print(f"  {adjective}: {guided_weights(model, sentence)[noun]:.2f} on {noun}: {line.translation}")
    rows = cases("pronouns-test")
    print(f"  right head: {share(heads_right(model, rows))}")
    if language == "fr":
        guided = "encoder:{}.{}".format(*model._engine.checkpoint.metadata.guided)
        pairs = [(row["english"], row["french"]) for row in rows]
        right, without = pronouns_right(model, pairs), pronouns_right(model, pairs, [guided])
        print(f"  right pronoun: {share(right)}; with the guided head off: {share(without)}")
        [line] = model.translate_lines([EXAMPLE.replace("tired", "wide")], ablate=guided)
        print(f"  wide, with the guided head off: {line.translation}")


def report(folder: Path) -> None:
    model = Translator.load(folder)
    metadata = model._engine.checkpoint.metadata
    language = metadata.target(None)
    print(f"{model.name}, {metadata.steps:,} steps")
    show_bleu(model, language)
    show_pronouns(model, language)
    if language == "fr":
        print(f"  newcomers' sentences: {newcomers.summary(newcomers.verdicts(model, 'test'))}", flush=True)


if __name__ == "__main__":
    for run in sys.argv[1:] or ["0", "1", "2", *FLAGS]:
        if run.isdigit():
            report(train(f"seed{run}", "--seed", run))
        else:
            report(train(run, *FLAGS[run]) if run in FLAGS else Path(run))
