"""A Transformer that you can train in a minute, translate with, and look inside.

The names in `__all__` are the public API, which later releases keep. Everything else may change.
"""

from typing import TYPE_CHECKING, Any

from translator.errors import TranslatorError

if TYPE_CHECKING:
    from translator.api import Translator

__all__ = ["Translator", "TranslatorError"]


def __getattr__(name: str) -> Any:
    if name != "Translator":
        raise AttributeError(f"module 'translator' has no attribute '{name}'")
    from translator.api import Translator  # on first use, so that `translator --help` need not import torch

    return Translator
