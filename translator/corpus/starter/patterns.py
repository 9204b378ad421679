"""Sentence patterns: fill the slots once, then write the same words out in both languages."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from translator.corpus.starter.forms import HE
from translator.corpus.starter.slots import Draw, Filled, Slots
from translator.corpus.starter.tables import Row

_FIELD = re.compile(r"\{(\w+)(?:\.(\w+))?(?::(\w+))?\}")  # {slot.form:slot to agree with}
# Two nouns of one gender give the same French pronoun whichever is meant, so few such draws are kept.
_KEEP_SAME_GENDER = 0.2
_ATTEMPTS = 1000


class Sentence(NamedTuple):
    source: str
    target: str
    referent: str  # the English noun that "it" means, or empty
    row: Row


class Template:
    def __init__(self, row: Row, column: str) -> None:
        text = row[column]
        self.fields = [(slot, form, other or "s") for slot, form, other in _FIELD.findall(text)]
        self.format = _FIELD.sub("%s", text.replace("%", "%%"))
        if not text or "{" in self.format or "}" in self.format:
            raise row.error(f"the {column} needs text, with fields such as {{s}}, {{v.past}} or {{a:o}}.")


class Pattern:
    def __init__(self, row: Row, slots: Slots, rng: Random) -> None:
        self._row, self._random, self._lexicon = row, rng.random, slots.lexicon
        if not row["count"].isdecimal():
            raise row.error(f"count is {row['count']!r}; it must be a whole number.")
        self._slots: list[tuple[str, Draw]] = []
        for slot in row["slots"].split("&"):
            name, equals, description = slot.partition("=")
            if not equals:
                raise row.error(f"the slot {slot.strip()!r} must look like name=class.")
            self._slots.append((name.strip(), slots.compile(description, row)))
        names = [name for name, _ in self._slots]
        self._referent = row.one_of("referent", ("", *names)) if "referent" in row.cells else ""
        if self._referent and not re.search(rf"\{{{re.escape(self._referent)}\}} (.* )?it ", row["english"]):
            raise row.error(f'the English needs {{{self._referent}}} and, later, the "it" that means it.')
        self._source = Template(row, "english")
        self._target = Template(row, self._lexicon.target.column)
        self._helpers: Filled = {"s": self._lexicon.words["nothing"][0]}  # with no subject, agree as "he"
        for name, _, other in self._source.fields + self._target.fields:
            if other not in ("s", *names):
                raise row.error(f"there is no slot {other!r} to agree with.")
            if name not in names:
                if name not in self._lexicon.words:
                    raise row.error(f"{{{name}}} is neither a slot nor a class in words.tsv.")
                self._helpers[name] = self._lexicon.words[name][0]

    def sentences(self) -> Iterator[Sentence]:
        source, target = self._source, self._target
        finish_source, finish_target = self._lexicon.english.finish, self._lexicon.target.finish
        for _ in range(int(self._row["count"])):
            words = self._helpers | self._fill()
            try:
                english = [words[n].english[form][words[o].person] for n, form, o in source.fields]
                foreign = [words[n].target[form][words[o].person] for n, form, o in target.fields]
                referent = words[self._referent].english["bare"][HE] if self._referent else ""
            except KeyError as error:
                raise self._row.error(f"a word in this pattern has no form named {error}.") from None
            yield Sentence(
                finish_source(source.format % tuple(english)),
                finish_target(target.format % tuple(foreign)),
                referent,
                self._row,
            )

    def _fill(self) -> Filled:
        for _ in range(_ATTEMPTS):
            filled: Filled = {}
            for name, draw in self._slots:
                filled[name] = draw(filled)
            identities = [word.identity for word in filled.values() if word.identity]
            if len(set(identities)) < len(identities):
                continue
            rivals = self._referent and "s" in filled and "o" in filled
            if not rivals or filled["s"].person != filled["o"].person or self._random() < _KEEP_SAME_GENDER:
                return filled
        raise self._row.error("its slots can't be filled without using a word twice.")
