"""The flags that change the model or the optimiser."""

import math
import signal
from itertools import permutations

import pytest
import torch

from translator import Translator, TranslatorError
from translator.errors import UsageError
from translator.store import folder
from translator.training import Note
from translator.training.trainer import Trainer


def trained(corpus, **flags):
    """The model and the events of a very short run."""
    events = []
    return Translator.train(corpus, **dict(steps=3, batch=64) | flags, progress=events.append), events


def test_the_flags_reach_the_model_and_the_optimiser(numbers, run, home):
    flags = "--layers 3+1 --heads 2 --width 24 --positions rotary --score cosine --norm post --optimizer adam"
    done = run("train", "--corpus", numbers, *f"{flags} --lr 0.002 --dropout 0.25 --steps 3 --name m".split())
    assert done.returncode == 0 and "inspect --head 2" in done.stdout
    manifest = folder.read_manifest(home / "m")
    shape = dict(encoder_layers=3, decoder_layers=1, heads=2, d_model=24, d_k=12, d_ff=72, dropout=0.25)
    kinds = dict(positions="rotary", score="cosine", norm="layer", norm_first=False)
    assert manifest["config"].items() >= (shape | kinds).items()
    rates = manifest["run"]["hyperparameters"]
    assert (rates["adam_learning_rate"], rates["muon_learning_rate"]) == (0.002, 0)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (dict(heads=5), "5 heads can't share a width of 64"),
        (dict(heads=64), "fewer --heads"),
        (dict(heads=0), "--heads must be"),
        (dict(width=33), "--width must be an even"),
        (dict(width=12, positions="rotary"), "twice --heads"),
        (dict(layers="2+"), "as in 4\\+2"),
        (dict(layers=0), "as in 4\\+2"),
        (dict(lr=math.nan), "--lr must be"),
        (dict(dropout=1), "--dropout must be"),
        (dict(width=2**20), "needs at least .* GiB of memory"),
        (dict(init="t5-small", heads=2, norm="none"), "Leave out --heads and --norm"),
    ],
)
def test_what_can_not_be_built_is_refused(numbers, home, flags, message):
    with pytest.raises(UsageError, match=message):
        trained(numbers, **flags)
    assert not list(home.glob("*/model.json"))


def test_a_starter_run_says_what_a_flag_switched_off():
    model, events = trained(None, score="dot", heads=1, width=16, layers=1)
    notes = " ".join(event.text for event in events if isinstance(event, Note))
    assert "q and k is switched off" in notes and "No head is guided" in notes
    assert not model.module.config.qk_norm and events[-1].metadata.guided is None


def test_a_resumed_experiment_equals_an_unbroken_one(numbers, monkeypatch):
    flags = dict(steps=8, layers=1, positions="learned", score="additive", optimizer="adam", dropout=0.1)
    whole, _ = trained(numbers, **flags)

    def update(self, done):
        if self.log.step == 3:
            signal.raise_signal(signal.SIGINT)
        return original(self, done)

    original = Trainer.update
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "update", update)
        trained(numbers, **flags, name="broken")
    with pytest.raises(TranslatorError, match="changed --norm: the run began with --norm pre"):
        Translator.train(resume=True, norm="post")
    resumed = Translator.train(resume=True, layers="1+1", heads=4, width=64, norm="pre")
    torch.testing.assert_close(resumed.module.state_dict(), whole.module.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("lr", [5, 500, 1e30])
def test_a_divergence_is_a_result_but_replaces_no_model(numbers, home, lr):
    flags = dict(steps=30, lr=lr, norm="none", optimizer="adam", name="m")
    model, events = trained(numbers, **flags)
    assert events[-1].diverged_at and all(weight.isfinite().all() for weight in model.module.parameters())
    before = folder.read_manifest(home / "m")
    with pytest.raises(TranslatorError, match="diverged at step"):
        trained(numbers, **flags, overwrite=True)
    assert folder.read_manifest(home / "m") == before


VARIANTS = [
    *({"positions": kind} for kind in ("sinusoid", "learned", "rotary", "none")),
    *({"score": kind} for kind in ("dot", "cosine", "additive")),
    *({"norm": kind} for kind in ("post", "none")),
    {"heads": 1, "optimizer": "adam", "steps": 150},
]


@pytest.fixture
def scenes(tmp_path):
    nouns = dict(dog="le chien", man="l'homme", cat="le chat", bird="l'oiseau", girl="la fille")
    verbs = dict(sees="voit", follows="suit", hears="entend")
    rows = [
        f"the {a} {verb} the {b}\t{nouns[a]} {verbs[verb]} {nouns[b]}\n"
        for a, b in permutations(nouns, 2)
        for verb in verbs
    ]
    (path := tmp_path / "scenes.tsv").write_text("en\tfr\n" + "".join(rows), "utf-8")
    return path


@pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
@pytest.mark.parametrize("flags", VARIANTS, ids=str)
def test_a_variant_opens_again_and_ignores_word_order_only_without_positions(scenes, flags, monkeypatch):
    kept, original = [], Trainer.validate
    monkeypatch.setattr(
        Trainer, "validate", lambda self, done: (kept.append(self.model), original(self, done))
    )
    model, _ = trained(scenes, **dict(steps=40, layers=1, width=32) | flags)
    source, target = torch.arange(4, 16).view(2, 1, 6)
    torch.testing.assert_close(model.module(source, target), kept[-1].eval()(source, target))

    sentences = ["the dog sees the man", "the man sees the dog"]
    one, other = model.translate_lines(sentences)
    same = one.translation == other.translation and one.score == pytest.approx(other.score, abs=1e-5)
    assert same == (flags.get("positions") == "none")
    assert model.inspect(sentences[0], explain=True).translation == one.translation

    monkeypatch.setenv("TRANSLATOR_PLAIN", "1")  # This decodes without the cache.
    [plain] = Translator.load().translate_lines(sentences[:1])
    assert plain.translation == one.translation and plain.score == pytest.approx(one.score, abs=1e-4)
