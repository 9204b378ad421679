"""Lessons: fair arms, a verdict that comes from the run, and a teacher's own file."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import torch

import translator
from translator import Translator, TranslatorError
from translator.code import OURS
from translator.course.lessons import Check, Pattern, Say, arms, counting, running
from translator.errors import TranslatorWarning
from translator.views import lesson as words
from translator.views.svg.lesson import page, picture
from translator.views.terminal.lesson import show_result

OWN = """
from translator.course.lessons import Arm, Check, Lesson

def pair(random):
    letters = random.choices("abcdefgh", k=3)
    return " ".join(letters), " ".join(letters).upper()

def study(first, second):
    yield first.pattern("cross:1.1")
    yield Check(True, "Always.")
    yield Check(first.loss < second.loss, "The first learns more.")

LESSON = Lesson("[bold]<b>A claim", "A task", "A limit", pair, [Arm("a", 0.03), Arm("b", 1e-6)], study, steps=12)
"""


@pytest.fixture(autouse=True)
def little_data(monkeypatch):
    monkeypatch.setattr(arms, "TRAINING_PAIRS", 400)
    monkeypatch.setattr(arms, "TEST_PAIRS", 50)
    monkeypatch.setattr(arms, "WATCHES", 1)


@pytest.fixture
def own(tmp_path):
    def write(*change):
        path = tmp_path / "mine.py"
        path.write_text(OWN.replace(*change) if change else OWN, "utf-8")
        return path

    return write


def svg_text(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize("name", running.NAMES)
def test_a_lesson_that_has_hardly_trained_says_that_it_does_not_hold(name, capsys):
    result = translator.lesson(name, steps=2, lang="en")
    # Counting sequential steps needs no training.
    assert result.holds is (name == "parallel")
    data = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert data["holds"] is result.holds
    assert [(arm["name"], arm["steps"]) for arm in data["arms"]] == [(arm.name, 2) for arm in result.arms]
    show_result(result)
    verdict = words.HOLDS if result.holds else words.FAILS
    assert verdict.en in capsys.readouterr().out
    assert verdict.en in svg_text(picture(result, "en")) and verdict.zh in svg_text(picture(result, "zh"))
    lesson = result.lesson
    texts = [lesson.claim, lesson.task, lesson.limit, *(check.text for check in result.found(Check))]
    assert all(isinstance(text, Say) and not text.zh.isascii() for text in texts)
    for pattern in result.found(Pattern):
        assert all(sum(row) == pytest.approx(1, abs=1e-4) for row in pattern.weights)
    assert not translator.models()


@pytest.mark.parametrize("name", running.NAMES)
def test_arms_have_the_same_size_and_no_test_sentence_is_trained_on(name):
    lesson = translator.lessons()[name]
    task = arms.Task.draw(lesson, seed=0)
    assert not {source for source, _ in task.train} & {source for source, _ in task.test}
    assert task.test[: len(lesson.examples)] == list(lesson.examples)
    models = [arms.TrainedArm(lesson, name, arm, task, 0, OURS).model for arm in lesson.arms]
    # The embeddings are left out, since they would hide a difference between the layers.
    sizes = [sum(weight.numel() for weight in model.encoder.parameters()) for model in models]
    assert max(sizes) < 1.25 * min(sizes)
    for model in models[1:]:
        first, other = vars(models[0].config), vars(model.config)
        different = {key for key in first if first[key] != other[key]}
        assert len(different) <= 1 or different == {"heads", "d_k"}


def test_the_verdict_needs_every_check_and_a_seed_repeats(own):
    first, again, other = (translator.lesson(own(), seed=seed) for seed in (5, 5, 6))
    assert first.holds
    assert first.arms[0].loss == again.arms[0].loss != other.arms[0].loss
    assert not translator.lesson(own("first.loss < second.loss", "first.loss > second.loss")).holds


def test_an_arm_that_diverges_is_a_result(own, capsys):
    result = translator.lesson(own("1e-6", "1e6"), lang="en")
    assert result.arms[1].diverged_at and result.arms[1].loss is None
    json.dumps(result.to_json(), allow_nan=False)
    show_result(result)
    assert "diverged" in capsys.readouterr().out and "diverged" in picture(result, "en")


def test_a_teachers_text_stays_text(own, capsys, monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    show_result(result := translator.lesson(own(), steps=1))
    shown = capsys.readouterr().out
    assert "[bold]<b>A claim" in shown and words.LIMIT.zh in shown
    assert "<b>" not in page(result) and "[bold]<b>A claim" in svg_text(result._repr_svg_())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("k=3)", "k=3"), r"mine.py, line \d+: SyntaxError"),
        (("first.loss <", "first.los <"), r"mine.py, line 11: AttributeError"),
        (("LESSON", "lesson"), "does not set LESSON"),
        (('Arm("b"', 'Arm("a"'), "a name of its own"),
        (("1e-6", "1e-6, {'encoder': 'gru'}"), "arm b: encoder can't be 'gru'"),
        (("k=3", "k=1"), "only 8 different sentences"),
        (("yield Check", "Check"), "no verdict"),
        (("steps=12", "steps=12, batch=0"), "batch"),
        (("1e-6", "0"), "learning rate"),
    ],
)
def test_a_mistake_in_a_teachers_file_is_one_message(own, change, message):
    with pytest.raises(TranslatorError, match=message):
        translator.lesson(own(*change), steps=1)


def test_arms_run_the_learners_code(own, tmp_path):
    code = tmp_path / "even.py"
    code.write_text("def attention(q, k, v, mask):\n    return mask.softmax(-1) @ v\n")
    with pytest.warns(TranslatorWarning, match="attention from even.py"):
        [pattern] = translator.lesson(own(), steps=1, code=code).found(Pattern)
    assert pattern.weights == [pytest.approx([1 / 4] * 4)] * 4


def test_kept_arms_replace_nothing_and_are_never_the_default(own, numbers):
    assert [arm.kept for arm in translator.lesson(own(), keep=True).arms] == [
        "lesson-mine-a",
        "lesson-mine-b",
    ]
    for to in (None, "und"):
        with pytest.raises(TranslatorError, match="There is no model yet"):
            Translator.load(to=to)
    events = []
    Translator.train(numbers, steps=1, name="real", progress=events.append)
    assert events[-1].former_default is None
    again = translator.lesson(own(), steps=1, keep=True)
    assert [arm.kept for arm in again.arms] == ["lesson-mine-a-2", "lesson-mine-b-2"]
    assert Translator.load().name == "real"
    assert translator.models(["lesson-mine-a"])[0].run.steps == 12


def test_sequential_steps_are_the_longest_chain_of_products():
    x, w = torch.ones(2, 2), torch.ones(2, 2, requires_grad=True)
    assert counting.longest_chain(sum(x @ w for _ in range(5))) == 1
    assert counting.longest_chain((x @ w).relu() @ w @ w + x @ w) == 3


def test_sequential_steps_follow_the_model_that_ran():
    lesson = translator.lessons()["parallel"]
    task, deeper = arms.Task.draw(lesson, 0), replace(lesson, model={"encoder_layers": 2})
    attention, rnn = (arms.TrainedArm(deeper, "", arm, task, 0, OURS).model for arm in lesson.arms)
    # A layer has q, k and v side by side; then the scores, the mean, w_o, and the feed-forward's two.
    assert [counting.sequential_steps(attention, length) for length in (5, 50)] == [12, 12]
    assert [counting.sequential_steps(rnn, length) for length in (5, 50)] == [2 * 6, 2 * 51]


def test_a_copy_of_a_real_lesson_holds_and_its_arms_can_be_opened(run, tmp_path):
    copy, html = tmp_path / "order.py", tmp_path / "order.html"
    assert run("lesson", "positions", "-o", copy).returncode == 0
    refused = run("lesson", "mask", "-o", copy)
    assert refused.returncode == 1 and copy.read_bytes() == running.file_of("positions").read_bytes()

    done = run("lesson", copy, "--json", "--keep", "-o", html)
    data = json.loads(done.stdout)
    assert done.returncode == 0 and data["holds"] is True and "step 100 of 200" in done.stderr
    assert words.HOLDS.en in html.read_text("utf-8") and words.HOLDS.zh in html.read_text("utf-8")
    sighted, blind = data["arms"]
    assert sighted["accuracy"] > 0.9 > blind["accuracy"] and blind["same_when_swapped"] == 1
    seen = Translator.load(sighted["kept"]).inspect("the dog follows the cat")
    assert seen.translation == sighted["translations"][0] == "le chien suit le chat"


def test_the_list_and_a_wrong_name(run):
    assert [one["lesson"] for one in json.loads(run("lesson", "--json").stdout)] == list(running.NAMES)
    wrong = run("lesson", "distanse")
    assert wrong.returncode == 2 and "distance, parallel" in wrong.stderr
