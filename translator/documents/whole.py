"""Translate a whole document: collect its passages, translate them together, and write it again."""

from collections.abc import Callable

from translator.decoding.engine import Engine
from translator.documents.alignment import Aligner
from translator.documents.formats import Format, rewriter
from translator.documents.lines import MAX_LINE, check_characters, check_size
from translator.documents.markup import Languages, Malformed, Parts
from translator.documents.translation import Outcome, translate_passages, with_marks
from translator.errors import TranslatorError
from translator.model.probe import Probe
from translator.text.languages import short_tag

CHUNK = 256  # passages between two reports of progress


def translate_document(
    engine: Engine,
    text: str,
    format: Format,
    to: str | None,
    beam: int,
    probe: Probe,
    align: Aligner,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[str, list[str]]:
    """The translated document, and the warnings about it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    check_characters(text, 1)
    check_size(len(text.encode()))
    rewrite, metadata = rewriter(format), engine.checkpoint.metadata
    languages = Languages(metadata.source_language, short_tag(metadata.target(to)))
    passages: list[Parts] = []
    lines: list[int] = []

    def collect(parts: Parts, line: int) -> Parts:
        if sum(len(part) if isinstance(part, str) else 1 for part in parts) > MAX_LINE:
            raise Malformed(line, f"the paragraph there has more than {MAX_LINE:,} characters")
        passages.append(parts)
        lines.append(line)
        return parts

    try:
        rewrite(text, collect, languages)
    except Malformed as error:
        raise TranslatorError(
            f"Line {error.line:,} can't be read as {format}: {error.cause}. "
            "Mend it, or translate the file line by line with --format lines."
        ) from None
    outcomes: list[Outcome] = []
    for first in range(0, len(passages), CHUNK):
        outcomes += translate_passages(engine, passages[first : first + CHUNK], to, beam, 1, probe, align)
        if progress:
            progress(len(outcomes), len(passages))
    warnings = (
        f"Line {line:,}: {warning}"
        for line, outcome in zip(lines, outcomes, strict=True)
        for warning in outcome.warnings
    )
    # The second reading meets the same passages in the same order.
    best = (outcome.alternatives[0][0] for outcome in outcomes)
    result = rewrite(text, lambda parts, _: with_marks(next(best), parts), languages)
    return result, list(dict.fromkeys(warnings))
