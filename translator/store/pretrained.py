"""Read T5, Flan-T5 and Marian checkpoints into our Transformer: a config, new names, and a tokenizer."""

import json
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from translator.code import OURS, Code, edits
from translator.errors import TranslatorError
from translator.model.config import Config
from translator.store.checkpoint import Checkpoint, Misfit, Weights, assemble
from translator.store.metadata import Metadata
from translator.text.languages import closest_language
from translator.text.tokenizer import Tokenizer, Vocabulary

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
VOCABULARY_FILES = ("spiece.model", "source.spm", "tokenizer.json")  # the first that a model has is read
MARIAN_FILES = ("target.spm", "vocab.json", "target_vocab.json", "tokenizer_config.json")
FILES = ("config.json", *VOCABULARY_FILES, *MARIAN_FILES, *WEIGHT_FILES)
ACTIVATIONS: dict[str, Any] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "swish": "silu",
    "silu": "silu",
}
_POINTER = b"version https://git-lfs"

Parts = tuple[Config, Tokenizer, Metadata]

# Applied in order to each of a checkpoint's names. A name that becomes "" is of no use to us.
RENAMES = {
    "t5": [
        (r"^.*EncDecAttention\.relative_attention_bias.*", ""),
        (r"block\.0\.layer\.0\.SelfAttention\.relative_attention_bias", "relative.table"),
        *((rf"layer\.{n}\.layer_norm", f"add_norm_{n + 1}.norm") for n in range(3)),
        (r"layer\.0\.SelfAttention\.", "self_attention.w_"),
        (r"layer\.1\.EncDecAttention\.", "cross_attention.w_"),
        (r"layer\.\d\.DenseReluDense\.wi_1", "feed_forward.gate"),
        (r"layer\.\d\.DenseReluDense\.wi(_0)?", "feed_forward.w_1"),
        (r"layer\.\d\.DenseReluDense\.wo", "feed_forward.w_2"),
        (r"block", "layers"),
        (r"final_layer_norm", "norm"),
    ],
    "marian": [
        (r"^.*embed_positions.*", ""),  # sinusoids, which we compute
        (r"^model\.", ""),
        (r"self_attn_layer_norm", "add_norm_1.norm"),
        (r"encoder_attn_layer_norm", "add_norm_2.norm"),
        (r"^(encoder.*)final_layer_norm", r"\1add_norm_2.norm"),
        (r"final_layer_norm", "add_norm_3.norm"),
        (r"self_attn", "self_attention"),
        (r"encoder_attn", "cross_attention"),
        (r"\b([qkvo])(ut)?_proj", r"w_\1"),
        (r"fc(\d)", r"feed_forward.w_\1"),
        (r"final_logits_bias", "output_bias"),
    ],
}


def read(folder: Path, name: str, code: Code = OURS) -> Checkpoint:
    config, tokenizer, metadata = read_parts(folder, name)
    with _explained(folder):
        raw = read_config(folder, name)
        family = raw["model_type"]
        weights = _rename(_read_weights(folder), family, config)
        if family == "marian" and raw.get("tie_word_embeddings", True):
            weights.pop("output", None)  # some opus-mt files hold an lm_head that was never trained
        try:
            transformer = assemble(replace(config, tied_output="output" not in weights), weights, code)
        except Misfit as error:
            if not edits(code, search_too=False):
                raise
            raise TranslatorError(
                f"The weights of {name} and your code differ in {error}. Leave out --code, or undo the edit."
            ) from error
    parameters = sum(weight.numel() for weight in transformer.parameters())
    metadata = replace(metadata, pretrained=family, size=family, parameters=parameters)
    return Checkpoint(name, transformer, tokenizer, metadata)


