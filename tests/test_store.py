import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from conftest import number_pairs

import translator
from translator import Translator, TranslatorError
from translator.store import folder, registry
from translator.store.checkpoint import read_checkpoint, write_checkpoint
from translator.training.state import TrainingState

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


@pytest.mark.parametrize("version", [2, 3])
def test_a_later_format_opens_whole_and_resumes(home, version):
    path = shutil.copytree(FORMAT_1.with_name(f"format-{version}"), home / "copy")
    assert folder.read_manifest(path)["format"] == version
    model = Translator.load("copy")
    assert model.translate("seven one five") == "sieben eins fünf"
    assert len(model.inspect("one two", history=True).answer.frames) > 1
    before = translator.models("copy")[0].run
    assert (
        before.special["positions"] == "rotary"
        and sum(point.loss is not None for point in before.curve) >= 50
    )
    resumed = Translator.train(number_pairs(300), name="copy", resume=True)
    assert translator.models("copy")[0].run.steps > before.steps
    assert resumed.translate("seven one five") == "sieben eins fünf"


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


def places(value, path=()):
    """The path to each value in a manifest."""
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from places(inner, (*path, key))


@pytest.mark.parametrize("format", [1, 2])
def test_any_wrong_value_in_a_manifest_is_called_damage(copy, format):
    if format == 2:
        model, record = read_checkpoint(copy, whole=True)
        write_checkpoint(copy, model, model.transformer.state_dict(), record)
    text = (copy / "model.json").read_text()
    for path in places(json.loads(text)):
        box = {"manifest": json.loads(text)}
        *parents, last = "manifest", *path
        reduce(getitem, parents, box)[last] = [None]  # which fits no field
        (copy / "model.json").write_text(json.dumps(box["manifest"]))
        if path[-1:] != ("waiting",):  # format 1 has it, and nothing reads it
            with pytest.raises(TranslatorError, match="damaged"):
                TrainingState.restore(*read_checkpoint(copy, whole=True))


def test_models_lists_a_damaged_model_beside_the_others(copy, home, run):
    manifest = json.loads((copy / "model.json").read_bytes())
    changes = {"dateless": {"card": manifest["card"] | {"date": None}}, "later": {"format": 99}, "bare": {}}
    for name, change in changes.items():
        (home / name).mkdir()
        (home / name / "model.json").write_text(json.dumps(manifest | change))
    done = run("models")
    for row in ("copy (unfinished)", "dateless (damaged)", "later (too new)", "bare (damaged)"):
        assert row in done.stdout
    assert done.returncode == 0 and "card.date" in done.stderr and "is missing" in done.stderr


def test_the_home_of_no_user_is_no_model():
    with pytest.raises(TranslatorError, match="not a stored model"):
        Translator.load("~nouser/x")


@pytest.mark.parametrize("name", ["../x", "a/b", "..", ".", "", "a\\b", "a" * 99, "a\n"])
def test_a_name_cannot_leave_the_store(name):
    with pytest.raises(TranslatorError, match="can't be a model's name"):
        registry.path_of(name)


def test_a_missing_model_lists_the_stored_ones(copy):
    with pytest.raises(TranslatorError, match="Stored models: copy"):
        Translator.load("cpoy")


def test_a_save_outlasts_a_reader_where_open_files_are_locked(tmp_path, monkeypatch):
    """As on Windows: one reader has the old weights open throughout, and another model.json for a moment."""
    folder.write(tmp_path, {}, [("weights.safetensors", b"old"), ("source.spm", b"same")])
    held, busy = set(tmp_path.glob("*-*")), [tmp_path / "model.json"] * 3

    def locked(operation):
        def attempt(*paths, **options):
            if paths[-1] in held or (paths[-1] in busy and busy.pop()):
                raise PermissionError(13, "Access is denied")
            return operation(*paths, **options)

        return attempt

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, locked(getattr(Path, name)))
    folder.write(tmp_path, {}, [("weights.safetensors", b"new"), ("source.spm", b"same")])
    names = json.loads((tmp_path / "model.json").read_bytes())["files"]
    assert not busy and (tmp_path / names["weights.safetensors"]).read_bytes() == b"new"
