"""Translate a whole document in three readings: check it, translate its passages, and write it again.

A passage in parts takes many times the memory of its text, so only a batch of them exists at once.
"""

import json
from collections.abc import Callable
from importlib import import_module
from itertools import chain

from translator.decoding.engine import Engine, Search
from translator.documents.alignment import Aligner
from translator.documents.formats import Format
from translator.documents.lines import check_characters, check_size
from translator.documents.markup import (
    Languages,
    Malformed,
    Parts,
    Translate,
    check_length,
    has_words,
    length,
)
from translator.documents.translation import translate_passages, with_marks
from translator.errors import TranslatorError
from translator.text.languages import short_tag

BATCH_PASSAGES, BATCH_CHARACTERS = 256, 1 << 16  # a batch is translated once it has this many of either
MAX_WARNINGS = 100_000  # those after them are only counted


def translate_document(
    engine: Engine,
    text: str,
    format: Format,
    search: Search,
    align: Aligner,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[str, list[str]]:
    """The translated document, and the warnings about it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    check_characters(text, 1)
    check_size(len(text.encode()))
    # No other format's parser is imported.
    rewrite = import_module(f"{__package__}.formats.{format}").rewrite
    metadata = engine.checkpoint.metadata
    languages = Languages(metadata.source_language, short_tag(metadata.target(search.to)))
    batch: list[tuple[Parts, int]] = []
    finished: list[str] = []  # each batch's translations as JSON, which is far smaller than their lists
    warnings: dict[str, None] = {}
    total = done = batch_length = unlisted = 0

    def read(visit: Translate) -> str:
        """Every reading meets the same passages in the same order. Those without words are passed over."""
        return rewrite(text, lambda parts, line: visit(parts, line) if _is_prose(parts) else parts, languages)

    def count(parts: Parts, line: int) -> Parts:
        nonlocal total
        check_length(length(parts), line)
        total += 1
        return parts

    def collect(parts: Parts, line: int) -> Parts:
        nonlocal batch_length
        batch.append((parts, line))
        batch_length += length(parts)
        if len(batch) == BATCH_PASSAGES or batch_length >= BATCH_CHARACTERS or done + len(batch) == total:
            translate_batch()
        return parts

    def translate_batch() -> None:
        nonlocal done, batch_length, unlisted
        outcomes = translate_passages(engine, [parts for parts, _ in batch], search, align)
        finished.append(json.dumps([outcome.alternatives[0][0] for outcome in outcomes], ensure_ascii=False))
        for (_, line), outcome in zip(batch, outcomes, strict=True):
            if len(warnings) < MAX_WARNINGS:
                warnings.update((f"Line {line:,}: {warning}", None) for warning in outcome.warnings)
            else:
                unlisted += len(outcome.warnings)
        done, batch_length = done + len(batch), 0
        batch.clear()
        if progress:
            progress(done, total)

    try:
        read(count)
    except Malformed as error:
        raise TranslatorError(
            f"Line {error.line:,} can't be read as {format}: {error.cause}. "
            "Mend it, or translate the file line by line with --format lines."
        ) from None
    read(collect)
    translations = chain.from_iterable(map(json.loads, finished))
    result = read(lambda parts, _: with_marks(next(translations), parts))
    return result, [*warnings, f"{unlisted:,} more warnings are not listed."] if unlisted else list(warnings)


def _is_prose(parts: Parts) -> bool:
    return any(isinstance(part, str) and has_words(part) for part in parts)
