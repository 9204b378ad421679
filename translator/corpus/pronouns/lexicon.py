"""Read the words and frames in corpora/starter/pronouns/, whose comments explain the notation."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

from translator.corpus.pairs import CORPORA

Entry = tuple[str, ...]  # English, French and Chinese


class Noun(NamedTuple):
    english: str
    french: str
    feminine: bool
    chinese: str
    plural: bool
    kind: str  # its class, such as "animal" or "way"; "speaker" for I, we, he and she
    family: str  # a group of classes, such as "creature" or "place"


class Predicate(NamedTuple):
    words: Entry
    form: Literal["adjectives", "states", "actions"]


@dataclass(frozen=True)
class Scene:
    subjects: list[str]  # classes of nouns
    objects: list[str]
    verbs: list[Entry]
    decided: tuple[list[Predicate], list[Predicate]]  # what the verb says of its subject, and of its object
    succeeds: bool
    moves: bool  # someone puts the first noun in the second, or gives it to it


@dataclass(frozen=True)
class Lexicon:
    frames: dict[str, Any]
    singulars: dict[str, list[Noun]]  # by class; a noun that is always plural is among them
    plurals: dict[Noun, Noun]
    speakers: list[Noun]
    predicates: list[tuple[Predicate, list[str]]]  # each with the classes that it is said of
    families: dict[str, set[str]]  # by an English predicate, the families that it could describe
    scenes: list[Scene]


@cache
def entries(text: str) -> list[Entry]:
    return [tuple(entry.split("|")) for entry in re.split(r", |\n", text) if entry]


@cache
def lexicon() -> Lexicon:
    nouns, predicates, scenes, frames = (
        tomllib.loads((CORPORA / "starter" / "pronouns" / f"{name}.toml").read_text("utf-8"))
        for name in ("nouns", "predicates", "scenes", "frames")
    )
    family_of = {kind: family for family, kinds in nouns.items() for kind in kinds}
    singulars: dict[str, list[Noun]] = {kind: [] for kind in family_of}
    plurals = {}
    for kind, family in family_of.items():
        for entry in entries(nouns[family][kind]):
            singulars[kind].append(noun := _noun(entry, kind, family))
            if not (noun.plural or entry[0].endswith("/")):
                plurals[noun] = _plural(noun, entry)

    def classes(names: str) -> list[str]:
        return [kind for name in names.split() for kind in nouns.get(name, [name])]

    described: list[tuple[Predicate, list[str]]] = []
    families: dict[str, set[str]] = {}
    for group in predicates["groups"]:
        kinds = classes(group["of"])
        for form in ("adjectives", "states", "actions"):
            for words in entries(group.get(form, "")):
                described += [(Predicate(words, form), kinds)] * group.get("weight", 1)
                families.setdefault(words[0], set()).update(family_of[kind] for kind in kinds)

    def scene(table: dict[str, Any]) -> Scene:
        of_subject, of_object = (
            [Predicate(words, "adjectives") for words in entries(table.get(key, ""))]
            for key in ("subject_is", "object_is")
        )
        subjects, objects = classes(table["subjects"]), classes(table["objects"])
        verbs, decided = entries(table["verbs"]), (of_subject, of_object)
        return Scene(subjects, objects, verbs, decided, "succeeds" in table, "moves" in table)

    speakers = [_noun(entry, "speaker", "creature") for entry in entries(frames["speakers"])]
    return Lexicon(frames, singulars, plurals, speakers, described, families, [*map(scene, scenes["scenes"])])


def english_nouns() -> dict[str, Noun]:
    """Each singular and plural that has one gender in French, as "teacher" has not, by its English in lower case."""
    words = lexicon()
    nouns = [*words.plurals.values(), *(noun for kind in words.singulars.values() for noun in kind)]
    genders = {(noun.english, noun.feminine) for noun in nouns}
    return {noun.english.lower(): noun for noun in nouns if (noun.english, not noun.feminine) not in genders}


def english_s(word: str) -> str:
    """A regular plural, or a verb's third person."""
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh", "go")) else "s")


def french_plural(word: str) -> str:
    if word.endswith(("s", "x", "z")):
        return word
    if word.endswith(("eau", "eu")) and word != "bleu":
        return word + "x"
    return word[:-2] + "aux" if word.endswith("al") and word != "bancal" else word + "s"


def _noun(entry: Entry, kind: str, family: str) -> Noun:
    english, french, gender, chinese = (cell.split("/")[0] for cell in entry)
    return Noun(english, french, gender[0] == "f", chinese, gender.endswith("p"), kind, family)


def _plural(noun: Noun, entry: Entry) -> Noun:
    english, french = (cell.partition("/")[2] for cell in entry[:2])
    return noun._replace(
        english=english or english_s(noun.english), french=french or french_plural(noun.french), plural=True
    )
