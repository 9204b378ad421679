"""Text as a user types it, made ready for the model in the way that `translate` makes it ready."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from translator.decoding.engine import Engine, Search
from translator.documents.markup import find_markup, join
from translator.documents.placement import Stripped
from translator.documents.protection import Sentence
from translator.documents.sentences import Splitter
from translator.documents.translation import translate_passages, with_marks
from translator.documents.warnings import cannot_spell, never_trained, new_words
from translator.inspection.trace import Trace, source_side, target_side, trace, translate
from translator.text.tokenizer import tidy

WHOLE = "The model gets this text whole, so it may lose some. 'translate' would split it into sentences."
NO_WORDS = (
    "This text has no word that the model can read, so 'translate' would copy it as it is. "
    "Here the model gets it anyway, so expect nonsense. Give a sentence in the model's language."
)


def trace_typed(
    engine: Engine,
    typed: str,
    search: Search,
    by_piece: bool,
    target: str | None = None,
    begin: Sequence[int] | None = None,
) -> Trace:
    """Like `trace.translate`, but the model never reads what `translate` sets aside, such as tags and emoji.

    Several sentences still go through the model together, so that one can attend to another.
    """
    checkpoint, typed, to = engine.checkpoint, tidy(typed), search.to
    passage = Stripped.of(find_markup(typed))
    line = Splitter(checkpoint, to).split(passage.text)
    texts = (part.text if isinstance(part, Sentence) else re.sub(r"\S", "", part) for part in line.parts)
    read = tidy("".join(texts)) or typed
    source_side(checkpoint, read, to, by_piece)  # This refuses a text that is too long, before any search.
    if target is None and not begin and len(line.sentences) == 1:
        return _as_translate_does(engine, typed, search, by_piece)
    warnings = [never_trained(new, checkpoint.metadata)] if (new := new_words(engine, read)) else []
    if line.sentences and line.foreign:
        warnings.append(cannot_spell(list(map(passage.spell, line.foreign))))
    if len(line.sentences) != 1:
        warnings.append(WHOLE if line.sentences else NO_WORDS)
    spelt = None if target is None else _as_the_model_writes(engine, read, to, line.sentences, tidy(target))
    traced = translate(engine, read, search, by_piece, spelt, begin)
    translation = traced.translation if target is None else tidy(target)
    return replace(traced, sentence=typed, translation=translation, warnings=tuple(warnings))


def _as_translate_does(engine: Engine, typed: str, search: Search, by_piece: bool) -> Trace:
    """Run `translate` itself on one sentence, and trace the hypothesis that it took."""
    from translator.inspection.aligner import aligner  # It needs the questions, which need this file.

    checkpoint, parts = engine.checkpoint, find_markup(typed)
    [outcome] = translate_passages(engine, [parts], search, aligner(engine, search))
    [best], [(placed, _)] = outcome.best, outcome.alternatives
    source = source_side(checkpoint, best.source, search.to, by_piece)
    target = target_side(checkpoint, source, best.ids, by_piece)
    traced = trace(checkpoint.transformer, source, target, search.probe)
    translation = join(with_marks(placed, parts))
    return replace(traced, sentence=typed, translation=translation, warnings=tuple(outcome.warnings))


def _as_the_model_writes(
    engine: Engine, read: str, to: str | None, sentences: list[Sentence], target: str
) -> str:
    """A typed translation with the source's aliases, the model's apostrophe, and no sign that it can't spell."""
    for span in (span for sentence in sentences for span in sentence.protected if span.alias):
        target = target.replace(span.text, span.alias, 1)

    def unspelt(text: str) -> set[int]:
        pieces = engine.checkpoint.tokenizer.target_pieces(text, read)
        return {at for piece in pieces if not piece.known for at in range(piece.start, piece.end)}

    def spelt(text: str) -> str:
        unknown = unspelt(text)
        return tidy("".join(c for at, c in enumerate(text) if at not in unknown or _is_letter(c))) or text

    variants = dict.fromkeys([target, target.replace("’", "'"), target.replace("'", "’")])
    fewest = min(len(unspelt(text)) for text in variants)
    best = [spelt(text) for text in variants if len(unspelt(text)) == fewest]
    if len(best) == 1:
        return best[0]
    return max(best, key=lambda text: translate(engine, read, Search(to=to), False, text).log_probability)


def _is_letter(character: str) -> bool:
    """Or a digit, an accent or a vowel sign. An emoji's variation selector is none of those."""
    return unicodedata.category(character)[0] in "LNM" and character != "\ufe0f"
