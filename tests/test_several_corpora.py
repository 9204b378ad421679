"""What a run learns from: several corpora at once, or a list of pairs."""

import re
import shlex
import shutil
import signal

import numpy as np
import pytest
from conftest import number_pairs

from translator import Translator, TranslatorError
from translator.corpus import read_corpus
from translator.store import folder
from translator.training.options import TrainOptions
from translator.training.reading import read_pairs
from translator.training.trainer import Trainer

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
QUICK = dict(steps=2, batch=64, layers=1, width=16)


def table(path, header, pairs):
    path.write_text("".join(f"{a}\t{b}\n" for a, b in [*header, *pairs]), "utf-8")
    return str(path)


def read(*specs, **flags):
    return read_pairs(TrainOptions(corpus=list(specs), **flags), {}, lambda event: None)


def test_a_small_file_is_learnt_whole_beside_the_starter_and_sets_its_languages(tmp_path):
    mine = [(f"Quark number {n} spins.", f"{n}号夸克在旋转。") for n in range(30)]
    both, valid = read("starter", table(tmp_path / "mine.tsv", [("en", "zh")], mine))
    alone, its_valid = read("starter", target="zh")
    assert (both.name, both.target_language) == ("starter+mine", "zh")
    assert sorted(both.pairs) == sorted(alone.pairs + mine) and valid == its_valid
    assert both.referents == alone.referents != {}


def test_files_that_share_sentences_share_none_with_the_validation_pairs(tmp_path):
    pairs = number_pairs(400)
    one = table(tmp_path / "one.tsv", [], pairs[:300])
    other = table(tmp_path / "other.tsv", [("de", "en")], [pair[::-1] for pair in pairs[200:]])
    corpus, valid = read(one, other, one)
    assert (corpus.name, corpus.source_language, corpus.target_language) == ("one+other", "en", "de")
    assert sorted(corpus.pairs + valid) == sorted(pairs + pairs[200:300])
    assert len(valid) >= 50 and not set(valid) & set(corpus.pairs)


def test_corpora_of_different_languages_are_refused(numbers, tmp_path):
    with pytest.raises(TranslatorError, match="fr"):
        read(str(numbers), table(tmp_path / "other.tsv", [("en", "fr")], [("one", "un")]))
    with pytest.raises(TranslatorError, match="starter corpus translates"):
        read("starter", str(numbers))


def test_the_command_takes_corpus_twice_and_its_advice_runs_as_printed(run, numbers, tmp_path, home):
    more = table(tmp_path / "my more.tsv", [], [("eleven", "elf")])
    assert run("train", "--corpus", numbers, "--corpus", more, "--steps", 1, "--name", "m").returncode == 0
    assert not Translator.load("m")._engine.checkpoint.hashes.new_words("eleven one")
    [advice] = re.findall("run: translator (.*)", run("train", "--resume", "--name", "m").stderr)
    assert run(*shlex.split(advice), "--steps", 1).returncode == 0
    assert (home / "numbers+my-more-en-de").is_dir()


def test_the_starter_alone_does_not_replace_a_model_of_the_starter_and_more():
    Translator.train(["starter", ("A quark spins.", "Un quark tourne.")], name="m", **QUICK)
    with pytest.raises(TranslatorError, match=r"learnt the corpus starter\+pairs"):
        Translator.train(name="m", overwrite=True, **QUICK)


def test_a_list_trains_the_same_model_as_its_file(numbers, home):
    pairs = read_corpus(str(numbers)).pairs
    Translator.train(numbers, name="file", **QUICK)
    for name, listed in dict(tuples=pairs, array=np.array(pairs), zipped=iter(pairs)).items():
        Translator.train(listed, to="de", name=name, **QUICK)
        assert folder.read_manifest(home / name)["files"] == folder.read_manifest(home / "file")["files"]
    assert pairs[0][0] not in (home / "tuples" / "model.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (dict(corpus=[]), "--corpus is empty"),
        (dict(corpus=[("one", "eins"), ("two",)]), "pair 2 is"),
        (dict(corpus=[("one", 1)]), "'corpus' must be"),
        (dict(corpus=[("one", " ")]), "has no pairs"),
        (dict(valid=["on", "ei"]), "pair 1 is"),
    ],
)
def test_a_wrong_list_is_refused(flags, message):
    with pytest.raises(TranslatorError, match=message):
        Translator.train(**flags)


def test_a_run_on_a_list_resumes_with_that_list(monkeypatch):
    pairs, original = number_pairs(120), Trainer.update
    flags = dict(corpus=pairs[:100], valid=pairs[100:], to="de", **QUICK)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "update", lambda *a: signal.raise_signal(signal.SIGINT) or original(*a))
        Translator.train(**flags)
    with pytest.raises(TranslatorError, match="the same list"):
        Translator.train(resume=True)
    with pytest.raises(TranslatorError, match="changed --corpus"):
        Translator.train(**flags | dict(corpus=pairs[:99]), resume=True)
    assert Translator.train(**flags, resume=True).name == "pairs-en-de"


def test_to_picks_the_latest_model_that_writes_that_language(run, home):
    pairs = number_pairs(20)
    Translator.train(pairs, to="fr", name="old", **QUICK)
    shutil.copytree(home / "old", home / "new", copy_function=shutil.copy)
    Translator.train(pairs, to="de", name="german", **QUICK)
    assert [Translator.load(to=to).name for to in ("French", "fr-CA", "de", None)] == [
        *("new", "new", "german", "german")
    ]
    assert run("translate", "one", "--to", "fr").returncode == 0
    assert "can't translate into 'es'" in run("translate", "one", "--to", "es").stderr
