"""Public corpora by name: download, verify and cache what `corpora/catalog.toml` lists."""

import os
import sys
import tomllib
from dataclasses import dataclass, field, replace
from logging import LogRecord
from pathlib import Path
from typing import Any

from translator.corpus.files import File, check_size
from translator.corpus.formats import read_aligned, read_path
from translator.corpus.pairs import CORPORA, Corpus
from translator.corpus.sides import ReadOptions
from translator.corpus.splits import Split, split_of
from translator.errors import TranslatorError
from translator.text.languages import closest_language, language_code, same_language

CATALOG = CORPORA / "catalog.toml"


@dataclass(frozen=True)
class Entry:
    name: str
    about: str
    licence: str
    credit: str
    url: str  # A file's name is appended to this.
    # files[language][split] names one file or two line-aligned ones. The split is "all" if there are none.
    files: dict[str, dict[str, list[str]]]
    sha256: dict[str, str] = field(default_factory=dict)  # by file name


def catalog() -> dict[str, Entry]:
    return {name: Entry(name, **entry) for name, entry in tomllib.loads(CATALOG.read_text("utf-8")).items()}


def read_entry(entry: Entry, options: ReadOptions, split: Split) -> Corpus:
    default = next(iter(entry.files))
    source = options.source or (default if language_code(options.target or "") == "en" else "en")
    target = options.target or (default if language_code(source) == "en" else "en")
    english, other = (source, target) if language_code(source) == "en" else (target, source)
    offered = closest_language(other, entry.files)
    splits = entry.files[offered] if offered and same_language(english, "en") else None
    if splits is None:
        raise TranslatorError(
            f"{entry.name} has no {source} to {target}. It pairs en with {', '.join(entry.files)}: "
            "choose with --from and --to."
        )
    paths = [_fetch(entry, name) for name in splits.get(split) or splits["all"]]
    options = ReadOptions(source, target)
    try:
        if len(paths) > 1:
            corpus = read_aligned([File(path) for path in paths], options, entry.name)
        else:
            corpus = read_path(paths[0], options) or Corpus(entry.name, source, target, [])
    except TranslatorError as error:
        # With no hash to check, a sign-in page or half a file could otherwise stay in the cache for good.
        unchecked = [path for path in paths if path.name not in entry.sha256]
        for path in unchecked:
            path.unlink()
        if unchecked:
            raise TranslatorError(f"{error} The download was discarded: run the command again.") from None
        raise
    if split not in splits:
        kept = [i for i, (sentence, _) in enumerate(corpus.pairs) if split_of(sentence) == split]
        corpus.pairs, corpus.lines = [corpus.pairs[i] for i in kept], [corpus.lines[i] for i in kept]
    return replace(corpus, name=entry.name)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    home = os.environ.get("TRANSLATOR_HOME")
    return Path(home).expanduser() / "corpora" if home else user_cache_path("translator") / "corpora"


def _fetch(entry: Entry, name: str) -> Path:
    """pooch moves a file into the cache only once it is whole and its hash is right."""
    import pooch

    url, folder, pinned = entry.url + name, cache_folder() / entry.name, entry.sha256.get(name)

    def refuse_if_huge(response: Any, **_: object) -> None:
        check_size(url, int(response.headers.get("Content-Length", 0)))

    download = pooch.HTTPDownloader(
        sys.stderr.isatty(), chunk_size=1 << 16, hooks={"response": refuse_if_huge}
    )
    pooch.get_logger().addFilter(_for_users)
    try:
        return Path(pooch.retrieve(url, pinned and f"sha256:{pinned}", name, folder, downloader=download))
    except OSError as error:
        raise TranslatorError(
            f"Couldn't download {url}: {error}. Try again, or fetch it yourself and put it in {folder}."
        ) from None
    except ValueError:
        raise TranslatorError(
            f"{url} doesn't have the SHA-256 hash in the catalogue, so it was discarded. Try again; "
            "if the file has changed, download it yourself and give its path."
        ) from None


def _for_users(record: LogRecord) -> bool:
    """pooch announces each download, which is welcome, and then advises programmers on its arguments."""
    return "known_hash" not in record.getMessage()
