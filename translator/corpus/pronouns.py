"""The starter's "because it was too ..." sentences, generated from corpora/starter/pronouns.toml."""

import tomllib
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from translator.corpus.pairs import CORPORA, Span


class PronounSentence(NamedTuple):
    """Each field has an item for English, French and Chinese."""

    texts: tuple[str, ...]
    spans: tuple[tuple[Span, Span] | None, ...]  # of the pronoun, and of the noun that it means


def pronoun_sentences() -> dict[str, list[PronounSentence]]:
    """The three splits. No choice of words is drawn twice, so a held-out sentence is really new."""
    grammar = tomllib.loads((CORPORA / "starter" / "pronouns.toml").read_text("utf-8"))
    sentences = _sentences(grammar, Random(grammar["seed"]))
    return {split: [next(sentences) for _ in range(grammar[split])] for split in ("train", "valid", "test")}


def _sentences(grammar: dict[str, Any], rng: Random) -> Iterator[PronounSentence]:
    def pick(entries: list[str]) -> list[str]:
        return rng.choice(entries).split("|")

    words, scenes, drawn = grammar["words"], grammar["scenes"], set()
    while True:
        [scene] = rng.choices(scenes, [scene["weight"] for scene in scenes])
        subject, thing, meant = (
            pick(words["creatures"]),
            pick(words[scene["objects"]]),
            rng.choice(["first", "second"]),
        )
        adjective, templates = pick(words[scene[meant]]), pick(grammar["templates"])
        where, when = (pick(grammar[name]) if rng.random() < 0.15 else [""] * 3 for name in ("where", "when"))
        key = subject[0], thing[0], adjective[0], where[0], when[0] * ("{when}" in templates[0])
        # With two nouns of one gender, the French pronoun is the same whichever is meant, which teaches little.
        uninformative = subject[2] == thing[2] and rng.random() < 0.7
        if key in drawn or uninformative or set(grammar["never_together"]) <= set(key):
            continue
        drawn.add(key)
        noun, verb = subject if meant == "first" else thing, scene["verb"].split("|")
        feminine = noun[2] == "f"
        slots = (
            dict(s=f"The {subject[0]}", o=f"the {thing[0]}", it="it", a=adjective[0], v=verb[0]),
            dict(
                s=_le(subject).capitalize(),
                o=_le(thing),
                it=("il", "elle")[feminine],
                a=adjective[1 + feminine],
                v=verb[1],
            ),
            # Chinese says 它 of a creature, and otherwise repeats the noun.
            dict(
                s=subject[3], o=thing[3], it="它" if meant == "first" else thing[3], a=adjective[3], v=verb[3]
            ),
        )
        texts = [
            templates[i].format(**slots[i], participle=verb[2], where=where[i], when=when[i])
            for i in range(3)
        ]
        spans = _spans(texts[0], " it", noun[0]), _spans(texts[1], "'" + slots[1]["it"], noun[1])
        yield PronounSentence(tuple(texts), (*spans, _spans(texts[2], "为它", noun[3])))


def _le(noun: list[str]) -> str:
    """The French noun with its article."""
    return ("l'" if noun[1][0] in "aeéiou" else "la " if noun[2] == "f" else "le ") + noun[1]


def _spans(text: str, pronoun: str, noun: str) -> tuple[Span, Span] | None:
    """`pronoun` comes with the character before it, which tells it from the same letters inside a word."""
    if (at := text.rfind(pronoun)) < 0:
        return None
    start = text.rindex(noun, 0, at)
    return (at + 1, at + len(pronoun)), (start, start + len(noun))
