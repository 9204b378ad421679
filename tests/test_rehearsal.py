"""Fine-tuning learns the new pairs, and keeps what the model knew."""

import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from conftest import number_pairs, shared

from translator import Translator, TranslatorError, read_pairs
from translator.corpus import from_pairs
from translator.decoding.review import LIMIT
from translator.errors import TranslatorWarning
from translator.store import folder
from translator.store.loading import load
from translator.store.log import Validation
from translator.training import Note, planning, recall
from translator.training.data import prepare_data
from translator.training.recall import Known, Learnt
from translator.training.rehearsal import Criterion, Rehearsal, mix, rehearsal_share
from translator.training.terms import with_terms
from translator.training.trainer import Trainer
from translator.views.terminal.training import summary

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")
TENS = [(f"ten {a}", f"zehn {b}") for a, b in number_pairs(12, seed=5)]


def table(path, pairs):
    path.write_text("en\tde\n" + "".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    return path


def train(corpus, **flags):
    """The run's outcome, and all that it said."""
    events = []
    Translator.train(corpus, progress=events.append, **(dict(steps=2, batch=64) | flags))
    said = [event.text for event in events if isinstance(event, Note)] + summary(events[-1])
    return events[-1], "\n".join(said)


@pytest.fixture
def parent(numbers):
    return train(numbers, layers=1, width=16, name="parent")[0].path


@pytest.fixture
def rehearsals(monkeypatch):
    """What each run rehearses."""
    found = []
    monkeypatch.setattr(planning, "mix", lambda *given: found.append(given[1]) or mix(*given))
    return found


def interrupt_next_run(monkeypatch):
    def update(self, done):
        monkeypatch.setattr(Trainer, "update", original)
        signal.raise_signal(signal.SIGINT)
        return original(self, done)

    original = Trainer.update
    monkeypatch.setattr(Trainer, "update", update)


def test_the_starter_learns_a_manuals_terms_and_keeps_its_score(starter):
    outcome, said = train(shared("cases/machine-manual.tsv"), init=starter, steps=200, batch=512)
    own, general = outcome.changes
    assert own.before < 40 < 90 < own.after and general.after > general.before - 3
    assert "rehearses starter" in said and "120, trained on" in said and outcome.metadata.score is None
    tuned = Translator.load()
    for term, french in dict(tray="bac", lid="capot", spindle="mandrin", belt="tapis").items():
        assert f"le {french}" in tuned.translate(f"My brother is looking at the {term}.")
    assert outcome.metadata.starter  # `evaluate` still has a test set for it.
    assert outcome.metadata.weakest_below == LIMIT  # It has no trigrams to doubt a translation by.


def test_a_model_without_its_corpus_rehearses_its_own_translations(
    starter, tmp_path, rehearsals, monkeypatch
):
    manifest = shutil.copytree(starter, tmp_path / "copy") / folder.MANIFEST
    saved = json.loads(manifest.read_text())
    saved["run"]["options"]["corpus"] = str(tmp_path / "gone.tsv")
    manifest.write_text(json.dumps(saved))
    mine = [("Clean the spindle.", "Nettoyez le mandrin.")]
    interrupt_next_run(monkeypatch)
    with pytest.warns(match="gone.tsv, which can't be read"), pytest.raises(KeyboardInterrupt):
        train(mine, init=manifest.parent, steps=3, batch=256, name="m")
    [known] = rehearsals[0].rehearsed
    sources, targets = zip(*known.pairs[:5], strict=True)
    assert Translator.load(starter).translate(list(sources), beam=1) == list(targets)
    shutil.rmtree(manifest.parent)
    outcome, _ = train(mine, resume=True, steps=3, batch=256)
    assert rehearsals[1] == rehearsals[0] and len(outcome.changes) == 2
    assert sources[0] not in (outcome.path / folder.MANIFEST).read_text()


def test_a_resumed_run_rehearses_as_an_unbroken_one(parent, numbers, monkeypatch):
    mine = TENS + [(source, "anders") for source, _ in number_pairs(300)[::10]]
    weights = []
    monkeypatch.setattr(
        Trainer,
        "validate",
        lambda *given, old=Trainer.validate: (old(*given), weights.append(given[0].copy_weights())),
    )
    train(mine, init=parent, steps=4)
    whole = weights[-1]
    interrupt_next_run(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(mine, init=parent, steps=4)
    moved = numbers.rename(numbers.with_name("moved"))
    with pytest.raises(TranslatorError, match="changed corpus to rehearse"):
        train(mine, resume=True, steps=4)
    moved.rename(numbers)
    train(mine, resume=True, steps=4)
    assert all(weight.equal(whole[name]) for name, weight in weights[-1].items())


def test_a_chain_rehearses_every_ancestor_and_the_newest_pair_wins(parent, numbers, tmp_path, rehearsals):
    tens = table(tmp_path / "tens.tsv", TENS)
    train(tens, init=parent, name="child")
    shutil.rmtree(parent)
    train([(TENS[0][0], "neu"), ("eleven", "elf")], init="child")
    oldest, newer = rehearsals[-1].rehearsed
    assert (oldest.spec, newer.spec) == (str(numbers), str(tens))
    assert sorted(newer.pairs) == sorted(TENS[1:])
    assert not set(rehearsals[-1].criterion.general) & set(oldest.pairs)


def test_naming_the_parents_corpus_does_not_drown_the_new_pairs(parent, numbers, tmp_path, rehearsals):
    train([numbers, table(tmp_path / "tens.tsv", TENS)], init=parent)
    [rehearsal] = rehearsals
    assert sorted(rehearsal.own.pairs) == sorted(rehearsal.valid) == sorted(TENS)
    assert sorted(rehearsal.rehearsed[0].pairs + rehearsal.criterion.general) == sorted(number_pairs(300))


def test_without_rehearsal_the_parents_corpus_is_trained_on_if_named(parent, numbers, tmp_path, rehearsals):
    train([numbers, table(tmp_path / "tens.tsv", TENS)], init=parent, rehearse=False)
    [rehearsal] = rehearsals
    assert sorted(rehearsal.own.pairs + rehearsal.valid) == sorted(number_pairs(300) + TENS)


def test_a_file_that_a_model_points_to_gives_only_what_the_model_has_seen(parent, numbers):
    model, corpus = load(str(parent)), from_pairs(TENS, "en", "de")
    table(numbers, [*number_pairs(300), ("my secret", "mein Geheimnis")])
    known = recall.read_again(Learnt(str(numbers)), model, corpus, [], named=False)
    assert len(known.pairs) == 270 and set(known.pairs) < set(number_pairs(300))
    table(numbers, [("my secret", "mein Geheimnis")])
    assert recall.read_again(Learnt(str(numbers)), model, corpus, [], named=False) is None


def test_nothing_is_rehearsed_on_request_or_in_other_languages(parent, rehearsals):
    outcome, said = train(TENS, init=parent, rehearse=False)
    assert "rehearses" not in said and "your pairs (1, held out)" in said and len(outcome.changes) == 2
    assert len(train(TENS, init=parent, to="nl")[0].changes) == 1
    assert [one.criterion.share for one in rehearsals] == [0, 0]


@pytest.mark.parametrize("version", [1, 2])
def test_a_parent_of_an_earlier_format_is_fine_tuned(version, request):
    outcome, _ = train(TENS, init=request.path.parent / "fixtures" / f"format-{version}")
    assert outcome.finished and outcome.changes


def test_the_share_shrinks_to_nothing_as_the_corpus_grows():
    pair = (
        "A man in a blue shirt is standing on a ladder.",
        "Ein Mann in einem blauen Hemd steht auf einer Leiter am Haus, oben.",
    )
    shares = [rehearsal_share([pair] * count) for count in (1, 40, 1000, 10_000, 29_000)]
    assert shares == sorted(shares, reverse=True) and shares[0] > 0.95 and shares[3] > shares[4] == 0


@pytest.mark.parametrize("share", [0.1, 0.8])
def test_the_mix_has_the_share_that_is_announced(parent, share):
    model, own = load(str(parent)), from_pairs([(a, f"¶ {b}") for a, b in TENS], "en", "de")
    data = prepare_data(own, TENS, model, None, lambda note: None)
    rehearsal = Rehearsal(own, TENS, Criterion(share=share), [Known(None, number_pairs(200), [])])
    mixed = mix(data, rehearsal, model).examples
    targets = [
        model.tokenizer.target.decode(mixed.ids[s : s + n - 1].tolist())
        for s, n in zip(mixed.starts[:, 1], mixed.lengths[:, 1], strict=True)
    ]
    assert set(targets) == {target for _, target in own.pairs + number_pairs(200)}
    rehearsed = np.array(["¶" not in target for target in targets])
    assert mixed.lengths[rehearsed, 1].sum() / mixed.lengths[:, 1].sum() == pytest.approx(share, abs=0.02)


def test_weights_are_chosen_by_both_kinds_of_validation():
    def best(criterion, *scores):
        validations = [Validation(0, 0, 0, 1, *pair) for pair in scores]
        return max(range(len(scores)), key=lambda i: criterion.merit(validations[i], validations[0]))

    criterion = Criterion(share=0.8)
    assert best(criterion, (20, 60), (95, 59), (99, 50)) == 1
    assert best(criterion, (20, 60), (95, 60), (96, 58.5)) == 2
    assert best(criterion, (20, 60), (23, 40)) == 0
    assert best(replace(criterion, by_parent=True), (20, 100), (23, 80)) == 1
    assert best(replace(criterion, share=0), (20, 60), (23, 40)) == 1


@pytest.mark.parametrize(
    ("language", "lid", "usual", "frames"),
    [
        ("fr", "capot", "couvercle", ["Nettoyez le {}.", "Le {} est chaud.", "Où est le {} ?"]),
        ("zh", "机罩", "盖子", ["清洁{}。", "{}很烫。", "{}在哪里？"]),
    ],
)
def test_a_term_replaces_other_nouns_and_its_usual_translation_is_dropped(language, lid, usual, frames):
    general = [*read_pairs("starter", to=language)[:12_000:3], ("The lid fell.", frames[1].format(usual))]
    other = dict(fr="moteur", zh="马达")[language]
    english = ["Clean the {}.", "The {} is hot.", "Where is the {}?"]
    own = [
        (a.format(noun), b.format(term))
        for noun, term in [("lid", lid), ("motor", other)]
        for a, b in zip(english, frames, strict=True)
    ]
    pairs = with_terms(general, own, "en", language)
    uses = [target for source, target in pairs if "lid" in source.strip(".?!").split()]
    assert len(uses) > 50 and all(lid in target.lower() for target in uses)
    assert not any(f"la {lid}" in target.lower() for target in uses)
    assert all("lid" in source or "motor" in source for source, _ in set(general) - set(pairs))


def test_a_run_says_when_the_default_model_has_changed(numbers):
    flags = dict(layers=1, width=16)
    assert "default" not in train(numbers, name="one", **flags)[1]
    said = train(numbers, name="two", **flags)[1]
    assert "two is now the default model, in place of one" in said and "--model one" in said
    assert "default" not in train(numbers, name="two", overwrite=True, **flags)[1]


def test_an_overlong_pair_among_few_is_reported_at_its_line(parent):
    # Of two pairs one is held out at first, and then trained on after all.
    for line in (1, 2):
        pairs = [("ten " * 300, "zehn"), ("ten one", "zehn eins")]
        pairs = pairs if line == 1 else pairs[::-1]
        with pytest.warns(TranslatorWarning, match=rf"256 pieces \(at line {line}\)"):
            train(pairs, init=parent)


@pytest.mark.parametrize("flags", [{}, {"to": "en"}], ids=str)
def test_pairs_that_name_no_language_are_in_the_parents(numbers, flags):
    parent = train(numbers, source="de", to="en", layers=1, width=16)[0].path
    outcome, said = train([(german, english) for english, german in TENS], init=parent, **flags)
    assert (outcome.metadata.source_language, *outcome.metadata.targets) == ("de", "en")
    assert "rehearses numbers.tsv" in said


def test_a_small_corpus_that_is_named_again_is_rehearsed_whole(parent, tmp_path, rehearsals):
    tens = table(tmp_path / "tens.tsv", TENS)
    child = train(tens, init=parent)[0].path
    train([tens, ("eleven", "elf")], init=child)
    assert set(TENS) <= set(rehearsals[-1].rehearsed[-1].pairs)


def test_a_term_does_not_take_the_place_of_a_noun_in_its_other_gender():
    towers = [(f"I see the tower {n}.", f"Je vois {'le' if n % 3 else 'la'} tour {n}.") for n in range(12)]
    others = [
        (f"The {english} {n}.", f"{french} {n}.")
        for english, french in [("dog", "Le chien"), ("cow", "La vache")]
        for n in range(20, 35)
    ]
    general = towers + others + [(f"Yes {n}.", f"Oui {n}.") for n in range(100, 900)]
    own = [("Clean the lid.", "Nettoyez le capot."), ("The lid fell.", "Le capot tombe.")]
    own += [("Clean it.", "Nettoyez."), ("It fell.", "Il tombe.")]
    targets = " ".join(target for _, target in with_terms(general, own, "en", "fr"))
    assert "vois le capot" in targets and "la capot" not in targets.lower()
