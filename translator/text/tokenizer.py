"""Text to piece ids and back, with SentencePiece."""

import io
import json
import random
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sentencepiece

from translator.text import copying
from translator.text.copying import CopiedSpan, Copier

SAMPLE = 200_000  # sentences; more would slow learning the vocabulary and hardly change it
GAP = "\ufffd"  # is printed for the unknown piece, which T5 writes when it needs a letter such as "Ö"
Splitter = Callable[[str], list[str]]  # cuts a text into words, where spaces do not


class Piece(NamedTuple):
    id: int
    text: str  # as the vocabulary spells it; "▁" marks the start of a word
    start: int  # its place in the sentence, in characters
    end: int
    known: bool  # false for the unknown piece and for raw bytes


class Vocabulary:
    """One SentencePiece model. Marian numbers the pieces its own way, which `numbering` gives."""

    def __init__(self, proto: bytes, numbering: Mapping[str, int] | None = None) -> None:
        self.proto, self.numbering = proto, numbering
        self._spm = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self._names = {number: name for name, number in (numbering or {}).items()}
        self.unknown_id: int = numbering["<unk>"] if numbering else self._spm.unk_id()

    @classmethod
    def learn(cls, texts: Sequence[str], merges: int, split: Splitter | None = None) -> "Vocabulary":
        """Every character of `texts`, and up to `merges` longer pieces, none of which spans two words."""
        texts = [text[:1000] for text in random.Random(0).sample(texts, min(len(texts), SAMPLE))]
        texts, proto = ["\x1f".join(split(text)) if split else text for text in texts], io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=proto,
            model_type="bpe",
            # 4 special ids, "▁" and the 256 bytes come on top of the characters and merges.
            vocab_size=5 + 256 + len(copying.PLACEHOLDERS) + len(set("".join(texts))) + merges,
            user_defined_symbols=copying.PLACEHOLDERS,
            pretokenization_delimiter="\x1f" if split else "",
            split_by_unicode_script=not split,  # or else no piece could have both a letter and an apostrophe
            hard_vocab_limit=False,  # a small corpus runs out of things to merge
            character_coverage=1.0,
            # These three make the round trip exact. The default would turn "，" into ",".
            byte_fallback=True,
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            pad_id=0,
            bos_id=1,
            eos_id=2,
            unk_id=3,
            num_threads=2,
            minloglevel=2,
        )
        return cls(proto.getvalue())

    def __len__(self) -> int:
        return len(self.numbering or self._spm)

    def name(self, piece_id: int) -> str:
        if self.numbering:
            return self._names.get(piece_id, "<unk>")
        return self._spm.id_to_piece(piece_id) if piece_id < len(self) else "<unk>"  # T5 has spare rows

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        if not self.numbering:
            return self._spm.encode(list(texts))
        split = self._spm.encode(list(texts), out_type=str)
        return [[self.numbering.get(name, self.unknown_id) for name in names] for names in split]

    def decode(self, ids: Sequence[int]) -> str:
        names = [GAP if name == "<unk>" else name for name in map(self.name, ids)]
        if self.numbering:  # a joint numbering has pieces that this side's SentencePiece model lacks
            return "".join(names).replace("▁", " ").removeprefix(" ")
        return self._spm.decode_pieces(names) if names else ""

    def spells(self, ids: Sequence[int]) -> bool:
        """Whether `ids` are whole pieces, with no unknown one and no raw bytes."""
        return self._unknown_and_bytes.isdisjoint(ids)

    @cached_property
    def _unknown_and_bytes(self) -> set[int]:
        bytes_ = () if self.numbering else filter(self._spm.is_byte, range(len(self)))
        return {self.unknown_id, *bytes_}

    def pieces(self, text: str, copies: Sequence[CopiedSpan] = (), fold: bool = False) -> list[Piece]:
        """The pieces of `text`, with their places in it. Each of `copies` is one piece, its placeholder."""
        hidden = copying.hide(text, copies)
        split = self._spm.encode(_folded(hidden) if fold else hidden, return_type="offset_mapping")
        found, waiting, shift = [], list(copies), 0
        for piece_id, name, span in zip(split["ids"], split["pieces"], split["offsets"], strict=True):
            is_byte = self._spm.is_byte(piece_id)
            if self.numbering:
                piece_id = self.numbering.get(name, self.unknown_id)
            start = span[0] + shift
            if waiting and name == waiting[0].placeholder:
                shift += len(waiting.pop(0).text) - len(name)
            known = piece_id != self.unknown_id and not is_byte
            found.append(Piece(piece_id, name, start, span[1] + shift, known))
        return found


