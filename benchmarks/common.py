"""What the benchmarks share: the data, timed processes, peers' environments, and a file of results."""

import gzip
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

import sacrebleu

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("TRANSLATOR_DATA", ROOT.parent / "shared" / "data"))
MULTI30K = DATA / "multi30k"
WORK = ROOT / "benchmarks" / ".work"
TRANSLATOR = [sys.executable, "-m", "translator"]
EN_DE = ["--from", "en", "--to", "de"]
THREADS = "2"
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": THREADS, "TRANSLATOR_HOME": str(WORK / "home")}
WORK.mkdir(exist_ok=True)
# A background job ignores Ctrl-C, and without this its children would too, so `interrupt_after` would not stop them.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


def measure(*command: object, text: str = "", interrupt_after: float | None = None) -> Run:
    """Run a whole process, with `text` as its input. `interrupt_after` sends it Ctrl-C at that second."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(text.encode())
        given.seek(0)
        begun = time.monotonic()
        process = subprocess.Popen(map(str, command), stdin=given, stdout=out, stderr=err, env=ENVIRONMENT)
        timer = threading.Timer(interrupt_after or 0, process.send_signal, [signal.SIGINT])
        if interrupt_after:
            timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - begun
        timer.cancel()
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{err.read().decode()[-3000:]}")
        return Run(
            seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), out.read().decode()
        )


def environment(name: str, *requirements: str) -> Path:
    """The Python of a peer's own environment, which has the same torch as ours."""
    folder = WORK / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([ROOT / "scripts" / "install-torch", folder / "bin" / "python"], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def lines(path: Path) -> list[str]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.decode().removesuffix("\n").split("\n")


def bleu(output: str, references: list[str]) -> float:
    translations = output.removesuffix("\n").split("\n")
    assert len(translations) == len(references)
    return sacrebleu.corpus_bleu(translations, [references]).score


def results(table: str) -> dict[str, Any]:
    path = WORK / f"{table}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def record(table: str, name: str, **figures: Any) -> None:
    """Keep one row, so that a long benchmark can be run in parts."""
    (WORK / f"{table}.json").write_text(json.dumps(results(table) | {name: figures}, indent=1))
