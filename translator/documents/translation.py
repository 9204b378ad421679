"""Translate lines and passages of real text: split them, search, and join the results with their markup."""

import heapq
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from translator.code import code_of
from translator.decoding.engine import DEFAULT, MAX_BEAM, Engine, Search
from translator.decoding.search import Hypothesis
from translator.documents.alignment import Aligner, Segment, diagonal
from translator.documents.lines import check_line
from translator.documents.markup import Parts, find_markup, join
from translator.documents.placement import Placed, Placement, Stripped
from translator.documents.protection import Sentence
from translator.documents.sentences import SplitLine, Splitter
from translator.documents.warnings import translation_warnings
from translator.store.provenance import other_code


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


class TranslatedPassage(NamedTuple):
    """The translations of one passage."""

    alternatives: list[tuple[Placed | None, float]]  # best first. None stands for the passage as it was
    warnings: list[str]
    best: Sequence[Hypothesis] = ()  # for each of its sentences, with the text that the model read


def translate_lines(
    engine: Engine, texts: Sequence[str], search: Search = DEFAULT, align: Aligner = diagonal
) -> list[Translation]:
    """One line in, one line out."""
    passages = [find_markup(check_line(text, number)) for number, text in enumerate(texts, 1)]
    outcomes = translate_passages(engine, passages, search, align)
    results = []
    for text, parts, outcome in zip(texts, passages, outcomes, strict=True):
        scores: dict[str, float] = {}
        for placed, score in outcome.alternatives:
            scores.setdefault(join(with_marks(placed, parts)), score)
        best, *_ = alternatives = [Alternative(*each) for each in scores.items()]
        results.append(Translation(text, best.translation, best.score, alternatives, outcome.warnings))
    return results


def with_marks(placed: Placed | None, passage: Parts) -> Parts:
    return passage if placed is None else [passage[p] if isinstance(p, int) else p for p in placed]


def translate_passages(
    engine: Engine, passages: Sequence[Parts], search: Search, align: Aligner
) -> list[TranslatedPassage]:
    checkpoint, splitter = engine.checkpoint, Splitter(engine.checkpoint, search.to)
    language = splitter.target
    stripped = list(map(Stripped.of, passages))
    lines = [splitter.split(passage.text) for passage in stripped]
    found = _search_sentences(engine, splitter, lines, search)
    code = code_of(checkpoint.transformer)
    foreign_code = code.path and other_code(checkpoint.name, checkpoint.metadata, code)
    altered = bool(search.probe.hooks or search.probe.window is not None or foreign_code)
    outcomes = []
    for passage, line in zip(stripped, lines, strict=True):
        # Different pieces can spell the same text, and then the best of them counts.
        options = [{engine.text(h): h.score for h in reversed(found[s.text])} for s in line.sentences]
        read = [sentence.text for sentence in line.sentences]
        ways = [
            (None if texts == read else Placement(passage, _segments(line, texts, language, align)), score)
            for score, texts in _best_choices(options, search.n_best)
        ]
        best = [found[sentence.text][0] for sentence in line.sentences]
        line.miscopied = [
            passage.spell(text)
            for sentence, one in zip(line.sentences, best, strict=True)
            for text in sentence.miscopied(engine.text(one))
        ]
        line.foreign = list(map(passage.spell, line.foreign))
        if first := ways[0][0]:
            line.unplaced, line.reordered = first.unplaced, first.reordered
        alternatives = [(way.parts if way else None, score) for way, score in ways]
        warnings = translation_warnings(engine, line, best, altered)
        outcomes.append(TranslatedPassage(alternatives, list(warnings), best))
    return outcomes


def _search_sentences(
    engine: Engine, splitter: Splitter, lines: list[SplitLine], search: Search
) -> dict[str, list[Hypothesis]]:
    """The translations of each distinct text. A sentence that loses a number is replaced in its line."""
    # Two spare alternatives are asked for, since some may turn out to be repeats.
    count = search.n_best + (2 if 1 < search.n_best <= MAX_BEAM - 2 else 0)
    found: dict[str, list[Hypothesis]] = {}

    def find(texts: Iterable[str], n_best: int) -> None:
        distinct = list(dict.fromkeys(texts))
        found.update(zip(distinct, engine.search(distinct, replace(search, n_best=n_best)), strict=True))

    def intact(sentence: Sentence) -> list[Hypothesis]:
        """Its translations in which no alias or number is lost."""
        if not (sentence.protected or sentence.numbers):
            return found[sentence.text]
        return [one for one in found[sentence.text] if not sentence.miscopied(engine.text(one))]

    find((sentence.text for line in lines for sentence in line.sentences), count)
    for line in lines:
        for at, part in enumerate(line.parts):
            if isinstance(part, Sentence) and part.numbers:
                line.parts[at] = splitter.simplify_lost_numbers(part, engine.text(found[part.text][0]))
    sentences = [sentence for line in lines for sentence in line.sentences]
    if changed := [sentence.text for sentence in sentences if sentence.text not in found]:
        find(changed, count)
    # Where the best translation spoils an alias, the rest of the beam is tried.
    if spoilt := [sentence.text for sentence in sentences if not intact(sentence)]:
        find(spoilt, max(search.beam, count))
    return found | {sentence.text: kept for sentence in sentences if (kept := intact(sentence))}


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


def _segments(line: SplitLine, translations: list[str], language: str, align: Aligner) -> list[Segment]:
    """Each part of the line, with what becomes of it. Chinese has no space between sentences, and others need one."""
    spaced, waiting = language not in ("zh", "ja", "yue"), iter(translations)
    segments: list[Segment] = []
    for before, part, after in zip(["", *line.parts], line.parts, [*line.parts[1:], ""], strict=False):
        if isinstance(part, str):
            between = part == " " and isinstance(before, Sentence) and isinstance(after, Sentence)
            segment = Segment(part, "" if between and not spaced else part)
        else:
            written = next(waiting)
            segment = Segment(part.source, part.restore(written), part, written, align)
        # A Chinese source needs no space beside protected text either, but two words of its translation do.
        touching = segments and re.fullmatch("[A-Za-z0-9]{2}", segments[-1].target[-1:] + segment.target[:1])
        if touching or (spaced and isinstance(before, Sentence) and isinstance(part, Sentence)):
            segments.append(Segment("", " "))
        segments.append(segment)
    return segments
