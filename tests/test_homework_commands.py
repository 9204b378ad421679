"""`exercise` and `check` as a learner and a teacher use them."""

import json
import os
import shutil
from pathlib import Path

import pytest

import translator
from translator import Translator, TranslatorError
from translator.corpus.starter import EXAMPLE
from translator.course.exercises import Finding, Grade, find_exercise, isolation
from translator.course.exercises.grading import grade, with_example
from translator.errors import TranslatorWarning, UsageError
from translator.views.terminal import homework
from translator.views.terminal.console import out

RIGHT = "def attention(q, k, v, mask):\n    return (q @ k.mT / q.shape[-1] ** 0.5 + mask).softmax(-1) @ v\n"
WRONG = RIGHT.replace("(-1)", "(-2)")
BODIES = {
    "attention": ["return torch.nn.functional.scaled_dot_product_attention(q, k, v, mask)"],
    "heads": ["return torch.stack(x.chunk(heads, -1), 1)", "return torch.cat(x.unbind(1), -1)"],
    "causal-mask": ["return torch.ones(length, length).tril().log()"],
    "positions": [
        "a = positions[:, None].double() / 1e4 ** (torch.arange(0, d_model, 2) / d_model); "
        "return torch.stack([a.sin(), a.cos()], -1).flatten(1)"
    ],
    "add-norm": ["return x + sublayer(norm(x)) if norm_first else norm(x + sublayer(x))"],
    "layer-norm": ["return torch.nn.functional.layer_norm(x, x.shape[-1:], gain, bias, eps)"],
    "beam-step": [
        "return sorted((t + p, i, c) for i, t in enumerate(totals) for c, p in choices[i])[::-1][:width]"
    ],
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_stub_never_overwrites_work():
    path = translator.exercise("attention")
    assert path == Path("attention.py") and "softmax(Q Kᵀ / √d_k) V" in path.read_text("utf-8")
    path.write_text(RIGHT)
    for output in (None, "attention.py", path.resolve()):
        with pytest.raises(TranslatorError, match="there already"):
            translator.exercise("attention", output)
    assert path.read_text() == RIGHT and os.listdir() == ["attention.py"]  # noqa: PTH208


def test_an_exercise_is_found_by_what_a_learner_would_call_it():
    asked = ["mask", "causal_mask", "Beam", "split-heads", "sinusoids", "add_and_norm"]
    found = ["causal-mask", "causal-mask", "beam-step", "heads", "positions", "add-norm"]
    assert [find_exercise(name).name for name in asked] == found
    with pytest.raises(UsageError, match="Choose one of: add-norm, layer-norm"):
        find_exercise("norm")


@pytest.mark.parametrize("exercise", translator.exercises(), ids=lambda one: one.name)
def test_a_filled_stub_passes_and_translates_as_our_code_does(exercise, starter_home, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_HOME", str(starter_home))
    text = translator.exercise(exercise.name, "mine.py").read_text("utf-8")
    for body in BODIES[exercise.name]:
        text = text.replace("    raise NotImplementedError", f"    {body}", 1)
    Path("mine.py").write_text(text, "utf-8")
    result = with_example(grade("mine.py"))
    assert result.passed and result.example.source == EXAMPLE
    assert result.example.translation == Translator.load(result.example.model).translate(EXAMPLE)


def test_the_example_runs_through_the_learners_function(starter, home):
    shutil.copytree(starter, home / "mine")
    Path("flat.py").write_text(RIGHT.replace("q @ k.mT", "0 * q @ k.mT"))
    translation = with_example(Grade("flat.py", True)).example.translation
    assert translation != Translator.load().translate(EXAMPLE)
    with pytest.warns(TranslatorWarning):
        assert translation == Translator.load(code="flat.py").translate(EXAMPLE)


def test_a_pass_without_a_model_is_a_pass_that_says_what_to_do(run):
    Path("mine.py").write_bytes(("\ufeff# 注意力\n" + RIGHT).replace("\n", "\r\n").encode())
    done = run("check", "mine.py")
    assert done.returncode == 0 and done.stdout.startswith("passed  mine.py (attention)")
    assert "translator train" in done.stderr


def test_no_submission_stops_or_taints_the_others(run):
    patch = (
        "import torch\nsoftmax = torch.Tensor.softmax\ntorch.Tensor.softmax = lambda x, _: softmax(x, -2)\n"
    )
    submissions = {
        "noisy.py": ("import os\nprint('{')\nos.write(1, b'x')\nos.write(2, b'x')\n" + RIGHT, []),
        "asks.py": ("input()\n" + RIGHT, ["asks-for-input"]),
        "exits.py": ("def attention(q, k, v, mask):\n    exit()", ["exits"]),
        "patches.py": (patch + RIGHT, ["wrong-axis"]),
        "random.py": (RIGHT, []),
        "dies.py": ("import os\nos._exit(0)", ["crashes"]),
        "作业 [red].py": (WRONG, ["wrong-axis"]),
    }
    for name, (text, _) in submissions.items():
        Path(name).write_text(text)
    done = run("check", *submissions, "missing.py", "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    found = {row["file"]: [finding["name"] for finding in row["findings"]] for row in rows}
    assert found == {name: names for name, (_, names) in submissions.items()} | {"missing.py": ["unreadable"]}
    assert all(row["passed"] == (not row["findings"]) for row in rows)
    assert (done.returncode, done.stderr) == (1, "")


def test_an_endless_loop_is_stopped_and_one_worker_takes_all_the_rest(monkeypatch):
    shorter = "from translator.course.exercises import worker; worker.GRADING_SECONDS = 1; worker.PATIENCE = 60; main()"
    monkeypatch.setattr(isolation, "_START", isolation._START.replace("main()", shorter))
    Path("loops.py").write_text("def attention(q, k, v, mask):\n    while True: pass")
    Path("mine.py").write_text("import os\nopen(f'{os.getpid()}.pid', 'w').close()\n" + RIGHT)
    looping, *rest = translator.check(["loops.py", "mine.py", "mine.py", "mine.py"])
    assert looping.findings[0].name == "never-ends" and "line 2: while True" in looping.findings[0].message
    assert [one.passed for one in rest] == [True] * 3 and len(list(Path().glob("*.pid"))) == 1


def test_a_learners_text_stays_text_in_the_terminal():
    result = Grade("[red]\x1b.py", False, findings=[Finding("crashes", "x[bold] \x1b[2J")])
    with out.capture() as captured:
        homework.show_grade(result)
        homework.show_row(result, [result.file])
    assert captured.get().count("[red]") == 2 and "x[bold]" in captured.get() and "\x1b" not in captured.get()
