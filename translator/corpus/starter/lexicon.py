"""The word tables, inflected for English and one target language."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from translator.corpus.starter.english import English
from translator.corpus.starter.forms import (
    HE,
    PERSONS,
    Form,
    Forms,
    Language,
    by_person,
    fixed,
    person_of,
    spelling,
)
from translator.corpus.starter.tables import Row, read_entries, read_table
from translator.errors import TranslatorError

_VERB_COLUMNS = "english french chinese classes subject object"
_POSSESSIVES = ("my", "your", "his", "her", "our", "their", "their")
_SPEECH_ROLES = {"I": "speaker", "we": "speaker", "you": "listener"}


@dataclass(slots=True, eq=False)
class Word:
    """A word or a noun phrase, ready to fill a slot."""

    english: Forms
    target: Forms
    identity: str  # no sentence holds one twice, which rules out "the cat and the cat" and "I love us"
    person: int = HE
    row: Row | None = None  # where slots such as "v.object" look


class Lexicon:
    def __init__(self, folder: Path, target: Language) -> None:
        self.english, self.target = English(), target
        self.words: dict[str, list[Word]] = defaultdict(list)  # all but nouns, by class
        self.nouns: dict[str, list[Row]] = defaultdict(list)  # by class and by name
        self.determiners: dict[str, list[Row]] = defaultdict(list)
        self.modifiers: dict[Row, list[Row]] = defaultdict(list)  # the adjectives that suit a noun
        self._phrases: dict[tuple[Row, Row | None, Row], Word] = {}
        self._read_nouns(folder)
        self._read_adjectives(folder)
        self._read_verbs(folder)
        self._read_words(folder)
        # Chinese leaves out an owner who is the subject: "I lost my key" is 我弄丢了钥匙.
        if missing := [name for name in _POSSESSIVES if name not in self.determiners]:
            raise TranslatorError(f"{folder / 'determiners.tsv'} needs a row for {missing[0]!r}.")
        owners = [self.determiners[name][0] for name in _POSSESSIVES]
        self.own = [Row(row.place, row.cells | {"chinese": "_"}) for row in owners]

    def noun_phrase(self, determiner: Row, adjective: Row | None, noun: Row) -> Word:
        key = (determiner, adjective, noun)
        if key not in self._phrases:
            person = person_of(noun, determiner["nouns"] == "plural")
            english, target = (
                {name: fixed(text) for name, text in language.noun_phrase(*key).items()}
                | {"pronoun": fixed(language.pronouns[person])}
                for language in (self.english, self.target)
            )
            self._phrases[key] = Word(english, target, noun["english"], person)
        return self._phrases[key]

    def nouns_in(self, classes: str, row: Row) -> list[Row]:
        for name in classes.split(","):
            if name not in self.nouns:
                raise row.error(f"nouns.tsv has no noun or class {name!r}.")
        return list(dict.fromkeys(noun for name in classes.split(",") for noun in self.nouns[name]))

    def _read_nouns(self, folder: Path) -> None:
        for row in read_entries(folder / "nouns.tsv", "english french gender chinese measure classes"):
            row.one_of("gender", ("m", "f"))
            for name in ("noun", spelling(row["english"]), *row["classes"].split()):
                self.nouns[name].append(row)
        columns = "name nouns english masculine feminine vowel chinese indefinite"
        for row in read_table(folder / "determiners.tsv", columns):
            row.one_of("nouns", ("count", "mass", "singular", "plural"))
            row.one_of("indefinite", ("yes", "no"))
            self.determiners[row["name"]].append(row)

    def _read_adjectives(self, folder: Path) -> None:
        for row in read_entries(folder / "adjectives.tsv", "english french chinese classes describes"):
            word = Word(self.english.adjective(row), self.target.adjective(row), row["english"], row=row)
            classes = row["classes"].split()
            for name in (row["english"], *classes):
                self.words[name].append(word)
            for noun in self.nouns_in(row["describes"], row):
                if "modifier" in classes:
                    self.modifiers[noun].append(row)

    def _read_verbs(self, folder: Path) -> None:
        verbs = read_entries(folder / "verbs.tsv", _VERB_COLUMNS)
        scenes = read_entries(folder / "scenes.tsv", _VERB_COLUMNS + " first second")
        for row in verbs + scenes:
            word = Word(self.english.verb(row), self.target.verb(row), row.place, row=row)
            for name in row["classes"].split():
                self.words[name].append(word)

    def _read_words(self, folder: Path) -> None:
        for row in read_table(folder / "words.tsv", "english french chinese classes person"):
            name = row.one_of("person", ("", *PERSONS[:-1]))
            person = PERSONS.index(name) if name else HE
            english, target = (
                dict.fromkeys(("", "any"), _listed(row, language.column))
                | {"pronoun": fixed(language.pronouns[person])}
                for language in (self.english, self.target)
            )
            word = Word(english, target, _SPEECH_ROLES.get(name, row["english"]), person)
            for name in row["classes"].split():
                self.words[name].append(word)
        self.words["nothing"] = [Word({"": fixed("")}, dict.fromkeys(("", "any"), fixed("")), "")]


def _listed(row: Row, column: str) -> Form:
    forms = row[column].split("/")
    if len(forms) not in (1, 5):
        raise row.error(f"{column} has {len(forms)} forms; give one, or five for I/you/he/we/they.")
    return by_person(*forms) if len(forms) == 5 else fixed(forms[0])