def read_parts(folder: Path, name: str) -> Parts:
    """All but the weights, so that a model can be refused before they are downloaded."""
    with _explained(folder):
        raw = read_config(folder, name)
        return (_t5 if raw["model_type"] == "t5" else _marian)(folder, raw, name)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        try:
            yield
        except Exception:
            _refuse_pointers(folder)
            raise
    except FileNotFoundError as error:
        missing = Path(error.filename or WEIGHT_FILES[0]).name
        raise TranslatorError(f"{folder} lacks {missing}. Copy or download the whole model again.") from error
    except pickle.UnpicklingError as error:
        raise TranslatorError(
            f"The weights in {folder} hold more than tensors, and opening them could run code. "
            "Use a copy of the model that has model.safetensors."
        ) from error
    except (OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise TranslatorError(
            f"The checkpoint in {folder} is damaged, or a variant that translator does not know "
            f"({str(error).partition(chr(10))[0]}). Copy or download the model again."
        ) from error


def _refuse_pointers(folder: Path) -> None:
    """A clone made without Git LFS has a few lines of text in place of each large file."""
    for name in FILES:
        path = folder / name
        if path.is_file() and path.stat().st_size < 1024 and path.read_bytes().startswith(_POINTER):
            raise TranslatorError(
                f"{path} is a Git LFS pointer, not the file itself. Install Git LFS and run "
                "'git lfs pull' in that folder, or give --model the model's Hugging Face id."
            )


def read_config(folder: Path, name: str) -> dict[str, Any]:
    raw = _json(folder / "config.json")
    if raw.get("model_type") not in RENAMES:
        raise TranslatorError(
            f"{name} has the architecture '{raw.get('model_type', 'unknown')}', and translator reads only T5, "
            "Flan-T5 and Marian. Try --model t5-small --to de, or a Helsinki-NLP/opus-mt model."
        )
    if (raw["model_type"], raw.get("vocab_size"), raw.get("pad_token_id")) == ("t5", 256_000, 1):
        raise _madlad(name)
    return raw


def _madlad(name: str) -> TranslatorError:
    return TranslatorError(
        f"{name} is a MADLAD model. It expects prompts like <2de>, which translator does not write. "
        "Try --model t5-small --to de, or a Helsinki-NLP/opus-mt model."
    )


def t5_prefix(tokenizer: Tokenizer, source: str, target: str) -> list[int]:
    """The words that ask T5 for a translation between two languages, given by their English names."""
    return tokenizer.source.encode([f"translate {source} to {target}:"])[0]


def _t5(folder: Path, raw: dict[str, Any], name: str) -> Parts:
    kind = raw.get("feed_forward_proj", "relu")
    tied = raw.get("tie_word_embeddings", True)
    pad = raw.get("pad_token_id", 0)
    start = raw.get("decoder_start_token_id")
    end = raw.get("eos_token_id", 1)
    config = Config(
        vocab_size=raw["vocab_size"],
        encoder_layers=raw["num_layers"],
        decoder_layers=raw.get("num_decoder_layers") or raw["num_layers"],
        d_model=raw["d_model"],
        heads=raw["num_heads"],
        d_k=raw["d_kv"],
        d_ff=raw["d_ff"],
        norm="rms",
        norm_eps=raw.get("layer_norm_epsilon", 1e-6),
        norm_first=True,
        positions="relative",
        activation=ACTIVATIONS["gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")],
        bias=False,
        gated=kind.startswith("gated-"),
        score="dot",
        scale_embeddings=False,
        scale_output=raw.get("scale_decoder_outputs", tied),  # transformers 5 saves it under this name
        relative_buckets=raw.get("relative_attention_num_buckets", 32),
        relative_distance=raw.get("relative_attention_max_distance", 128),
        pad_id=pad,
        start_id=pad if start is None else start,
        end_id=end[0] if isinstance(end, list) else end,
    )
    vocabulary = _t5_vocabulary(folder)
    if "<2de>" in map(vocabulary.name, range(len(vocabulary))):
        raise _madlad(name)
    tokenizer = Tokenizer(vocabulary, vocabulary)
    targets = {
        match[1]: vocabulary.encode([task["prefix"]])[0]
        for key, task in (raw.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_en_to_(\w+)", key))
    }
    taught = {"de": "German", "fr": "French", "ro": "Romanian"}  # for a config that lists no tasks
    targets = targets or {code: t5_prefix(tokenizer, "English", word) for code, word in taught.items()}
    return config, tokenizer, Metadata("en", targets)


def _t5_vocabulary(folder: Path) -> Vocabulary:
    if (folder / "spiece.model").exists():
        return Vocabulary((folder / "spiece.model").read_bytes())
    from translator.store.tokenizer_json import to_sentencepiece

    return Vocabulary(to_sentencepiece(_json(folder / "tokenizer.json")))


def _marian(folder: Path, raw: dict[str, Any], name: str) -> Parts:
    shared = raw.get("share_encoder_decoder_embeddings", True)
    config = Config(
        vocab_size=raw["vocab_size"],
        encoder_layers=raw["encoder_layers"],
        decoder_layers=raw["decoder_layers"],
        d_model=raw["d_model"],
        heads=raw["encoder_attention_heads"],
        d_k=raw["d_model"] // raw["encoder_attention_heads"],
        d_ff=raw["encoder_ffn_dim"],
        positions="sinusoid_halves",
        activation=ACTIVATIONS[raw.get("activation_function", "gelu")],
        scale_embeddings=raw.get("scale_embedding", False),
        output_bias=True,
        target_vocab_size=None if shared else raw["decoder_vocab_size"],
        pad_id=raw["pad_token_id"],
        start_id=raw["decoder_start_token_id"],
        end_id=raw["eos_token_id"],
    )
    if raw["decoder_attention_heads"] != config.heads:
        raise ValueError("its encoder and decoder differ in heads")
    about = _json(path) if (path := folder / "tokenizer_config.json").exists() else {}
    numbering = _json(folder / "vocab.json")
    target_numbering = _json(folder / "target_vocab.json") if about.get("separate_vocabs") else numbering
    tokenizer = Tokenizer(
        Vocabulary((folder / "source.spm").read_bytes(), numbering),
        Vocabulary((folder / "target.spm").read_bytes(), target_numbering),
    )
    words = Path(name).name.partition("opus-mt-")[2].split("-")
    named = words[-2:] if len(words) > 1 else ["und", "und"]
    tags = {key[2:-2]: [number] for key, number in numbering.items() if re.fullmatch(r">>\w+<<", key)}
    source, target = about.get("source_lang") or named[0], about.get("target_lang") or named[1]
    # opus-mt-en-zh has a tag for each variety of Chinese, but its name says which language is meant.
    default = closest_language(named[1], tags) or closest_language(target, tags)
    return config, tokenizer, Metadata(source, tags or {target: []}, default_target=default)


def _json(path: Path) -> dict[str, Any]:
    if not isinstance(value := json.loads(path.read_bytes()), dict):
        raise ValueError(f"{path.name} holds no JSON object")
    return value


def _read_weights(folder: Path) -> Weights:
    safe, pickled = (folder / name for name in WEIGHT_FILES)
    if pickled.exists() and not safe.exists():
        return torch.load(pickled, map_location="cpu", weights_only=True)
    return safetensors.torch.load_file(safe)


def _rename(theirs: Weights, family: str, config: Config) -> Weights:
    ours = {}
    for name, weight in theirs.items():
        for pattern, replacement in RENAMES[family]:
            name = re.sub(pattern, replacement, name)
        ours[name] = weight
    ours.pop("", None)
    # A file may store a tied matrix once, under any of its names, or repeat it under each.
    shared, source, target, output = (
        ours.pop(f"{name}.weight", None)
        for name in ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")
    )

    def first(*tables: torch.Tensor | None) -> torch.Tensor:
        for table in tables:
            if table is not None:
                return table
        raise ValueError("it has no embedding")

    ours["embedding"] = first(shared, source, target, output)
    if config.target_vocab_size:
        ours["target_embedding"] = first(target, output)
    # transformers 5 rewrites tie_word_embeddings in the config, so only the weights show whether they are tied.
    if output is not None and not output.equal(ours.get("target_embedding", ours["embedding"])):
        ours["output"] = output
    if config.output_bias:
        ours["output_bias"] = ours["output_bias"].flatten()
    return ours
