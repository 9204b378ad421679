"""When a translation should not be trusted, and what would help."""

from collections.abc import Iterator, Sequence

from translator.corpus.languages import language_code
from translator.decoding.engine import Engine
from translator.decoding.search import Hypothesis
from translator.decoding.sentences import Line
from translator.store.card import Card
from translator.tokenizer import GAP


def doubts(engine: Engine, line: Line, best: Sequence[Hypothesis]) -> Iterator[str]:
    """For one line, and the translation of each of its sentences."""
    card, seen = engine.bundle.card, engine.bundle.seen
    sources, texts = [sentence.text for sentence in line.sentences], list(map(engine.text, best))
    if line.foreign:
        yield (
            f"This model can't spell {_some(line.foreign)}: it lacks a character, or the whole script. "
            "That text is copied as it is. To translate it, respell it or use another model."
        )
    if any(GAP in text for text in texts):
        yield f"The model's vocabulary lacks a character of this translation. Fill it in where {GAP} stands."
    advice = "try a larger model" if card.pretrained else _better(card)
    if new := seen.new_words(" ".join(sources)) if seen else []:
        yield never_trained(new, card)
    elif any(text == source and source.count(" ") > 1 for source, text in zip(sources, texts, strict=True)):
        yield f"The model left a sentence as it was. Check its language, or {advice}."
    elif (lowest := min((one.confidence for one in best), default=1)) < card.unsure_below:
        yield (
            f"The model is unsure of this translation (mean probability {lowest:.2f} a piece). "
            f"Simplify the sentence, or {advice}."
        )


def never_trained(words: list[str], card: Card) -> str:
    return (
        f"This model never trained on {_some(words)}, so expect mistakes. Use other words, {_better(card)}."
    )


def _better(card: Card) -> str:
    pair = f"{language_code(card.source_language)}-{language_code(next(iter(card.targets)))}"
    model = "t5-small" if pair in ("en-de", "en-fr", "en-ro") else f"opus-mt-{pair}"
    return "train on a corpus of such text, or use a pretrained model" + f" (--model {model})" * (
        "und" not in pair
    )


def _some(words: list[str]) -> str:
    return ", ".join(f'"{word[:30]}"' for word in words[:5]) + " and more" * (len(words) > 5)
