"""The questions that are answered by weights alone: habits, links, changes, ablations and history."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest

import numpy as np

from translator.decoding.ablation import Head
from translator.decoding.engine import Engine
from translator.errors import TranslatorError, UsageError
from translator.inspection.focus import Focus
from translator.inspection.trace import Array, Trace, trace, translate
from translator.inspection.words import END, START, TASK, Word, plainly
from translator.store.checkpoint import assemble, read_checkpoint

HABIT = 0.4  # the mean weight on one place that earns a head its tag
RESTING = 0.8
BROAD = 0.7  # the entropy of a broad head, as a share of the most there can be

Ranking = list[tuple[Head, float]]
Twins = tuple[int | None, int | None]  # a word's index in each of two sentences


def habit(focus: Focus, head: Head) -> str:
    """What a head does on average over this sentence's words."""
    rows = [i for i, word in enumerate(focus.queries) if not word.special] or [0]
    weights, keys = focus.maps[head][rows], focus.keys
    if keys[0].text == TASK:
        # Most of T5's heads rest on the prefix, so that is a habit only where they do little else.
        if weights[:, 0].mean() >= RESTING:
            return "task prefix"
        weights[:, 0] = 0
        weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-30)
    places = {}
    if focus.kind != "cross":
        offsets = np.arange(len(keys)) - np.array(rows)[:, None]
        real = np.array([not key.special for key in keys])
        for tag, offset in (("previous word", -1), ("itself", 0), ("next word", 1)):
            places[tag] = (offsets == offset) & real
    for tag, text in (("end token", END), ("start token", START)):
        places[tag] = np.array([key.special and key.text == text for key in keys])
    share, tag = max(((weights * place).sum(axis=1).mean(), tag) for tag, place in places.items())
    if share >= HABIT:
        return tag
    entropy = -(weights * np.log(weights.clip(min=1e-30))).sum()
    return "broad" if entropy > BROAD * np.log((weights > 0).sum(axis=1).clip(min=1)).sum() else "selective"


@dataclass(frozen=True)
class Link:
    key: int
    ranking: Ranking  # by the followed word's weight on that key


def find(focus: Focus, name: str) -> Link:
    key = focus.key(name)
    if focus.kind == "decoder" and key > focus.word:
        raise UsageError("In the decoder no word sees a later one. Put the later word first in --find.")
    return Link(key, _ranked({head: weights[focus.word, key] for head, weights in focus.maps.items()}))


@dataclass(frozen=True)
class Comparison:
    other: Trace
    keys: list[Twins]
    rows: dict[Head, Array]  # (2, keys): the followed word's weights in each sentence
    ranking: Ranking  # by the share of that word's attention that moved


def compare(focus: Focus, sentence: str) -> Comparison:
    options, kind = focus.options, focus.kind
    other = translate(focus.engine, sentence, options.to, focus.probe, options.pieces)
    twin = dict(pair_up(focus.queries, other.queries(kind)))[focus.word]
    if twin is None:
        raise UsageError(
            f"Nothing stands in the place of '{focus.queries[focus.word].text}' in: "
            f"{other.source.text if kind == 'encoder' else other.translation}\n"
            "Follow a word that both have, with --word."
        )
    keys, maps = pair_up(focus.keys, other.keys(kind)), other.maps(kind)
    rows = {
        head: np.array(
            [
                (0 if a is None else weights[focus.word, a], 0 if b is None else maps[head][twin, b])
                for a, b in keys
            ]
        ).T
        for head, weights in focus.maps.items()
    }
    return Comparison(other, keys, rows, _ranked({h: abs(a - b).sum() / 2 for h, (a, b) in rows.items()}))


def pair_up(ours: list[Word], theirs: list[Word]) -> list[Twins]:
    """Match two sentences word for word. A word that was replaced is paired with its replacement."""
    texts = [[plainly(word.text) for word in words] for words in (ours, theirs)]
    blocks = SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_opcodes()
    return [pair for _, a, b, c, d in blocks for pair in zip_longest(range(a, b), range(c, d))]


@dataclass(frozen=True)
class Effect:
    """What --ablate and --window did. The focus's own trace is the one after."""

    before: Trace
    kept: float  # the log probability, after, of the translation from before


def effect(focus: Focus) -> Effect:
    options, engine = focus.options, focus.engine
    sentence = focus.trace.source.text
    before = translate(
        engine, sentence, options.to, focus.hooks, options.pieces, options.target, options.begin
    )
    kept = trace(engine.checkpoint.transformer, before.source, before.target, focus.probe)
    return Effect(before, kept.log_probability)


@dataclass(frozen=True)
class Frame:
    step: int
    translation: str  # the snapshot's own
    weights: Array  # (queries, keys), with the finished model's translation as the decoder's input


@dataclass(frozen=True)
class History:
    frames: list[Frame]


def history(focus: Focus) -> History:
    final, now, head = focus.engine.checkpoint, focus.trace, focus.head
    snapshots = {}
    if final.path:
        stored, record = read_checkpoint(final.path, whole=True)
        if stored.metadata != final.metadata:
            raise TranslatorError(
                f"{final.name} was trained again after it was loaded, so its snapshots are another run's. "
                "Load it again, or restart the explorer."
            )
        snapshots = record.snapshots
    if not snapshots or head is None:
        raise TranslatorError(
            f"{final.name} has no snapshots from its training: pretrained and very large models keep none. "
            "Run 'translator train', then 'translator inspect --history'."
        )
    frames = []
    # The best weights are kept, which need not be the last: later snapshots are not this model's past.
    for step in sorted(step for step in snapshots if step < final.metadata.steps):
        model = assemble(final.transformer.config, snapshots[step])
        engine = Engine(replace(final, transformer=model))
        own = engine.search([now.source.text], focus.options.to, probe=focus.probe, retry=False)[0][0]
        weights = trace(model, now.source, now.target, focus.probe).maps(focus.kind)[head]
        frames.append(Frame(step, engine.text(own), weights))
    return History([*frames, Frame(final.metadata.steps, now.translation, focus.maps[head])])


def _ranked(values: dict[Head, float]) -> Ranking:
    return sorted(((head, float(value)) for head, value in values.items()), key=lambda item: -item[1])
