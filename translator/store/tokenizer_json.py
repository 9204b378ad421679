"""Rebuild a SentencePiece model from tokenizer.json, the only form in which transformers 5 saves T5's."""

from base64 import b64decode
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto


def to_sentencepiece(saved: dict[str, Any]) -> bytes:
    """The same pieces, scores and normalisation rules, so that a text gets the same ids."""
    model = saved["model"]
    if model["type"] != "Unigram" or model.get("byte_fallback"):
        raise ValueError("its tokenizer.json is not of T5's kind")
    proto, kinds = ModelProto(), ModelProto.SentencePiece
    for text, score in model["vocab"]:
        proto.pieces.add(piece=text, score=score)
    for token in sorted(saved["added_tokens"], key=lambda token: token["id"]):
        if token["id"] == len(proto.pieces):
            proto.pieces.add(piece=token["content"])
        # A control piece is never read from text, so a user's "</s>" can't end a sentence.
        proto.pieces[token["id"]].type = kinds.CONTROL if token["special"] else kinds.USER_DEFINED
    proto.pieces[model["unk_id"]].type = kinds.UNKNOWN
    # Only pretraining uses these pieces, and T5's own spiece.model leaves them out too.
    while proto.pieces[-1].piece.startswith("<extra_id_"):
        proto.pieces.pop()

    normalizer = saved.get("normalizer") or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if rules := step.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = b64decode(rules)
    return proto.SerializeToString()
