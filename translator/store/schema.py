"""What `model.json` must look like. A folder may come from anywhere, so nothing in it is taken on trust."""

from dataclasses import dataclass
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


@dataclass
class _Manifest:
    format: Literal[1, 2]
    card: Metadata
    config: Config
    fold: bool
    run: _Run
    files: dict[str, Annotated[str, msgspec.Meta(pattern=rf"\A{FILE_NAME}\Z")]]

    def __post_init__(self) -> None:
        card, config = self.card, self.config
        if not card.targets:
            raise ValueError("its card names no target language")
        if not all(0 <= piece < config.vocab_size for prefix in card.targets.values() for piece in prefix):
            raise ValueError("its card asks for a language with a piece that the vocabulary lacks")
        if card.guided is not None:
            layer, head = card.guided
            if not (1 <= layer <= config.encoder_layers and 1 <= head <= config.heads):
                raise ValueError("its card calls a head guided that the model does not have")


def validated(manifest: dict[str, Any]) -> dict[str, Any]:
    """`manifest` in the shape of today's format. Raises ValueError, with the place of the first fault."""
    try:
        manifest = format_1.upgrade(manifest) if manifest.get("format") == 1 else manifest
        # Release 0.1 stored a list of common words for a warning that no longer exists.
        manifest["card"].pop("common_words", None)
        msgspec.convert(manifest, _Manifest)
        # msgspec passes over a field that it does not know, which could change what the model computes.
        Metadata(**manifest["card"]), Config(**manifest["config"])
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from error
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise ValueError(str(error)) from error
    return manifest
