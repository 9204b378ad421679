"""`translator inspect` as users run it, and what it finds in trained models."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from test_inspect import inspect

from translator.cli.inspect import inspect as command
from translator.corpus.starter import EXAMPLE
from translator.decoding.engine import Engine
from translator.errors import TranslatorError
from translator.store.loading import load

WIDE = EXAMPLE.replace("tired", "wide")


@pytest.fixture(scope="module")
def model(starter_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRANSLATOR_HOME", str(starter_home))
        return load("starter-en-fr")


def test_the_command_prints_json_and_writes_a_page(run, model, tmp_path):
    done = run(
        "inspect", "The zebroid is tired", "-m", str(model.path), "--json", "-o", str(tmp_path / "a.html")
    )
    assert done.returncode == 0 and "zebroid" in done.stderr
    assert {"kind", "layer", "head", "guided", "queries", "keys", "weights"} <= set(
        json.loads(done.stdout)["attention"][0]
    )
    assert "The zebroid is tired" in (tmp_path / "a.html").read_text("utf-8")


def test_a_file_that_cannot_be_written_is_one_message(model, tmp_path):
    with pytest.raises(TranslatorError, match="Can't write"):
        command(model=str(model.path), output=tmp_path / "missing" / "a.svg")


@pytest.mark.parametrize("flags", [["--explain", "--align"], ["-o", "a.png"], ["--help"]])
def test_help_and_bad_usage_do_not_wait_for_torch(flags):
    arguments = [sys.executable, "-X", "importtime", "-m", "translator", "inspect", *flags]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == (0 if flags == ["--help"] else 2)
    assert "| torch" not in " ".join(done.stderr.split()) and "Traceback" not in done.stderr


def test_the_guided_head_moves_most_when_the_adjective_changes(model):
    first = inspect(Engine(model), compare=WIDE).to_json()["compare"]["heads"][0]
    assert first["guided"] and first["moved"] > 0.6


def test_the_probability_is_the_one_that_search_gave(model):
    engine = Engine(model)
    traced = inspect(engine).focus.trace.log_probability
    assert traced == pytest.approx(engine.search([EXAMPLE])[0][0].log_probability, abs=0.01)


def test_the_starter_aligns_its_nouns(model):
    result = inspect(Engine(model), align=True)
    source, target = EXAMPLE.split(), result.translation.split()
    assert {("street", "rue"), ("animal", "L'animal")} <= {
        (source[i], target[j]) for i, j in result.to_json()["alignment"]
    }


def test_t5_links_it_to_animal_in_layer_5_head_2(t5):
    first = inspect(Engine(t5), to="de", find="it:animal").to_json()["find"][0]
    assert (first["layer"], first["head"]) == (5, 2) and first["weight"] > 0.9


def test_t5_aligns_a_given_translation_with_its_tuned_heads(t5):
    options = dict(to="fr", target="la maison rouge est petite", align=True)
    trained_further = replace(t5, metadata=replace(t5.metadata, corpus="mine.tsv"))
    result, other = (
        inspect(Engine(one), "the red house is small", **options) for one in (t5, trained_further)
    )
    assert result.answer.tuned and not other.answer.tuned
    assert result.to_json()["alignment"] == [[0, 0], [1, 2], [2, 1], [3, 3], [4, 4]]
