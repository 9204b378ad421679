"""A model reads its own translations again, to find where it was in doubt."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from translator.decoding.search import Hypothesis, pad
from translator.model.probe import NO_PROBE, Probe
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata

BATCH = 16
MIN_SENTENCES = 30  # Fewer validation sentences are too few to set a limit by.
# If this share of a model's validation translations equal their references, its corpus has one way to say each
# thing. A low probability then means an error. In a freely translated corpus it may only mean a choice of words.
LITERAL_SHARE = 0.1

# The limits for `trust`. benchmarks/newcomers.py fits both on labelled translations by the starter.
LIMIT = 0.45
LIMIT_WITH_TRIGRAMS = 0.34
NEW_TRIGRAMS_WEIGHT = 1.5  # Any weight from 1 to 2 parts right from wrong translations about equally well.


def review(checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe) -> list[Hypothesis]:
    """The translations with `weakest` filled in."""
    weakest: list[float] = []
    for first in range(0, len(translations), BATCH):
        log_probabilities = _log_probabilities(checkpoint, translations[first : first + BATCH], probe)
        weakest += log_probabilities.sort().values[:, :2].mean(dim=1).exp().tolist()
    return [one._replace(weakest=value) for one, value in zip(translations, weakest, strict=True)]


def new_share(checkpoint: Checkpoint, translation: Hypothesis) -> float:
    """How much of its wording the model has never seen: the share of its runs of three pieces that are new."""
    hashes = checkpoint.hashes
    return hashes.new_share(translation.ids, checkpoint.transformer.config.end_id) if hashes else 0.0


def trust(checkpoint: Checkpoint, translation: Hypothesis) -> float:
    """The probability of a reviewed translation's two least likely pieces, lowered if its wording is new.

    A small model can be sure of a mistake, such as "il a un froid", but a mistake is seldom in its corpus.
    """
    return translation.weakest * math.exp(-NEW_TRIGRAMS_WEIGHT * new_share(checkpoint, translation))


def warns_of_new_trigrams(metadata: Metadata) -> bool:
    """Their limit has been fitted only for the starter corpus alone, from English into French."""
    languages = metadata.source_language, *metadata.targets
    return metadata.starter and metadata.corpus == "starter" and languages == ("en", "fr")


def calibrate(checkpoint: Checkpoint, translations: Sequence[Hypothesis], exact: float) -> Metadata:
    """Set the limits for warnings from the validation sentences' translations.

    `exact` is the share of them that equal their references.
    """
    unsure_below = max(0.3, min(0.75, _second_percentile([one.confidence for one in translations])))
    limit = LIMIT_WITH_TRIGRAMS if checkpoint.hashes and len(checkpoint.hashes.trigrams) else LIMIT
    if checkpoint.metadata.pretrained or len(translations) < MIN_SENTENCES:
        limit = 0.0
    elif exact < LITERAL_SHARE:
        reviewed = review(checkpoint, translations[:100], NO_PROBE)
        limit = min(limit, _second_percentile([trust(checkpoint, one) for one in reviewed]))
    return replace(checkpoint.metadata, unsure_below=unsure_below, weakest_below=limit)


def _second_percentile(values: list[float]) -> float:
    return float(np.percentile(values, 2))


@torch.inference_mode()
def _log_probabilities(checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe) -> Tensor:
    """Of each piece of each translation, its end included, given its source: (B, T), with 0 for padding."""
    model = checkpoint.transformer
    sources = checkpoint.tokenizer.encode_sources([one.source for one in translations])
    config, device = model.config, model.embedding.device
    source = pad([[*ids, config.end_id] for ids in sources], config.pad_id, device)
    target = pad([[config.start_id, *one.ids] for one in translations], config.pad_id, device)
    written = pad([[*one.ids, config.end_id] for one in translations], config.pad_id, device)
    logits = model(source, target, probe).flatten(0, 1)
    losses = F.cross_entropy(logits, written.flatten(), ignore_index=config.pad_id, reduction="none")
    return -losses.view_as(written)
