"""For every word, one word of the other sentence, so that a view can change sides and keep its place."""

import numpy as np

from translator.inspection.align import align
from translator.inspection.trace import Trace
from translator.model.transformer import Transformer


def counterparts(model: Transformer, trace: Trace) -> tuple[list[int], list[int]]:
    """A target word for each source word, and the reverse. <end> counts as the target's last word.

    A word that the alignment leaves without a link is placed between its linked neighbours.
    """
    sources, targets = len(trace.source.words), len(trace.target.words) + 1
    links = [*align(model, trace).links, (sources - 1, targets - 1)]

    def spread(pairs: list[tuple[int, int]], count: int) -> list[int]:
        known, partners = zip(*sorted(({0: 0} | dict(pairs)).items()), strict=True)
        return np.interp(range(count), known, partners).round().astype(int).tolist()

    return spread(links, sources), spread([(target, source) for source, target in links], targets)
