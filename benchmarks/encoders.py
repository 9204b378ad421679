"""Self-attention against recurrence and convolution, each trained for the same time.

    python benchmarks/encoders.py [ENCODER...]

Pronouns are scored on "because it was too ..." sentences that the starter's grammar gives under another seed,
less any that were trained on. No head is guided.
"""

import re
import shutil
import statistics
import sys
import timeit
from collections import defaultdict

import torch
from common import EN_DE, MULTI30K, ROOT, TRANSLATOR, WORK, measure, record, results
from translator.corpus.starter.splits import generate

from translator import Translator
from translator.corpus import read_corpus, sentence_key
from translator.store.loading import load

MINUTES = 2
LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024)
DISTANCES = {"2-4": range(2, 5), "5-7": range(5, 8), "8-10": range(8, 11), "11+": range(11, 99)}
MODELS = WORK / "home" / "models"


def pronoun_cases() -> dict[str, list[tuple[str, str]]]:
    """New pairs, by how many words lie from the referent to "it"."""
    grammar = shutil.copytree(ROOT / "corpora" / "starter", WORK / "grammar", dirs_exist_ok=True)
    settings = grammar / "grammar.toml"
    settings.write_text(re.sub(r"(?m)^seed = ", "seed = 9", settings.read_text("utf-8")), "utf-8")
    corpus = generate(grammar, "fr")["train"]
    trained = {sentence_key(source) for source, _ in read_corpus("starter").pairs}
    cases = defaultdict(list)
    for source, target in dict(corpus.pairs).items():
        if source in corpus.referents and sentence_key(source) not in trained and pronoun(target):
            (it, _), (noun, _) = corpus.referents[source]
            words = len(source[noun:it].split())
            cases[next(name for name, span in DISTANCES.items() if words in span)].append((source, target))
    return {name: cases[name][:500] for name in DISTANCES}


def pronoun(french: str) -> list[str]:
    return re.findall(r"parce qu'(il|elle) ", french)


@torch.inference_mode()
def milliseconds(name: str, length: int) -> float:
    model, source = load(str(MODELS / name)).transformer, torch.full((1, length), 300)
    return 1000 * statistics.median(timeit.repeat(lambda: model.encode(source), number=1, repeat=41))


def run(encoder: str, cases: dict[str, list[tuple[str, str]]]) -> None:
    train = [*TRANSLATOR, "train", "--encoder", encoder, "--overwrite", "--name"]
    measure(*train, f"starter-{encoder}", "--no-guide")
    measure(*train, f"multi30k-{encoder}", "--corpus", MULTI30K / "train", *EN_DE, "--minutes", MINUTES)
    starter, captions = (Translator.load(MODELS / f"{name}-{encoder}") for name in ("starter", "multi30k"))
    right = {}
    for name, pairs in cases.items():
        found = starter.translate([source for source, _ in pairs])
        right[name] = 100 * statistics.mean(
            pronoun(a) == pronoun(b) for a, (_, b) in zip(found, pairs, strict=True)
        )
    metadata = load(str(MODELS / captions.name)).metadata
    record(
        "encoders",
        encoder,
        parameters=metadata.parameters,
        steps=metadata.steps,
        starter=starter.evaluate().bleu,
        multi30k=captions.evaluate(MULTI30K / "test_2016_flickr").bleu,
        pronouns=right,
        milliseconds=[milliseconds(captions.name, length) for length in LENGTHS],
    )


def report() -> None:
    from matplotlib import pyplot

    figure, (quality, pronouns, speed) = pyplot.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
    for (encoder, row), marker in zip(results("encoders").items(), "os^", strict=False):
        print(encoder, row)
        quality.bar_label(quality.bar(encoder, row["multi30k"]), fmt="%.1f")
        pronouns.plot(list(row["pronouns"]), list(row["pronouns"].values()), marker=marker, label=encoder)
        speed.loglog(LENGTHS, row["milliseconds"], marker=marker)
    quality.set(ylabel=f"Multi30k BLEU after {MINUTES} minutes")
    quality.margins(y=0.1)
    pronouns.set(xlabel='words from the referent to "it"', ylabel="right pronoun, %", ylim=(0, 105))
    pronouns.legend(loc="lower right")
    speed.set(xlabel="pieces in the sentence", ylabel="encoder time, ms")
    figure.savefig(ROOT / "docs" / "encoders.png", dpi=100)


if __name__ == "__main__":
    torch.set_num_threads(2)
    cases = pronoun_cases()
    print({name: len(pairs) for name, pairs in cases.items()})
    for encoder in sys.argv[1:] or ("attention", "rnn", "cnn"):
        run(encoder, cases)
    report()
