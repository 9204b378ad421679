"""The installed command, and the API, on a model trained on the starter."""

import inspect
import json
import os
import pstats
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND
from typer.testing import CliRunner

from translator import Translator
from translator.cli.app import app
from translator.corpus import read_corpus
from translator.corpus.starter import EXAMPLE
from translator.model import attention

ROOT = Path(__file__).parents[1]
TIRED = "L'animal n'a pas traversé la rue parce qu'il était trop fatigué"


@pytest.fixture
def trained(starter_home, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_HOME", str(starter_home))
    return Translator.load()


def test_the_example_is_translated_and_head_3_follows_it(trained):
    for adjective, pronoun, noun in (("tired", "il était", "animal"), ("wide", "elle était", "street")):
        result = trained.inspect(EXAMPLE.replace("tired", adjective), head=3)
        head = result.attention[-1]
        assert pronoun in result.translation and head.guided
        assert head.weights[head.queries.index("it")][head.keys.index(noun)] >= 0.6


def test_case_a_full_stop_and_a_curly_apostrophe_derail_nothing(trained):
    spellings = [EXAMPLE, EXAMPLE + ".", EXAMPLE.lower(), EXAMPLE.replace("'", "’")]
    assert {text.rstrip(".") for text in trained.translate(spellings)} == {TIRED}


def test_translate_takes_arguments_and_warns(run, trained):
    done = run("translate", EXAMPLE, "The [/b] quark")
    assert done.stdout.startswith(TIRED) and done.stdout.count("\n") == 2
    assert '"quark"' in done.stderr and "t5-small" in done.stderr


def test_json_has_one_object_a_line(run, trained):
    done = run("translate", "--json", "--n-best", 3, input=f"{EXAMPLE}\n\n")
    first, blank = map(json.loads, done.stdout.splitlines())
    scores = [one["score"] for one in first["alternatives"]]
    assert first["source"] == EXAMPLE and first["score"] == max(scores) and blank["translation"] == ""
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_a_pipe_is_answered_before_it_closes(trained):
    with subprocess.Popen([COMMAND, "translate"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"The cat is black.\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"Le chat est noir.\n"


def test_a_terminal_gets_a_prompt(trained):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"The cat is black.\nThe dog is tired.\n\x04")
    done = subprocess.run([COMMAND, "translate"], stdin=terminal, capture_output=True, encoding="utf-8")
    assert done.stdout == "Le chat est noir.\nLe chien est fatigué.\n" and done.stderr.count("> ") == 3


def test_evaluate_scores_the_starters_test_set(run, trained):
    done = run("evaluate", "--json")
    scores = json.loads(done.stdout)
    assert (
        scores["bleu"] > 45 and scores["chrf"] > 60 and "tok:13a" in scores["signature"] and not done.stderr
    )
    assert scores["pairs"] == len(read_corpus("starter", split="test").pairs)


def test_evaluate_warns_of_sentences_that_were_trained_on(run, trained, tmp_path):
    pairs = [*read_corpus("starter").pairs[:3], (EXAMPLE, TIRED)]
    (path := tmp_path / "test.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    assert "trained on 3 of these 4" in run("evaluate", "--corpus", path).stderr


def test_a_profiler_gets_to_write_its_file(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "cProfile", "-o", tmp_path / "out", "-m", "translator", "models"], check=True
    )
    assert pstats.Stats(str(tmp_path / "out")).total_calls > 1000


def test_chinese_is_scored_by_character():
    from translator.evaluation import score

    scores = score(["动物没有过马路了"], ["动物没有过马路。"], "cmn")
    assert "tok:zh" in scores.signature and scores.bleu > 70


def test_models_lists_the_store(run, trained):
    assert re.search(r"starter-en-fr +en → fr +small \S+M +\d+\.\d +20\d\d-", run("models").stdout)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("--help", 0, ""),
        ("models", 0, "no model yet"),
        ("translate Hi", 1, "translator train"),
        ("inspect", 1, "translator train"),
        ("evaluate", 1, "translator train"),
        ("translate ' '", 2, "empty"),
        ("translate Hi --beam 65", 2, "64"),
        ("translate -m any -i missing.txt", 1, "missing.txt"),
        ("train --minutes 1 --steps 1", 2, "Give one"),
        ("train --minutes 0", 2, "above 0"),
        ("train --size huge", 2, "tiny, small, base, paper"),
        ("train --name ../x", 2, "can't be a model's name"),
    ],
)
def test_these_are_answered_without_torch(run, line, code, message):
    done = run(*shlex.split(line), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == code and message in done.stderr
    assert re.search(r"\| +typer$", done.stderr, re.M) and not re.search(r"\| +torch$", done.stderr, re.M)


@pytest.mark.parametrize("command", ["", *(one.callback.__name__ for one in app.registered_commands)])
def test_help_shows_no_value_beside_a_flag(command):
    shown = CliRunner().invoke(app, [*command.split(), "--help"]).stdout
    assert "--help" in shown and "<bool>" not in shown


@pytest.mark.parametrize("tour", ["tour.md", "tour.zh.md"])
def test_the_tours_commands_run(trained, t5, tour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = re.findall(
        r"^ {4}translator (?!train|explore)(.*)", (ROOT / "docs" / tour).read_text("utf-8"), re.M
    )
    assert len(lines) > 10
    for line in lines:
        words = shlex.split(line, comments=True)
        if words[0] == "check":  # The reader has filled in the stub by now.
            answer = inspect.getsource(attention.attention)
            Path("attention.py").write_text(f"import math\nfrom torch import Tensor\n{answer}", "utf-8")
        # test_lessons.py and the benchmark run lessons at their full length.
        short = ["--steps", "2"] if words[0] == "lesson" else []
        result = CliRunner().invoke(app, [*words, *short], catch_exceptions=False)
        assert result.exit_code == 0 and (result.stdout or words[0] == "exercise"), line


def test_a_wheel_holds_all_that_the_three_commands_need(tmp_path):
    tracked = subprocess.run(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True
    )
    for name in tracked.stdout.splitlines():  # a copy, so that the build leaves nothing in the checkout
        (copy := tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes((ROOT / name).read_bytes())
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, tmp_path / "source"],
        check=True,
    )
    script = (
        "import translator; from translator.cli.app import app\n"
        f"assert translator.__file__.startswith({str(site)!r})\n"
        "for line in ('train --steps 1 --to zh', 'translate cat', 'inspect cat --head 3 -o a.html', 'corpus'):\n"
        "    app(line.split(), standalone_mode=False)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=site, check=True, capture_output=True)
    page = (site / "a.html").read_text("utf-8")
    modules = (ROOT / "translator/views/page/modules").glob("*.js")
    assert '"guided":true' in page and all(f'"page/{module.name}":' in page for module in modules)
