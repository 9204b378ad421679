"""The starter's generated sentences, and the drills that teach the guided head."""

import re
from collections import Counter, defaultdict

import pytest

from translator.corpus.pronouns import FEMININE_SHARE, plans, pronoun_sentences
from translator.corpus.pronouns.lexicon import english_nouns, entries, lexicon
from translator.corpus.pronouns.wording import TOO, Phrase, Plan, english_pronoun, is_passive, word
from translator.corpus.starter import starter
from translator.training.data import FEMININE, MASCULINE, PLURAL, PRONOUN, REFERENT, REMARK, SINGULAR, encode
from translator.training.hyperparameters import Hyperparameters
from translator.training.initialization import untrained_model
from translator.training.options import TrainOptions

TRAINED = plans("train") + plans("drills")
NOUNS = {noun.english: noun for nouns in lexicon().singulars.values() for noun in nouns}
NOUNS |= {noun.english: noun for noun in (*lexicon().plurals.values(), *lexicon().speakers)}


def frame(plan):
    return plan.clause[0], plan.join[0]


def pairing(plan):
    return plan.referent and (plan.referent.english, plan.predicate.words[0])


def sentence(subject, clause, verb, thing, join, meant, predicate, degree=None, **phrase):
    """The three texts for choices that are named by the beginning of their English."""
    frames = lexicon().frames
    clauses = {text: mood for mood, texts in frames["clauses"].items() for text in texts}
    clause = next(text for text in clauses if text.startswith(clause))
    plan = Plan(
        tuple(clause.split("|")),
        next(tuple(text.split("|")) for text in frames["joins"] if text.startswith(join)),
        clauses[clause].startswith("past"),
        next(one for scene in lexicon().scenes for one in scene.verbs if one[0].startswith(verb)),
        (Phrase(NOUNS[subject], **phrase), Phrase(NOUNS[thing])),
        meant,
        next(one for one, _ in lexicon().predicates if one.words[0] == predicate),
        degree,
        None,
    )
    return [word(plan, language)[0] for language in range(3)]


def test_agreement_elision_and_word_order():
    assert sentence("goose", "{s} didn't", "enter", "hotel", "{clause} because", 0, "afraid", TOO) == [
        "The goose didn't enter the hotel because it was too afraid.",
        "L'oie n'est pas entrée dans l'hôtel parce qu'elle avait trop peur.",
        "鹅没进入酒店，因为它太害怕了。",
    ]
    assert sentence("owls", "{o} {was}", "eat", "apples", "although", 1, "rotten") == [
        "Although they were rotten, the apples were eaten by the owls.",
        "Même si elles étaient pourries, les pommes ont été mangées par les hiboux.",
        "虽然苹果烂了，但是苹果被猫头鹰吃了。",
    ]
    assert sentence("I", "{s} tried", "approach", "bridge", "{clause}, but", 1, "full of cars") == [
        "I tried to approach the bridge, but it was full of cars.",
        "J'ai essayé d'approcher du pont, mais il était plein de voitures.",
        "我试着靠近桥，但是桥全是车。",
    ]
    my = entries(lexicon().frames["determiners"])[0]
    assert sentence(
        "bee", "{s} {does}", "stay in", "kitchen", "when {r", None, "is/was raining", determiner=my
    ) == [
        "When it is raining, my bee stays in the kitchen.",
        "Quand il pleut, mon abeille reste dans la cuisine.",
        "在下雨的时候，我的蜜蜂待在厨房里。",
    ]


def test_the_marked_places_hold_the_pronoun_and_its_noun():
    for plan, (texts, spans) in zip(plans("train"), pronoun_sentences("train"), strict=True):
        assert not re.search(r"[{}\[\]/|‹«]|  ", "".join(texts)), texts
        (it, name), (il, nom) = ([texts[i][a:b].lower() for a, b in spans[i]] for i in (0, 1))
        noun = plan.referent
        assert (name, nom) == ((noun.english, noun.french) if noun else ("it", "il"))
        assert it == english_pronoun(noun)
        assert not noun or (il.startswith("elle"), il.endswith("s")) == (noun.feminine, noun.plural)
        if spans[2]:
            pronoun, name = (texts[2][a:b] for a, b in spans[2])
            assert pronoun[0] in "它他她" and name == noun.chinese
        elif noun:  # A thing's noun is repeated instead.
            assert noun.family != "creature" and texts[2].count(noun.chinese) >= 2


@pytest.mark.parametrize("family", ["place", "object", "creature"])
def test_the_kind_of_noun_does_not_give_its_gender_away(family):
    nouns = [plan.referent for plan in plans("train") if plan.referent and plan.referent.family == family]
    assert sum(noun.feminine for noun in nouns) / len(nouns) == pytest.approx(FEMININE_SHARE, abs=0.05)


def test_a_held_out_sentence_has_a_new_frame_and_a_new_pairing():
    frames, pairings = set(map(frame, TRAINED)), set(map(pairing, TRAINED)) - {None}
    held = plans("valid") + plans("test")
    assert len(set(map(frame, held))) > 20
    assert [plan for plan in held if frame(plan) in frames or pairing(plan) in pairings] == []


def test_every_word_that_is_drilled_is_translated_too():
    """A word that no pair has would be hidden from the model, as an unknown one."""
    assert {plan.predicate for plan in plans("drills")} == {plan.predicate for plan in plans("train")}
    times = Counter(plan.predicate.words[0] for plan in TRAINED)
    assert len(times) > 350 and min(times.values()) >= 10


@pytest.mark.parametrize(
    "clue",
    [
        lambda plan: plan.join,
        lambda plan: plan.clause,
        lambda plan: plan.degree == TOO,
        lambda plan: tuple(phrase.noun.family == "creature" for phrase in plan.phrases),
    ],
)
def test_the_form_of_a_sentence_does_not_tell_which_noun_is_meant(clue):
    answers = defaultdict(Counter)
    both_it = [
        p for p in TRAINED if p.referent and {english_pronoun(one.noun) for one in p.phrases} == {"it"}
    ]
    for plan in both_it:
        answers[clue(plan)][plan.meant != is_passive(plan.clause)] += 1
    assert sum(max(counts.values()) for counts in answers.values()) < 0.6 * len(both_it)


def test_a_drill_has_its_roles_and_no_target():
    text, corpus = "When it was too wide, the cow stayed off the bridge.", starter("en", "fr", "valid")
    corpus.pairs += [(text, "Oui.")] * 20
    settings = Hyperparameters("tiny", 1000, 256, 0.01)
    model = untrained_model(TrainOptions(), corpus, settings, print)
    examples = encode([("Yes.", "Oui.")], model, {text: ((5, 7), (45, 51))}, [text])
    repeated = examples.with_short_pairs_twice()
    assert (len(examples), len(repeated), repeated.pair_count) == (2, 3, 1)

    def words(role):
        return model.tokenizer.source.decode(examples.ids[examples.roles & role > 0].tolist())

    assert [*map(words, (PRONOUN, REFERENT, REMARK))] == ["it", "bridge", "was too wide"]
    assert [*map(words, (MASCULINE, FEMININE, SINGULAR, PLURAL))] == ["it", "", "it", ""]  # le pont


def test_only_a_noun_with_one_french_gender_teaches_it():
    nouns = english_nouns()
    assert (nouns["streets"].feminine, nouns["streets"].plural, nouns["dog"].feminine) == (True, True, False)
    assert "teacher" in NOUNS and "teacher" not in nouns
