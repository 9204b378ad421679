"""The model's own word alignment, in the form that puts markup back into a translation."""

import numpy as np

from translator.decoding.engine import Engine, Search
from translator.documents.alignment import Aligner, Span, WordLinks
from translator.errors import TranslatorError
from translator.inspection.questions.align import align, candidates
from translator.inspection.trace import Side, translate


def aligner(engine: Engine, search: Search) -> Aligner:
    def links(source: str, target: str) -> WordLinks | None:
        try:
            trace = translate(engine, source, search, False, target)
        except TranslatorError:  # the translation is blank, or longer than a trace may be
            return None
        if (trace.source.text, trace.target.text) != (source, target):  # tidying has moved the words
            return None
        if not (maps := candidates(trace)):  # a learner's code may report no cross-attention
            return None
        chosen = np.stack([maps[one] for one in align(engine.checkpoint, trace).heads])
        shares = chosen / chosen.sum(axis=-1, keepdims=True).clip(min=1e-9)  # (heads, targets, sources)
        return WordLinks(_spans(trace.source), _spans(trace.target), shares.mean(axis=0))

    return links


def _spans(side: Side) -> list[Span]:
    return [(word.start, word.start + len(word.text)) for word in side.words if word.start is not None]
