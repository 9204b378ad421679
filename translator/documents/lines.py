"""Lines from a file or a pipe, as they arrive and in bounded memory. Nothing here needs torch."""

import codecs
import io
import re
from collections.abc import Iterator

from translator.corpus.specs import check_encoding
from translator.errors import TranslatorError

MAX_LINE = 100_000
CHUNK = 1 << 16  # bytes: enough lines to sort into good batches


def check_line(text: str, number: int) -> str:
    if len(text) > MAX_LINE:
        raise TranslatorError(
            f"Line {number:,} has more than {MAX_LINE:,} characters. Break it into shorter lines."
        )
    if "\0" in text:
        raise TranslatorError(
            f"Line {number:,} has a NUL, as UTF-16 does. Name its encoding with --encoding."
        )
    if re.search("[\ud800-\udfff]", text):  # how Python hands over a command line's bad bytes
        raise TranslatorError(f"Line {number:,} is not valid UTF-8. Check your terminal's encoding.")
    return text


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
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            number = count + 1 + good.count(b"\n")
            raise TranslatorError(
                f"Line {number:,} is not valid {encoding}. Name the text's encoding with --encoding, "
                "such as gbk, cp1252 or utf-16."
            ) from None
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
