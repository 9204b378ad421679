"""Text from a file or a pipe, line by line or whole, in bounded memory. Nothing here needs torch."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, repeat, takewhile
from os import PathLike
from pathlib import Path
from typing import cast

from translator.errors import TranslatorError
from translator.text.lines import Undecodable, check_encoding, decode_lines

MAX_LINE = 100_000
MAX_DOCUMENT = 20 << 20  # bytes
CHUNK = 1 << 16  # bytes: enough lines to sort into good batches
FIRST_CHUNK = 1 << 12  # so that the first lines come soon, and are kept if the user stops early


def check_line(text: str, number: int) -> str:
    if len(text) > MAX_LINE:
        raise TranslatorError(
            f"Line {number:,} has more than {MAX_LINE:,} characters. Break it into shorter lines."
        )
    return check_characters(text, number)


def check_characters(text: str, first: int) -> str:
    """`first` is the number of the text's first line."""
    if not (bad := re.search("[\0\ud800-\udfff]", text)):
        return text
    number = first + text.count("\n", 0, bad.start())
    if bad[0] == "\0":
        raise TranslatorError(
            f"Line {number:,} has a NUL, as UTF-16 does. Name its encoding with --encoding."
        )
    # Python hands over the bad bytes of a command line as surrogates.
    raise TranslatorError(f"Line {number:,} is not valid UTF-8. Check your terminal's encoding.")


def check_size(size: int) -> None:
    if size > MAX_DOCUMENT:
        raise TranslatorError(
            f"This document is larger than {MAX_DOCUMENT >> 20} MiB. Split it, or use --format lines."
        )


def open_file(path: str | PathLike[str]) -> io.BufferedIOBase:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise TranslatorError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def open_input(path: Path) -> AbstractContextManager[io.BufferedIOBase]:
    """What the user named with -i, where "-" is standard input."""
    if path != Path("-"):
        return open_file(path)
    if not sys.stdin:
        raise TranslatorError("Standard input is closed. Give the text as an argument, or a file with -i.")
    return nullcontext(cast(io.BufferedReader, sys.stdin.buffer))


def read_whole(stream: io.BufferedIOBase, encoding: str | None) -> str:
    check_encoding(encoding)
    data = stream.read(MAX_DOCUMENT + 1)
    check_size(len(data))
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeError as error:
        good = data[: getattr(error, "start", 0)].decode(encoding or "utf-8", "ignore")
        raise _undecodable(1 + (good.count("\n") or good.count("\r")), encoding) from None


def read_lines(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    """Batches of whatever whole lines are there, so that a slow pipe is answered line by line.

    All the lines before a bad one are given, and only then is it refused.
    """
    check_encoding(encoding)
    count, chunks = 0, map(stream.read1, chain([FIRST_CHUNK], repeat(CHUNK)))
    try:
        for lines in decode_lines(takewhile(bool, chunks), encoding, MAX_LINE):
            if good := list(takewhile(lambda line: len(line) <= MAX_LINE and "\0" not in line, lines)):
                yield good
            count += len(good)
            if len(good) < len(lines):
                check_line(lines[len(good)], count + 1)
    except Undecodable:
        raise _undecodable(count + 1, encoding) from None


def _undecodable(number: int, encoding: str | None) -> TranslatorError:
    return TranslatorError(
        f"Line {number:,} is not valid {encoding or 'utf-8'}. Name the text's encoding with --encoding, "
        "such as gbk, cp1252 or utf-16."
    )
