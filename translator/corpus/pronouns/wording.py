"""Put a planned sentence into English, French or Chinese, with its agreement and elision."""

import re
import zlib
from functools import cache
from typing import NamedTuple

from translator.corpus.pairs import Span
from translator.corpus.pronouns.lexicon import Entry, Noun, Predicate, english_s, french_plural, lexicon

ENGLISH, FRENCH, CHINESE = range(3)
TOO = ("too", "trop", "太")
PEOPLE = ("man", "woman", "person")
# While a sentence is built, these brackets mark the pronoun and its noun, so that their places can be found.
_PRONOUN, _REFERENT = "‹{}›", "«{}»"
_NO_BRACKETS = str.maketrans("", "", "‹›«»")
_FEMININE = {"e": "e", "eux": "euse", "er": "ère", "if": "ive", "el": "elle", "on": "onne"}
_INVARIABLE = ("en ", "à ", "de ", "hors ", "loin", "bon marché")


class Phrase(NamedTuple):
    """A noun with the words around it."""

    noun: Noun
    determiner: Entry = ("the", "le/la/les", "")
    size: Entry | None = None
    color: Entry | None = None


class Plan(NamedTuple):
    """Every choice that makes a sentence."""

    clause: Entry
    join: Entry
    past: bool
    verb: Entry
    phrases: tuple[Phrase, Phrase]  # the subject and the object
    meant: int | None  # which of them the pronoun means; None in "it is raining"
    predicate: Predicate
    degree: Entry | None  # such as "too"
    time: Entry | None  # such as "yesterday"

    @property
    def referent(self) -> Noun | None:
        return None if self.meant is None else self.phrases[self.meant].noun


def english_pronoun(noun: Noun | None) -> str:
    if noun and noun.plural:
        return "they"
    return ("she" if noun.feminine else "he") if noun and noun.kind in PEOPLE else "it"


def word(plan: Plan, language: int) -> tuple[str, tuple[Span, Span] | None]:
    """The sentence, and the places of its pronoun and of the noun that it means, if it has a pronoun.

    A pronoun that means no noun is its own referent.
    """
    subject = plan.phrases[0].noun
    # A verb's forms are listed for "he", "they", "I" and "we", in that order.
    person = subject.plural + (2 if subject.english in ("I", "we") else 0)
    s, o = (_phrase(phrase, language, i == plan.meant) for i, phrase in enumerate(plan.phrases))
    clause = re.sub(r"\[(.*?)\]", lambda forms: forms[1].split("/")[person], plan.clause[language])
    if language == CHINESE:
        verb = plan.verb[CHINESE]
        did = verb.format(o=o) if "{o}" in verb else verb + o
        forms = {"do": did.replace("了", ""), "did": did, "done": verb, "passive": verb.replace("了", "")}
        time = plan.time[CHINESE] if plan.time else ""
        clause = time + clause.format(s=s, o=o, **forms)
    else:
        forms, preposition = _english_verb(plan) if language == ENGLISH else _french_verb(plan, person)
        clause = clause.format(s=s, o=f"{preposition} {o}".lstrip(), **forms)
        clause += f" {plan.time[language]}" if plan.time else ""
    remark = (_english_remark, _french_remark, _chinese_remark)[language](plan)
    text = plan.join[language].format(clause=clause, remark=remark)
    text = _elide(text) if language == FRENCH else re.sub("[了的]的时候", "的时候", text)
    first = 1 if text[0] in "‹«" else 0
    text = text[:first] + text[first].upper() + text[first + 1 :]

    def place(brackets: str) -> Span:
        start, end = (len(text[: text.index(mark)].translate(_NO_BRACKETS)) for mark in brackets)
        return start, end

    spans = (place("‹›"), place("«»" if plan.referent else "‹›")) if "‹" in text else None
    return text.translate(_NO_BRACKETS), spans


def _phrase(phrase: Phrase, language: int, meant: bool) -> str:
    noun, determiner, size, color = phrase
    name = (noun.english, noun.french, noun.chinese)[language]
    if noun.kind == "speaker":
        return name
    name = _REFERENT.format(name) if meant else name
    if language == FRENCH:
        article = determiner[FRENCH].split("/")[2 if noun.plural else noun.feminine]
        before, after = (_agree(entry[FRENCH], noun) if entry else "" for entry in (size, color))
        return " ".join(word for word in (article, before, name, after) if word)
    words = [*(entry[language] for entry in (determiner, size, color) if entry), name]
    if words[0] == "a" and words[1].lstrip("«")[0] in "aeiou":
        words[0] = "an"
    return ("" if language == CHINESE else " ").join(words)


