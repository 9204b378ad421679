"""Which heads look elsewhere when the sentence changes."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

import numpy as np

from translator.decoding.ablation import Head
from translator.errors import UsageError
from translator.inspection.focus import Focus, Ranking, ranked
from translator.inspection.questions import Answer
from translator.inspection.trace import Array, Trace
from translator.inspection.words import Word, plainly

WordPair = tuple[int | None, int | None]  # a word's index in each of two sentences


@dataclass(frozen=True)
class Comparison(Answer):
    other: Trace
    twin: int | None  # the followed word's index in the other sentence. Without one, there is no ranking.
    keys: list[WordPair]
    rows: dict[Head, Array]  # (2, keys): the followed word's weights in each sentence
    ranking: Ranking  # by the share of that word's attention that moved

    def for_json(self, focus: Focus) -> dict[str, Any]:
        heads = [focus.describe(head, moved=moved) for head, moved in self.ranking]
        return {
            "compare": dict(source=self.other.source.text, translation=self.other.translation, heads=heads)
        }


def answer(focus: Focus) -> Comparison:
    found = compare(focus, str(focus.options.compare))
    if found.twin is None:
        raise UsageError(
            f"Nothing stands in the place of '{focus.queries[focus.word].text}' in: "
            f"{found.other.source.text if focus.kind == 'encoder' else found.other.translation}\n"
            "Follow a word that both have, with --word."
        )
    return found


def compare(focus: Focus, sentence: str) -> Comparison:
    other = focus.translate(sentence)
    twin = dict(pair_up(focus.queries, other.queries(focus.kind)))[focus.word]
    keys, rows = pair_up(focus.keys, other.keys(focus.kind)), {}
    for head, theirs in other.maps(focus.kind).items():
        if head in focus.maps and twin is not None:
            sides = zip((focus.maps[head][focus.word], theirs[twin]), zip(*keys, strict=True), strict=True)
            rows[head] = np.array([[0 if at is None else row[at] for at in places] for row, places in sides])
    return Comparison(
        other, twin, keys, rows, ranked({h: abs(a - b).sum() / 2 for h, (a, b) in rows.items()})
    )


def pair_up(ours: list[Word], theirs: list[Word]) -> list[WordPair]:
    """Match two sentences word for word. A word that was replaced is paired with its replacement."""
    texts = [[plainly(word.text) for word in words] for words in (ours, theirs)]
    blocks = SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_opcodes()
    return [pair for _, a, b, c, d in blocks for pair in zip_longest(range(a, b), range(c, d))]
