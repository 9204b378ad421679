"""Self-attention against recurrence and convolution, each trained for the same time.

    python benchmarks/encoders.py [ENCODER...]

Pronouns are scored on the starter's held-out "because it was too ..." sentences. No head is guided.
"""

import statistics
import sys
import timeit
from collections import defaultdict

import torch
from common import EN_DE, MULTI30K, ROOT, TRANSLATOR, WORK, measure, record, results
from starter import pronouns_right

from translator import Translator
from translator.corpus.pronouns import pronoun_sentences
from translator.store.loading import load

MINUTES = 1
LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024)
DISTANCES = {"2-4": range(2, 5), "5-7": range(5, 8), "8+": range(8, 99)}
MODELS = WORK / "home" / "models"


def pronoun_cases() -> dict[str, list[tuple[str, ...]]]:
    """Held-out sentences, by how many words lie from the referent to "it"."""
    cases = defaultdict(list)
    for texts, spans in pronoun_sentences()["test"]:
        (it, _), (noun, _) = spans[0]
        words = len(texts[0][noun:it].split())
        cases[next(name for name, span in DISTANCES.items() if words in span)].append(texts)
    return {name: cases[name] for name in DISTANCES}


@torch.inference_mode()
def milliseconds(name: str, length: int) -> float:
    model, source = load(str(MODELS / name)).transformer, torch.full((1, length), 300)
    return 1000 * statistics.median(timeit.repeat(lambda: model.encode(source), number=1, repeat=41))


def run(encoder: str, cases: dict[str, list[tuple[str, ...]]]) -> None:
    train = [*TRANSLATOR, "train", "--encoder", encoder, "--overwrite", "--name"]
    measure(*train, f"starter-{encoder}", "--no-guide", "--minutes", MINUTES)
    measure(*train, f"multi30k-{encoder}", "--corpus", MULTI30K / "train", *EN_DE, "--minutes", MINUTES)
    starter, captions = (Translator.load(MODELS / f"{name}-{encoder}") for name in ("starter", "multi30k"))
    right = {name: 100 * pronouns_right(starter, pairs) for name, pairs in cases.items()}
    metadata = load(str(MODELS / captions.name)).metadata
    record(
        "encoders",
        encoder,
        parameters=metadata.parameters,
        steps=metadata.steps,
        starter=starter.evaluate().natural.bleu,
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
    quality.set(ylabel=f"Multi30k BLEU after {MINUTES} minute")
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
