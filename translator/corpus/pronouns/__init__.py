"""The starter's generated sentences, in which meaning alone decides which noun a pronoun stands for."""

import zlib
from collections.abc import Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

from translator.corpus.pairs import Span
from translator.corpus.pronouns.lexicon import Entry, Noun, Predicate, Scene, entries, lexicon
from translator.corpus.pronouns.wording import PEOPLE, TOO, Phrase, Plan, english_pronoun, is_passive, word

# One in ten frames is kept out of training, and one in ten pairings of a noun and a predicate.
HELD_OUT = 10
# The share of creatures that have to be animals. "He" and "she" teach less, as they give the answer away.
ANIMALS = 0.6
PLURALS = 0.3
FEMININE_SHARE = 0.3  # of the referents of every kind
ELIDED = 4  # how many times as often a noun that begins with a vowel in French is drawn
SPEAKERS = 0.15  # the share of human subjects that are "I", "we", "he" or "she", which leaves a single noun


class PronounSentence(NamedTuple):
    """Each field has an item for English, French and Chinese."""

    texts: tuple[str, ...]
    spans: tuple[tuple[Span, Span] | None, ...]  # of the pronoun, and of the noun that it means


class Topic(NamedTuple):
    """A predicate, and where it can be said."""

    predicate: Predicate
    kinds: list[str]  # the classes of nouns that it describes; none for "it is raining"
    places: list[tuple[Scene, int]]  # scenes that have such a noun as their subject (0) or their object (1)
    verb_decides: bool


@cache
def pronoun_sentences(split: str) -> list[PronounSentence]:
    """The sentences of "train", "valid" or "test"."""
    return [
        PronounSentence(*zip(*(word(plan, language) for language in range(3)), strict=True))
        for plan in plans(split)
    ]


def drills(language: int) -> dict[str, tuple[Span, Span]]:
    """More training sentences, in one language, each with the places of its pronoun and its noun."""
    return {text: spans for text, spans in (word(plan, language) for plan in plans("drills")) if spans}


def plans(split: str) -> list[Plan]:
    """A held-out sentence has a frame, and a pairing of noun and predicate, that no training sentence has."""
    frames = lexicon().frames
    planner = _Planner(Random(f"{frames['seed']} {split}"), held_out=split in ("valid", "test"))
    return list(islice(planner.plans(), frames[split]))


def _is_held_out(*choices: str) -> bool:
    return zlib.crc32(" ".join(choices).encode()) % HELD_OUT == 0


@cache
def _topics() -> list[Topic]:
    words, topics = lexicon(), []
    for predicate, kinds in words.predicates:
        places = [
            (scene, side)
            for scene in words.scenes
            for side, allowed in enumerate((scene.subjects, scene.objects))
            if not kinds or not set(kinds).isdisjoint(allowed)
        ]
        topics.append(Topic(predicate, kinds, places, verb_decides=False))
    for scene in words.scenes:
        for side, kinds in enumerate((scene.subjects, scene.objects)):
            decided = [Topic(one, kinds, [(scene, side)], verb_decides=True) for one in scene.decided[side]]
            topics += decided * 2  # Each is drawn twice as often as a predicate that needs no verb.
    return topics


@cache
def _nouns_to_draw(kind: str) -> list[Noun]:
    """A model writes "le" or "l'" before it writes the noun, so the few nouns that take "l'" need more practice."""
    nouns = lexicon().singulars[kind]
    return nouns + [noun for noun in nouns if noun.french[0] in "aâeéèiîou"] * (ELIDED - 1)


