"""A model reads its own translations again, to find where it was in doubt."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from translator.decoding.search import Hypothesis, pad
from translator.model.probe import NO_PROBE, Probe
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata

BATCH = 16
ENOUGH = 30  # validation sentences to set a limit by
LITERAL = 0.1  # In a corpus with this share of exact matches, doubt is a sign of error, not of free wording.
WEAKEST_BELOW = 0.48  # the highest limit for `Hypothesis.weakest`


def review(checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe) -> list[Hypothesis]:
    """The translations with `weakest` filled in."""
    batches = (translations[first : first + BATCH] for first in range(0, len(translations), BATCH))
    return [one for batch in batches for one in _review(checkpoint, batch, probe)]


def calibrate(checkpoint: Checkpoint, translations: Sequence[Hypothesis], exact: float) -> Metadata:
    """Set the limits for warnings from the validation sentences' translations. A share of them was `exact`."""

    def rare(values: list[float]) -> float:
        """What one value in fifty is below. The list is doubled because quantiles need two values."""
        return statistics.quantiles(values * 2, n=50, method="inclusive")[0]

    unsure = max(0.3, min(0.75, rare([one.confidence for one in translations])))
    if checkpoint.metadata.pretrained or len(translations) < ENOUGH:
        doubt = 0.0
    elif exact >= LITERAL:
        doubt = WEAKEST_BELOW
    else:
        doubt = min(
            WEAKEST_BELOW, rare([one.weakest for one in review(checkpoint, translations[:100], NO_PROBE)])
        )
    return replace(checkpoint.metadata, unsure_below=unsure, weakest_below=doubt)


def _review(checkpoint: Checkpoint, batch: Sequence[Hypothesis], probe: Probe) -> list[Hypothesis]:
    sources = checkpoint.tokenizer.encode_sources([one.source for one in batch])
    log_probabilities = _log_probabilities(checkpoint, sources, batch, probe)
    weakest = log_probabilities.sort().values[:, :2].mean(dim=1).exp().tolist()
    return [one._replace(weakest=probability) for one, probability in zip(batch, weakest, strict=True)]


@torch.inference_mode()
def _log_probabilities(
    checkpoint: Checkpoint, sources: Sequence[list[int]], translations: Sequence[Hypothesis], probe: Probe
) -> Tensor:
    """Of each piece of each translation, its end included, given its source: (B, T), with 0 for padding."""
    model = checkpoint.transformer
    config, device = model.config, model.embedding.device
    source = pad([[*ids, config.end_id] for ids in sources], config.pad_id, device)
    target = pad([[config.start_id, *one.ids] for one in translations], config.pad_id, device)
    written = pad([[*one.ids, config.end_id] for one in translations], config.pad_id, device)
    logits = model(source, target, probe).flatten(0, 1)
    losses = F.cross_entropy(logits, written.flatten(), ignore_index=config.pad_id, reduction="none")
    return -losses.view_as(written)
