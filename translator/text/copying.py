"""Names, numbers and unknown words, which a model copies without reading them (after Luong et al., 2015).

The model reads "My name is <name1>." and writes "Je m'appelle <name1>.", and the name is then put back.
So all that it has to learn is where each placeholder goes.
"""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

from translator.text.languages import UNSPACED
from translator.text.literals import rewrites_numbers

SLOTS = 3  # placeholders of each kind; a sentence that needs more uses them again, in order
PLACEHOLDERS = [f"<{kind}{slot}>" for kind in ("name", "number", "word") for slot in range(1, SLOTS + 1)]
COMMON = {"name": 8, "number": 40}  # with this many examples, a name or a number is learnt as a word is
ENOUGH = 20  # examples of a kind of placeholder, for a model to learn its use
PRACTICE = 0.06  # the share of training pairs in which a known word is hidden, as if it were unknown
SAMPLE = 50_000  # pairs in which to look for words that translate each other

_PLACEHOLDER = re.compile("|".join(PLACEHOLDERS))
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"  # \w leaves out vowel signs
_TOKEN = re.compile(rf"[$€£¥]?{_LETTER}+(?:(?<=\d)[.,:/-]\d{_LETTER}*)*(?:(?<=\d)[%€$£])?")


class CopiedSpan(NamedTuple):
    start: int  # its place in the source, in characters
    end: int
    text: str
    placeholder: str


