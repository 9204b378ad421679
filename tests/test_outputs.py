"""No command writes onto a file that it reads, and one that stops early keeps its finished lines."""

import csv
import gzip
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND

from translator.cli.app import app
from translator.errors import TranslatorError, TranslatorWarning, UsageError
from translator.store.outputs import check_output, writing

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with a text and links to it, corpora, a model of ours and a pretrained one."""
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("one two\n")
    Path("soft.txt").symlink_to("a.txt")
    Path("hard.txt").hardlink_to("a.txt")
    Path("test.tsv").write_text("one\teins\n")
    Path("test.en").write_text("one\n")
    Path("test.de.gz").write_bytes(gzip.compress(b"eins\n"))
    shutil.copytree(FORMAT_1, "model")
    Path("weights.svg").symlink_to(next(Path("model").glob("*.safetensors")))
    Path("t5").mkdir()
    Path("t5/config.json").write_text("{}")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "translate -m model -i a.txt -o a.txt",
        "translate -m model -i a.txt -o model/../soft.txt",
        "translate -m model -i soft.txt -o hard.txt",
        "translate -m model one -o model/model.json",
        "translate -m t5 one -o t5/config.json",
        "evaluate -m model --corpus test.tsv -o test.tsv",
        "evaluate -m model --corpus test -o test.de.gz",
        "evaluate -m model --corpus test. -o test.en",
        "evaluate -m t5 -m model --corpus test -o model/model.json",
        "inspect -m model one -o weights.svg",
        "models model -o weights.svg",
    ],
)
def test_an_output_that_the_command_reads_is_refused(desk, line):
    before = desk()
    with pytest.raises(UsageError, match="which this command reads"):
        app(line.split())
    assert desk() == before


@pytest.mark.parametrize(
    "line",
    [
        "translate -m model < a.txt >> a.txt",
        "translate -m model -i soft.txt >> a.txt",
        "translate -m model -o hard.txt < a.txt",
        "inspect -m model --why -i hard.txt >> a.txt",
        "corpus test --dump >> test.en",
        "train --corpus test.tsv --steps 1 >> test.tsv",
    ],
)
def test_so_is_a_redirection(desk, line):
    before = desk()
    done = subprocess.run(["sh", "-c", f'"$0" {line}', COMMAND], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "which this command reads" in done.stderr and desk() == before


def test_warnings_are_not_fed_back_into_the_input(desk):
    done = subprocess.run(["sh", "-c", '"$0" translate -m model < a.txt 2>> a.txt', COMMAND], timeout=60)
    assert done.returncode == 2 and "Standard error would write" in Path("a.txt").read_text()


@pytest.mark.parametrize("name", ["test.tsv", "model/scores.json", "t5/scores.json", "/dev/null"])
def test_a_file_that_merely_lies_beside_the_inputs_may_be_replaced(desk, name):
    Path(name).write_text("old")
    check_output(Path(name), "a.txt", "/dev/null", corpora=["test"], models=["model", "t5"])
    with writing(Path(name)) as file:
        file.write(b"new")
    assert Path(name).read_text() == ("" if name == "/dev/null" else "new")


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "/dev/stderr", "/dev/fd/3", "link"])
def test_output_to_a_descriptor_is_added_to_what_its_file_holds(name, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (log := tmp_path / "log").write_text("old\n")
    writer = (
        "import pathlib, sys; from translator.store.outputs import writing\n"
        "with writing(pathlib.Path(sys.argv[1])) as file: file.write(b'new\\n')"
    )
    shell = '{ "$0" -c "$1" "$2"; echo last; } >> log 2>&1 3>&1'
    subprocess.run(["sh", "-c", shell, sys.executable, writer, name], cwd=tmp_path, check=True)
    assert log.read_text() == "old\nnew\nlast\n"
    assert {path.name for path in tmp_path.iterdir()} == {"link", "log"}


def test_output_follows_a_link_and_refuses_a_read_only_file(tmp_path):
    (path := tmp_path / ("n" * 255)).write_text("old")
    (link := tmp_path / "link").symlink_to(path)
    with writing(link) as file:
        file.write(b"new")
    path.chmod(0o444)
    with pytest.raises(TranslatorError, match="read-only"), writing(link) as file:
        file.write(b"newer")
    assert path.read_text() == "new" and link.is_symlink()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_output_as_it_was_and_the_finished_lines_beside_it(tmp_path, stop):
    (path := tmp_path / "out").write_text("old")
    with subprocess.Popen(
        [COMMAND, "translate", "-m", FORMAT_1, "-o", path],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        process.stdin.write(b"1\n2\n")
        process.stdin.flush()
        while not any(part.stat().st_size for part in tmp_path.glob(".out.*.part")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        process.send_signal(stop)
        assert process.wait() == 130 and f"2 lines in {path}.partial" in process.stderr.read().decode()
    assert {one.name: one.read_text() for one in tmp_path.iterdir()} == {
        "out": "old",
        "out.partial": "1\n2\n",
    }


def test_kept_lines_are_whole_and_replace_no_file(tmp_path):
    (tmp_path / "out.partial").write_text("earlier")
    with (
        pytest.warns(TranslatorWarning, match="1 line in .*out.partial-2"),
        pytest.raises(TranslatorError, match="No space"),
        writing(tmp_path / "out", keep_lines=True) as file,
    ):
        file.write(b"whole\nhalf a li")
        raise OSError(28, "No space left on device")
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"out.partial": "earlier", "out.partial-2": "whole\n"}


@pytest.mark.parametrize("bad", [b"caf\xe9\n", b"a\0b\n", b"a" * 200_000, b"\xe4\xbd"], ids=range(4))
def test_every_line_before_a_bad_one_is_kept(desk, bad):
    Path("long.txt").write_bytes(b"1\n" * 50 + bad)
    with pytest.warns(TranslatorWarning, match="50 lines"), pytest.raises(TranslatorError, match="Line 51 "):
        app(["translate", "-m", "model", "-i", "long.txt", "-o", "a.txt"])
    assert Path("a.txt").read_text() == "one two\n" and Path("a.txt.partial").read_text() == "1\n" * 50


@pytest.mark.parametrize(("name", "separator"), [("all.csv", ","), ("all.tsv", "\t")])
def test_no_cell_of_a_table_is_a_formula(desk, name, separator):
    texts = ["=1+1 is two.", "- I am tired.", "+1", "@one", "＝one"]
    Path("test.tsv").write_text(
        "en\tde\n" + "".join(f"{text}\t{text}\n" for text in [*texts, "a=b"]), "utf-8"
    )
    app(["evaluate", "-m", "model", "--corpus", "test.tsv", "-o", name], standalone_mode=False)
    rows = list(csv.DictReader(Path(name).read_text("utf-8").splitlines(), delimiter=separator))
    assert [row["source"] for row in rows] == [*(f"'{text}" for text in texts), "a=b"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
