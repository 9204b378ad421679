"""The terms of a small corpus: nouns that it uses far more than general text does, and how it translates them.

A small model that meets "the spindle" in only a few sentences learns those sentences, and not the word. So each term
also takes the place of other nouns in general pairs (after Fadaee et al., 2017). No grammar is needed for that:
two nouns can stand for each other if they usually follow the same words, such as "the" and "le".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from translator.corpus import Pair
from translator.text.segmentation import word_splitter

COMMON = 0.02  # A word in this share of the general pairs, such as "of", neither begins nor ends a term.
ARTICLE = 0.015  # A word that begins this share of them, such as "the" or "la", may announce a term.
MAIN = 0.1  # An article that this share of nouns usually follow, such as "le" or "la", shows their gender.
SPECIAL = 5  # A term is at least this many times as frequent in its corpus as in general text.
LONGEST = 3  # words in a term
CLEAR = 0.6  # the least Dice coefficient of two phrases that translate each other
NEW_PAIRS, MOST_NEW_PAIRS = 100, 0.25  # made up for each term; and in all, for each general pair

_WORD = re.compile(r"\w+(?:-\w+)*")


class Use(NamedTuple):
    """A phrase in one sentence."""

    start: int
    end: int
    before: str  # the word in front of it


class Side:
    """The phrases, in lower case, of a corpus's sources or of its targets."""

    def __init__(self, texts: Sequence[str], language: str, general: "Side | None" = None) -> None:
        """General text is indexed by single words. A small corpus is read in the light of the `general` text."""
        self.texts, self.split = texts, word_splitter(language)
        longest, common = (LONGEST, general.common) if general else (1, set[str]())
        self.uses = [dict(_phrases(text, self.split, longest, common)) for text in texts]
        self.places: dict[str, set[int]] = defaultdict(set)  # for each phrase, the pairs that hold it
        for index, uses in enumerate(self.uses):
            for phrase in uses:
                self.places[phrase].add(index)
        frequent = {word for word, at in self.places.items() if len(at) >= COMMON * len(texts)}
        self.common: set[str] = common if general else frequent
        first_words = Counter(next(iter(uses), "") for uses in self.uses)
        articles = {word for word, count in first_words.items() if count >= ARTICLE * len(texts)}
        self.articles: set[str] = general.articles if general else articles

    def holding(self, phrase: str) -> set[int]:
        """The pairs with every word of `phrase`."""
        return set.intersection(*(self.places.get(word, set()) for word in phrase.split()))

    def article(self, phrase: str) -> str | None:
        """The one that `phrase` usually follows, if any. Chinese has none, so there any phrase may be a noun."""
        if self.split:
            return ""
        before = Counter(self.uses[index][phrase].before for index in sorted(self.places[phrase]))
        article = max(before, key=lambda word: (word in self.articles, before[word]))
        return article if article in self.articles and 4 * before[article] >= before.total() else None

    def spelling(self, phrase: str) -> str:
        """As it is written inside a sentence."""
        uses = [(self.texts[index], self.uses[index][phrase]) for index in sorted(self.places[phrase])]
        text, (start, end, _) = max(uses, key=lambda one: one[1].start > 0)
        if self.split and len(uses) > 1:
            # The dictionary may have joined the first or last character of a new word to its neighbour.
            before = {text[use.start - 1 : use.start] for text, use in uses}
            after = {text[use.end : use.end + 1] for text, use in uses}
            if len(before) == 1 and min(before).isalpha() and not before & self.common:
                start -= 1
            if len(after) == 1 and min(after).isalpha() and not after & self.common:
                end += 1
        return text[start:end]

    def replaced(self, index: int, phrase: str, new: str) -> str:
        text, use = self.texts[index], self.uses[index][phrase]
        new = new[0].upper() + new[1:] if use.start == 0 else new
        return text[: use.start] + new + text[use.end :]


class Noun(NamedTuple):
    source: str
    target: str
    articles: tuple[str, str]