@dataclass(frozen=True)
class Tokenizer:
    source: Vocabulary
    target: Vocabulary  # the same object where the languages share one
    fold: bool = False  # read the source in lower case, so that "the" and "The" are one piece
    copier: Copier | None = None  # None if the model has not learnt to copy by placeholders

    @classmethod
    def learn(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        merges: int,
        fold: bool,
        joint: bool = False,
        splits: Sequence[Splitter | None] = (None, None),
        source_merges: int | None = None,  # if the source is to have another number than the target
    ) -> "Tokenizer":
        """A vocabulary for each side, or with `joint`, one that is twice as large for both."""
        sources = [_folded(text) for text in sources] if fold else sources
        if joint:
            both = Vocabulary.learn([*sources, *targets], 2 * merges, splits[0] or splits[1])
            return cls(both, both, fold)
        source = Vocabulary.learn(sources, source_merges or merges, splits[0])
        return cls(source, Vocabulary.learn(targets, merges, splits[1]), fold)

    @property
    def copies(self) -> bool:
        """Whether the model copies any word that it does not know."""
        return self.copier is not None and "word" in self.copier.kinds

    def find_copies(self, source: str) -> list[CopiedSpan]:
        return self.copier.find(source) if self.copier else []

    def encode_sources(self, texts: Sequence[str]) -> list[list[int]]:
        return self.encode_hidden([copying.hide(text, self.find_copies(text)) for text in texts])

    def encode_hidden(self, sources: Sequence[str]) -> list[list[int]]:
        """Encode sources whose placeholders are in place already."""
        return self.source.encode([_folded(text) for text in sources] if self.fold else sources)

    def source_pieces(self, text: str) -> list[Piece]:
        return self.source.pieces(text, self.find_copies(text), self.fold)

    def target_pieces(self, text: str, source: str) -> list[Piece]:
        return self.target.pieces(text, copying.locate(self.find_copies(source), text))

    def decode(self, ids: Sequence[int], source: str) -> str:
        """The text of a translation of `source`, with what it copies put back."""
        text = self.target.decode(ids)
        return copying.restore(text, self.find_copies(source)) if self.copier else text

    def to_files(self) -> dict[str, bytes]:
        files = {}
        for side, vocabulary in (("source", self.source), ("target", self.target)):
            if side == "source" or vocabulary is not self.source:
                files[f"{side}.spm"] = vocabulary.proto
                if vocabulary.numbering:
                    files[f"{side}.json"] = json.dumps(vocabulary.numbering).encode()
        return files | ({"copying.json": self.copier.to_json()} if self.copier else {})

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], fold: bool = False) -> "Tokenizer":
        sides = [
            Vocabulary(files[f"{side}.spm"], json.loads(files.get(f"{side}.json", b"null")))
            for side in ("source", "target")
            if f"{side}.spm" in files
        ]
        copier = Copier.from_json(files["copying.json"]) if "copying.json" in files else None
        return cls(sides[0], sides[-1], fold, copier)


def tidy(text: str) -> str:
    """A sentence as corpora hold it: composed accents, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _folded(text: str) -> str:
    """Lower case in which every character keeps its place. "İ" would otherwise become two characters."""
    return text.replace("İ", "I").lower().replace("’", "'")
