"""Rebuild a SentencePiece model from tokenizer.json, the only form in which transformers 5 saves T5's.

The model is a protocol buffer with the field numbers of sentencepiece_model.proto. It is written here directly,
because SentencePiece's generated classes work only with the very latest protobuf.
"""

import struct
from base64 import b64decode
from typing import Any

NORMAL, UNKNOWN, CONTROL, USER_DEFINED = 1, 2, 3, 4  # the kinds of pieces


def to_sentencepiece(saved: dict[str, Any]) -> bytes:
    """The same pieces, scores and normalisation rules, so that a text gets the same ids."""
    model = saved["model"]
    # Google's files name no type. Only a Unigram model has a list for its vocabulary.
    if not isinstance(model["vocab"], list) or model.get("byte_fallback"):
        raise ValueError("its tokenizer.json is not of T5's kind")
    pieces = {index: (text, score) for index, (text, score) in enumerate(model["vocab"])}
    kinds = {}
    for token in sorted(saved["added_tokens"], key=lambda token: token["id"]):
        pieces.setdefault(token["id"], (token["content"], 0.0))
        # A control piece is never read from text, so a user's "</s>" can't end a sentence.
        kinds[token["id"]] = CONTROL if token["special"] else USER_DEFINED
    kinds[model["unk_id"]] = UNKNOWN
    # Only pretraining uses these pieces, and T5's own spiece.model leaves them out too.
    while pieces[len(pieces) - 1][0].startswith("<extra_id_"):
        pieces.popitem()

    fields = []
    for index, (text, score) in pieces.items():
        # A piece has its text in field 1, its score in field 2 (tag 0x15) and its kind in field 3 (tag 0x18).
        score_and_kind = struct.pack("<BfBB", 0x15, score, 0x18, kinds.get(index, NORMAL))
        fields.append(_field(1, _field(1, text.encode()) + score_and_kind))
    normalizer = saved.get("normalizer") or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if rules := step.get("precompiled_charsmap"):
            fields.append(_field(3, _field(2, b64decode(rules))))
    return b"".join(fields)


def _field(number: int, data: bytes) -> bytes:
    """A field's tag, its length in groups of seven bits, and its data."""
    head, length = [number << 3 | 2], len(data)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + data
