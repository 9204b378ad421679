"""A Transformer that you can train in two minutes, translate with, and look inside.

The names in `__all__` are the public API, which later releases keep. Everything else may change.
"""

from translator.api.comparing import compare
from translator.api.homework import check, exercise, exercises
from translator.api.lessons import lesson, lessons
from translator.api.listing import models, read_pairs
from translator.api.translator import Translator
from translator.errors import TranslatorError

__version__ = "0.2.0"
__all__ = [
    "Translator",
    "TranslatorError",
    "check",
    "compare",
    "exercise",
    "exercises",
    "lesson",
    "lessons",
    "models",
    "read_pairs",
]
