"""Whole runs: what is saved, and what is left after each way that a run can end."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from conftest import COMMAND, number_pairs

from translator import Translator, TranslatorError, devices
from translator.store import folder, registry
from translator.store.checkpoint import read_checkpoint, write_checkpoint
from translator.training import Note, Progress, launch, trainer
from translator.training.batches import Batcher
from translator.training.options import TrainOptions
from translator.training.trainer import Trainer


def train(options, name=None, resume=False, overwrite=False, device=None, report=lambda event: None):
    return launch.train(options, name, resume, overwrite, device, report, time.monotonic())


@pytest.fixture
def settings(numbers):
    return TrainOptions(corpus=str(numbers), steps=50, seed=1, batch=128)


@pytest.fixture
def at_step(monkeypatch):
    """Make something happen after one update of the next run."""

    def arrange(number, event):
        def update(self, done):
            result = original(self, done)
            if self.log.step == number:
                monkeypatch.setattr(Trainer, "update", original)
                event(self)
            return result

        original = Trainer.update
        monkeypatch.setattr(Trainer, "update", update)

    return arrange


def interrupt(running):
    signal.raise_signal(signal.SIGINT)


def files(path):
    return folder.read_manifest(path)["files"]  # their names are their checksums


def notes_of(*arguments, **options):
    events = []
    train(*arguments, **options, report=events.append)
    return " ".join(event.text for event in events if isinstance(event, Note))


@pytest.mark.parametrize("encoder", ["attention", "rnn", "cnn"])
def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(settings, at_step, home, encoder, monkeypatch):
    monkeypatch.setattr(trainer, "VALIDATE_STEPS", 10)
    monkeypatch.setattr(trainer, "VALIDATE_PIECES", 0)
    settings = replace(settings, encoder=encoder, steps=24, batch=1024)
    whole = train(settings, "whole")
    for step, first in ((7, True), (15, False)):  # before and after a validation
        at_step(step, interrupt)
        assert not train(settings if first else TrainOptions(), "broken", resume=not first).finished
        assert Translator.load("broken").translate("one two")
    assert train(TrainOptions(), resume=True).finished
    assert (
        files(home / "broken") == files(whole.path)
        and read_checkpoint(whole.path)[0].transformer.config.dropout
    )


def test_resume_starts_afresh_refuses_changes_and_knows_when_it_is_done(settings, numbers, at_step):
    at_step(3, interrupt)
    with pytest.raises(TranslatorError, match="no unfinished run to resume"):
        train(TrainOptions(), resume=True)
    assert "starts afresh" in notes_of(settings, "m", resume=True)
    with pytest.raises(TranslatorError, match="changed --seed"):
        train(replace(settings, seed=2), "m", resume=True)
    text = numbers.read_text("utf-8")
    numbers.write_text(text + "one\teins\n", "utf-8")
    with pytest.raises(TranslatorError, match="changed --corpus"):
        train(settings, "m", resume=True)
    numbers.write_text(text, "utf-8")
    assert "from step 3" in notes_of(settings, "m", resume=True)
    assert "has finished" in notes_of(settings, "m", resume=True)
    assert "has finished" in notes_of(TrainOptions(), "m", resume=True, overwrite=True)


def test_nothing_is_replaced_unless_asked_and_then_only_at_the_end(settings, at_step):
    settings = replace(settings, steps=4)
    first, second = train(settings).path, train(settings).path
    assert (first.name, second.name) == ("numbers-en-de", "numbers-en-de-2")
    old = files(first)
    with pytest.raises(TranslatorError, match="--overwrite"):
        train(settings, first.name)
    at_step(2, interrupt)
    assert not train(replace(settings, seed=2), first.name, overwrite=True).replaced and files(first) == old
    train(TrainOptions(), first.name, resume=True)
    assert files(first) != old and {path.name for path in first.iterdir()} == {
        "model.json",
        *files(first).values(),
    }


@pytest.mark.parametrize("resume", [False, True])
def test_the_starter_never_replaces_a_model_of_another_corpus_unasked(settings, home, resume):
    before = files(train(replace(settings, steps=1), "mine").path)
    with pytest.raises(TranslatorError, match="learnt the corpus numbers.*--corpus starter"):
        train(TrainOptions(steps=5), "mine", resume, overwrite=True)
    assert files(home / "mine") == before
    assert files(train(replace(settings, steps=2), "mine", resume, overwrite=True).path) != before


def test_a_starter_model_is_replaced_without_naming_its_corpus(starter, home):
    before = files(shutil.copytree(starter, home / starter.name))
    assert files(train(TrainOptions(steps=1), overwrite=True).path) == files(home / starter.name) != before


def test_a_kill_while_the_old_saves_are_cleared_leaves_a_finished_model(settings, at_step, monkeypatch):
    def killed_halfway(path):
        next(path.glob("weights-*")).unlink()
        raise SystemExit

    train(settings := replace(settings, steps=2), "m")
    at_step(1, interrupt)
    train(settings, "m", overwrite=True)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shutil, "rmtree", killed_halfway)
        train(settings, "m", resume=True)
    assert "has finished" in notes_of(settings, "m", resume=True)


def test_resuming_a_mistyped_name_lists_the_unfinished_runs(settings, at_step, home):
    train(replace(settings, steps=1), "done")
    at_step(1, interrupt)
    train(settings, "mine")
    with pytest.raises(TranslatorError, match=r"no run named 'mien'.*Unfinished runs: mine\."):
        train(TrainOptions(), "mien", resume=True)
    assert not (home / "mien").exists()


def test_resume_accepts_what_the_run_chose_for_itself(numbers, at_step):
    at_step(1, interrupt)
    run = folder.read_manifest(train(TrainOptions(corpus=str(numbers)), "m").path)["run"]
    chosen = {name: run["hyperparameters"][name] for name in ("size", "batch", "accumulate")}
    same = TrainOptions(
        source="English", target="German", minutes=1.4, encoder="attention", seed=0, no_guide=True, **chosen
    )
    at_step(2, interrupt)
    assert "from step 1" in notes_of(same, "m", resume=True)
    assert folder.read_manifest(registry.path_of("m"))["run"]["options"] == run["options"]
    for change, message in [
        ({"size": "small"}, "began with --size tiny"),
        ({"target": "de-CH"}, "began with --to de"),
        ({"minutes": None, "steps": run["hyperparameters"]["steps"]}, "began with no --steps"),
    ]:
        with pytest.raises(TranslatorError, match=message):
            train(replace(same, **change), "m", resume=True)


def test_relative_paths_are_remembered_from_any_folder(settings, numbers, at_step, tmp_path, monkeypatch):
    shutil.move(train(replace(settings, steps=1)).path, tmp_path / "base")
    (other := tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path)
    at_step(1, interrupt)
    train(TrainOptions(corpus=numbers.name, init="base", steps=3), "m")
    monkeypatch.chdir(other)
    numbers.rename("moved.tsv")
    at_step(2, interrupt)
    train(TrainOptions(corpus="moved.tsv", init="../base"), "m", resume=True)
    monkeypatch.chdir(tmp_path)
    assert train(TrainOptions(), "m", resume=True).finished


def test_a_second_ctrl_c_ends_the_step_and_leaves_the_last_save(settings, at_step, home, monkeypatch):
    def twice(running):
        interrupt(running)
        interrupt(running)

    handler = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(launch, "ECHO_SECONDS", 600)
    at_step(3, twice)
    saved = files(train(settings, "m").path)
    monkeypatch.setattr(launch, "ECHO_SECONDS", 0)
    at_step(5, twice)
    with pytest.raises(KeyboardInterrupt):
        train(settings, "m", resume=True)
    assert files(home / "m") == saved and signal.getsignal(signal.SIGINT) is handler


@pytest.fixture
def old_gpu(monkeypatch):
    """torch counts one GPU, on which no kernel runs."""

    def ones(*size, device=None, **options):
        if str(device).startswith("cuda"):
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")
        return original(*size, device=device, **options)

    original = torch.ones
    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_default_device", devices._default_device.__wrapped__)


def test_a_gpu_that_runs_nothing_gives_way_to_the_cpu(old_gpu, settings):
    with pytest.warns(UserWarning, match=r"no kernel image is available\).*the CPU is used"):
        assert train(replace(settings, steps=1)).finished
    with pytest.raises(TranslatorError, match="no kernel image.*--device cpu"):
        devices.choose_device("cuda")


def test_mps_is_used_only_by_name(old_gpu, monkeypatch):
    monkeypatch.setattr(devices, "_fault", lambda name: None)
    assert devices.choose_device(None).type == "cuda"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert (devices.choose_device(None).type, devices.choose_device("mps").type) == ("cpu", "mps")


def poison(running):
    running.model.embedding.data[:] = torch.nan


def exhaust_memory(running):
    torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.parametrize(
    ("event", "message"), [(poison, "NaN.*--fp32"), (exhaust_memory, "out of memory.*--resume")]
)
def test_a_failed_run_leaves_its_last_save(settings, at_step, home, event, message):
    at_step(3, interrupt)
    saved = files(train(settings, "m").path)
    at_step(6, event)
    with pytest.raises(TranslatorError, match=message):
        train(settings, "m", resume=True)
    assert files(home / "m") == saved and train(settings, "m", resume=True).finished


def test_a_disk_that_fills_at_any_file_leaves_the_last_save(settings, at_step, home, monkeypatch):
    at_step(3, interrupt)
    model, record = read_checkpoint(train(settings, "m").path, whole=True)
    saved, weights = (
        files(model.path),
        {name: 2 * value for name, value in model.transformer.state_dict().items()},
    )
    record.tensors = {name: 2 * value for name, value in record.tensors.items()}
    for room in range(5):  # the weights, the three files of the run, and model.json
        writes = iter(range(room))

        def fsync(descriptor, writes=writes):
            if next(writes, None) is None:
                raise OSError(28, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(TranslatorError, match="No space left.*--resume"):
            write_checkpoint(model.path, model, weights, record)
        assert files(read_checkpoint(model.path, whole=True)[0].path) == saved
        assert {path.name for path in model.path.iterdir()} == {"model.json", *saved.values()}


def test_a_really_full_disk_leaves_the_last_save(settings, at_step, home, tmp_path):
    """A private mount namespace lets any user have a small disk, which vanishes with its process."""
    (disk := tmp_path / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=12m none '{disk}'"
    if not shutil.which("unshare") or subprocess.run([*private, mount], capture_output=True).returncode:
        pytest.skip("a small disk can't be mounted here")
    at_step(3, interrupt)
    saved = files(train(settings, "m").path)
    script = f"""{mount} && cp -r '{home}' '{disk}' && cd '{disk}' && head -c 400k /dev/zero > room
        cat /dev/zero > filler; rm room
        TRANSLATOR_HOME=. '{COMMAND}' train --resume; cp -r models/m '{home}/after'"""
    done = subprocess.run([*private, script], capture_output=True, text=True)
    assert re.search("Error: Can't save .* No space left", done.stderr) and "Traceback" not in done.stderr
    assert {path.name for path in (home / "after").iterdir()} == {"model.json", *saved.values()}
    assert "from step 3" in notes_of(TrainOptions(), "after", resume=True)


def test_a_stalled_run_ends_early_with_its_best_weights(settings, monkeypatch):
    scores, kept = iter([10, 30, *[20] * 100]), []

    def validate(self):
        kept.append(self.model.embedding.detach().clone())
        return 1.0, next(scores), self.state.checkpoint.metadata, 0.0

    monkeypatch.setattr(Trainer, "score_validation_pairs", validate)
    monkeypatch.setattr(trainer, "VALIDATE_STEPS", 1)
    monkeypatch.setattr(trainer, "VALIDATE_PIECES", 0)
    assert "stopped improving" in notes_of(replace(settings, steps=100), "m")
    model, record = read_checkpoint(registry.path_of("m"))
    assert record.run["log"]["step"] < 50 and model.metadata.score == 30
    assert model.transformer.embedding.equal(kept[1])


def test_fine_tuning_never_returns_worse_weights(settings, tmp_path, at_step):
    base = train(replace(settings, steps=150, batch=256), "base")
    at_step(5, lambda running: running.model.embedding.data.normal_())
    tuned = train(replace(settings, steps=5, init="base"), "tuned")
    assert tuned.changes[0].before == tuned.changes[0].after == tuned.metadata.score > 20
    assert files(tuned.path)["weights.safetensors"] == files(base.path)["weights.safetensors"]
    (other := tmp_path / "other.tsv").write_text(
        "".join(f"{a}\t{b} 猫\n" for a, b in number_pairs(40)), "utf-8"
    )
    assert "can't spell" in notes_of(TrainOptions(corpus=str(other), target="de", init="base", steps=1))


def test_twenty_pairs_train_and_long_ones_are_counted(tmp_path):
    pairs = [*number_pairs(20), (" ".join(map(str, range(1000, 1400))), "viel")]
    (path := tmp_path / "few.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    notes = notes_of(TrainOptions(corpus=str(path), target="de", steps=3))
    assert "more than 256 pieces" in notes and "guided" not in notes
    assert Translator.load()._engine.checkpoint.metadata.guided is None


def test_the_papers_model_trains_saves_and_explains(numbers):
    train(TrainOptions(corpus=str(numbers), size="paper", steps=2, batch=128, accumulate=2))
    model = Translator.load()
    assert (
        44e6 < model._engine.checkpoint.metadata.parameters < 45e6
    )  # and 512 more for each piece of the paper's 37,000
    steps = model.inspect("one two", target="eins", explain=True).to_json()["explain"]
    assert steps["scaled"] == pytest.approx([dot / 8 for dot in steps["dots"]])


def start(*arguments):
    """A run that has begun its loop."""
    process = subprocess.Popen(map(str, arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert any("pieces/s" in line for line in process.stderr)
    return process


def test_a_run_holds_its_name_and_saves_on_sigterm(run, numbers):
    process = start(COMMAND, "train", "--corpus", numbers, "--steps", 10**6, "--name", "m")
    with pytest.raises(TranslatorError, match="Another run is training 'm'"):
        train(TrainOptions(corpus=str(numbers)), "m", overwrite=True)
    process.terminate()
    assert "--resume --name m" in process.communicate()[0] and process.returncode == 130
    assert json.loads(run("models", "--json").stdout)[0]["unfinished"]


def test_a_reader_always_gets_one_whole_save(settings, home):
    train(replace(settings, steps=1), "m")
    saver = (
        "import sys, json, pathlib, itertools; from translator.store import folder\n"
        "path = pathlib.Path(sys.argv[1]); _, files = folder.read(path)\n"
        "manifest = json.loads((path / folder.MANIFEST).read_bytes())\n"
        "for n in itertools.count():\n"
        "    folder.write(path, manifest | {'n': n}, [*files.items(), ('n.json', str(n).encode())]); print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", saver, home / "m"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seen = set()
        try:
            while len(seen) < 20:
                manifest, contents = folder.read(home / "m")
                assert int(contents["n.json"]) == manifest["n"] and process.poll() is None
                seen.add(manifest["n"])
        finally:
            process.kill()
    assert Translator.load("m").translate("one")


@pytest.mark.parametrize(("encoder", "batch", "steps"), [("attention", 256, 3), ("cnn", 492, 6)])
def test_two_ranks_make_the_update_of_one_process(numbers, home, monkeypatch, encoder, batch, steps):
    """Each rank takes one of the two parts that a lone process accumulates.

    The parts differ in pieces, and for a convolution in how many backward passes they need.
    """
    options = dict(corpus=str(numbers), encoder=encoder, steps=steps, batch=batch, accumulate=2)
    flags = " --standalone --local-addr 127.0.0.1 --nproc-per-node 2 -m translator train --fp32 --device cpu"
    command = [Path(sys.executable).with_name("torchrun"), *flags.split(), "--name=two"]
    command += [f"--{name}={value}" for name, value in options.items()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as ranks:
        try:
            out, err = ranks.communicate(timeout=400)
        finally:
            ranks.terminate()
    assert ranks.returncode == 0 and out.count("Saved") == err.count("Training two") == 1, err
    passes, cut = [], Batcher.batches
    monkeypatch.setattr(Batcher, "batches", lambda *a: passes.append(len(found := cut(*a))) or found)
    train(TrainOptions(**options, fp32=True), "one", device="cpu")
    assert (passes[0 : 2 * steps : 2] != passes[1 : 2 * steps : 2]) == (encoder == "cnn")
    (one, record), (two, _) = (read_checkpoint(home / name, whole=True) for name in ("one", "two"))
    for name, weight in one.transformer.state_dict().items():
        moved = (weight - record.snapshots[0][name]).norm()
        assert (two.transformer.state_dict()[name] - weight).norm() <= 0.01 * moved + 1e-6, name


def test_a_sample_of_bytes_that_spell_nothing_is_not_shown(settings, monkeypatch):
    monkeypatch.setattr(trainer.Engine, "text", lambda *_: "eins \ufffd\ufffd\x7f\ufffd")
    events = []
    train(replace(settings, steps=1), report=events.append)
    assert [event.sample[1] for event in events if isinstance(event, Progress)] == ["eins …"]


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_model_from_a_gpu_opens_on_the_cpu(settings, device):
    if not getattr(torch, device).is_available():
        pytest.skip(f"there is no {device} device here")
    train(replace(settings, steps=300, batch=256), device=device)
    assert {Translator.load(device=d).translate("one two six") for d in ("cpu", device)} == {
        "eins zwei sechs"
    }
