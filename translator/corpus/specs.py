"""What a SPEC on the command line stands for: the starter, a catalogue name, a file or a prefix."""

import re
from collections.abc import Sequence
from pathlib import Path

from translator.corpus.catalog import cache_folder, catalog, read_entry
from translator.corpus.formats import read_path, with_prefix
from translator.corpus.pairs import CORPORA, Corpus, Pair, collect
from translator.corpus.sides import ReadOptions
from translator.corpus.splits import Split
from translator.errors import TranslatorError, UsageError
from translator.text.languages import closest_language, language_tag
from translator.text.lines import check_encoding


def has_splits(spec: str) -> bool:
    """Whether `read_corpus` gives other pairs for each split. A file is the same whatever the split."""
    return spec == "starter" or spec in catalog()


def files_of(spec: str) -> list[Path]:
    """The files that reading `spec` may open."""
    if spec == "starter":
        return list((CORPORA / "starter").iterdir())
    if spec in catalog():
        return list((cache_folder() / spec).glob("*"))
    path = Path(spec)
    return [path] if path.is_file() else [file.path for file in with_prefix(path)]


def read_corpus(
    spec: str,
    source: str | None = None,
    target: str | None = None,
    *,
    split: Split = "train",
    encoding: str | None = None,
    columns: str | None = None,
) -> Corpus:
    """The cleaned pairs in file order, with their lines and a count of all that was dropped."""
    options = _options(source, target, encoding, columns)
    if spec == "starter":
        from translator.corpus.starter import LANGUAGES, starter

        source, target = (
            tag and (closest_language(tag, LANGUAGES) or tag) for tag in (options.source, options.target)
        )
        return starter(source, target, split)
    entry = catalog().get(spec)
    corpus = read_entry(entry, options, split) if entry else _read_local(spec, options)
    if not corpus.pairs:
        drops = "; ".join(f"{why}: {d.count:,}, from line {d.first_line}" for why, d in corpus.drops.items())
        raise TranslatorError(
            f"{spec} has no pairs{f' ({drops})' if drops else ''}. Each needs a sentence and its translation."
        )
    corpus.name = re.sub(r"[^\w.-]+", "-", corpus.name)[:40].strip("._-") or "corpus"
    return corpus


def from_pairs(pairs: Sequence[Pair], source: str | None, target: str | None) -> Corpus:
    """A caller's own list, cleaned as a file's pairs are. Its first pair counts as line 1."""
    languages = _options(source, target, None, None).languages()
    corpus = collect(Corpus("pairs", *languages, []), ((n, *pair) for n, pair in enumerate(pairs, 1)))
    if not corpus.pairs:
        raise TranslatorError("The list has no pairs. Each needs a sentence and its translation.")
    return corpus


def _read_local(spec: str, options: ReadOptions) -> Corpus:
    path = Path(spec)
    try:
        corpus = read_path(path, options)
        if corpus is None:
            problem = "is not a regular file" if path.exists() else "was not found"
            raise TranslatorError(
                f"The corpus {spec!r} {'is a folder' if path.is_dir() else problem}. Give a file, the prefix "
                f"of two line-aligned files, or one of: {', '.join(['starter', *catalog()])}."
            )
    except OSError as error:
        raise TranslatorError(f"Can't read {error.filename or spec}: {error.strerror or error}.") from None
    return corpus


def _options(
    source: str | None, target: str | None, encoding: str | None, columns: str | None
) -> ReadOptions:
    source, target = (language_tag(text) if text else None for text in (source, target))
    source, target = (None if code == "und" else code for code in (source, target))
    check_encoding(encoding)
    if columns is None:
        return ReadOptions(source, target, encoding)
    names = [name.strip() for name in columns.split(",")]
    if len(names) != 2 or not all(names):
        raise UsageError("--columns takes two names or numbers, source first, as in --columns 2,3.")
    return ReadOptions(source, target, encoding, (names[0], names[1]))
