import json
import shutil
from pathlib import Path

import pytest

from translator import Translator, TranslatorError
from translator.store import registry
from translator.store.checkpoint import (
    read_checkpoint,
)

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture
def copy(home):
    return Path(shutil.copytree(FORMAT_1, home / "copy"))


def test_format_1_opens_whole():
    model, record = read_checkpoint(FORMAT_1, whole=True)
    assert Translator.load(FORMAT_1).translate("seven one five") == "sieben eins fünf"
    assert model.hashes.new_words("one cat") == ["cat"] and record.snapshots and record.tensors
    assert len(Translator.load(FORMAT_1).inspect("one two", history=True).to_json()["history"]["frames"]) > 1


def test_format_1_resumes(copy, numbers):
    before = read_checkpoint(copy)[1].run["log"]["step"]
    Translator.train(numbers, name="copy", resume=True)
    assert read_checkpoint(copy)[1].run["log"]["step"] > before


def test_damage_to_any_file_is_refused(copy):
    for path in copy.iterdir():
        data = path.read_bytes()
        for damaged in (data[: len(data) // 2], b"", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(TranslatorError, match="damaged"):
                read_checkpoint(copy, whole=True)
        path.write_bytes(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "newer.*Upgrade"),
        ({"files": {"weights.safetensors": "../../secret"}}, "damaged"),
        ({"config": {"vocab_size": 7}}, "damaged"),
        ({"card": []}, "damaged"),
    ],
)
def test_a_wrong_manifest_is_refused(copy, change, message):
    manifest = copy / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    with pytest.raises(TranslatorError, match=message):
        Translator.load("copy")


@pytest.mark.parametrize("name", ["../x", "a/b", "..", ".", "", "a\\b", "a" * 99, "a\n"])
def test_a_name_cannot_leave_the_store(name):
    with pytest.raises(TranslatorError, match="can't be a model's name"):
        registry.path_of(name)


def test_a_missing_model_lists_the_stored_ones(copy):
    with pytest.raises(TranslatorError, match="Stored models: copy"):
        Translator.load("cpoy")
