"""A model's folder, changed in one atomic step.

`model.json` names every other file, and each of those carries its checksum in its name. A save writes
new files beside the old ones and then replaces `model.json`, so a kill at any instant leaves one whole model.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from translator.errors import TranslatorError

FORMAT = 2
MANIFEST = "model.json"
_OURS = re.compile(r"[a-z]+-[0-9a-f]{16}\.(safetensors|spm|json)")
_LEFTOVER = re.compile(rf"\.({_OURS.pattern}|{MANIFEST})\.\d+\.part")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete, and vanishes otherwise."""
    part = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with part.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            part.chmod(path.stat().st_mode)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """`replacing`, for a file that the user named with -o. A device or a pipe is written as it is."""
    try:
        with path.open("wb") if path.exists() and not path.is_file() else replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        raise TranslatorError(
            f"Can't write {path}: {error.strerror}. Mend that, or choose another -o."
        ) from error


def write(folder: Path, manifest: Mapping[str, Any], files: Iterable[tuple[str, bytes]]) -> None:
    """Each of `files` is a role and its data. They come one by one, so that a large model's need not fit together."""
    names = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for role, data in files:
            names[role] = _name(role, data)
            with replacing(folder / names[role]) as file:
                file.write(data)
        text = json.dumps({"format": FORMAT, **manifest, "files": names}, indent=1, ensure_ascii=False)
        with replacing(folder / MANIFEST) as file:
            file.write(text.encode())
    except OSError as error:
        raise TranslatorError(
            f"Can't save to {folder}: {error.strerror}. What was saved before is whole. "
            "Make room or mend that, then run the same command with --resume."
        ) from error
    for path in folder.iterdir():
        if path.name not in names.values() and (_OURS.fullmatch(path.name) or _LEFTOVER.fullmatch(path.name)):
            path.unlink(missing_ok=True)


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise TranslatorError(
                f"The model in {folder} has format {manifest['format']}, which is newer than this "
                f"translator's format {FORMAT}. Upgrade translator to open it."
            )
        if not all(_OURS.fullmatch(name) for name in manifest["files"].values()):
            raise ValueError("it names a file that is no part of a model")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, f"{MANIFEST} can't be read: {error}") from error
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
        f"The model in {folder} is damaged ({cause}). Copy the folder again, or train it anew with --overwrite."
    )


def _name(role: str, data: bytes) -> str:
    stem, suffix = role.split(".")
    return f"{stem}-{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
