"""BLEU against minutes of training on Multi30k English to German: JoeyNMT, then translator.

    python benchmarks/training.py [joeynmt] [MINUTES...]

Each run is a whole process, from raw text to a saved model. Both sides are scored on test2016 with beam 4.
"""

import sys

from common import (
    EN_DE,
    ENVIRONMENT,
    MULTI30K,
    ROOT,
    TRANSLATOR,
    WORK,
    bleu,
    environment,
    lines,
    measure,
    record,
    results,
)

MINUTES = ("0.5", "1", "2", "10")
SOURCES = "\n".join(lines(MULTI30K / "test_2016_flickr.en.gz")) + "\n"
REFERENCES = lines(MULTI30K / "test_2016_flickr.de.gz")


def joeynmt(minutes: float = 10) -> None:
    python = environment("joeynmt", "joeynmt==2.3.0", "importlib_metadata", "sentencepiece==0.2.0")
    folder = WORK / "joeynmt-run"
    folder.mkdir(exist_ok=True)
    for name in ("train.en", "train.de", "val.en", "val.de"):
        (folder / name).write_text("\n".join(lines(MULTI30K / f"{name}.gz")) + "\n", "utf-8")
    ENVIRONMENT["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # it loads the checkpoint that it has just pickled
    run = measure(python, ROOT / "benchmarks" / "peers" / "joey.py", folder, interrupt_after=60 * minutes)
    output = measure(python, "-m", "joeynmt", "translate", folder / "config.yaml", text=SOURCES).output
    del ENVIRONMENT["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"]
    record("training", "JoeyNMT", seconds=run.seconds, peak_mib=run.peak_mib, bleu=bleu(output, REFERENCES))


def ours(minutes: str) -> None:
    name = f"multi30k-{minutes}"
    corpus = ["--corpus", MULTI30K / "train", *EN_DE]
    run = measure(*TRANSLATOR, "train", *corpus, "--minutes", minutes, "--name", name, "--overwrite")
    output = measure(*TRANSLATOR, "translate", "--model", name, text=SOURCES).output
    record(
        "training",
        f"--minutes {minutes}",
        seconds=run.seconds,
        peak_mib=run.peak_mib,
        bleu=bleu(output, REFERENCES),
    )


def report() -> None:
    from matplotlib import pyplot

    rows = dict(sorted(results("training").items(), key=lambda row: row[1]["seconds"]))
    print(f"{'':16}{'seconds':>9}{'BLEU':>7}{'peak MiB':>10}")
    for name, row in rows.items():
        print(f"{name:16}{row['seconds']:9.0f}{row['bleu']:7.1f}{row['peak_mib']:10.0f}")
    if not (peer := rows.pop("JoeyNMT", None)) or not rows:
        return
    reached = [row["seconds"] for row in rows.values() if row["bleu"] >= peer["bleu"]]
    verdict = f"reached {peer['seconds'] / min(reached):.1f} times sooner" if reached else "not reached"
    print(f"JoeyNMT's BLEU: {verdict}")

    figure, axes = pyplot.subplots(figsize=(6, 3.2), layout="constrained")
    axes.plot(
        *zip(*((r["seconds"] / 60, r["bleu"]) for r in rows.values()), strict=True), "o-", label="translator"
    )
    axes.plot(peer["seconds"] / 60, peer["bleu"], "s", color="C1", label="JoeyNMT 2.3")
    axes.axhline(peer["bleu"], color="C1", linestyle=":")
    axes.set(
        xlabel="minutes on two cores, one run for each point", ylabel="BLEU on Multi30k test2016", xlim=0
    )
    axes.legend(loc="center right")
    figure.savefig(ROOT / "docs" / "training.png", dpi=110)


def main(parts: list[str]) -> None:
    for part in parts or ("joeynmt", *MINUTES):
        joeynmt() if part == "joeynmt" else ours(part)
    report()


if __name__ == "__main__":
    main(sys.argv[1:])
