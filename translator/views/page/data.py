"""What the page can ask about a sentence, and the plain data that it gets."""

from dataclasses import replace
from typing import Any, NamedTuple

from translator.decoding.ablation import Head, Kind, block_name, check_head
from translator.errors import UsageError
from translator.inspection.focus import Focus
from translator.inspection.habits import habit
from translator.inspection.options import QUESTIONS
from translator.inspection.questions import ask, explain
from translator.inspection.questions.align import counterparts
from translator.inspection.questions.compare import compare
from translator.inspection.questions.why import why
from translator.inspection.result import as_json, effect_of_switches
from translator.inspection.trace import KINDS, NotReported
from translator.inspection.words import END, SPACE, Word, names
from translator.views.formulas import formulas, step_titles
from translator.views.wording import remarks


class PageQuestion(NamedTuple):
    """The page sends these fields as a list, with the same defaults."""

    name: str  # "sentence", or one of QUESTIONS
    kind: Kind = "encoder"
    word: int = 0  # which of that kind's queries
    layer: int = 1
    head: int = 1
    other: str = ""  # the sentence to compare with


def page_data(traced: Focus, question: PageQuestion) -> Any:
    """The fields of the answer to `question`, which says where to look in the `traced` sentence."""
    name, kind, word, layer, head, other = question
    traced = replace(traced, options=replace(traced.options, layer=None, head=None))
    if name == "sentence":
        return as_json(_sentence(traced), short=True)
    if name not in QUESTIONS or name == "find" or not 0 <= word < len(traced.trace.queries(kind)):
        raise UsageError("The page asked about something that is not there. Reload it.")
    if QUESTIONS[name].heads != "none":
        check_head(traced.config, kind, layer, head)
    focus = replace(traced, kind=kind, word=word, head=Head(kind, layer, head))
    if QUESTIONS[name].heads != "none" and focus.head not in focus.maps:
        raise NotReported(f"{block_name(kind, layer)}.weights")
    if name in ("compare", "why"):
        return as_json((_comparison if name == "compare" else _why)(focus, other), short=True)
    if name == "explain":
        found = explain.answer(focus)
        return as_json(vars(found) | {"titles": step_titles(focus, found)}, short=True)
    # A share of a gradient can be tiny without being 0, so reach keeps all its digits.
    return as_json(ask(name, focus), short=name != "reach")


def _sentence(focus: Focus) -> dict[str, Any]:
    """What every view needs: the model, its formulas, the words, every head's weights and the warnings."""
    trace, options, checkpoint = focus.trace, focus.options, focus.engine.checkpoint
    to_target, to_source = counterparts(checkpoint, trace)
    end = Word(END, range(len(trace.target.ids), len(trace.target.ids) + 1))
    by_kind, before = [replace(focus, kind=kind) for kind in KINDS], None
    if effect := effect_of_switches(focus):
        before = dict(translation=effect.before.translation, log_probability=effect.before.log_probability)
        before["kept"] = effect.log_probability_after
    return {
        "model": {
            "name": checkpoint.name,
            "config": focus.config,
            "parameters": sum(weights.numel() for weights in focus.model.parameters()),
            "smoothed": not checkpoint.metadata.pretrained,
            "targets": list(checkpoint.metadata.targets),
            "to": checkpoint.metadata.target(options.to),
        },
        "formulas": {one.kind: formulas(one) for one in by_kind},
        "source": trace.sentence,
        "read": trace.source.text,
        "translation": trace.translation,
        "given": options.target is not None,
        "log_probability": trace.log_probability,
        "before": before,
        "words": {
            "source": _words(trace.source.words, trace.source.pieces, to_target),
            "target": _words([*trace.target.words, end], [*trace.target.pieces, END], to_source),
        },
        "followed": {
            "side": "source" if focus.kind == "encoder" else "target",
            "index": focus.word + 1 if focus.kind == "cross" else focus.word,
        },
        "heads": [
            focus.describe(head, off=head in focus.off, habit=habit(one, head), weights=weights)
            | dict(sums_to_one=focus.sums_to_one(head), causal=focus.causal(head))
            for one in by_kind
            for head, weights in one.maps.items()
        ],
        "warnings": trace.warnings,
        "new_words": focus.new_words(),
        "remarks": [remark._asdict() for remark in remarks(focus)],
    }


def _words(words: list[Word], pieces: list[str], matches: list[int]) -> list[dict[str, Any]]:
    """A word's place is that of its first piece which is more than a space."""
    places = [min(word.positions, key=lambda at: pieces[at] == SPACE) for word in words]
    return [
        dict(text=word.text, name=name, special=word.special, place=place, match=match)
        for word, name, place, match in zip(words, names(words), places, matches, strict=True)
    ]


def _why(focus: Focus, sentence: str) -> dict[str, Any]:
    """The question is about the model's own translations, whatever the reader has typed or picked."""
    own = replace(focus, trace=focus.translate(focus.trace.sentence), word=0)
    found = why(own, own.translate(sentence))
    return found.for_json(own)["why"] | {"remarks": [one._asdict() for one in remarks(own, *found.others)]}


def _comparison(focus: Focus, sentence: str) -> dict[str, Any]:
    found = compare(focus, focus.translate(sentence))
    options = replace(focus.options, target=None, begin=None)
    return {
        "other": _sentence(replace(focus, options=options, trace=found.other, word=0)),
        "twin": found.twin,
        "moved": [moved for _, moved in sorted(found.ranking)] or None,
    }
