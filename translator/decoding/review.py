"""A model reads its own translations again, to show which source words its decoder hardly looked at."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from translator.decoding.search import Hypothesis, pad
from translator.model.probe import NO_PROBE, Probe
from translator.segmentation import word_splitter
from translator.store.checkpoint import Checkpoint
from translator.store.metadata import Metadata

BATCH = 32
COMMON_WORDS = 60
ENOUGH = 30  # translations to set a limit by
MOST_NEGLECT = 0.22  # a word with more attention than this never counts as left out
_WORD = re.compile(r"[^\W_]+(?:['’.,:-][^\W_]+)*")


def find_omissions(
    checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe
) -> list[Hypothesis]:
    """The translations with `left_out` filled in, if the model has a limit for that."""
    if not (limit := checkpoint.metadata.least_attention):
        return list(translations)
    return [
        one._replace(left_out=tuple(word for word, weight in words if weight < limit))
        for one, words in zip(translations, attention_to_words(checkpoint, translations, probe), strict=True)
    ]


def calibrate(
    checkpoint: Checkpoint, translations: Sequence[Hypothesis], right: Sequence[Hypothesis]
) -> Metadata:
    """Set the limits for warnings from the validation sentences' translations, of which `right` are exact."""
    # The list is doubled because quantiles need two values.
    unsure = min(0.75, statistics.quantiles([one.confidence for one in translations] * 2, n=50)[0])
    if len(right) >= ENOUGH and 0.1 < len(right) / len(translations) < 0.9:
        # This corpus is literal enough for exact matches to show how sure the model is when it is right.
        unsure = min(0.85, statistics.median(one.confidence for one in right))
    metadata = replace(checkpoint.metadata, unsure_below=max(0.3, unsure))
    if metadata.pretrained or len(translations) < ENOUGH:
        return metadata
    good = right[:200] if len(right) >= ENOUGH else sorted(translations, key=lambda one: -one.score)[:ENOUGH]
    lowest = [
        min((weight for _, weight in words), default=1) for words in attention_to_words(checkpoint, good)
    ]
    # One good translation in fifty may draw the warning.
    return replace(
        metadata, least_attention=min(MOST_NEGLECT, statistics.quantiles(lowest, n=50, method="inclusive")[0])
    )


def attention_to_words(
    checkpoint: Checkpoint, translations: Sequence[Hypothesis], probe: Probe = NO_PROBE
) -> Iterator[list[tuple[str, float]]]:
    """For each translation, its source's less common words, each with the most attention it got at any step."""
    metadata, model = checkpoint.metadata, checkpoint.transformer
    config, device = model.config, model.embedding.device
    for first in range(0, len(translations), BATCH):
        batch = translations[first : first + BATCH]
        pieces = [checkpoint.tokenizer.source_pieces(one.source) for one in batch]
        source = pad([[*(piece.id for piece in row), config.end_id] for row in pieces], config.pad_id, device)
        target = pad([[config.start_id, *one.ids] for one in batch], config.pad_id, device)
        weights: dict[str, Tensor] = {}
        with torch.inference_mode():
            watching = probe.with_hook("*.cross_attention.weights", weights.setdefault)
            model.decode(target, model.encode(source, probe), source, watching)
        means = (
            torch.stack(list(weights.values())).mean(dim=(0, 2)).cpu().numpy()
        )  # over all heads: (B, T, S)
        for one, row, attention in zip(batch, pieces, means, strict=True):
            words = []
            for start, end in _word_spans(one.source, metadata.source_language):
                columns = [i for i, piece in enumerate(row) if piece.start < end and start < piece.end]
                if (word := one.source[start:end]).lower() not in metadata.common_words:
                    words.append((word, float(attention[: len(one.ids) or 1, columns].sum(axis=1).max())))
            yield words


def common_words(sources: Sequence[str], language: str) -> list[str]:
    """Words such as "the" and "do". They often have no counterpart, so the decoder rightly passes them by."""
    sample = (text.lower() for text in sources[:: 1 + len(sources) // 4000])
    counts = Counter(text[start:end] for text in sample for start, end in _word_spans(text, language))
    return [word for word, _ in counts.most_common(min(COMMON_WORDS, len(counts) // 10))]


def _word_spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    split, offset = word_splitter(language), 0
    for part in split(text) if split else [text]:
        yield from ((offset + word.start(), offset + word.end()) for word in _WORD.finditer(part))
        offset += len(part)
