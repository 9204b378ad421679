"""Which of a file's named parts (columns, keys, suffixes) is the source, and which the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from translator.errors import TranslatorError
from translator.text.languages import (
    has_variety,
    is_language,
    is_tag,
    language_code,
    language_tag,
    same_language,
    short_tag,
)

SOURCE, TARGET = "<source>", "<target>"
_ROLES = dict.fromkeys(["source", "src", "input", "original", "sentence1", "lang1"], SOURCE)
_ROLES |= dict.fromkeys(
    ["target", "tgt", "trg", "output", "translation", "translated", "reference", "sentence2", "lang2"], TARGET
)
_FILLER = {"text", "texts", "sentence", "sentences", "phrase", "phrases", "segment", "word", "words"}
_COUNTERS = {"id", "no"}  # far more often a row's number than Indonesian or Norwegian


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a corpus. Languages are tags."""

    source: str | None = None
    target: str | None = None
    encoding: str | None = None
    columns: tuple[str, str] | None = None

    @property
    def codes(self) -> set[str]:
        """The languages that were asked for, without their varieties."""
        return {language_code(tag) for tag in (self.source, self.target) if tag}

    def languages(self, source: str | None = None, target: str | None = None) -> tuple[str, str]:
        """The user's languages, then the file's, then the defaults."""
        if not (source and target and language_code(source) == language_code(target)):
            source, target = source and short_tag(source), target and short_tag(target)
        target = _more_exact(self.target, target) or "und"
        return _more_exact(self.source, source) or ("und" if language_code(target) == "en" else "en"), target


def _more_exact(asked: str | None, found: str | None) -> str | None:
    """A file that has only zh-TW answers --to zh, and its pairs are then known to be zh-TW."""
    return found if not asked or (found and language_code(found) == asked) else asked


@dataclass(frozen=True)
class Sides:
    source: int
    target: int
    languages: tuple[str, str]


def label(name: str, options: ReadOptions) -> str | None:
    """The language or the role that a name like "FR", "English source" or "tgt_text" gives, if any."""
    asked = options.codes
    if language_code(name) in asked:
        return language_tag(name)
    words = [word for word in re.split(r"[\s_:.#-]+", name.lower()) if word and word not in _FILLER]
    rest = "_".join(word for word in words if word not in _ROLES)
    if not rest:
        return _ROLES[words[0]] if words else None
    if name.rstrip().endswith("."):  # "Hi." is a sentence, not Hindi
        return None
    for text in name, rest:
        if language_code(text) in asked or (is_language(text) and text.strip().lower() not in _COUNTERS):
            return language_tag(text)
    return None


def suffix_labels(suffixes: Sequence[str], stem: str, options: ReadOptions) -> list[str | None]:
    """Any ISO 639 code can be a suffix. So can "raw" and "old", so a rare one needs some support."""
    labels = [label(suffix, options) for suffix in suffixes]
    known = sum(map(bool, labels))
    in_stem = re.split(r"[._-]", stem)  # as in OPUS's Tatoeba.ace-ban.ace
    return [
        found or (language_tag(suffix) if is_tag(suffix) and (known == 1 or suffix in in_stem) else None)
        for suffix, found in zip(suffixes, labels, strict=True)
    ]


def matching_tags(wanted: str, offered: Sequence[str]) -> list[str]:
    """The tags that `wanted` means: itself, or else the varieties that fit, or else its bare language."""
    return (
        [tag for tag in offered if tag == wanted]
        or [tag for tag in offered if has_variety(tag) and same_language(wanted, tag)]
        # A file that says only "pt" is taken to be in the variety that the user names.
        or [tag for tag in offered if tag == language_code(wanted)]
    )


def choose(
    names: Sequence[str],
    options: ReadOptions,
    where: object,
    among: Sequence[int] | None = None,
    labels: Sequence[str | None] | None = None,
) -> Sides:
    """Pick two of `names`, or say which flag would. `among` leaves out those that hold no sentences."""
    labels = labels or [label(name, options) for name in names]
    spoken = [None if found in (SOURCE, TARGET) else found for found in labels]
    listing = ", ".join(f"{i + 1} {name.strip()[:40]!r}" for i, name in enumerate(names[:30]))
    if options.columns:
        first, second = (_find(column, names, where, listing) for column in options.columns)
        if first == second:
            raise TranslatorError(f"--columns names one column of {where} twice. It has {listing}.")
        return Sides(first, second, options.languages(spoken[first], spoken[second]))

    free = list(range(len(names)) if among is None else among)
    languages = list(dict.fromkeys(found for i in free if (found := spoken[i])))
    default = "en" if language_code(options.target or "") != "en" and matching_tags("en", languages) else None
    picked: dict[str, int] = {}
    for role, flag, wanted in (SOURCE, "--from", options.source or default), (TARGET, "--to", options.target):
        fitting = matching_tags(wanted, languages) if wanted else []
        if wanted and not fitting and len(languages) >= 2:
            raise TranslatorError(
                f"{where} has no {wanted!r}: its languages are {', '.join(languages)}. Choose with {flag}."
            )
        matches = [i for i in free if spoken[i] in fitting] or [i for i in free if labels[i] == role]
        if len(matches) == 1:
            picked[role] = matches[0]
            free.remove(matches[0])

    # A side that no name has picked is guessed only if there are exactly as many candidates as such sides.
    unsettled = [role for role in (SOURCE, TARGET) if role not in picked]
    for candidates in [i for i in free if spoken[i]], [i for i in free if labels[i]], free:
        if len(candidates) == len(unsettled):
            picked |= zip(unsettled, candidates, strict=True)
            break
    if len(picked) < 2:
        flags = "--from and --to, or with --columns A,B" if len(languages) > 2 else "--columns A,B"
        raise TranslatorError(
            f"{where} doesn't say which two of these to read: {listing}. "
            f"Choose the source and the target with {flags} (names or numbers)."
        )
    first, second = picked[SOURCE], picked[TARGET]
    result = options.languages(spoken[first], spoken[second])
    for i, language in zip((first, second), result, strict=True):
        if (found := spoken[i]) and not matching_tags(language, [found]):
            raise TranslatorError(
                f"{where} has no {language!r} among {listing}. Choose with --from and --to, or --columns A,B."
            )
    return Sides(first, second, result)


def _find(column: str, names: Sequence[str], where: object, listing: str) -> int:
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    matches = [i for i, name in enumerate(names) if name.strip().casefold() == column.casefold()]
    if len(matches) != 1:
        raise TranslatorError(
            f"{where} has {'more than one' if matches else 'no'} column {column!r}. "
            f"Give --columns two of {listing}."
        )
    return matches[0]
