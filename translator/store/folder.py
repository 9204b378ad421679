"""A model's folder, changed in one atomic step.

`model.json` names every other file, and each of those carries its checksum in its name. A save writes
new files beside the old ones and then replaces `model.json`, so a kill at any instant leaves one whole model.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from translator.errors import TranslatorError
from translator.store import schema

FORMAT = 3
MANIFEST = "model.json"
WAIT_SECONDS = 5.0  # for another program to close a file that is to be replaced
_OURS = re.compile(schema.FILE_NAME)
_LEFTOVER = re.compile(rf"\.({_OURS.pattern}|{MANIFEST})\.\d+\.part")


class NewerFormat(TranslatorError):
    """The model may well be whole, but a later release wrote it."""


@contextmanager
def replacing(path: Path, rescue: Callable[[Path, Path], None] | None = None) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete. Otherwise `rescue` gets both, before it vanishes."""
    part = path.with_name(f".{path.name[:50]}.{os.getpid()}.part")
    try:
        with part.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            part.chmod(path.stat().st_mode)
        _replace(part, path)
    finally:
        if rescue and part.exists():
            rescue(part, path)
        part.unlink(missing_ok=True)


def _replace(part: Path, path: Path) -> None:
    """Windows can't replace a file while any program has it open, so wait for its readers."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            part.replace(path)
            return
        time.sleep(0.02)
    part.replace(path)


def write(folder: Path, manifest: Mapping[str, Any], files: Iterable[tuple[str, bytes]]) -> None:
    """Each of `files` is a role and its data. They come one by one, so that a large model's need not fit together."""
    names, added = {}, []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for role, data in files:
            names[role] = _name(role, data)
            if not (path := folder / names[role]).exists():
                added.append(path)
            elif path.read_bytes() == data:
                continue
            with replacing(path) as file:
                file.write(data)
        text = json.dumps({"format": FORMAT, **manifest, "files": names}, indent=1, ensure_ascii=False)
        with replacing(folder / MANIFEST) as file:
            file.write(text.encode(errors="backslashreplace"))  # A corpus's path need not be valid UTF-8.
    except OSError as error:
        _remove(added)
        raise TranslatorError(
            f"Can't save to {folder}: {error.strerror}. What was saved before is whole. "
            "Make room or mend that, then run the same command with --resume."
        ) from error
    unused = (path for path in folder.iterdir() if path.name not in names.values())
    _remove(path for path in unused if _OURS.fullmatch(path.name) or _LEFTOVER.fullmatch(path.name))


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows can't delete a file that is being read. A later save deletes it.
            path.unlink()


def read_manifest(folder: Path) -> dict[str, Any]:
    """`model.json`, checked, and in the shape of today's format whatever its own."""
    try:
        match manifest := json.loads((folder / MANIFEST).read_bytes()):
            case {"format": int(number)} if number > FORMAT:
                raise NewerFormat(
                    f"The model in {folder} has format {number}, which is newer than this "
                    f"translator's format {FORMAT}. Upgrade translator to open it."
                )
        return schema.validated(manifest)
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, f"{MANIFEST}: {error}") from error


def read_whole_manifest(folder: Path) -> dict[str, Any]:
    """The manifest, if every file that it names is there. They are not read, so this is quick."""
    manifest = read_manifest(folder)
    for name in manifest["files"].values():
        # A run that saves meanwhile removes the old files, so the manifest is read again before it is blamed.
        if not (folder / name).exists() and read_manifest(folder) == manifest:
            raise damaged(folder, f"{name} is missing")
    return manifest


def read(folder: Path, without: Iterable[str] = ()) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and the files of one and the same save, even while a run is saving."""
    while True:
        manifest = read_manifest(folder)
        names = {role: name for role, name in manifest["files"].items() if role not in without}
        try:
            files = {role: (folder / name).read_bytes() for role, name in names.items()}
        except OSError as error:
            if read_manifest(folder) != manifest:
                continue
            raise damaged(folder, f"{Path(error.filename).name}: {error.strerror}") from error
        for role, name in names.items():
            if _name(role, files[role]) != name:
                raise damaged(folder, f"{name} does not match its checksum")
        return manifest, files


def damaged(folder: Path, cause: str) -> TranslatorError:
    return TranslatorError(
        f"The model in {folder} is damaged ({cause}). Copy the folder again, "
        "or train it anew with --corpus and --overwrite."
    )


def _name(role: str, data: bytes) -> str:
    stem, suffix = role.split(".")
    return f"{stem}-{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
