"""What `inspect` finds, and its JSON."""

import math
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from translator.decoding.engine import Engine
from translator.inspection.choices import choose_focus
from translator.inspection.focus import Focus
from translator.inspection.habits import habit
from translator.inspection.options import InspectOptions
from translator.inspection.preparation import trace_typed
from translator.inspection.questions import Answer, ask
from translator.inspection.trace import Trace, trace
from translator.model.probe import NO_PROBE, Probe


@dataclass(frozen=True)
class Attention:
    """One head's map. `weights[i][j]` is query i on key j."""

    kind: str
    layer: int
    head: int
    guided: bool
    tag: str
    queries: list[str]
    keys: list[str]
    weights: list[list[float]]
    sums_to_one: bool  # whether each row does; with a learner's code it may not


@dataclass(frozen=True)
class Effect:
    """What --ablate and --window did. The focus's own trace is the one after."""

    before: Trace
    log_probability_after: float  # of the translation from before


@dataclass(repr=False)
class Inspection:
    """The result that every view draws."""

    focus: Focus
    answer: Answer | None  # to the question that was asked, if any
    effect: Effect | None  # of an ablation

    @property
    def others(self) -> list[Trace]:
        """The sentence that this one is compared with, if there is one."""
        return self.answer.others if self.answer else []

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for one in (self.focus.trace, *self.others) for text in one.warnings))

    @property
    def translation(self) -> str:
        return self.focus.trace.translation

    @cached_property
    def attention(self) -> list[Attention]:
        focus = self.focus
        queries, keys = ([word.text for word in words] for words in (focus.queries, focus.keys))
        found = []
        for head, weights in focus.maps.items():
            about = *head, focus.guided(head), habit(focus, head)
            found.append(Attention(*about, queries, keys, weights.round(8).tolist(), focus.sums_to_one(head)))
        return found

    def to_json(self) -> dict[str, Any]:
        """What `translator inspect --json` prints."""
        focus = self.focus
        data = {
            "source": focus.trace.sentence,
            "read": focus.trace.source.text,
            "translation": self.translation,
            "probability": math.exp(focus.trace.log_probability),
            "word": focus.word,
            "attention": self.attention,
            "new_words": focus.new_words(*self.others),
            "unverified": [claim._asdict() for claim in sorted(focus.unverified)],
        }
        if effect := self.effect:
            data["before"] = {
                "translation": effect.before.translation,
                "probability": math.exp(effect.before.log_probability),
                "probability_after": math.exp(effect.log_probability_after),
            }
        return as_json(data | (self.answer.for_json(focus) if self.answer else {}))

    def __repr__(self) -> str:
        return f"Inspection(translation={self.translation!r}, attention=<{len(self.focus.maps)} heads>)"


def inspect(engine: Engine, options: InspectOptions, hooks: Probe = NO_PROBE) -> Inspection:
    focus = choose_focus(engine, options, hooks)
    answer = ask(options.question, focus) if options.question else None
    return Inspection(focus, answer, effect_of_switches(focus))


def effect_of_switches(focus: Focus) -> Effect | None:
    options, sentence = focus.options, focus.trace.sentence
    if not options.experiment:
        return None
    plain = replace(focus.search, probe=focus.hooks)
    before = trace_typed(focus.engine, sentence, plain, options.pieces, options.target, options.begin)
    return Effect(before, trace(focus.model, before.source, before.target, focus.probe).log_probability)


def as_json(value: Any, short: bool = False) -> Any:
    """Dataclasses as dicts and arrays as lists, however deep they lie.

    With `short`, arrays are cut after the fourth decimal, to keep a page small. They are not rounded, since
    the page rounds them, and rounding twice can change the last digit.
    """
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: as_json(item, short) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item, short) for item in value]
    if isinstance(value, np.ndarray):
        return (np.trunc(value * 10_000) / 10_000 if short else value).tolist()
    return value
