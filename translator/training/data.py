"""A run's data: its sentence pairs, turned into piece ids."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from translator.corpus import Corpus, Drop, Pair
from translator.corpus.pairs import Span
from translator.corpus.pronouns.lexicon import Noun, english_nouns
from translator.corpus.starter import EXAMPLES, starter_drills
from translator.errors import TranslatorError
from translator.fast.packing import Ints
from translator.store.checkpoint import Checkpoint
from translator.store.hashes import trigrams
from translator.text.segmentation import word_splitter
from translator.text.tokenizer import Piece
from translator.training import Note, Report
from translator.training.reading import VALID_PAIRS

MAX_PIECES = 256
SHORT = 8  # source pieces, with the full stop and the end
# The roles of the source pieces that guide a head, as bits. In "it is raining", "it" has both.
# The remark is what is said of the pronoun, such as "was too tired". It ends with its clause.
PRONOUN, REFERENT, REMARK = 1, 2, 4
# From English into French, a pronoun also has two of these, which are its noun's in French.
MASCULINE, FEMININE, SINGULAR, PLURAL = 8, 16, 32, 64
_CLAUSE_END = re.compile("[,.，。]|$")


@dataclass(frozen=True)
class Examples:
    """Sentence pairs as piece ids, in flat arrays: a million pairs as lists would fill a gigabyte.

    A drill is a source with roles and no target. It trains the guided head alone, at a third of a pair's cost.
    """

    ids: Ints  # every sentence, one after another, each with the end id
    roles: Ints  # one for each of `ids`
    starts: Ints  # (pairs, 2): where each pair's source and target begin in `ids`
    lengths: Ints  # (pairs, 2)
    too_long: list[int]  # the indices, among the given pairs, of those that were left out
    unspellable: int  # pairs with a character that the vocabulary has no piece for

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def pair_count(self) -> int:
        """Without drills, and counting a repeated pair once."""
        return len(np.unique(self.starts[self.lengths[:, 1] > 0, 0]))

    def target_trigrams(self, end_id: int) -> NDArray[np.int64]:
        places = zip(self.starts[:, 1].tolist(), self.lengths[:, 1].tolist(), strict=True)
        targets = np.concatenate([self.ids[start : start + length] for start, length in places])
        return np.unique(trigrams(targets, end_id))

    def with_short_pairs_twice(self) -> "Examples":
        """Short sentences cost the least, and are what a newcomer types."""
        short = np.flatnonzero((self.lengths[:, 0] <= SHORT) & (self.lengths[:, 1] > 0))
        rows = np.concatenate([np.arange(len(self)), short])
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])


@dataclass(frozen=True)
class TrainingData:
    examples: Examples
    valid: list[Pair]
    valid_examples: Examples | None
    sample: str  # the sentence whose translation is shown during the run
    guides: bool  # whether the examples have roles to guide a head with


def fingerprints(corpus: Corpus, valid: Sequence[Pair]) -> dict[str, str]:
    """Checksums of the pairs, by the flag that gives them. A resumed run must have the same ones."""

    def digest(pairs: Sequence[Pair]) -> str:
        hasher = hashlib.sha256()
        for source, target in pairs:
            hasher.update(f"{source}\t{target}\n".encode())
        return hasher.hexdigest()

    return {"--corpus": digest(corpus.pairs), "--valid": digest(valid)}


def prepare_data(
    corpus: Corpus, valid: list[Pair], checkpoint: Checkpoint, init: str | None, report: Report
) -> TrainingData:
    """Encode the pairs for this model. `init` names the model that is being fine-tuned, if any."""
    referents = corpus.referents if checkpoint.metadata.guided and not init else {}
    drills = starter_drills(corpus.source_language) if referents else {}
    examples = encode(corpus.pairs, checkpoint, referents | drills, list(drills))
    too_long = f"a side has more than {MAX_PIECES} pieces"
    if not examples:
        raise TranslatorError(
            f"No pair is left to train on: in each, {too_long}. Split the text into sentences."
        )
    if examples.too_long:
        first = min(corpus.lines[i] for i in examples.too_long)
        report(Note(Drop(len(examples.too_long), first).describe(too_long), warning=True))
    if init and examples.unspellable:
        text = (
            f"The tokenizer of {init} can't spell {examples.unspellable:,} of the {len(examples):,} pairs: "
            "it has no piece for some of their characters. If that is many, start from a model of these "
            "languages, or leave out --init."
        )
        report(Note(text, warning=True))
    if corpus.referents and not init:  # Only the starter corpus has referents.
        examples = examples.with_short_pairs_twice()

    # A large model translates slowly, so it is validated on fewer pairs.
    count = VALID_PAIRS if checkpoint.metadata.parameters < 20e6 else 200
    valid = [valid[i * len(valid) // count] for i in range(count)] if len(valid) > count else valid
    valid_examples = encode(valid, checkpoint, {}) if valid else None
    if valid_examples is not None and valid_examples.too_long:
        report(Note(f"Left out {len(valid_examples.too_long):,} validation pairs: {too_long}.", warning=True))
        valid = [pair for i, pair in enumerate(valid) if i not in valid_examples.too_long]
    if init and not valid:
        raise TranslatorError("Fine-tuning needs a pair to validate on. Give more pairs, or --valid.")
    shown = min((source for source, _ in (valid or corpus.pairs)[:50]), key=lambda text: abs(len(text) - 45))
    return TrainingData(
        examples,
        valid,
        valid_examples,
        EXAMPLES[corpus.source_language] if corpus.referents else shown,
        bool(referents),
    )


def encode(
    pairs: Sequence[Pair],
    checkpoint: Checkpoint,
    referents: Mapping[str, tuple[Span, Span]],
    drills: Sequence[str] = (),
) -> Examples:
    tokenizer, metadata, end = checkpoint.tokenizer, checkpoint.metadata, checkpoint.transformer.config.end_id
    prefix = metadata.targets[metadata.target(None)]
    ids, too_long, unspellable, marks = [], [], 0, []
    lengths: list[int] = []
    split = word_splitter(metadata.target(None))
    nouns = english_nouns() if referents and metadata.target(None) == "fr" else {}
    hidden = tokenizer.copier.hide_in_pairs(pairs, split) if tokenizer.copier else iter(pairs)
    hidden = chain(hidden, ((text, "") for text in drills))
    for first in range(0, len(pairs) + len(drills), 10_000):
        texts, references = zip(*islice(hidden, 10_000), strict=True)
        rows = []
        for i, (source, target) in enumerate(
            zip(tokenizer.encode_hidden(texts), tokenizer.target.encode(references), strict=True)
        ):
            if max(len(source), len(target)) > MAX_PIECES:
                too_long.append(first + i)
                continue
            unspellable += not (tokenizer.source.spells(source) and tokenizer.target.spells(target))
            if spans := referents.get(texts[i]):
                pieces = tokenizer.source.pieces(texts[i], fold=tokenizer.fold)
                marks += [(len(lengths), *mark) for mark in _roles(texts[i], pieces, *spans, nouns)]
            rows += [prefix + source + [end], target + [end] if first + i < len(pairs) else []]
            lengths += map(len, rows[-2:])
        ids.append(np.fromiter(chain.from_iterable(rows), np.int32))
    sizes = np.array(lengths, np.int64)
    starts, roles = sizes.cumsum() - sizes, np.zeros(sizes.sum(), np.int8)
    for sentence, position, role in marks:
        roles[starts[sentence] + position] |= role
    return Examples(
        np.concatenate(ids), roles, starts.reshape(-1, 2), sizes.reshape(-1, 2), too_long, unspellable
    )


def _roles(
    text: str, pieces: Sequence[Piece], pronoun: Span, referent: Span, nouns: Mapping[str, Noun]
) -> Iterator[tuple[int, int]]:
    """The position and the role of each piece of `text` that has one."""
    remark = pronoun[1], next(_CLAUSE_END.finditer(text, pronoun[1])).start()
    noun = nouns.get(text[slice(*referent)].lower())
    form = (FEMININE if noun.feminine else MASCULINE) | (PLURAL if noun.plural else SINGULAR) if noun else 0
    for role, (start, end) in ((PRONOUN | form, pronoun), (REFERENT, referent), (REMARK, remark)):
        yield from ((n, role) for n, piece in enumerate(pieces) if start < piece.end and piece.start < end)
