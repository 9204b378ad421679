"""inspect and the page read text as translate does, and what they say of it is computed."""

from dataclasses import replace

import numpy as np
import pytest
from test_inspect import look
from test_inspect_views import prose

from translator import Translator
from translator.corpus.starter import EXAMPLE
from translator.inspection.questions.compare import pair_up
from translator.inspection.questions.search import Ending
from translator.inspection.words import Word
from translator.views import wording
from translator.views.page.data import PageQuestion, page_data
from translator.views.svg.picture import picture

pytestmark = pytest.mark.filterwarnings("ignore::translator.errors.TranslatorWarning")


@pytest.fixture(scope="module")
def model(starter):
    return Translator.load(starter, device="cpu")


@pytest.mark.parametrize(
    "sentence",
    [
        "“The cat is black.”",
        "I didn’t see 🐕 the dog 😀",
        "THE DOG IS TIRED",
        "The <b>cat</b> is in notes/blue.txt",
        "- I have 1,250.5 apples",
        "The zebroid sees 动物",
    ],
)
def test_inspect_and_the_page_give_what_translate_gives(model, sentence):
    [line], result = model.translate_lines([sentence]), model.inspect(sentence)
    data = page_data(result.focus, PageQuestion("sentence"))
    assert (result.to_json()["source"], result.translation, result.warnings) == (
        sentence,
        line.translation,
        line.warnings,
    )
    assert (data["source"], data["translation"], data["warnings"]) == (
        sentence,
        line.translation,
        line.warnings,
    )
    assert ("Model reads" in prose(result)) == (data["read"] != sentence)
    assert not any(piece.startswith("<0x") for piece in result.focus.trace.source.pieces)


def test_a_text_that_translate_would_split_or_copy_gets_a_warning(model):
    assert "would split it" in model.inspect("I see the dog. I see the cat.").warnings[-1]
    assert "would copy it" in model.inspect("😀").warnings[-1] and model.translate("😀") == "😀"


def test_a_typed_translation_has_one_loss_however_it_is_typed(model):
    plain = model.inspect(EXAMPLE).translation
    typed = (plain, plain.replace("'", "’"), plain.replace("'", "’", 1), f"{plain} 😀")
    results = [model.inspect(EXAMPLE, target=one, next=True) for one in typed]
    assert [one.answer.loss for one in results] == pytest.approx([results[0].answer.loss] * 4)
    assert tuple(one.translation for one in results) == typed


def test_alignment_counts_the_users_own_words(model):
    sentence = "😀 😀 I see the dog"
    result = model.inspect(sentence, align=True)
    words = sentence.split(), result.translation.split()
    assert ("dog", "chien") in {(words[0][i], words[1][j].strip(".")) for i, j in result.answer.pairs}


@pytest.mark.parametrize("word", ["dog", "cat", "followed", "The"])
def test_without_positions_nothing_moves_when_two_words_change_places(model, word):
    def moved(**options):
        result = model.inspect(
            "The dog followed the cat.", compare="The cat followed the dog.", word=word, **options
        )
        assert (
            max(
                page_data(
                    result.focus,
                    PageQuestion("compare", word=result.focus.word, other=result.answer.other.sentence),
                )["moved"]
            )
            == result.answer.ranking[0][1]
        )
        return result.answer.ranking[0][1]

    assert moved(ablate="positions") < 1e-5 and moved() > 0.05


def test_a_word_is_paired_with_itself_or_else_with_its_replacement():
    ours, theirs = (
        [Word(text, range(0)) for text in one.split()]
        for one in ("Dogs see cats too tired", "Cats see dogs too very wide")
    )
    assert pair_up(ours, theirs) == [(0, 2), (1, 1), (2, 0), (3, 3), (4, 4), (None, 5)]


@pytest.mark.parametrize(("kind", "word"), [("encoder", "dogcat"), ("decoder", "chien"), ("cross", "chien")])
def test_a_word_of_several_pieces_adds_up_and_is_never_a_bare_space(kind, word):
    result = look(sentence="a dogcat", kind=kind, word=word, explain=True, layer=1, head=1)
    found, [head] = result.answer, result.attention
    on_map = head.weights[result.focus.word][head.keys.index(found.top_word)]
    assert len(found.pieces) > 1 and np.mean(found.on_top_word) == pytest.approx(on_map, abs=1e-6)
    assert f"÷ {len(found.pieces)} = {on_map:.2f}" in prose(result)
    assert (found.writes if kind == "cross" else found.piece) != "▁"


@pytest.mark.parametrize("kind", ["decoder", "cross"])
def test_every_view_names_a_step_of_the_decoder_by_what_it_reads_and_writes(kind):
    explained, flow = (look(kind=kind, word="vu", **{question: True}) for question in ("explain", "flow"))
    step = look(next=True).answer.steps[flow.answer.place]
    assert explained.answer.writes == flow.answer.writes == step.piece == flow.answer.guesses[-1].piece
    name = wording.decoder_step(flow.answer.piece, step.piece)
    assert name in prose(explained) and name in prose(flow) and "the step that reads" in picture(flow)


def test_the_logits_give_the_probabilities():
    for step in page_data(look().focus, PageQuestion("next"))["steps"]:
        logits, chances = np.array(
            [(one["logit"], one["probability"]) for one in (step, *step["candidates"])]
        ).T
        np.testing.assert_allclose(logits - logits[0], np.log(chances / chances[0]), atol=1e-6)


def test_the_remark_on_the_length_penalty_is_computed(model):
    tree = model.inspect(EXAMPLE, search=True).answer
    assert all(one.score == pytest.approx(one.log_probability / one.pieces) for one in tree.finished)
    assert tree.finished[tree.likeliest].log_probability == max(one.log_probability for one in tree.finished)
    endings = [Ending("long", -3.0, -0.3, True, 10), Ending("short", -2.0, -0.5, True, 4)]
    assert "4 pieces would beat these 10" in wording.winner(replace(tree, finished=endings, likeliest=1))
    assert "changed nothing" in wording.winner(replace(tree, finished=endings, likeliest=0))


def test_output_that_a_switch_broke_is_not_laid_on_the_sentence(model):
    options = dict(ablate=["cross:1", "cross:2", "positions"])
    result = model.inspect(EXAMPLE, **options)
    assert result.warnings == model.translate_lines([EXAMPLE], **options)[0].warnings
    assert any("switched off" in one for one in result.warnings) and "Simplify" not in str(result.warnings)


def test_a_word_that_training_never_had_is_named_beside_the_picture(model):
    sentence = EXAMPLE.replace("tired", "zonked")
    for result in (model.inspect(sentence, head=3), model.inspect(EXAMPLE, compare=sentence)):
        assert result.to_json()["new_words"] == ["zonked"] and 'never saw "zonked"' in prose(result)
        assert "zonked" in picture(result) and "guess" in picture(result)
    data = page_data(model.inspect(sentence).focus, PageQuestion("sentence"))
    assert data["new_words"] == ["zonked"] and "zonked" in data["remarks"][0]["zh"]
    assert model.inspect(EXAMPLE).to_json()["new_words"] == [] and "never saw" not in prose(
        model.inspect(EXAMPLE)
    )