class _Planner:
    def __init__(self, rng: Random, held_out: bool) -> None:
        self.rng, self.held_out, self.words = rng, held_out, lexicon()
        frames = self.words.frames
        # A frame is a clause and a join. They are listed by the clause's mood, such as "past_negative".
        self.frames = {
            mood: [
                (tuple(clause.split("|")), tuple(join.split("|")))
                for clause in clauses
                for join in frames["joins"]
                if _is_held_out(clause.split("|")[0], join.split("|")[0]) == held_out
            ]
            for mood, clauses in frames["clauses"].items()
        }

    def plans(self) -> Iterator[Plan]:
        """Go round the predicates, so that each gets its share of the sentences."""
        topics = _topics()
        while True:
            for topic in self.rng.sample(topics, len(topics)):
                # Most French places are feminine, and most animals masculine. Unless the gender is drawn first,
                # the predicate alone gives the pronoun away, and a model has no need to find the noun.
                tries: list[bool | None] = [self.rng.random() < FEMININE_SHARE] * 80
                tries += [None] * 20
                # Some predicates fit few nouns, and none of those pairings may be in this split.
                yield from islice(filter(None, (self.plan(topic, feminine) for feminine in tries)), 1)

    def plan(self, topic: Topic, feminine: bool | None) -> Plan | None:
        """A sentence drawn at random, or None if it is unfit. `feminine` asks for a referent of that gender."""
        rng, predicate = self.rng, topic.predicate
        scene, side = rng.choice(topic.places)
        allowed = scene.subjects, scene.objects
        noun = self.noun([kind for kind in allowed[side] if kind in topic.kinds or not topic.kinds])
        if feminine not in (None, noun.feminine):
            return None
        if _is_held_out(noun.english, predicate.words[0]) != self.held_out:
            return None
        # If one noun is plural the other mostly is too, so that number seldom gives the answer.
        other = self.noun(allowed[1 - side], plural=0.7 if noun.plural else PLURALS / 3)
        if side == 1 and other.kind in PEOPLE and rng.random() < SPEAKERS:
            other = rng.choice(self.words.speakers)
        if noun.english == other.english or (topic.kinds and not self.is_clear(topic, noun, other)):
            return None
        # With two nouns of one gender, the French pronoun is the same whichever is meant, which teaches little.
        if noun.feminine == other.feminine and other.kind != "speaker" and rng.random() < 0.85:
            return None
        both = {noun.english.removesuffix("s"), other.english.removesuffix("s")}
        if both == set(self.words.frames["never_together"]):
            return None

        verb, subject = rng.choice(scene.verbs), (noun, other)[side]
        # Present verbs are listed in the third person singular alone.
        past_only = predicate.form == "actions" and (noun.plural or "/" not in predicate.words[0])
        past = past_only or scene.moves or rng.random() < 0.62
        negative = not scene.succeeds if topic.verb_decides else rng.random() < 0.45
        mood = ("past" if past else "present") + ("_negative" if negative else "")
        clause, join = rng.choice(self.frames["moved" if scene.moves else mood])
        if not _can_say(clause, verb, subject) or (topic.verb_decides and not _gives_reason(join)):
            return None

        degree = None
        if predicate.form == "adjectives":
            hinders = negative if _gives_reason(join) else "but" in join[0]
            degree = TOO if rng.random() < (0.6 if hinders else 0.05) else self.maybe("degrees", 0.25)
        subject_phrase, object_phrase = map(self.phrase, (other, noun) if side else (noun, other))
        meant, time = side if topic.kinds else None, self.maybe("times", 0.08) if past else None
        return Plan(clause, join, past, verb, (subject_phrase, object_phrase), meant, predicate, degree, time)

    def is_clear(self, topic: Topic, noun: Noun, other: Noun) -> bool:
        """Whether the verb, the pronoun or the predicate rules the other noun out."""
        pronoun = english_pronoun(noun)
        either_sex = other.kind == "person" and not other.plural and pronoun in ("he", "she")
        if other.kind == "speaker":
            return pronoun not in ("he", "she")
        if topic.verb_decides or (english_pronoun(other) != pronoun and not either_sex):
            return True
        return other.family not in self.words.families[topic.predicate.words[0]]

    def noun(self, kinds: list[str], plural: float = PLURALS) -> Noun:
        rng, singulars = self.rng, self.words.singulars
        if "animal" in kinds and "man" in kinds and rng.random() < ANIMALS:
            kinds = ["animal"]
        [kind] = rng.choices(kinds, [len(singulars[kind]) for kind in kinds])
        noun = rng.choice(_nouns_to_draw(kind))
        return self.words.plurals.get(noun, noun) if rng.random() < plural else noun

    def phrase(self, noun: Noun) -> Phrase:
        phrase = Phrase(noun)
        if noun.family in ("object", "vehicle") or noun.kind == "animal":
            phrase = phrase._replace(size=self.maybe("sizes", 0.08), color=self.maybe("colors", 0.04))
        elif noun.family == "place" and noun.kind != "surface":
            return phrase._replace(size=self.maybe("sizes", 0.1))
        determiner = self.maybe("determiners", 0.16)
        if not determiner or (determiner[0] == "a" and noun not in self.words.plurals):
            return phrase
        return phrase._replace(determiner=determiner)

    def maybe(self, name: str, probability: float) -> Entry | None:
        return self.rng.choice(entries(self.words.frames[name])) if self.rng.random() < probability else None


def _gives_reason(join: Entry) -> bool:
    return "因为" in join[2] or "所以" in join[2]


def _can_say(clause: Entry, verb: Entry, subject: Noun) -> bool:
    simple_present = "{does}" in clause[1]
    if simple_present:
        return not subject.plural and subject.english != "I"
    if "了" not in verb[2]:
        return False
    if is_passive(clause):
        return " " not in verb[0] + verb[1] and "{o}" not in verb[2] and subject.kind != "speaker"
    wills = any(word in clause[1] for word in ("voul", "essayé", "refusé"))
    return subject.family == "creature" or not wills
