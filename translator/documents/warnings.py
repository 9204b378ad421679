"""When a translation should not be trusted, and what would help."""

import re
from collections.abc import Iterator, Sequence

from translator.decoding.engine import Engine
from translator.decoding.review import new_share, trust
from translator.decoding.search import Hypothesis
from translator.documents.letters import respell
from translator.documents.protection import ALIAS, Sentence
from translator.documents.sentences import SplitLine
from translator.store.metadata import Metadata
from translator.text.copying import hide
from translator.text.languages import language_code, language_tag
from translator.text.tokenizer import GAP

# Not every pair has an opus-mt model. These languages have one from English and one into it.
_OPUS_MT = "ar cs da de es fi fr hi hu id it nl ru sv uk vi zh"
ALTERED = "Part of the model is switched off or changed, which may be the cause. Try it without that."


def translation_warnings(
    engine: Engine, line: SplitLine, best: Sequence[Hypothesis], altered: bool = False
) -> Iterator[str]:
    """For one line, and the translation of each of its sentences. A model is `altered` by an ablation or a hook."""
    metadata = engine.checkpoint.metadata
    translated = list(zip(line.sentences, map(engine.text, best), strict=True))
    if line.foreign:
        yield cannot_spell(line.foreign)
    if line.miscopied:
        yield f"The model lost track of {_first_few(line.miscopied)}. It is put back by a guess, so check its place."
    if line.unplaced:
        yield f"No words were found for the markup around {_first_few(line.unplaced)}. Put it in its place by hand."
    if line.reordered:
        yield (
            f"The translation needs {_first_few(line.reordered)} in another order, but a program fills them in turn. "
            "They keep their first order, so reword the sentence or number them."
        )
    if any(GAP in respell(text, sentence.letters) for sentence, text in translated):
        yield f"The model's vocabulary lacks a character of this translation. Fill it in where {GAP} stands."
    advice = "try a larger model" if metadata.pretrained else _better_models(metadata)
    simplify = ALTERED if altered else f"Simplify the sentence, or {advice}."
    check_language = ALTERED if altered else f"Check its language, or {advice}."
    if missing := [word for one, text in translated for word in _missing(engine, _words(one), text)]:
        yield f"The translation seems to leave out {_first_few(missing)}. {simplify}"
    if new := [word for sentence in line.sentences for word in new_words(engine, _words(sentence))]:
        yield never_trained(list(dict.fromkeys(new)), metadata)
    elif any(text == one.text and len(ALIAS.sub("", text).split()) > 2 for one, text in translated):
        yield f"The model left a sentence as it was. {check_language}"
    elif (lowest := min((one.confidence for one in best), default=1)) < metadata.unsure_below:
        yield f"The model is unsure of this translation (mean probability {lowest:.2f} a piece). {simplify}"
    elif untrusted := [one for one in best if trust(engine.checkpoint, one) < metadata.weakest_below]:
        share = new_share(engine.checkpoint, untrusted[0])
        wording = f", and {share:.0%} of the wording is new to it" if share else ""
        yield (
            f"The model is unsure of part of this translation (probability {untrusted[0].weakest:.2f} for its two "
            f"least likely pieces{wording}). 'inspect --next' shows them. {simplify}"
        )


def _words(sentence: Sentence) -> str:
    """What the model reads, less its numbers, which are put back whatever it makes of them."""
    cells = list(sentence.read)
    for number in sentence.numbers:
        cells[number.start : number.start + len(number.text)] = "\0" * len(number.text)
    return re.sub("\0+[a-zè]*", " ", "".join(cells))  # with the ending of an ordinal


def _missing(engine: Engine, source: str, text: str) -> list[str]:
    """The names and unknown words that the model should have copied into `text`, but did not."""
    copies = [copy.text for copy in engine.checkpoint.tokenizer.find_copies(source)]
    # A lost alias has a warning of its own, which names the text that it stood for.
    words = (ALIAS.sub("", word).strip() for word in copies)
    return [word for word in dict.fromkeys(words) if word not in text]


def new_words(engine: Engine, source: str) -> list[str]:
    """A copied name or number needs no warning. A sentence's first word has a capital even if it is no name."""
    hashes, copies = engine.checkpoint.hashes, engine.checkpoint.tokenizer.find_copies(source)
    names = (one for one in copies if "word" not in one.placeholder and (one.start or not one.text.isalpha()))
    rest = hide(source, [name._replace(placeholder=" ") for name in names])
    return hashes.new_words(ALIAS.sub(" ", rest)) if hashes else []


def cannot_spell(words: list[str]) -> str:
    return (
        f"This model can't spell {_first_few(words)}: it lacks a character, or the whole script. "
        "That text is copied as it is. To translate it, respell it or use another model."
    )


def never_trained(words: list[str], metadata: Metadata) -> str:
    advice = f"Use other words, {_better_models(metadata)}."
    return f"This model never trained on {_first_few(words)}, so expect mistakes. {advice}"


def _better_models(metadata: Metadata) -> str:
    target = language_tag(next(iter(metadata.targets)))
    pair = language_code(metadata.source_language), language_code(target)
    advice = "train on a corpus of such text, or use a pretrained model"
    if pair[0] == "en" and pair[1] in ("de", "fr", "ro"):
        return f"{advice} (--model t5-small --to {pair[1]})"
    if "en" in pair and set(pair) & set(_OPUS_MT.split()):
        return f"{advice} (--model opus-mt-{'-'.join(pair)} --to {target})"
    return advice


def _first_few(words: list[str]) -> str:
    return ", ".join(f'"{word[:30]}"' for word in words[:5]) + (" and more" if len(words) > 5 else "")
