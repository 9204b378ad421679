"""Translate lines of real text: one line in, one line out."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from translator.decoding.engine import MAX_BEAM, Engine
from translator.decoding.search import Hypothesis
from translator.documents.lines import check_line
from translator.documents.sentences import SplitLine, split
from translator.documents.warnings import translation_warnings
from translator.languages import language_code
from translator.model.probe import NO_PROBE, Probe


@dataclass(frozen=True)
class Alternative:
    translation: str
    score: float  # the mean log probability of a piece, summed over the line's sentences


@dataclass(frozen=True)
class Translation:
    source: str
    translation: str
    score: float
    alternatives: list[Alternative]  # best first, so they begin with `translation`
    warnings: list[str]


def translate_lines(
    engine: Engine,
    texts: Sequence[str],
    to: str | None = None,
    beam: int = 4,
    n_best: int = 1,
    probe: Probe = NO_PROBE,
) -> list[Translation]:
    checkpoint = engine.checkpoint
    spaced = language_code(checkpoint.metadata.target(to).split("_")[0]) not in ("zh", "ja", "yue")
    lines = [split(check_line(text, number), checkpoint) for number, text in enumerate(texts, 1)]
    distinct = list(dict.fromkeys(sentence.text for line in lines for sentence in line.sentences))
    # Different pieces can spell the same text, so some alternatives may turn out to be repeats.
    spare = 2 if 1 < n_best <= MAX_BEAM - 2 else 0
    found = dict(zip(distinct, engine.search(distinct, to, beam, n_best + spare, probe), strict=True))
    results = []
    for text, line in zip(texts, lines, strict=True):
        alternatives = (
            _join(engine, line, found, n_best, spaced) if line.sentences else [Alternative(text, 0.0)]
        )
        best = [found[sentence.text][0] for sentence in line.sentences]
        warnings = list(translation_warnings(engine, line, best))
        results.append(
            Translation(text, alternatives[0].translation, alternatives[0].score, alternatives, warnings)
        )
    return results


def _join(
    engine: Engine, line: SplitLine, found: dict[str, list[Hypothesis]], n_best: int, spaced: bool
) -> list[Alternative]:
    """The best ways to choose one translation for each sentence."""
    options: list[dict[str, float]] = []
    for before, part, after in zip(["", *line.parts], line.parts, [*line.parts[1:], ""], strict=False):
        if not isinstance(part, str):
            # Chinese has no space between sentences, and other languages need one.
            gap = " " * (spaced and not isinstance(before, str))
            options.append({gap + part.restore(engine.text(h)): h.score for h in reversed(found[part.text])})
        elif spaced or part != " " or isinstance(before, str) or isinstance(after, str):
            options.append({part: 0.0})
    return [Alternative(_glue(texts), score) for score, texts in _best_choices(options, n_best)]


def _best_choices(options: list[dict[str, float]], count: int) -> list[tuple[float, list[str]]]:
    """The `count` best ways to take one text from each of `options`, by the sum of their scores."""
    firsts = [max(scores, key=scores.__getitem__) for scores in options]
    # A way is kept as its few departures from the best texts, so that a step does not copy the whole line.
    ways: list[tuple[float, dict[int, str]]] = [(0.0, {})]
    for at, scores in enumerate(options):
        longer = (
            (score + more, changes if text == firsts[at] else changes | {at: text})
            for score, changes in ways
            for text, more in scores.items()
        )
        ways = heapq.nlargest(count, longer, key=lambda way: way[0])
    return [(score, [changes.get(at, text) for at, text in enumerate(firsts)]) for score, changes in ways]


def _glue(texts: list[str]) -> str:
    """A Chinese source needs no space beside kept text, but two words of its translation do."""
    return "".join(
        " " * bool(re.fullmatch(r"[A-Za-z0-9]{2}", before[-1:] + text[:1])) + text
        for before, text in pairwise(["", *texts])
    )
