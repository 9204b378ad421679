"""A model reads its own translations again, to find what it left out and where it was in doubt."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from translator.decoding.search import Hypothesis, pad
from translator.model.probe import NO_PROBE, Probe
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata
from translator.text.segmentation import word_splitter

BATCH = 16
COMMON_WORDS = 60
ENOUGH = 30  # validation sentences to set a limit by
LITERAL = 0.1  # In a corpus with this share of exact matches, doubt is a sign of error, not of free wording.
DOUBT = 0.48  # the highest limit for `Hypothesis.weakest`
SUSPECTS = 3  # in one sentence at most, since each costs a forward pass
LOOKED_AT = 0.55  # a word that gets this much cross-attention at some step is no suspect
GAIN = 0.25  # in log probability
_WORD = re.compile(r"[^\W_]+(?:['’.,:-][^\W_]+)*")


def review(checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe) -> list[Hypothesis]:
    """The translations with `left_out` and `weakest` filled in."""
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
        doubt = DOUBT
    else:
        doubt = min(DOUBT, rare([one.weakest for one in review(checkpoint, translations[:100], NO_PROBE)]))
    return replace(checkpoint.metadata, unsure_below=unsure, weakest_below=doubt)


def common_words(sources: Sequence[str], language: str) -> list[str]:
    """Words such as "the" and "do". They often have no counterpart, so the decoder rightly passes them by."""
    sample = (text.lower() for text in sources[:: 1 + len(sources) // 4000])
    counts = Counter(text[start:end] for text in sample for start, end in _word_spans(text, language))
    return [word for word, _ in counts.most_common(min(COMMON_WORDS, len(counts) // 10))]


def _review(checkpoint: Checkpoint, batch: Sequence[Hypothesis], probe: Probe) -> list[Hypothesis]:
    """A word is left out if the decoder hardly looked at it, and the translation is likelier without it.

    The second test is contrastive conditioning (Vamvas and Sennrich, 2022).
    """
    metadata = checkpoint.metadata
    pieces = [checkpoint.tokenizer.source_pieces(one.source) for one in batch]
    weights: dict[str, Tensor] = {}
    watching = probe.with_hook("*.cross_attention.weights", weights.setdefault)
    whole = _log_probabilities(checkpoint, [[piece.id for piece in row] for row in pieces], batch, watching)
    attention = torch.stack(list(weights.values())).mean(dim=(0, 2)).cpu().numpy()  # of all heads: (B, T, S)

    suspects, shortened = [], []
    for row, one in enumerate(batch):
        words = []
        for start, end in _word_spans(one.source, metadata.source_language):
            columns = [i for i, piece in enumerate(pieces[row]) if piece.start < end and start < piece.end]
            most = attention[row, : len(one.ids) or 1][:, columns].sum(axis=1).max()
            if most < LOOKED_AT and one.source[start:end].lower() not in metadata.common_words:
                words.append((most, start, end, columns))
        for _, start, end, columns in sorted(sorted(words)[:SUSPECTS], key=lambda word: word[1]):
            suspects.append((row, one.source[start:end]))
            shortened.append([piece.id for i, piece in enumerate(pieces[row]) if i not in columns])

    left_out: list[list[str]] = [[] for _ in batch]
    if (
        suspects and not probe.hooks
    ):  # A hook is meant for the real sentence, and may not fit a shortened one.
        without = _log_probabilities(checkpoint, shortened, [batch[row] for row, _ in suspects], probe)
        for (row, word), log_probabilities in zip(suspects, without, strict=True):
            if log_probabilities.sum() > whole[row].sum() + GAIN:
                left_out[row].append(word)
    weakest = whole.sort().values[:, :2].mean(dim=1).exp().tolist()
    return [
        one._replace(left_out=tuple(words), weakest=probability)
        for one, words, probability in zip(batch, left_out, weakest, strict=True)
    ]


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


def _word_spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    split, offset = word_splitter(language), 0
    for part in split(text) if split else [text]:
        yield from ((offset + word.start(), offset + word.end()) for word in _WORD.finditer(part))
        offset += len(part)
