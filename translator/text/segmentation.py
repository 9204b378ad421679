"""Chinese is written without spaces, so a dictionary has to say where its words end."""

import re
from collections.abc import Callable

from translator.text.languages import language_code

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def word_splitter(language: str) -> Callable[[str], list[str]] | None:
    """None where spaces part the words, or where we have no dictionary."""
    return chinese_words if language_code(language) == "zh" else None


def chinese_words(text: str) -> list[str]:
    """`text` cut around each Chinese word. What lies between them stays whole, and the parts join to `text`."""
    parts: list[str] = []
    for chinese, other in re.findall(f"([{HAN}]+)|([^{HAN}]+)", text):
        parts += _cut(chinese) if chinese else [other]
    return parts


def _cut(chinese: str) -> list[str]:
    import rjieba  # it loads a dictionary, which other languages should not wait for

    # Its guessing at unknown words is off, because that joins common ones, such as 太 and 累.
    return rjieba.cut(chinese, hmm=False)
