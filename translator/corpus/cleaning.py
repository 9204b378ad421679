"""The one way into a corpus: every pair is cleaned here, and every drop is counted here."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from translator.corpus import files
from translator.corpus.pairs import Corpus, Drop

# A line number, a source and a target. With None for the source, the last item is why the row is dropped.
Row = tuple[int, str | None, str]

# A BOM left by `cat`, half a character from a JSON escape, a colour code copied from a terminal.
_INVISIBLE = re.compile(r"[\ufeff\ud800-\udfff]|\x1b\[[0-9;]*m")
_GAPS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029]{2,}|[\x00-\x1f\x7f-\x9f\u2028\u2029]")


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
