"""A corpus, and the one way into it: every pair is cleaned here, and every drop is counted here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from translator.corpus import files

Pair = tuple[str, str]
Span = tuple[int, int]  # start and end, in characters
# A line number, a source and a target. With None for the source, the last item is why the row is dropped.
Row = tuple[int, str | None, str]

# These are removed: a BOM left by `cat`, half a surrogate pair from JSON, and a terminal's colour code.
_INVISIBLE = re.compile(r"[\ufeff\ud800-\udfff]|\x1b\[[0-9;]*m")
_GAPS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029]{2,}|[\x00-\x1f\x7f-\x9f\u2028\u2029]")

# A wheel carries `corpora/` inside the package; a checkout keeps it beside the package.
_PACKAGE = Path(__file__).parents[1]
CORPORA = _PACKAGE / "corpora" if (_PACKAGE / "corpora").is_dir() else _PACKAGE.parent / "corpora"


@dataclass
class Drop:
    """How many pairs were left out for one reason, and where the first stood."""

    count: int
    first_line: int

    def describe(self, reason: str) -> str:
        where = "first at" if self.count > 1 else "at"
        return f"Dropped {self.count:,}: {reason} ({where} line {self.first_line})"


@dataclass
class Corpus:
    name: str  # short and fit for a model's name: "starter", "multi30k", a file's stem
    source_language: str
    target_language: str
    pairs: list[Pair]
    lines: list[int] = field(default_factory=list)  # each pair's line in its file; empty if generated
    # The lines of the pairs that were taken out to validate on.
    held_out_lines: dict[Pair, int] = field(default_factory=dict)
    drops: dict[str, Drop] = field(default_factory=dict)  # by reason
    notes: list[str] = field(default_factory=list)  # what the reader decided that the user should know
    generated: int = 0  # how many of the pairs, the last ones, come from the starter's grammar
    # By source sentence, the places of its pronoun and of the noun that it means. Only the starter has any.
    referents: dict[str, tuple[Span, Span]] = field(default_factory=dict)

    @property
    def drop_lines(self) -> list[str]:
        """A line for each reason for which pairs were dropped."""
        return [drop.describe(reason) for reason, drop in self.drops.items()]


def clean(text: str) -> str:
    """NFC and single spaces. NFKC would damage full-width punctuation and French no-break spaces."""
    if not text.isprintable() or "  " in text:
        text = _GAPS.sub(" ", _INVISIBLE.sub("", text)).strip().strip("\u200b")
    return normalize("NFC", text.strip())


def collect(corpus: Corpus, rows: Iterable[Row]) -> Corpus:
    for line, source, target in rows:
        reason = target
        if source is not None:
            source, target = clean(source), clean(target)
            if source and target:
                corpus.pairs.append((source, target))
                corpus.lines.append(line)
                if len(corpus.pairs) > files.MAX_PAIRS:
                    raise files.too_many_pairs(corpus.name)
                continue
            reason = "no target" if source else "no source" if target else "empty row"
        corpus.drops.setdefault(reason, Drop(0, line)).count += 1
    return corpus
