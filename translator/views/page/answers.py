"""The questions that the page can ask about a sentence, and inspection's answers as plain data."""

from dataclasses import asdict, is_dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from translator.decoding.ablation import Head, Kind, check_head
from translator.documents.translation import translate_lines
from translator.documents.warnings import inspection_warnings
from translator.errors import UsageError
from translator.inspection import questions
from translator.inspection.align import align
from translator.inspection.counterparts import counterparts
from translator.inspection.explain import explain
from translator.inspection.flow import flow
from translator.inspection.focus import Focus
from translator.inspection.next_piece import next_pieces
from translator.inspection.positions import positions
from translator.inspection.reach import cross_reach, reach
from translator.inspection.search_tree import search_tree
from translator.inspection.trace import KINDS, translate
from translator.inspection.words import END, Word, names
from translator.views.terminal.console import plain

Name = Literal[
    "sentence", "align", "compare", "explain", "flow", "history", "next", "positions", "reach", "search"
]


class Question(NamedTuple):
    """modules/answers.js sends these fields as a list, with the same defaults."""

    name: Name
    kind: Kind = "encoder"
    word: int = 0  # which of that kind's queries
    layer: int = 1
    head: int = 1
    other: str = ""  # the sentence to compare with


def answer(subject: Focus, question: Question) -> Any:
    """`subject` is the traced sentence. The question says where in it to look."""
    name, kind, word, layer, head, other = question
    if name == "sentence":
        return _sentence(subject)
    if name in ("explain", "history", "compare"):
        check_head(subject.config, kind, layer, head)
    if not 0 <= word < len(subject.trace.queries(kind)):
        raise UsageError(f"There is no word {word} in this sentence. Reload the page.")
    focus = replace(_of_kind(subject, kind), word=word, head=Head(kind, layer, head))
    match name:
        case "align":
            found = align(focus.engine.checkpoint.transformer, focus.trace)
            heads = dict.fromkeys(f"{head.layer}.{head.head}" for head, _ in found.readings)
            return {"links": found.links, "heads": list(heads), "tuned": found.tuned}
        case "compare":
            return _comparison(focus, other)
        case "next":
            pieces = next_pieces(focus)
            return {
                "steps": [_data(step) | {"rest": step.rest} for step in pieces.steps],
                "loss": pieces.loss,
            }
        case "reach":  # a share can be tiny without being 0, so these few numbers stay whole
            return _data((cross_reach if kind == "cross" else reach)(focus), whole=True)
    ask = {
        "explain": explain,
        "flow": flow,
        "history": questions.history,
        "positions": positions,
        "search": search_tree,
    }
    return _data(ask[name](focus))


def _sentence(focus: Focus) -> dict[str, Any]:
    """What every view needs: the model, the words, every head's weights and the warnings."""
    trace, options, checkpoint = focus.trace, focus.options, focus.engine.checkpoint
    metadata = checkpoint.metadata
    to_target, to_source = counterparts(checkpoint.transformer, trace)
    end = Word(END, range(len(trace.target.ids), len(trace.target.ids) + 1))
    effect = questions.effect(focus) if options.ablate or options.window is not None else None
    return {
        "model": {
            "name": checkpoint.name,
            "config": asdict(focus.config),
            "parameters": sum(weights.numel() for weights in checkpoint.transformer.parameters()),
            "smoothed": not metadata.pretrained,
            "targets": list(metadata.targets),
            "to": metadata.target(options.to),
        },
        "source": plain(trace.source.text),
        "translation": plain(trace.translation),
        "given": options.target is not None,
        "log_probability": trace.log_probability,
        "before": effect
        and {
            "translation": plain(effect.before.translation),
            "log_probability": effect.before.log_probability,
            "kept": effect.kept,
        },
        "words": {
            "source": _words(trace.source.words, to_target),
            "target": _words([*trace.target.words, end], to_source),
        },
        "followed": {
            "side": "source" if focus.kind == "encoder" else "target",
            "index": focus.word + (focus.kind == "cross"),
        },
        "heads": [head for kind in KINDS for head in _heads(_of_kind(focus, kind))],
        **_warnings(focus),
    }


def _words(words: list[Word], matches: list[int]) -> list[dict[str, Any]]:
    return [
        dict(
            text=plain(word.text),
            name=plain(name),
            special=word.special,
            place=word.positions[0],
            match=match,
        )
        for word, name, match in zip(words, names(words), matches, strict=True)
    ]


def _heads(focus: Focus) -> list[dict[str, Any]]:
    return [
        head._asdict()
        | dict(guided=focus.guided(head), off=head in focus.off)
        | dict(habit=questions.habit(focus, head), weights=_data(weights))
        for head, weights in focus.maps.items()
    ]


def _warnings(focus: Focus) -> dict[str, Any]:
    """Those of `inspect` and of `translate`. The latter stand apart if that command writes something else."""
    engine, options, text = focus.engine, focus.options, focus.trace.source.text
    warnings, command = list(inspection_warnings(engine, text, "")), None
    if options.target is None and not options.begin:
        [line] = translate_lines(engine, [text], options.to, probe=focus.probe)
        more = [one for one in line.warnings if one not in warnings]
        if line.translation.split() == focus.trace.translation.split():
            warnings += more
        else:
            command = {"translation": plain(line.translation), "warnings": _data(more)}
    return {"warnings": _data(warnings), "command": command}


def _comparison(focus: Focus, sentence: str) -> dict[str, Any]:
    options = replace(focus.options, target=None, begin=None)
    other = translate(focus.engine, sentence, options.to, focus.probe, options.pieces)
    twin = dict(questions.pair_up(focus.queries, other.queries(focus.kind)))[focus.word]
    moved = {} if twin is None else dict(questions.compare(focus, sentence).ranking)
    return {
        "other": _sentence(replace(focus, options=options, trace=other, word=0)),
        "twin": twin,
        "moved": [moved[head] for head in focus.maps] if moved else None,
    }


def _of_kind(focus: Focus, kind: Kind) -> Focus:
    return replace(focus, kind=kind, maps=focus.trace.maps(kind))


def _data(value: Any, whole: bool = False) -> Any:
    """Dataclasses as dicts and arrays as lists.

    To keep the page small, arrays are cut after the fourth decimal. They are not rounded, since the page
    rounds them, and rounding twice can change the last digit.
    """
    if is_dataclass(value):
        return {name: _data(field, whole) for name, field in vars(value).items()}
    if isinstance(value, list):
        return [_data(item, whole) for item in value]
    if isinstance(value, np.ndarray):
        return (value if whole else np.trunc(value * 10_000) / 10_000).tolist()
    return plain(value) if isinstance(value, str) else value
