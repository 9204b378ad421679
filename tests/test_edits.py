"""A learner edits a copy of the source, and train, translate and inspect all follow the edit."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import number_pairs

ROOT = Path(__file__).parents[1]
FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
QUERIES = "encoder.layers.0.self_attention.w_q.weight"
SCRIPT = """
import json, sys, translator
from translator import Translator
from translator.store.loading import load

assert translator.__file__.startswith(sys.argv[1])
new = Translator.train(sys.argv[2], steps=24, batch=256)
try:
    model, refusal = Translator.load(sys.argv[3]), None
except translator.TranslatorError as error:
    model, refusal = new, str(error)
print(json.dumps({
    "trained": {name: w.flatten()[-50:].tolist() for name, w in load(new.name).transformer.state_dict().items()},
    "scores": [model.alternatives(text, 1)[0].score for text in ("one two six", "six two one")],
    "inspected": model.inspect("one two six").to_json(),
    "refusal": refusal,
}))
"""


def outcome(folder, *edits):
    """What a copy of the package trains, and what it makes of a stored model. An edit is a file, old and new."""
    shutil.copytree(ROOT / "translator", folder / "translator")
    for name, old, new in edits:
        path = folder / "translator" / name
        assert path.read_text("utf-8").count(old) == 1, old
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    (folder / "corpora").symlink_to(ROOT / "corpora")
    (folder / "pairs.tsv").write_text(
        "en\tde\n" + "".join(f"{a}\t{b}\n" for a, b in number_pairs(99)), "utf-8"
    )
    arguments = [sys.executable, "-c", SCRIPT, folder, folder / "pairs.tsv", FORMAT_1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRANSLATOR_HOME", str(folder / "home"))
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("Running an edited model/" in done.stderr) == bool(edits)
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    return outcome(tmp_path_factory.mktemp("unedited"))


def check_all_three_follow(edited, unedited):
    assert edited["trained"][QUERIES] != pytest.approx(unedited["trained"][QUERIES], abs=1e-5)
    assert edited["scores"] != pytest.approx(unedited["scores"], abs=1e-3)
    assert edited["inspected"]["attention"] != unedited["inspected"]["attention"]


pytestmark = pytest.mark.xdist_group("edits")


def test_a_uniform_softmax(tmp_path, unedited):
    edit = "model/attention.py", "scores.softmax(dim=-1)", "(0 * scores + mask).softmax(dim=-1)"
    check_all_three_follow(edited := outcome(tmp_path, edit), unedited)
    assert all(len(set(head["weights"][0])) == 1 for head in edited["inspected"]["attention"])


def test_no_positions(tmp_path, unedited):
    edit = "model/transformer.py", 'x = x + probe("position"', 'probe("position"'
    check_all_three_follow(edited := outcome(tmp_path, edit), unedited)
    assert edited["scores"][0] == pytest.approx(edited["scores"][1], abs=1e-4)


def test_another_mask(tmp_path, unedited):
    edit = "model/attention.py", "ids == pad_id", "(ids == pad_id) | (ids == 2)"
    check_all_three_follow(edited := outcome(tmp_path, edit), unedited)
    assert not any(row[-1] for head in edited["inspected"]["attention"] for row in head["weights"])


def test_an_edit_that_adds_a_parameter(tmp_path, unedited):
    declare = "self.heads = config.heads\n"
    edits = [
        (
            "model/attention.py",
            declare,
            f"{declare}        self.sharpness = nn.Parameter(torch.ones(4, 1, 1))\n",
        ),
        ("model/attention.py", "(attention, q, ", "(attention, q * self.sharpness, "),
    ]
    check_all_three_follow(edited := outcome(tmp_path, *edits), unedited)
    assert edited["trained"]["encoder.layers.0.self_attention.sharpness"] != [1.0] * 4
    assert "sharpness" in edited["refusal"] and "train a new model" in edited["refusal"]
