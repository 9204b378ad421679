"""What the Python API owes the program that calls it."""

import inspect
import random
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import torch

import translator
from translator import Translator, TranslatorError

MODEL = Path(__file__).parent / "fixtures" / "format-1"

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


@pytest.fixture(scope="module")
def model():
    return Translator.load(MODEL)


def random_state():
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()


@pytest.mark.parametrize("encoder", ["attention", "rnn"])
def test_the_callers_random_state_is_left_alone(numbers, encoder):
    before = random_state()
    Translator.train(numbers, steps=2, encoder=encoder)
    model = Translator.load()
    model.translate("one two", beam=1)
    model.inspect("one two", reach=True)
    assert random_state() == before


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_results_do_not_depend_on_the_callers_grad_mode(numbers, mode):
    def results():
        model = Translator.train(numbers, steps=2, batch=64)
        return model.module.embedding.tolist(), model.inspect("one two", reach=True).to_json()

    with mode():
        inside = results()
        assert not torch.is_grad_enabled()
    assert inside == results()


def test_every_argument_of_every_method_is_named_if_its_type_is_wrong(model):
    methods = [method for name, method in inspect.getmembers(model, inspect.ismethod) if name[0] != "_"]
    assert len(methods) >= 7
    fitting = {"format": "html", "hook": print}
    for method in methods:
        parameters = inspect.signature(method).parameters
        required = {
            name: fitting.get(name, "one") for name, one in parameters.items() if one.default is one.empty
        }
        for name in parameters:
            given = required | {name: 1j}
            with pytest.raises(TranslatorError, match=f"'{name}' must be .*, not 1j"):
                method(**given)


def test_a_wrong_item_of_a_list_is_a_type_error(model):
    with pytest.raises(TypeError, match="'text' must be"):
        model.translate(["one", None])


def test_numpy_numbers_and_any_iterable_are_accepted(model):
    expected = model.translate(["one two", "six"], beam=2)
    for texts in (("one two", "six"), iter(["one two", "six"]), np.array(["one two", "six"])):
        assert model.translate(texts, beam=np.int64(2)) == expected


@pytest.mark.parametrize("name", ["corpus", "valid", "init", "to", "columns", "name", "device"])
def test_an_empty_value_is_refused(name):
    with pytest.raises(TranslatorError, match=f"--{name} is empty"):
        Translator.train(**{name: ""}, overwrite=True)


def test_the_widest_window_changes_nothing_and_a_wider_one_is_refused(model):
    assert model.translate("one two", window=10**18 - 1) == model.translate("one two")
    for call in (model.translate, model.inspect):
        with pytest.raises(TranslatorError, match="--window is far too large"):
            call("one two", window=10**19)


def test_these_are_usage_errors_of_the_command(run):
    assert run("translate", "one", "-m", MODEL, "--window", 10**19).returncode == 2
    assert run("train", "--corpus", "", "--name", "mine", "--overwrite").returncode == 2


def test_doubts_are_warnings_that_point_at_the_callers_line(numbers):
    with numbers.open("a", encoding="utf-8") as file:
        file.write("one\t\n" + " ".join(map(str, range(1000, 1400))) + "\tviel\n")
    with pytest.warns(UserWarning) as caught:
        Translator.train(numbers, steps=1, resume=True).inspect("one quark", target="eins")
    for expected in ("numbers.tsv", "more than 256 pieces", "starts afresh", '"quark"'):
        assert [one.filename for one in caught if expected in str(one.message)] == [__file__], expected


def test_the_version_is_the_installed_one(run):
    assert run("--version").stdout == f"translator {version('translator')}\n"
    assert translator.__version__ == version("translator")
