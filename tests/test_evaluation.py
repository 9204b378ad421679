"""`evaluate`: several models, ablations, the worst sentences and the file of them all."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import number_pairs
from sacrebleu import corpus_bleu, sentence_chrf

import translator
from translator import Translator, TranslatorError
from translator.corpus.pronouns import pronoun_sentences
from translator.evaluation import ScoredSentence, against, score

FIXTURE = Path(__file__).parent / "fixtures" / "format-1"
PAIRS = number_pairs(40, seed=5)

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


@pytest.fixture
def good(home):
    return Translator.load(shutil.copytree(FIXTURE, home / "good"))


@pytest.fixture
def poor():
    return Translator.train(number_pairs(100), to="de", name="poor", steps=20, layers=1, width=16)


@pytest.fixture
def test_set(tmp_path):
    (path := tmp_path / "test.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in PAIRS), "utf-8")
    return path


def scores_of(translations):
    sentences = [ScoredSentence(*pair, text) for pair, text in zip(PAIRS, translations, strict=True)]
    return replace(score(translations, [reference for _, reference in PAIRS], "de"), sentences=sentences)


def test_the_p_value_is_that_of_sacrebleus_own_command(tmp_path):
    references = [reference for _, reference in PAIRS]
    one, other = ([text.replace(word, "x") for text in references] for word in ("eins", "acht"))
    for name, lines in dict(ref=references, one=one, other=other).items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    line = [sys.executable, "-m", "sacrebleu", *["ref", "-i", "one", "other", "--paired-bs", "-f", "json"]]
    expected = json.loads(subprocess.run(line, cwd=tmp_path, capture_output=True).stdout)[1]["BLEU"][
        "p_value"
    ]
    assert against(scores_of(one), scores_of(other), "de").p_value == expected > 0.002
    assert against(scores_of(one), scores_of(one), "de").p_value == 1


def test_every_model_is_scored_and_every_translation_written(run, good, poor, test_set, tmp_path):
    flags = ["-m", "good", "-m", "poor", "-m", "good", "--json", "--worst", "3"]
    done = run("evaluate", *flags, "--corpus", test_set, "-o", tmp_path / "all.csv")
    first, second, third = map(json.loads, done.stdout.splitlines())
    assert [one["model"] for one in (first, second, third)] == ["good", "poor", "good"]
    assert "p_value" not in first and second["p_value"] < 0.01 and third["p_value"] == 1
    assert second["bleu"] == poor.evaluate(PAIRS).bleu < first["bleu"] == good.evaluate(test_set).bleu

    rows = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8").splitlines()))
    sources = [source for source, _ in PAIRS]
    assert [row["translation"] for row in rows[:80]] == good.translate(sources) + poor.translate(sources)
    assert all(
        float(row["chrf"]) == sentence_chrf(row["translation"], [row["reference"]]).score for row in rows
    )
    gaps = sorted(
        abs(float(a["chrf"]) - float(b["chrf"])) for a, b in zip(rows[:40], rows[40:80], strict=True)
    )
    assert [abs(a["chrf"] - b["chrf"]) for a, b in zip(first["worst"], second["worst"], strict=True)] == gaps[
        :-4:-1
    ]


def test_the_worst_sentence_stands_beside_its_reference_as_text(run, good, test_set):
    with test_set.open("a", encoding="utf-8") as file:
        file.write("one two\t[/b] qqq\n")
    shown = run("evaluate", "--corpus", test_set, "--worst", 1).stdout.splitlines()[-3:]
    assert [line.split() for line in shown] == [
        ["source", "one", "two"],
        ["reference", "[/b]", "qqq"],
        ["good", "0", *good.translate("one two").split()],
    ]


def test_an_ablation_is_shown_beside_the_plain_score(run, good, test_set):
    [ablated] = translator.compare([good], PAIRS, ablate=["cross:1"])
    assert (
        ablated.plain.bleu
        == good.evaluate(PAIRS).bleu
        > ablated.bleu
        == good.evaluate(PAIRS, ablate=["cross:1"]).bleu
    )
    _, plain, changed, *_ = run("evaluate", "--corpus", test_set, "--ablate", "cross:1").stdout.splitlines()
    assert plain.split()[:2] == ["good", f"{ablated.plain.bleu:.1f}"]
    assert changed.startswith("good, cross:1 off") and "more than noise" in changed


def test_models_that_can_not_share_a_test_are_refused_before_any_work(good):
    french = Translator.train(PAIRS, to="fr", name="french", steps=1, layers=1, width=16, heads=1)
    with pytest.raises(TranslatorError, match="french: This model can't translate into 'de'"):
        translator.compare([good, french], PAIRS, progress=pytest.fail)


def test_the_starters_natural_and_generated_sentences_are_scored_apart(starter):
    scores = Translator.load(starter).evaluate(beam=1)
    natural, generated = scores.natural, scores.generated
    assert natural.sentences + generated.sentences == scores.sentences
    assert [one.source for one in generated.sentences] == [one.texts[0] for one in pronoun_sentences("test")]
    for part in (natural, generated):
        translations, references = zip(
            *((one.translation, one.reference) for one in part.sentences), strict=True
        )
        assert scores.to_json()["natural" if part is natural else "generated"]["bleu"] == part.bleu
        assert part.bleu == corpus_bleu(translations, [references]).score
