"""One file for each format of document.

Each has `rewrite(text, translate, languages)`, which hands every passage of prose to `translate`, and returns
the document with the results in their places. Nothing here needs torch.
"""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Literal

from translator.documents.markup import Languages, Translate

Format = Literal["paragraphs", "markdown", "html", "srt", "vtt", "po"]

_EXTENSIONS: dict[Format, str] = {
    "markdown": ".md .markdown",
    "html": ".html .htm .xhtml",
    "srt": ".srt",
    "vtt": ".vtt",
    "po": ".po .pot",
}


def format_of(path: str | PathLike[str]) -> Format | None:
    extension = Path(path).suffix.lower()
    return next((name for name, known in _EXTENSIONS.items() if extension in known.split()), None)


def rewriter(name: Format) -> Callable[[str, Translate, Languages], str]:
    """Only the parser that is needed gets imported."""
    return import_module(f"{__name__}.{name}").rewrite
