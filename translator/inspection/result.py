"""What `inspect` finds, and its JSON."""

import math
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from translator.decoding.ablation import Head
from translator.decoding.engine import Engine
from translator.documents.warnings import inspection_warnings
from translator.inspection import questions
from translator.inspection.align import Alignment, align
from translator.inspection.explain import Explanation, explain
from translator.inspection.flow import Flow, flow
from translator.inspection.focus import Focus, choose_focus
from translator.inspection.next_piece import NextPieces, next_pieces
from translator.inspection.options import InspectOptions
from translator.inspection.positions import Positions, positions
from translator.inspection.questions import Comparison, Effect, History, Link, Ranking, habit
from translator.inspection.reach import Reach, cross_reach, reach
from translator.inspection.search_tree import SearchTree, search_tree
from translator.model.probe import NO_PROBE, Probe

Answer = (
    Explanation | Link | Comparison | Alignment | History | Reach | Flow | NextPieces | SearchTree | Positions
)


@dataclass(frozen=True)
class Attention:
    """One head's map. `weights[i][j]` is query i on key j, and each row sums to 1."""

    kind: str
    layer: int
    head: int
    guided: bool
    tag: str
    queries: list[str]
    keys: list[str]
    weights: list[list[float]]


@dataclass(repr=False)
class Inspection:
    """The result that every view draws."""

    focus: Focus
    answer: Answer | None  # to the question that was asked, if any
    effect: Effect | None  # of an ablation
    warnings: list[str]

    @property
    def translation(self) -> str:
        return self.focus.trace.translation

    @cached_property
    def attention(self) -> list[Attention]:
        focus = self.focus
        queries, keys = ([word.text for word in words] for words in (focus.queries, focus.keys))
        return [
            Attention(*head, focus.guided(head), habit(focus, head), queries, keys, weights.round(8).tolist())
            for head, weights in focus.maps.items()
        ]

    def to_json(self) -> dict[str, Any]:
        """What `translator inspect --json` prints."""
        focus = self.focus
        data = {
            "source": focus.trace.source.text,
            "translation": self.translation,
            "probability": math.exp(focus.trace.log_probability),
            "word": focus.word,
            "attention": [dict(vars(head)) for head in self.attention],
        }
        if effect := self.effect:
            data["before"] = {
                "translation": effect.before.translation,
                "probability": math.exp(effect.before.log_probability),
                "probability_after": math.exp(effect.kept),
            }
        return data | self._answer_json()

    def __repr__(self) -> str:
        return f"Inspection(translation={self.translation!r}, attention=<{len(self.focus.maps)} heads>)"

    def _answer_json(self) -> dict[str, Any]:
        focus = self.focus

        def named(head: Head) -> dict[str, Any]:
            return head._asdict() | {"guided": focus.guided(head)}

        def ranked(ranking: Ranking, measure: str) -> list[dict[str, Any]]:
            return [named(head) | {measure: value} for head, value in ranking]

        match self.answer:
            case Explanation() as steps if focus.head:
                return {"explain": named(focus.head) | as_json(steps)}
            case Link(ranking=ranking):
                return {"find": ranked(ranking, "weight")}
            case Comparison(other=other, ranking=ranking):
                heads = ranked(ranking, "moved")
                return {
                    "compare": {"source": other.source.text, "translation": other.translation, "heads": heads}
                }
            case Alignment(pairs=pairs):
                return {"alignment": [list(pair) for pair in pairs]}
            case History(frames=frames) if focus.head:
                return {"history": named(focus.head) | {"frames": as_json(frames)}}
            case Reach() as found:
                return {"reach": {"keys": [key.text for key in focus.keys]} | as_json(found)}
            case Flow() as found:
                return {"flow": as_json(found)}
            case NextPieces(steps=predictions, loss=loss):
                return {"next": as_json(predictions), "loss": loss}
            case SearchTree() as found:
                return {"search": as_json(found)}
            case Positions() as found:
                return {"positions": as_json(found)}
        return {}


def as_json(value: Any) -> Any:
    """Dataclasses as dicts and arrays as lists, however deep they lie."""
    if is_dataclass(value):
        return {name: as_json(field) for name, field in vars(value).items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def inspect(engine: Engine, options: InspectOptions, hooks: Probe = NO_PROBE) -> Inspection:
    focus = choose_focus(engine, options, hooks)
    found: Answer | None = None
    if options.explain:
        found = explain(focus)
    elif options.link:
        found = questions.find(focus, options.link[1])
    elif options.compare:
        found = questions.compare(focus, options.compare)
    elif options.align:
        found = align(engine.checkpoint.transformer, focus.trace)
    elif options.history:
        found = questions.history(focus)
    elif options.reach:
        found = cross_reach(focus) if focus.kind == "cross" else reach(focus)
    elif options.flow:
        found = flow(focus)
    elif options.next:
        found = next_pieces(focus)
    elif options.search:
        found = search_tree(focus)
    elif options.positions:
        found = positions(focus)
    effect = questions.effect(focus) if options.ablate or options.window is not None else None
    warnings = inspection_warnings(engine, focus.trace.source.text, options.compare or "")
    return Inspection(focus, found, effect, list(warnings))
