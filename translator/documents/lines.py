"""Text from a file or a pipe, line by line or whole, in bounded memory. Nothing here needs torch."""

import codecs
import io
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from translator.corpus.specs import check_encoding
from translator.errors import TranslatorError

MAX_LINE = 100_000
MAX_DOCUMENT = 20 << 20  # bytes
CHUNK = 1 << 16  # bytes: enough lines to sort into good batches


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


def read_whole(stream: io.BufferedIOBase, encoding: str | None) -> str:
    check_encoding(encoding)
    data, encoding = stream.read(MAX_DOCUMENT + 1), encoding or "utf-8"
    check_size(len(data))
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise _undecodable(error, 1, encoding) from None


def read_lines(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    """Batches of whatever whole lines are there, so that a slow pipe is answered line by line."""
    encoding = encoding or "utf-8"
    check_encoding(encoding)
    decoder = codecs.getincrementaldecoder(encoding)()
    rest, count = "", 0
    while True:
        data = stream.read1(CHUNK)
        try:
            *lines, rest = (rest + decoder.decode(data, final=not data)).split("\n")
        except UnicodeError as error:
            raise _undecodable(error, count + 1, encoding) from None
        if rest.strip("\ufeff") and not data:
            lines.append(rest)
        lines = [line.removeprefix("\ufeff").rstrip("\r") for line in lines]
        for number, line in enumerate([*lines, rest.removeprefix("\ufeff").removesuffix("\r")], count + 1):
            check_line(line, number)
        count += len(lines)
        if lines:
            yield lines
        if not data:
            return


def _undecodable(error: UnicodeError, first: int, encoding: str) -> TranslatorError:
    good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    number = first + good.count(b"\n")
    return TranslatorError(
        f"Line {number:,} is not valid {encoding}. Name the text's encoding with --encoding, "
        "such as gbk, cp1252 or utf-16."
    )
