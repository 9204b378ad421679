"""What every source of sentence pairs returns."""

from dataclasses import dataclass, field
from pathlib import Path

Pair = tuple[str, str]
Span = tuple[int, int]  # start and end, in characters

# A wheel carries `corpora/` inside the package; a checkout keeps it beside the package.
_PACKAGE = Path(__file__).parents[1]
CORPORA = _PACKAGE / "corpora" if (_PACKAGE / "corpora").is_dir() else _PACKAGE.parent / "corpora"


@dataclass
class Drop:
    """How many pairs were left out for one reason, and where the first stood."""

    count: int
    first_line: int

    def describe(self, reason: str) -> str:
        return f"Dropped {self.count:,}: {reason} ({'first ' * (self.count > 1)}at line {self.first_line})"


@dataclass
class Corpus:
    name: str  # short and fit for a model's name: "starter", "multi30k", a file's stem
    source_language: str
    target_language: str
    pairs: list[Pair]
    lines: list[int] = field(default_factory=list)  # each pair's line in its file; empty if generated
    drops: dict[str, Drop] = field(default_factory=dict)  # by reason
    # The starter alone knows these: source sentence -> (its pronoun, the noun that the pronoun means).
    referents: dict[str, tuple[Span, Span]] = field(default_factory=dict)
