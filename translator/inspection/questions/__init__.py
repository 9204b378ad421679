"""One file for each question in `options.QUESTIONS`, under its name. Each has a function `answer(focus)`."""

from importlib import import_module
from typing import Any

from translator.inspection.focus import Focus
from translator.inspection.trace import Trace


class Answer:
    """A frozen dataclass of what one question found. The views draw its fields."""

    @property
    def others(self) -> list[Trace]:
        """The other sentences that it traced."""
        return []

    def for_json(self, focus: Focus) -> dict[str, Any]:
        """The keys that it adds to `inspect --json`."""
        return {str(focus.options.question): self}


def ask(question: str, focus: Focus) -> Answer:
    return import_module(f"{__name__}.{question}").answer(focus)
