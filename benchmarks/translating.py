"""A T5 model with beam 4 on the first lines of newstest2014, into German, timed as whole processes.

python benchmarks/translating.py [t5-small|t5-base] [ENGINE...]
"""

import sys

from common import DATA, ROOT, TRANSLATOR, WORK, bleu, environment, lines, measure, record, results

LINES = {"t5-small": 500, "t5-base": 100}
ENGINES = ("transformers", "float32", "translator", "int8", "translator --int8")
NAMES = {"float32": "CTranslate2 fp32", "int8": "CTranslate2 int8"}


def command(engine: str, model: str) -> list[object]:
    if engine.startswith("translator"):
        return [
            *TRANSLATOR,
            "translate",
            "--model",
            model,
            "--to",
            "de",
            "--device",
            "cpu",
            *engine.split()[1:],
        ]
    python = environment("t5-peers", "transformers>=5,<6", "ctranslate2", "sentencepiece")
    repo, converted = f"google-t5/{model}", WORK / f"{model}-ct2"
    if not converted.exists():
        converter = python.with_name("ct2-transformers-converter")
        measure(converter, "--model", repo, "--output_dir", converted, "--copy_files", "spiece.model")
    weights = repo if engine == "transformers" else converted
    return [python, ROOT / "benchmarks" / "peers" / "t5.py", engine, "German", weights]


def main(model: str = "t5-small", *engines: str) -> None:
    sources, references = (lines(DATA / "wmt14" / f"en-de.{side}")[: LINES[model]] for side in ("en", "de"))
    for engine in engines or ENGINES:
        measure(*command(engine, model), text="Hello.\n")  # so that every engine finds its files in memory
        run = measure(*command(engine, model), text="\n".join(sources) + "\n")
        figures = {"seconds": run.seconds, "peak_mib": run.peak_mib, "bleu": bleu(run.output, references)}
        record(f"translating-{model}", NAMES.get(engine, engine), **figures)
    print(f"{'':18}{'seconds':>8}{'BLEU':>7}{'peak MiB':>10}")
    for name, row in results(f"translating-{model}").items():
        print(f"{name:18}{row['seconds']:8.1f}{row['bleu']:7.2f}{row['peak_mib']:10.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
