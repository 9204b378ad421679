"""t5-small with beam 4 on the first 500 lines of newstest2014, timed as whole processes.

python benchmarks/translating.py [de|fr] [ENGINE...]
"""

import sys

from common import DATA, ROOT, TRANSLATOR, WORK, bleu, environment, lines, measure, record, results

LINES = 500
ENGINES = ("transformers", "float32", "int8", "translator", "translator --int8")
NAMES = {"float32": "CTranslate2 fp32", "int8": "CTranslate2 int8"}


def command(engine: str, language: str) -> list[object]:
    if engine.startswith("translator"):
        flags = engine.split()[1:]
        return [*TRANSLATOR, "translate", "--model", "t5-small", "--to", language, "--device", "cpu", *flags]
    python = environment("t5-peers", "transformers>=5,<6", "ctranslate2", "sentencepiece")
    converted = WORK / "t5-small-ct2"
    if not converted.exists():
        converter = python.with_name("ct2-transformers-converter")
        measure(
            converter,
            "--model",
            "google-t5/t5-small",
            "--output_dir",
            converted,
            "--copy_files",
            "spiece.model",
        )
    return [
        python,
        ROOT / "benchmarks" / "peers" / "t5.py",
        engine,
        {"de": "German", "fr": "French"}[language],
        converted,
    ]


def main(language: str = "de", *engines: str) -> None:
    sources, references = (
        lines(DATA / "wmt14" / f"en-{language}.{side}")[:LINES] for side in ("en", language)
    )
    for engine in engines or ENGINES:
        measure(*command(engine, language), text="Hello.\n")  # so that every engine finds its files in memory
        run = measure(*command(engine, language), text="\n".join(sources) + "\n")
        figures = {"seconds": run.seconds, "peak_mib": run.peak_mib, "bleu": bleu(run.output, references)}
        record(f"translating-{language}", NAMES.get(engine, engine), **figures)
    rows = results(f"translating-{language}")
    ours = rows.get("translator", {}).get("seconds", float("nan"))
    print(f"{'':18}{'seconds':>8}{'× ours':>8}{'BLEU':>7}{'peak MiB':>10}")
    for name, row in rows.items():
        print(
            f"{name:18}{row['seconds']:8.1f}{row['seconds'] / ours:8.2f}{row['bleu']:7.2f}{row['peak_mib']:10.0f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
