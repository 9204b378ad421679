"""English inflection and contractions."""

import re

from translator.corpus.starter.forms import Forms, by_person, fixed, spelling
from translator.corpus.starter.tables import Row

_DOUBLES = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")  # one short syllable: run, running
_CONSONANT_Y = re.compile(r".*[^aeiou]y")
_NEGATION = re.compile(r"\b([Dd]o|does|did|is|are|was|were|could|will|can) ?not\b")
_STEMS = {"will": "wo", "can": "ca"}
# Only a verb with words after it contracts: never "Here I'm".
_AUXILIARY = re.compile(
    r"\b(I|you|he|she|it|we|they|(?:that|there|what|where)(?= is)) (am|are|is|will|would)(?= \w)",
    re.IGNORECASE,
)
_ENDINGS = {"am": "'m", "are": "'re", "is": "'s", "will": "'ll", "would": "'d"}


class English:
    column = "english"
    pronouns: tuple[str, ...] = ("I", "you", "he", "she", "we", "they", "they")

    def noun_phrase(self, determiner: Row, adjective: Row | None, noun: Row) -> dict[str, str]:
        head, _, irregular = noun["english"].partition("/")
        if determiner["nouns"] == "plural":
            head = irregular or _with_s(head)
        words = f"{spelling(adjective['english'])} {head}" if adjective else head
        article = determiner["english"]
        if article == "a" and words[0] in "aeiou":
            article = "an"
        return {"": f"{article} {words}".strip(), "bare": head}

    def adjective(self, row: Row) -> Forms:
        return {"": fixed(spelling(row["english"]))}

    def verb(self, row: Row) -> Forms:
        first, space, rest = row["english"].partition(" ")
        base, _, past = first.partition("/")
        rest = space + rest
        stem = base + base[-1] if _DOUBLES.fullmatch(base) else re.sub(r"(?<=[^e])e$", "", base)
        if not past:
            past = base[:-1] + "ied" if _CONSONANT_Y.fullmatch(base) else stem.removesuffix("e") + "ed"
        third = {"have": "has", "go": "goes", "do": "does"}.get(base) or _with_s(base)
        plain = base + rest
        return {
            "": fixed(plain),
            "present": by_person(plain, plain, third + rest, plain, plain),
            "past": fixed(past + rest),
            "ing": fixed(f"{stem}ing{rest}"),
        }

    def finish(self, sentence: str) -> str:
        sentence = " ".join(sentence.split()).replace(" .", ".").replace(" ?", "?")
        return sentence[:1].upper() + sentence[1:]


def contract_negations(sentence: str) -> str:
    if "not" not in sentence:
        return sentence
    return _NEGATION.sub(lambda match: _STEMS.get(match[1], match[1]) + "n't", sentence)


def contract_auxiliaries(sentence: str) -> str:
    return _AUXILIARY.sub(lambda match: match[1] + _ENDINGS[match[2].lower()], sentence)


def _with_s(word: str) -> str:
    if _CONSONANT_Y.fullmatch(word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