def _english_verb(plan: Plan) -> tuple[dict[str, str], str]:
    verb, _, preposition = plan.verb[ENGLISH].partition(" ")
    regular = re.sub("(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
    do, did, done = verb.split("/") if "/" in verb else (verb, regular, regular)
    was = "were" if plan.phrases[1].noun.plural else "was"
    return {"do": do, "does": english_s(do), "did": did, "done": done, "was": was}, preposition


def _french_verb(plan: Plan, person: int) -> tuple[dict[str, str], str]:
    subject, thing = (phrase.noun for phrase in plan.phrases)
    verb, _, preposition = plan.verb[FRENCH].partition(" ")
    do, does, done = verb.split("/") if "/" in verb else (verb, verb[:-1], verb[:-2] + "é")
    has = ("a", "ont", "ai", "avons")[person]
    if is_passive(plan.clause):
        done = _agree(done, thing)
    elif do in lexicon().frames["with_etre"]:
        has, done = ("est", "sont", "suis", "sommes")[person], _agree(done, subject)
    was, could = ("ont été", "pouvaient") if thing.plural else ("a été", "pouvait")
    return {"do": do, "does": does, "done": done, "has": has, "was": was, "could": could}, preposition


def is_passive(clause: Entry) -> bool:
    return clause[ENGLISH].startswith("{o}")


def _english_remark(plan: Plan) -> str:
    pronoun, text = english_pronoun(plan.referent), plan.predicate.words[ENGLISH]
    if plan.predicate.form != "actions":
        text = f"is/was {plan.degree[ENGLISH]} {text}" if plan.degree else f"is/was {text}"
    text = _in_tense(text, plan.past)
    if pronoun == "they":
        text = re.sub("^was ", "were ", re.sub("^is ", "are ", text))
    return f"{_PRONOUN.format(pronoun)} {text}".replace(" n't", "n't")


def _french_remark(plan: Plan) -> str:
    noun, text = plan.referent, plan.predicate.words[FRENCH]
    degree = f"{plan.degree[FRENCH]} " if plan.degree else ""
    if noun and plan.predicate.form != "actions":
        if text.startswith("avoir "):
            text = f"a/avait {degree}{text.removeprefix('avoir ')}"
        else:
            text = f"est/était {degree}{_agree(text, noun)}"
    text, pronoun = _in_tense(text, plan.past), "elle" if noun and noun.feminine else "il"
    if noun and noun.plural:
        text = re.sub(r"^est\b", "sont", re.sub(r"^a\b", "ont", re.sub(r"ait\b", "aient", text, count=1)))
        pronoun += "s"
    if degree.startswith("pas"):
        text = f"ne {text}"
    return f"{_PRONOUN.format(pronoun)} {text}"


def _chinese_remark(plan: Plan) -> str:
    """Chinese has a pronoun for a creature, more often repeats a thing's noun, and says neither of the weather.

    A third of the things get the pronoun too. So a model that is in doubt writes that, and not the wrong noun.
    """
    noun, text = plan.referent, plan.predicate.words[CHINESE]
    if plan.degree == TOO:
        text = f"太{text}了"
    elif plan.predicate.form == "adjectives":
        text = (plan.degree[CHINESE] if plan.degree else "很") + text
    repeats = zlib.crc32(repr((plan.clause, plan.verb, text, noun and noun.chinese)).encode()) % 3
    if not noun or (noun.family != "creature" and repeats):
        return noun.chinese + text if noun else text
    pronoun = ("她" if noun.feminine else "他") if noun.kind in PEOPLE else "它"
    return _PRONOUN.format(pronoun + "们" if noun.plural else pronoun) + text


def _in_tense(text: str, past: bool) -> str:
    return re.sub(r"([\w']+)/([\w']+)", lambda forms: forms[2 if past else 1], text) if "/" in text else text


@cache
def _forms(adjective: str) -> tuple[str, str]:
    masculine, _, feminine = adjective.partition("/")
    ending = next((ending for ending in _FEMININE if masculine.endswith(ending)), "")
    return masculine, feminine or masculine.removesuffix(ending) + _FEMININE.get(ending, "e")


def _agree(adjective: str, noun: Noun) -> str:
    """A French adjective or participle in the noun's gender and number. It may have words around it."""
    if adjective.startswith(_INVARIABLE):
        return adjective
    before = next((adverb for adverb in ("peu ", "bien ", "trop ") if adjective.startswith(adverb)), "")
    adjective, space, after = adjective.removeprefix(before).partition(" ")
    form = _forms(adjective)[noun.feminine]
    return before + (french_plural(form) if noun.plural else form) + space + after


def _elide(text: str) -> str:
    vowel = f"(?=[‹«]?(?!{'|'.join(lexicon().frames['aspirated'])})[aeiouhéèêâîœ])"
    text = re.sub(rf"\b(l|d|n|j|qu)[ea] {vowel}", r"\1'", text)
    text = re.sub(rf"\b([mt])a {vowel}", r"\1on ", text)
    text = re.sub(rf"\b(le|mon|ton|notre) vieux {vowel}", r"\1 vieil ", text).replace("si ‹il", "s'‹il")
    for apart, joined in (("de le", "du"), ("de les", "des"), ("à le", "au"), ("à les", "aux")):
        text = text.replace(f" {apart} ", f" {joined} ")
    return text
