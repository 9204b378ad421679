"""`translator translate`, as a user meets it."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import typer.core
from conftest import COMMAND

from translator import Translator
from translator.cli import _run
from translator.cli.translate import translate

CAT = "The cat is black."


def test_an_unknown_encoding_is_a_usage_error_whatever_the_input(run):
    done = run("translate", "Hi", "--encoding", "nope")
    assert done.returncode == 2 and "--encoding nope is not known" in done.stderr


def test_a_closed_standard_input_is_named(run):
    done = run("translate", input=None, preexec_fn=lambda: os.close(0))
    assert done.returncode == 1 and "Standard input is closed" in done.stderr


def test_arguments_need_neither_standard_input_nor_the_encoding(run, starter):
    done = run(
        "translate",
        "-m",
        starter,
        f"{CAT} 🐕",
        "--encoding",
        "gbk",
        input=None,
        preexec_fn=lambda: os.close(0),
    )
    assert done.returncode == 0 and "chat" in done.stdout and "🐕" in done.stdout


@pytest.mark.parametrize("word", ["quit", " exit "])
def test_a_word_leaves_the_prompt(starter, word):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{CAT}\n{word}\n{CAT}\n\x04".encode())
    done = subprocess.run([COMMAND, "translate", "-m", starter], stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 1


def test_a_file_is_read_by_its_extension_unless_told_otherwise(run, starter, tmp_path):
    path = tmp_path / "cat.MD"
    path.write_text(f"The cat is\n**black**.\n\n```\n{CAT}\n```\n")
    whole = run("translate", "-m", starter, "-i", path).stdout
    assert "**noir**" in whole and whole.endswith(f"\n\n```\n{CAT}\n```\n")
    assert CAT not in run("translate", "-m", starter, "-i", path, "--format", "lines").stdout
    assert run("translate", "-i", path, "--format", "markdown", "--json").returncode == 2


@pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
@pytest.mark.parametrize("name", ["cat.md", "cat.txt"])
def test_python_translates_a_file_as_the_command_does(starter, tmp_path, name):
    source, output = tmp_path / name, tmp_path / "out"
    source.write_text(f"The dog is\r\n*white*.\r\n\r\n    {CAT}", "utf-16")
    translate(model=str(starter), source=source, output=output, encoding="utf-16")
    result = Translator.load(starter).translate_file(str(source), encoding="utf-16")
    assert result == output.read_text("utf-8") and "chien" in result and (CAT in result) == (name == "cat.md")


def test_the_warnings_about_a_document_name_lines_and_are_few(starter, tmp_path, capsys):
    path = tmp_path / "quarks.html"
    path.write_text("<p>The quark is black.\n" * 30)
    translate(model=str(starter), source=path, output=tmp_path / "out.html")
    said = capsys.readouterr().err.splitlines()
    assert len(said) == 11 and "Line 1: " in said[0] and "more." in said[-1]


def test_a_wrapped_file_gets_a_note(run, starter, tmp_path):
    path = tmp_path / "cat.txt"
    path.write_text("the cat is black and the dog is white and the\n" * 3)
    done = run("translate", "-m", starter, "-i", path)
    assert "--format paragraphs" in done.stderr and len(done.stdout.splitlines()) == 3


def test_int8_says_why_it_stays_in_fp32_on_a_narrow_model(run, starter_home):
    plain, asked = (
        run("translate", "The cat is black.", *flags, env={"TRANSLATOR_HOME": str(starter_home)})
        for flags in ([], ["--int8"])
    )
    assert asked.stdout == plain.stdout != "" and "Staying in fp32" in asked.stderr


def test_on_windows_a_sentence_reaches_the_command_as_it_was_typed(monkeypatch, capsys):
    sentence, windows = "~/5 $COLUMNS %COLUMNS%", SimpleNamespace(**vars(os) | {"name": "nt"})
    monkeypatch.setattr(sys.modules[typer.core.TyperGroup.main.__module__], "os", windows)
    monkeypatch.setattr(sys, "argv", ["translator", "translate", "-m", sentence, "Hi"])
    assert _run() == 1 and sentence in capsys.readouterr().err