def with_terms(general: Sequence[Pair], own: Sequence[Pair], source: str, target: str) -> list[Pair]:
    """The `general` pairs, without those that translate a term of `own` otherwise, and with new uses of each term."""
    sources, targets = Side([s for s, _ in general], source), Side([t for _, t in general], target)
    own_sources, own_targets = (
        Side([s for s, _ in own], source, sources),
        Side([t for _, t in own], target, targets),
    )
    special = [
        phrase
        for phrase, places in own_sources.places.items()
        if len(places) / len(own) >= SPECIAL * len(sources.holding(phrase)) / len(general)
    ]
    nouns = list(_nouns(special, own_sources, own_targets))
    # A phrase must come twice to be one term, and "lid is hot" is none where "lid" is.
    words = {noun.source for noun in nouns if " " not in noun.source}
    terms = [
        noun
        for noun in nouns
        if noun.source in words
        or (len(own_sources.places[noun.source]) > 1 and noun.source.split()[0] not in words)
    ]
    contrary = {
        index for term in terms for index in sources.holding(term.source) - targets.holding(term.target)
    }

    # By their articles, the nouns that a term can replace, each with the index of a pair that holds it.
    hosts: dict[tuple[str, str], list[tuple[int, Noun]]] = defaultdict(list)
    familiar = [
        word for word, places in sources.places.items() if len(places) > 2 and word not in sources.common
    ]
    replaceable = list(_nouns(familiar if terms else [], sources, targets))
    usual = Counter(noun.articles[1] for noun in replaceable)
    for noun in replaceable:
        # A word such as "tour" has both genders, so it is left where it follows another of the main articles.
        others = {one for one in usual if usual[one] >= MAIN * usual.total()} - {noun.articles[1]}
        both = sorted((sources.places[noun.source] & targets.places[noun.target]) - contrary)
        hosts[noun.articles] += [(i, noun) for i in both if targets.uses[i][noun.target].before not in others]

    pairs, rng = [pair for index, pair in enumerate(general) if index not in contrary], Random(0)
    for term in terms:
        count = min(NEW_PAIRS, len(hosts[term.articles]), round(MOST_NEW_PAIRS * len(general) / len(terms)))
        spellings = own_sources.spelling(term.source), own_targets.spelling(term.target)
        pairs += [
            (
                sources.replaced(index, noun.source, spellings[0]),
                targets.replaced(index, noun.target, spellings[1]),
            )
            for index, noun in rng.sample(hosts[term.articles], count)
        ]
    return pairs


def _nouns(phrases: Sequence[str], sources: Side, targets: Side) -> Iterator[Noun]:
    """Those of the source `phrases` that follow an article and have a clear translation, which does too."""
    for phrase in phrases:
        if (article := sources.article(phrase)) is None:
            continue
        translation = _translation(phrase, sources, targets)
        if translation and _translation(translation, targets, sources) == phrase:
            yield Noun(phrase, translation, (article, targets.article(translation) or ""))


def _translation(phrase: str, ours: Side, theirs: Side) -> str | None:
    """The noun on the other side that comes in most nearly the same pairs, unless another does just as well."""
    places = ours.places[phrase]
    together = Counter(other for index in sorted(places) for other in theirs.uses[index])
    dice = {other: 2 * count / (len(places) + len(theirs.places[other])) for other, count in together.items()}
    dice = {other: one for other, one in dice.items() if one >= CLEAR and theirs.article(other) is not None}
    best = sorted((other for other in dice if dice[other] == max(dice.values())), key=len, reverse=True)
    # Only a phrase that comes again shows where it ends: "gilet de sauvetage" then outdoes its part "gilet".
    rivals = [other for other in best[1:] if len(places) == 1 or other not in best[0]]
    return best[0] if best and not rivals else None


def _phrases(
    text: str, split: Callable[[str], list[str]] | None, longest: int, common: set[str]
) -> Iterator[tuple[str, Use]]:
    """Each run of up to `longest` words that neither begins nor ends with a `common` one."""
    spans, at = [], 0
    for part in split(text) if split else [text]:
        spans += [(at + word.start(), at + word.end()) for word in _WORD.finditer(part)]
        at += len(part)
    words = [text[start:end].lower() for start, end in spans]
    for first, word in enumerate(words):
        for last in range(first, min(first + longest, len(words))):
            if word not in common and words[last] not in common:
                use = Use(spans[first][0], spans[last][1], words[first - 1] if first else "")
                yield " ".join(words[first : last + 1]), use