@dataclass(frozen=True)
class Copier:
    known: frozenset[int]  # checksums of the words that the model learnt, and of their stems
    kinds: dict[str, str]  # for each kind of token that is copied, the kind of placeholder that stands for it
    rewrites_numbers: bool = False  # as a model of sums does; its numbers are then left as it writes them

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], earlier: "Copier | None" = None) -> "Copier":
        """Decide what to copy: the rare names and numbers that the translations repeat, and every new word."""
        times, repeated = Counter[str](), Counter[str]()
        for source, target in pairs:
            times.update(tokens := _TOKEN.findall(source))
            repeated.update(token for token in tokens if token in target)
        rare = [token for token, count in times.items() if count < COMMON.get(_kind(token), 0)]
        rare = [token for token in rare if token == token.lower() or token.lower() not in times]
        copied = {token for token in rare if 2 * repeated[token] > times[token]}
        learnt = {token.lower() for token in times.keys() - copied}
        known = frozenset(map(_checksum, [*learnt, *(stem for word in learnt for stem in _stems(word))]))
        if earlier:
            return cls(known | earlier.known, earlier.kinds, rewrites_numbers(pairs))

        # Where most words are new, as in a list of words, copying them would leave nothing to translate.
        few_new_words = sum(count == 1 for count in times.values()) < 0.2 * times.total()
        learns_to_copy = few_new_words and len(pairs) * PRACTICE >= ENOUGH
        kinds = {"word": "word", "name": "word", "number": "word"} if learns_to_copy else {}
        for kind in COMMON:
            examples = sum(times[token] for token in rare if _kind(token) == kind)
            copies = sum(times[token] for token in copied if _kind(token) == kind)
            if copies >= ENOUGH and (kind == "name" or 2 * copies > examples):
                kinds[kind] = kind
            elif kind == "number" and examples >= ENOUGH > copies / 2:  # this corpus rewrites its numbers
                kinds.pop(kind, None)
        return cls(known, kinds, rewrites_numbers(pairs))

    def find(self, source: str, first_slot: int = 0) -> list[CopiedSpan]:
        """What to copy from `source`. Neighbouring words, such as a given name and a surname, are one copy."""
        spans: list[tuple[int, int, str]] = []
        for token in _TOKEN.finditer(source):
            if (kind := self.kinds.get(_kind(token[0]))) is None:
                continue
            start, end, before = spans[-1] if spans else (0, 0, None)
            follows = before == kind != "number" and source[end : token.start()] in (" ", "-")
            surname = follows and kind == "name" and len(token[0]) > 1  # even a known word, as in Anna Green
            if surname or not self.knows(token[0]):
                if follows:
                    spans[-1] = start, token.end(), kind
                else:
                    spans.append((*token.span(), kind))
        used, copies = Counter[str](), []
        for start, end, kind in spans:
            slot = (first_slot + used[kind]) % SLOTS + 1
            copies.append(CopiedSpan(start, end, source[start:end], f"<{kind}{slot}>"))
            used[kind] += 1
        return copies

    def knows(self, token: str) -> bool:
        """A new form of a known word counts as known, because the model can read it from its pieces."""
        forms = [token.lower(), *(_stems(token) if _kind(token) == "word" else ())]
        return not self.known.isdisjoint(map(_checksum, forms))

    def hide_in_pairs(
        self, pairs: Sequence[tuple[str, str]], split: Callable[[str], list[str]] | None = None
    ) -> Iterator[tuple[str, str]]:
        """The pairs as a model trains on them. `split` cuts a target into words, if spaces do not."""
        rng, lexicon = Random(0), _Lexicon(pairs, split or _TOKEN.findall) if "word" in self.kinds else None
        # Most sentences have nothing to copy, and this finds that out quickly.
        knows = cache(lambda stretch: all(map(self.knows, _TOKEN.findall(stretch))))
        for source, target in pairs:
            slot = rng.randrange(SLOTS)  # Starting at a random slot gives all slots the same practice.
            found = [] if all(map(knows, source.split())) else self.find(source, slot)
            copies = [copy for copy in found if copy.text in target]
            twins = locate(copies, target) if copies else []
            if (
                lexicon
                and not copies
                and rng.random() < PRACTICE
                and (words := lexicon.rarest(source, target))
            ):
                placeholder = f"<word{rng.randrange(SLOTS) + 1}>"
                copies = locate([CopiedSpan(0, 0, words[0], placeholder)], source)
                twins = locate([CopiedSpan(0, 0, words[1], placeholder)], target)
            hides = copies and len(copies) == len(twins)
            yield (hide(source, copies), hide(target, twins)) if hides else (source, target)

    def to_json(self) -> bytes:
        return json.dumps(vars(self) | {"known": sorted(self.known)}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Copier":
        fields = json.loads(data)
        kinds = fields["kinds"]
        # Release 0.1 recorded a corpus that rewrites its numbers only by copying words, but no numbers.
        rewrites = fields.get("rewrites_numbers", "word" in kinds and "number" not in kinds)
        return cls(frozenset(fields["known"]), kinds, rewrites)


def hide(text: str, copies: Sequence[CopiedSpan]) -> str:
    """`text` with a placeholder for each copy."""
    ends = [0, *(copy.end for copy in copies)]
    hidden = (text[end : copy.start] + copy.placeholder for end, copy in zip(ends, copies, strict=False))
    return "".join(hidden) + text[ends[-1] :]


def restore(translation: str, copies: Sequence[CopiedSpan]) -> str:
    """Undo `hide`, in the translation. A placeholder that comes round too often repeats its last text."""
    waiting = defaultdict(list)
    for copy in copies:
        waiting[copy.placeholder].append(copy.text)

    def text(match: re.Match[str]) -> str:
        texts = waiting[match[0]] or [""]
        return texts.pop(0) if len(texts) > 1 else texts[0]

    return _PLACEHOLDER.sub(text, translation)


def locate(copies: Iterable[CopiedSpan], translation: str) -> list[CopiedSpan]:
    """The same copies at their places in `translation`, in its order. One that it lacks is left out."""
    found: list[CopiedSpan] = []
    for copy in copies:
        at = translation.find(copy.text)
        while at >= 0 and not (
            _whole(translation, at, at + len(copy.text)) and all(c.start != at for c in found)
        ):
            at = translation.find(copy.text, at + 1)
        if at >= 0 and all(at + len(copy.text) <= other.start or other.end <= at for other in found):
            found.append(copy._replace(start=at, end=at + len(copy.text)))
    return sorted(found)


class _Lexicon:
    """Which words translate each other, judged by how often they come in the same pairs."""

    def __init__(self, pairs: Sequence[tuple[str, str]], split: Callable[[str], list[str]]) -> None:
        sources, targets = zip(*pairs[:: 1 + len(pairs) // SAMPLE], strict=True)
        self.split = split
        self.sources, self.targets = _places(sources, _TOKEN.findall), _places(targets, split)

    def rarest(self, source: str, target: str) -> tuple[str, str] | None:
        """The rarest source word whose translation is clear, and that translation."""
        words = [word for word in _TOKEN.findall(source) if len(self.sources[word]) >= 4]
        candidates = {word: self.targets[word] for word in self.split(target)}
        for word in sorted(words, key=lambda word: len(self.sources[word]))[:2]:
            ours = self.sources[word]
            dice = {
                candidate: 2 * len(ours & theirs) / (len(ours) + len(theirs))
                for candidate, theirs in candidates.items()
                if len(theirs) <= 3 * len(ours)  # A commoner word than that can't reach 0.5.
            }
            if dice and dice[best := max(dice, key=dice.__getitem__)] >= 0.5:
                return word, best
        return None


def _places(texts: Sequence[str], split: Callable[[str], list[str]]) -> dict[str, set[int]]:
    """For each word, the texts that hold it. `split` is slow, so it sees each stretch between spaces once."""
    stretches, places = defaultdict(list), defaultdict(set)
    for index, text in enumerate(texts):
        for stretch in text.split():
            stretches[stretch].append(index)
    for stretch, indices in stretches.items():
        for word in split(stretch):
            places[word].update(indices)
    return places


def _kind(token: str) -> str:
    if not token[0].isalpha():
        return "number"
    return "word" if token.isalpha() and not token[0].isupper() else "name"


def _stems(word: str) -> list[str]:
    """The word without up to two letters of its ending, as in "walk-" for "walked"."""
    if not word.isalpha():
        return []
    return [word[:length] + "-" for length in range(max(4, len(word) - 2), len(word) + 1)]


def _whole(text: str, start: int, end: int) -> bool:
    """Whether the span is not a part of a longer word or number."""
    return not any(a < start < b or a < end < b for a, b in (token.span() for token in _TOKEN.finditer(text)))


def _checksum(word: str) -> int:
    return zlib.crc32(word.encode())
