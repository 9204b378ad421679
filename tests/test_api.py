"""What the Python API owes the program that calls it."""

import inspect
import random
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.main import get_command

import translator
from translator import Translator, TranslatorError
from translator.cli.app import app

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
    tokenizer = [model.tokenizer.source_pieces, model.tokenizer.target_pieces, model.tokenizer.decode]
    functions = [getattr(translator, name) for name in translator.__all__ if name.islower()]
    fitting = {"format": "html", "hook": print, "lines": ["one"], "ids": [5], "models": [model]}
    fitting["sentences"] = ["one"]
    for method in [*methods, *tokenizer, *functions]:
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


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda model: model.translate_lines("one two"), "'lines' must be a list of str, not 'one two'"),
        (lambda model: model.translate("one", beam=True), "'beam' must be int, not True"),
        (lambda model: model.translate_lines(b""), "'lines' must be a list of str"),
        (lambda model: model.with_hook("logits", lambda value: value), "a function of 2 arguments"),
        (lambda model: model.tokenizer.decode("one", "one"), "'ids' must be a list of int"),
        (lambda model: model.tokenizer.decode([-1], "one"), "There is no piece -1"),
        (lambda model: model.tokenizer.decode([10**6], "one"), "There is no piece 1000000"),
        (lambda model: translator.compare(["mine"]), "'models' must be a list of Translator"),
        (lambda model: Translator("mine"), r"call Translator.load\('mine'\)"),
        (lambda model: Translator.train(lr=1e300), "--lr must be at most"),
    ],
)
def test_a_likely_mistake_is_explained(model, call, message):
    with pytest.raises(TranslatorError, match=message):
        call(model)


def test_every_call_heeds_the_language_that_the_model_was_loaded_for(tmp_path):
    """The model can't write Japanese, so a call that succeeds has ignored `to`."""
    (path := tmp_path / "one.txt").write_text("one two\n")
    model = Translator.load(MODEL, to="ja")
    for call in (
        lambda **to: model.translate("one two", **to),
        lambda **to: model.translate_lines(["one two"], **to),
        lambda **to: model.translate_file(path, **to),
        lambda **to: model.translate_document("one two", "html", **to),
        lambda **to: model.alternatives("one two", **to),
        lambda **to: model.inspect("one two", **to),
        lambda **to: model.activations("one two", **to),
        lambda **to: model.gradients("one two", 0, **to),
        lambda **to: model.survey(["one two"], window=1, **to),
        lambda **to: model.with_hook("logits", lambda name, value: None).translate("one two", **to),
        lambda **to: model.evaluate([("one two", "eins zwei")], **to),
        lambda **to: translator.compare([model], [("one two", "eins zwei")], **to),
    ):
        with pytest.raises(TranslatorError, match="Japanese|ja"):
            call()
        assert call(to="de")


@pytest.mark.parametrize(
    "command, only_there",
    [("train", set()), ("inspect", {"model", "code", "output", "json", "input", "encoding"})],
)
def test_each_flag_of_a_command_is_a_keyword_of_the_api(command, only_there):
    parameters = get_command(app).commands[command].params
    flags = {one.opts[0].removeprefix("--").replace("-", "_") for one in parameters} - only_there
    keywords = {
        {"from": "source", "no_guide": "guide", "no_rehearsal": "rehearse"}.get(flag, flag) for flag in flags
    }
    assert len(keywords) > 15
    assert keywords <= set(inspect.signature(getattr(Translator, command)).parameters)


def test_numpy_numbers_and_any_iterable_are_accepted(model):
    expected = model.translate(["one two", "six"], beam=2)
    for texts in (("one two", "six"), iter(["one two", "six"]), np.array(["one two", "six"])):
        assert model.translate(texts, beam=np.int64(2)) == expected


@pytest.mark.parametrize("name", ["corpus", "valid", "init", "to", "columns", "name", "device"])
def test_an_empty_value_is_refused(name):
    with pytest.raises(TranslatorError, match=f"--{name} is empty"):
        Translator.train(**{name: ""}, overwrite=True)


@pytest.mark.parametrize("path", ["data\0.tsv", Path("a\0b")], ids=["text", "Path"])
def test_a_path_with_a_nul_is_refused(path):
    for keywords in ({"corpus": path}, {"corpus": ["starter", path]}, {"init": path}, {"code": path}):
        with pytest.raises(TranslatorError, match="NUL character"):
            Translator.train(**keywords)
    with pytest.raises(TranslatorError, match="NUL character"):
        Translator.load(path)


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
    assert run("--version").stdout == f"translator {translator.__version__}\n"
    assert translator.__version__ == version("attention-translator")
