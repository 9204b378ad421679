"""Where a command's results go: never onto a file that it reads, and never half a file in place of a whole one."""

import errno
import os
import re
import stat
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, count
from pathlib import Path
from typing import IO

from translator.errors import TranslatorError, TranslatorWarning, UsageError
from translator.store import folder, registry, schema

STANDARD = Path("-")  # standard input among the inputs, and standard output as the output
_STDIN, _STDOUT, _STDERR = 0, 1, 2


def check_output(
    output: Path | None,
    *inputs: Path | str | None,
    corpora: Iterable[str | None] = (),
    models: Iterable[str | None] = (),
    to: str | None = None,
) -> None:
    """Refuse to go on if `output`, or a file that standard output or error goes to, is one that the command reads.

    An input or a corpus that is None is skipped. A model that is None is the default one for `to`.
    Files are compared by device and inode, so no link or other spelling of a path gets past.
    """
    written = {_identity(_STDERR): "Standard error", _identity(_STDOUT): "Standard output"}
    if output and output != STANDARD:
        written[_identity(output)] = f"-o {output}"
    written.pop(None, None)
    if not written:
        return
    from translator.corpus import files_of

    read = chain(
        map(Path, filter(None, inputs)),
        *map(files_of, filter(None, corpora)),
        *(_model_files(model, to) for model in models),
    )
    for path in read:
        if culprit := written.get(_identity(_STDIN if path == STANDARD else path)):
            name = "the file that standard input comes from" if path == STANDARD else path
            raise UsageError(
                f"{culprit} would write onto {name}, which this command reads. Choose another file."
            )


def _identity(file: Path | int) -> tuple[int, int] | None:
    """None unless it is a regular file. A terminal, for one, can be read and written at once."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):  # noqa: PTH116
            return status.st_dev, status.st_ino
    return None


def _model_files(model: str | None, to: str | None) -> list[Path]:
    if (path := registry.locate(model, to)) and registry.holds_model(path):
        saves = chain(path.iterdir(), registry.run_folder(path).iterdir())
        return [
            one for one in saves if one.name == folder.MANIFEST or re.fullmatch(schema.FILE_NAME, one.name)
        ]
    from translator.store.loading import fetch
    from translator.store.pretrained import FILES

    path = path or fetch(str(model))
    return [path / name for name in FILES]


@contextmanager
def writing(path: Path, keep_lines: bool = False) -> Iterator[IO[bytes]]:
    """What the user named with -o. A file is replaced once the new one is complete.

    With `keep_lines`, a failure leaves the lines written so far in a file beside it, and a warning names that.
    """
    try:
        with _open(path, keep_lines) as file:
            yield file
            file.flush()
    except BrokenPipeError:  # A reader such as `head` has closed the pipe, which is no fault to report.
        raise
    except OSError as error:
        raise TranslatorError(
            f"Can't write {path}: {error.strerror}. Mend that, or choose another -o."
        ) from error


def write_file(path: Path, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)


def _open(path: Path, keep_lines: bool) -> AbstractContextManager[IO[bytes]]:
    if path == STANDARD:
        return nullcontext(sys.stdout.buffer)
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if (descriptor := _descriptor(path)) is not None:
            # Opening it anew would empty the file that the shell has redirected it to.
            return open(descriptor, "wb", closefd=False)
        if not stat.S_ISREG(mode):  # a device or a pipe
            return path.open("wb")
        # Replacing a file needs only the right to write its folder, so the file's own mode is checked here.
        if not (mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "it is read-only")
    return folder.replacing(path.resolve(), _keep_lines if keep_lines else None)


def _descriptor(path: Path) -> int | None:
    """The open file descriptor that `path` stands for, as /dev/stdout and /dev/fd/1 stand for 1."""
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def _keep_lines(part: Path, path: Path) -> None:
    """Give the whole lines of the unfinished `part` a free name beside `path`."""
    lines = size = 0
    with part.open("r+b") as file:
        for line in file:
            if line.endswith(b"\n"):
                lines, size = lines + 1, size + len(line)
        file.truncate(size)
    if not lines:
        return
    endings = chain([".partial"], (f".partial-{number}" for number in count(2)))
    names = (path.with_name(path.name[:50] + ending) for ending in endings)
    kept = part.rename(next(name for name in names if not os.path.lexists(name)))
    amount = "1 line" if lines == 1 else f"{lines:,} lines"
    message = f"Stopped before the end, so {path.name} was not written. Kept {amount} in {kept}"
    warnings.warn(message, TranslatorWarning, stacklevel=1)
