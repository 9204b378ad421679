"""When a translation should not be trusted, and what would help."""

from collections.abc import Iterator, Sequence

from translator.decoding.search import Hypothesis
from translator.decoding.sentences import Sentence
from translator.store.bundle import Bundle

_BETTER = "train on a corpus of such text, or use a pretrained model (--model t5-small)"


def doubts(
    bundle: Bundle, sentences: Sequence[Sentence], best: Sequence[Hypothesis], foreign: list[str]
) -> Iterator[str]:
    """For one line: its sentences, their translations, and the words that the vocabulary can't spell."""
    if foreign:
        yield (
            f"This model can't read the script of {_some(foreign)}, which is copied as it is. "
            "To translate it, use a model of that language."
        )
    new = bundle.seen.new_words(" ".join(sentence.text for sentence in sentences)) if bundle.seen else []
    if new:
        yield never_trained(new)
    elif (lowest := min((one.confidence for one in best), default=1)) < bundle.card.unsure_below:
        advice = "try a larger model" if bundle.card.pretrained else _BETTER
        yield (
            f"The model is unsure of this translation (mean probability {lowest:.2f} a piece). "
            f"Simplify the sentence, or {advice}."
        )


def never_trained(words: list[str]) -> str:
    return f"This model never trained on {_some(words)}, so expect mistakes. Use other words, {_BETTER}."


def _some(words: list[str]) -> str:
    return ", ".join(f'"{word[:30]}"' for word in words[:5]) + " and more" * (len(words) > 5)
