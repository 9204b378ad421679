"""A name for what a head does over a whole sentence."""

import numpy as np

from translator.decoding.ablation import Head
from translator.inspection.focus import Focus
from translator.inspection.words import END, START, TASK

HABIT = 0.4  # the mean weight on one place that earns a head its tag
RESTING = 0.8  # the mean weight on the task prefix that does so
BROAD = 0.7  # the entropy of a broad head, as a share of the most there can be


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
