"""Bytes to lines of text, for corpora and for the files that are translated."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from translator.errors import UsageError

# A bad byte is read as half a surrogate pair, which no text holds, so that the lines before it are not lost.
_BAD = "\udcff"
codecs.register_error("translator.mark", lambda error: (_BAD, error.end))


class Undecodable(Exception):
    """The line after the last one that was given is not in the encoding."""


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise UsageError(f"--encoding {encoding} is not known. Try utf-8, utf-16, cp1252 or gbk.") from None


def decode_lines(
    chunks: Iterable[bytes], encoding: str | None, longest: float = math.inf
) -> Iterator[list[str]]:
    """The lines that each chunk completes. One that grows past `longest` is given at once, to be refused.

    Only LF and CRLF end a line, unless the text begins in old Mac style and ends its lines with CR.
    `str.splitlines` would also break at a stray CR, U+2028 or form feed, and so shift every later line.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")("translator.mark")
    rest, old_mac, after_cr = "", None, False
    for chunk in chain(chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError:  # UTF-16 without its byte order mark
            raise Undecodable from None
        if old_mac is None and re.search("[\r\n]", text):
            old_mac = len(re.findall(r"\r(?!\r?\n)", text)) > 2 * text.count("\n")
        if old_mac and text:  # A CRLF may be cut in two between chunks.
            text, after_cr = text.removeprefix("\n") if after_cr else text, text.endswith("\r")
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        *lines, rest = (rest + text).split("\n")
        if len(rest) > longest + 2 or (not chunk and rest.strip("\ufeff")):  # A BOM and a CR don't count.
            lines.append(rest)
        good = [
            line.lstrip("\ufeff").rstrip("\r") for line in takewhile(lambda line: _BAD not in line, lines)
        ]
        if good:
            yield good
        if len(good) < len(lines) or _BAD in rest:
            raise Undecodable
