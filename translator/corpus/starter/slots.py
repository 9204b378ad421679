"""Turning a slot's description, such as "the,a fruit | name", into a function that draws a word."""

from collections.abc import Callable
from random import Random

from translator.corpus.starter.forms import HE
from translator.corpus.starter.lexicon import Lexicon, Word
from translator.corpus.starter.tables import GrammarSettings, Row

Filled = dict[str, Word]  # the slots drawn so far, by name
Draw = Callable[[Filled], Word]


class Slots:
    def __init__(self, lexicon: Lexicon, settings: GrammarSettings, rng: Random) -> None:
        self.lexicon, self._settings = lexicon, settings
        self._random = rng.random  # the one method whose sequence Python promises to keep

    def compile(self, description: str, row: Row, within: tuple[str, ...] = ()) -> Draw:
        options = [self._alternative(text.strip(), row, within) for text in description.split("|")]
        if len(options) == 1:
            return options[0]
        random, count = self._random, len(options)
        return lambda filled: options[int(random() * count)](filled)

    def _alternative(self, text: str, row: Row, within: tuple[str, ...]) -> Draw:
        if text in self._settings.choices:
            if text in within:
                raise row.error(f"the choice {text!r} in grammar.toml refers to itself.")
            return self.compile(self._settings.choices[text], row, (*within, text))
        determiners, _, classes = text.rpartition(" ")
        if "." in classes:
            return self._link(determiners, classes, row)
        if determiners:
            return self._noun_phrases(determiners.strip(), classes, row)
        words: list[Word] = []
        for name in classes.split(","):
            if name not in self.lexicon.words:
                hint = f" A noun needs a determiner: 'the {name}'." if name in self.lexicon.nouns else ""
                raise row.error(f"there is no class, adjective or choice named {name!r}.{hint}")
            words += self.lexicon.words[name]
        random, count = self._random, len(words)
        return lambda filled: words[int(random() * count)]

    def _link(self, determiners: str, link: str, row: Row) -> Draw:
        """For "v.object": draw from the object cell of whichever word fills slot v."""
        slot, _, column = link.partition(".")
        compiled: dict[Word, Draw] = {}

        def draw(filled: Filled) -> Word:
            word = filled.get(slot)
            if word not in compiled:
                if word is None or word.row is None or column not in word.row.cells:
                    raise row.error(f"{link!r} needs an earlier slot {slot!r} with a column {column!r}.")
                compiled[word] = self.compile(f"{determiners} {word.row[column]}", word.row)
            return compiled[word](filled)

        return draw

    def _noun_phrases(self, determiners: str, classes: str, row: Row) -> Draw:
        lexicon, random = self.lexicon, self._random
        nouns = lexicon.nouns_in(classes, row)
        names = ",".join(self._settings.determiners.get(name, name) for name in determiners.split(","))
        options: list[tuple[Row | None, bool, list[Row]]] = []  # no determiner means "own"
        for name in names.split(","):
            name, modified = name.removesuffix("+"), name.endswith("+")
            suitable = [noun for noun in nouns if not modified or noun in lexicon.modifiers]
            if name == "own":
                options.append((None, modified, suitable))
            elif name in lexicon.determiners:
                options += [(d, modified, _taking(d, suitable)) for d in lexicon.determiners[name]]
            else:
                raise row.error(f"determiners.tsv has no determiner {name!r}.")
        options = [option for option in options if option[2]]
        if not options:
            raise row.error(f"no noun in {classes!r} can follow {determiners!r}.")

        def draw(filled: Filled) -> Word:
            determiner, modified, choices = options[int(random() * len(options))]
            noun, adjective = choices[int(random() * len(choices))], None
            if modified:
                adjectives = lexicon.modifiers[noun]
                adjective = adjectives[int(random() * len(adjectives))]
            determiner = determiner or lexicon.own[filled["s"].person if "s" in filled else HE]
            return lexicon.noun_phrase(determiner, adjective, noun)

        return draw


def _taking(determiner: Row, nouns: list[Row]) -> list[Row]:
    kind = determiner["nouns"]
    if kind == "singular":
        return nouns
    return [noun for noun in nouns if ("mass" in noun["classes"].split()) == (kind == "mass")]
