"""Files, plain or compressed, as numbered lines of text, within the limits on a corpus's size."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from translator.errors import TranslatorError
from translator.text.lines import Undecodable, decode_lines

MAX_PAIRS = 10_000_000
MAX_BYTES = 4 << 30
MAX_LINE_BYTES = 16 << 20
_CHUNK = 1 << 20

NumberedLine = tuple[int, str]  # its number from 1, and its text without the line ending


@dataclass(frozen=True)
class File:
    """A file on disk or a member of a zip. Either may be gzipped."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        """The name without its folder or `.gz`."""
        name = PurePosixPath(self.member).name or self.path.name
        return PurePosixPath(re.sub(r"(?i)(?<=.)\.gz$", "", name))

    def chunks(self) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    stream = gzip.GzipFile(fileobj=stream)
                while chunk := stream.read(_CHUNK):
                    yield chunk
        # zipfile raises RuntimeError for a password or a compression method that it lacks.
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, RuntimeError) as error:
            raise TranslatorError(
                f"{self} can't be unpacked ({error}). Download it again, or unpack it yourself."
            ) from None

    def lines(self, encoding: str | None) -> Iterator[NumberedLine]:
        number = 1
        try:
            for lines in decode_lines(self.chunks(), encoding):
                # UTF-16 and binary data can be valid UTF-8 full of NULs.
                if number == 1 and (start := "".join(lines)).count("\0") > len(start) / 4:
                    raise Undecodable
                yield from enumerate(lines, number)
                number += len(lines)
        except Undecodable:
            raise TranslatorError(
                f"{self} is not {encoding or 'UTF-8'} text (line {number}). Name its encoding with --encoding, "
                "such as cp1252 (Western Windows), gbk (Chinese Windows) or utf-16 (Excel's Unicode Text)."
            ) from None


def zip_members(path: Path) -> list[File]:
    """The files in a zip, less folders and what macOS adds."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise TranslatorError(f"{path} is a damaged zip ({error}). Download it again.") from None
    # zipfile never reads past a member's declared size, so that size can be trusted for the limit.
    check_size(path, sum(member.file_size for member in members))
    files = [File(path, member.filename) for member in members if not member.is_dir()]
    return [file for file in files if not file.name.name.startswith(".")]


def check_limits(*files: File, by_line: bool = True) -> None:
    """Skim the bytes and keep nothing, so that a refusal comes in seconds and costs no memory."""
    check_size(files[0], sum(file.path.stat().st_size for file in files if not file.member))
    size = 0
    for file in files:
        rows = unbroken = 0
        for chunk in file.chunks():  # gzip records its size only modulo 4 GiB, so it has to be unpacked
            size += len(chunk)
            check_size(file, size)
            if by_line:
                ends = chunk.count(b"\n") or chunk.count(b"\r")
                unbroken = 0 if ends else unbroken + len(chunk)
            else:
                ends = chunk.count(b"</tu>")
            rows += ends
            if rows > MAX_PAIRS:
                raise too_many_pairs(file)
            if unbroken > MAX_LINE_BYTES:
                raise TranslatorError(
                    f"{file} has a line of over {MAX_LINE_BYTES >> 20} MiB. A corpus has a sentence or a "
                    f"pair on each line, within a limit of {MAX_BYTES / 2**30:g} GiB unpacked."
                )


def too_many_pairs(where: object) -> TranslatorError:
    return TranslatorError(f"{where} is past the limit of {MAX_PAIRS:,} pairs or lines. Use a part of it.")


def check_size(where: object, size: int) -> None:
    if size > MAX_BYTES:
        raise TranslatorError(
            f"{where} is past the limit of {MAX_BYTES / 2**30:g} GiB unpacked. Use a part of it."
        )
