"""What `model.json` must look like. A folder may come from anywhere, so nothing in it is taken on trust."""

from typing import Annotated, Any, Literal, TypedDict

import msgspec

from translator.model.config import Config
from translator.store import format_1
from translator.store.metadata import Metadata

FILE_NAME = r"[a-z]+-[0-9a-f]{16}\.(safetensors|spm|json)"


class _Run(TypedDict, total=False):
    """Translating needs nothing inside these. They are checked when `models` or --resume reads them."""

    options: dict[str, Any]
    hyperparameters: dict[str, Any]
    log: dict[str, Any]
    fingerprints: dict[str, str]


class _Manifest(msgspec.Struct, kw_only=True):
    format: Literal[1, 2, 3]
    metadata: Metadata = msgspec.field(name="card")
    config: Config
    fold: bool
    run: _Run
    files: dict[str, Annotated[str, msgspec.Meta(pattern=rf"\A{FILE_NAME}\Z")]]

    def __post_init__(self) -> None:
        metadata, config = self.metadata, self.config
        if not metadata.targets:
            raise ValueError("it names no target language")
        prefixes = metadata.targets.values()
        if not all(0 <= piece < config.vocab_size for prefix in prefixes for piece in prefix):
            raise ValueError("it asks for a language with a piece that the vocabulary lacks")
        if metadata.guided is not None:
            layer, head = metadata.guided
            if not (1 <= layer <= config.encoder_layers and 1 <= head <= config.heads):
                raise ValueError("it calls a head guided that the model does not have")


def validated(manifest: dict[str, Any]) -> dict[str, Any]:
    """`manifest` in the shape of today's format, with its "card" read as `metadata`.

    Raises ValueError, with the place of the first fault.
    """
    try:
        manifest = format_1.upgrade(manifest) if manifest.get("format") == 1 else manifest
        if manifest["format"] == 2:  # It has a list of words for a warning that no longer exists.
            manifest["card"].pop("common_words", None)
        msgspec.convert(manifest, _Manifest)
        # msgspec passes over a field that it does not know, which could change what the model computes.
        manifest["metadata"], _ = Metadata(**manifest.pop("card")), Config(**manifest["config"])
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from error
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from error
    return manifest
