"""Which heads look elsewhere when the sentence changes."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from translator.decoding.ablation import Head
from translator.errors import UsageError
from translator.inspection.focus import Focus, Ranking, ranked
from translator.inspection.questions import Answer
from translator.inspection.trace import Array, Trace
from translator.inspection.words import Word, normalised

WordPair = tuple[int | None, int | None]  # a word's index in each of two sentences


@dataclass(frozen=True)
class Comparison(Answer):
    other: Trace
    twin: int | None  # the followed word's index in the other sentence. Without one, there is no ranking.
    keys: list[WordPair]
    rows: dict[Head, Array]  # (2, keys): the followed word's weights in each sentence
    ranking: Ranking  # by the share of that word's attention that moved

    @property
    def others(self) -> list[Trace]:
        return [self.other]

    def for_json(self, focus: Focus) -> dict[str, Any]:
        heads = [focus.describe(head, moved=moved) for head, moved in self.ranking]
        return {"compare": dict(source=self.other.sentence, translation=self.other.translation, heads=heads)}


def answer(focus: Focus) -> Comparison:
    found = compare(focus, focus.translate(str(focus.options.compare)))
    if found.twin is None:
        raise UsageError(
            f"Nothing stands in the place of '{focus.queries[focus.word].text}' in: "
            f"{found.other.source.text if focus.kind == 'encoder' else found.other.translation}\n"
            "Follow a word that both have, with --word."
        )
    return found


def compare(focus: Focus, other: Trace) -> Comparison:
    twin = dict(pair_up(focus.queries, other.queries(focus.kind)))[focus.word]
    keys, rows = pair_up(focus.keys, other.keys(focus.kind)), {}
    for head, theirs in other.maps(focus.kind).items():
        if head in focus.maps and twin is not None:
            sides = zip((focus.maps[head][focus.word], theirs[twin]), zip(*keys, strict=True), strict=True)
            rows[head] = np.array([[0 if at is None else row[at] for at in places] for row, places in sides])
    moved = {head: abs(first - second).sum() / 2 for head, (first, second) in rows.items()}
    return Comparison(other, twin, keys, rows, ranked(moved))


def pair_up(ours: list[Word], theirs: list[Word]) -> list[WordPair]:
    """Pair each word with the same word, wherever that stands. What is left is paired with its replacement."""
    our_texts, their_texts = [word.text for word in ours], [word.text for word in theirs]
    blocks = SequenceMatcher(None, our_texts, their_texts, autojunk=False).get_opcodes()
    partners = {a + n: c + n for tag, a, b, c, _ in blocks if tag == "equal" for n in range(b - a)}

    def pair(our_places: range, their_places: range, key: Callable[[str], str]) -> None:
        """Each of our words that is still alone takes their first free word with the same key."""
        free = [j for j in their_places if j not in partners.values()]
        for i in (i for i in our_places if i not in partners):
            if alike := [j for j in free if key(their_texts[j]) == key(our_texts[i])]:
                partners[i] = alike[0]
                free.remove(alike[0])

    for key in (str, normalised):
        pair(range(len(ours)), range(len(theirs)), key)
    pairs: list[WordPair] = []
    for _, a, b, c, d in blocks:
        pair(range(a, b), range(c, d), lambda text: "any word")
        pairs += [(i, partners.get(i)) for i in range(a, b)]
        pairs += [(None, j) for j in range(c, d) if j not in partners.values()]
    return pairs
