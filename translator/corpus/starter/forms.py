"""What the three languages share: persons, tables of forms, and what a language must provide."""

from typing import Protocol

from translator.corpus.starter.tables import Row

# Everything that a word can agree with. The last is French "elles".
PERSONS = ("I", "you", "he", "she", "we", "they", "they (feminine)")
HE, SHE, THEY, THEY_FEMININE = 2, 3, 5, 6

Form = tuple[str, ...]  # one spelling for each person
Forms = dict[str, Form]  # by name; the plain form is named ""


def fixed(text: str) -> Form:
    return (text,) * len(PERSONS)


def by_person(i: str, you: str, he: str, we: str, they: str) -> Form:
    return (i, you, he, he, we, they, they)


def person_of(noun: Row, plural: bool) -> int:
    if noun["gender"] == "f":
        return THEY_FEMININE if plural else SHE
    return THEY if plural else HE


def spelling(cell: str) -> str:
    """A cell without its irregular forms and its sense label: "old#thing" gives "old"."""
    return cell.partition("#")[0].partition("/")[0]


class Language(Protocol):
    column: str  # its column in the tables
    pronouns: Form

    def noun_phrase(self, determiner: Row, adjective: Row | None, noun: Row) -> dict[str, str]: ...

    def adjective(self, row: Row) -> Forms: ...

    def verb(self, row: Row) -> Forms: ...

    def finish(self, sentence: str) -> str:
        """Apply the rules that reach across words."""
