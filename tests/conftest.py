import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from translator import Translator, TranslatorError

COMMAND = str(Path(sys.executable).with_name("translator"))
SHARED = Path(__file__).parents[2] / "shared"
STARTER_STEPS = 800
pytest_plugins = ["browsers"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes every test that needs the starter model, so that it is trained once."""
    for item in items:
        if "starter_home" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("starter"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own models."""
    monkeypatch.setenv("TRANSLATOR_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return tmp_path / "home" / "models"


def command(*arguments, input="", env=None, **options):
    """Run the installed command."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture
def run():
    return command


@pytest.fixture(scope="session")
def starter_home(tmp_path_factory):
    """A store with starter-en-fr. Set TRANSLATOR_TEST_HOME to train it once for many test runs."""
    home = Path(os.environ.get("TRANSLATOR_TEST_HOME") or tmp_path_factory.mktemp("starter"))
    if not (home / "models" / "starter-en-fr").exists():
        done = command("train", "--steps", STARTER_STEPS, env={"TRANSLATOR_HOME": str(home)})
        assert done.returncode == 0, done.stderr
        assert "translator translate" in done.stdout and "guided" in done.stderr
    return home


@pytest.fixture(scope="session")
def starter(starter_home):
    return starter_home / "models" / "starter-en-fr"


@pytest.fixture(scope="session")
def t5():
    try:
        return Translator.load("t5-small", device="cpu")._engine.checkpoint
    except TranslatorError as error:
        pytest.skip(f"t5-small is not to be had: {error}")


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is not beside this checkout")
    return SHARED / name


def number_pairs(count, seed=0):
    """A language that is quick to learn: English digits to German ones."""
    english = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    german = ["null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun"]
    rng = random.Random(seed)
    rows = dict.fromkeys(tuple(rng.sample(range(10), rng.randint(2, 6))) for _ in range(2 * count))
    return [tuple(" ".join(words[d] for d in row) for words in (english, german)) for row in rows][:count]


@pytest.fixture
def numbers(tmp_path):
    path = tmp_path / "numbers.tsv"
    path.write_text("en\tde\n" + "".join(f"{a}\t{b}\n" for a, b in number_pairs(300)), "utf-8")
    return path
