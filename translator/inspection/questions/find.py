"""Which head links one word to another."""

from dataclasses import dataclass
from typing import Any

from translator.errors import UsageError
from translator.inspection.focus import Focus, Ranking, ranked
from translator.inspection.questions import Answer
from translator.inspection.words import locate


@dataclass(frozen=True)
class Link(Answer):
    key: int
    ranking: Ranking  # by the followed word's weight on that key

    def for_json(self, focus: Focus) -> dict[str, Any]:
        return {"find": [focus.describe(head, weight=weight) for head, weight in self.ranking]}


def answer(focus: Focus) -> Link:
    assert focus.options.link
    key = locate(focus.options.link[1], focus.keys, "translation" if focus.kind == "decoder" else "sentence")
    if focus.kind == "decoder" and key > focus.word:
        raise UsageError("In the decoder no word sees a later one. Put the later word first in --find.")
    return Link(key, ranked({head: weights[focus.word, key] for head, weights in focus.maps.items()}))
