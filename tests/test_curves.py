"""The curve that every run keeps, and `translator models NAME...`."""

import csv
import json
import random
import shlex
import shutil
import signal
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pytest
from conftest import number_pairs

import translator
from translator import Translator, TranslatorError
from translator.store.log import CurvePoint, Log, Loss
from translator.training import trainer
from translator.training.trainer import Trainer
from translator.views import curves

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = dict(corpus=number_pairs(200), to="de", batch=64, layers=1, width=16)


@pytest.mark.parametrize("steps", [1, 50, 128, 129, 257, 5000])
def test_a_run_of_any_length_keeps_enough_points_and_each_is_the_mean_since_the_last(steps):
    rng, log = random.Random(steps), Log()
    losses = [rng.random() for _ in range(steps)]
    for step, loss in enumerate(losses, 1):
        log.note_loss(Loss(step, step / 10, loss, 1 / step))
    curve = log.curve()
    assert min(steps, 64) <= len(curve) <= 128 and curve[-1].step == steps
    for before, point in zip([0, *(point.step for point in curve)], curve, strict=False):
        assert point.loss == pytest.approx(fmean(losses[before : point.step]))
        assert (point.seconds, point.learning_rate) == (point.step / 10, 1 / point.step)


def test_the_curve_holds_the_runs_own_numbers_across_an_interruption(monkeypatch):
    seen, original = {}, Trainer.update

    def update(self, done):
        loss, pieces = original(self, done)
        seen[self.log.step] = loss, 0.01 * self.optimizer.learning_rate_factor
        if self.log.step == 25:
            signal.raise_signal(signal.SIGINT)
        return loss, pieces

    monkeypatch.setattr(Trainer, "update", update)
    monkeypatch.setattr(trainer, "VALIDATE_STEPS", 20)
    monkeypatch.setattr(trainer, "VALIDATE_PIECES", 0)
    with pytest.raises(KeyboardInterrupt):
        Translator.train(**QUICK, steps=60, lr=0.01)
    Translator.train(**QUICK, resume=True)
    [model] = translator.models()
    curve = model.run.curve
    assert {point.step: (point.loss, point.learning_rate) for point in curve} == seen and len(seen) == 60
    assert [point.step for point in curve if point.valid_loss] == [20, 40, 60]
    assert max(point.bleu or 0 for point in curve) == model.metadata.score
    assert [point.seconds for point in curve] == sorted(point.seconds for point in curve)


def test_models_shows_what_differs_and_writes_the_curves(run, numbers, home, tmp_path):
    done = run(
        "train",
        "--corpus",
        numbers,
        *["--steps", "9", "--batch", "64", "--layers", "1", "--width", "16", "--name", "plain"],
    )
    assert "training loss" in done.stdout and "\x1b" not in done.stdout
    Translator.train(numbers, steps=9, batch=64, layers=1, width=16, positions="none", name="blind")
    assert "positions=none" in run("models").stdout
    odd = shutil.copytree(FIXTURES / "format-1", tmp_path / "[b]<old> & co")

    done = run("models", "plain", "blind")
    assert [line.split() for line in done.stdout.splitlines()[:3]] == [
        ["plain", "blind"],
        ["positions", "sinusoid", "none"],
        [],
    ]
    assert max(map(len, done.stdout.splitlines())) <= 80

    done = run("models", "plain", odd, "--json", "-o", tmp_path / "curves.csv")
    rows = [{"model": one["name"], **point} for one in json.loads(done.stdout) for point in one["curve"]]
    assert list(rows[0]) == ["model", "step", "seconds", "loss", "valid_loss", "bleu", "learning_rate"]
    as_text = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    assert list(csv.DictReader((tmp_path / "curves.csv").read_text("utf-8").splitlines())) == as_text

    done = run("models", "plain", odd, "-o", tmp_path / "curves.svg")
    assert (
        odd.name in done.stdout
        and odd.name in ElementTree.parse(tmp_path / "curves.svg").getroot().itertext()
    )


def test_a_model_of_format_1_shows_the_validations_that_it_has(run):
    checks = json.loads((FIXTURES / "format-1" / "model.json").read_bytes())["run"]["state"]["checks"]
    [model] = translator.models(FIXTURES / "format-1")
    assert model.run.curve == [CurvePoint(step, at, None, loss, bleu) for step, _, at, loss, bleu in checks]
    done = run("models", FIXTURES / "format-1")
    assert done.stdout.count("●") == len(checks) + 1 and "no training loss" in done.stderr


@pytest.mark.parametrize("losses", [[3.0], [3.0, 3.0], [0.0, 0.0], [8.0, 5.0, 1e30], [1e-3, 1e-4]], ids=str)
def test_any_curve_can_be_drawn(losses):
    drawn = {"a": [CurvePoint(step, 0, loss, loss, 0, 0) for step, loss in enumerate(losses, 1)], "b": []}
    assert "1" in "".join(line[13:] for line in curves.plot(drawn, height=8).plain.splitlines()[2:10])
    assert "Validation BLEU" in ElementTree.fromstring(curves.picture(drawn)).itertext()


def test_what_has_no_run_to_show_is_refused(run, home):
    assert "no run to show" in run("models", "t5-small").stderr
    assert run("models", "-o", "a.svg").returncode == run("models", "a", "-o", "a.png").returncode == 2
    manifest = shutil.copytree(FIXTURES / "format-1", home / "m") / "model.json"
    manifest.write_text(manifest.read_text().replace('"stalled_at": null', '"stalled_at": "soon"'))
    with pytest.raises(TranslatorError, match="damaged.*stalled_at"):
        translator.models("m")


def test_the_commands_that_a_run_suggests_work_as_printed(run, tmp_path):
    (path := tmp_path / "lines.tsv").write_text(
        "".join(f"- {a}\t- {b}\n" for a, b in number_pairs(30)), "utf-8"
    )
    done = run("train", "--corpus", path, *["--to", "de", "--steps", "2", "--heads", "1"])
    lines = [shlex.split(line) for line in done.stdout.split("Next:\n")[1].splitlines()]
    assert [run(*line[1:]).returncode for line in lines] == [0, 0]


def test_validation_waits_until_training_has_read_many_times_its_pieces(monkeypatch):
    gaps, original = [], Trainer.validate

    def validate(self, done):
        last = self.log.validations[-1].step if self.log.validations else 0
        gaps.append(
            (self.log.step - last) * self.settings.batch / self.data.valid_examples.lengths[:, 1].sum()
        )
        original(self, done)

    monkeypatch.setattr(Trainer, "validate", validate)
    monkeypatch.setattr(trainer, "VALIDATE_STEPS", 1)
    Translator.train(**QUICK, steps=60)
    assert len(gaps) > 1 and all(15 <= gap < 17 for gap in gaps[:-1])
