"""Where models are kept, and what they are called. Nothing here needs torch."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from translator.errors import TranslatorError, UsageError
from translator.languages import closest_language
from translator.store import folder
from translator.store.metadata import Metadata

UNFINISHED = "unfinished"  # the subfolder where a run waits while the model that it will replace stays in use


@dataclass(frozen=True)
class StoredModel:
    name: str
    path: Path
    metadata: Metadata | None
    resumable: bool = False
    problem: str | None = None  # why there is no metadata
    too_new: bool = False  # a later release wrote it; any other problem is damage


def home() -> Path:
    if chosen := os.environ.get("TRANSLATOR_HOME"):
        return _expanded(chosen) / "models"
    import platformdirs

    return platformdirs.user_data_path("translator") / "models"


def is_name(name: str) -> bool:
    return re.fullmatch(r"\w([\w.+-]{0,58}[\w+-])?", name) is not None


def as_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text)[-50:].strip(".+-") or "model"


def path_of(name: str) -> Path:
    if not is_name(name):
        raise UsageError(
            f"'{name}' can't be a model's name. Use up to 60 letters, digits, '.', '_' and '-', "
            "beginning with a letter or digit."
        )
    return home() / name


def holds_model(path: Path) -> bool:
    return (path / folder.MANIFEST).is_file()


def run_folder(path: Path) -> Path:
    """Where the newest run of the model at `path` has saved."""
    return path / UNFINISHED if holds_model(path / UNFINISHED) else path


def entries() -> list[StoredModel]:
    """The stored models, the one trained last first."""
    found = []
    for path in (manifest.parent for manifest in home().glob(f"*/{folder.MANIFEST}") if manifest.is_file()):
        try:
            metadata = Metadata(**folder.read_whole_manifest(path)["card"])
            found.append(StoredModel(path.name, path, metadata, _resumable(path)))
        except TranslatorError as error:
            too_new = isinstance(error, folder.NewerFormat)
            found.append(StoredModel(path.name, path, None, _resumable(path), str(error), too_new))
    return sorted(found, key=lambda entry: (entry.path / folder.MANIFEST).stat().st_mtime_ns, reverse=True)


def _resumable(path: Path) -> bool:
    try:
        return "run.safetensors" in folder.read_whole_manifest(run_folder(path))["files"]
    except TranslatorError:
        return False


def unfinished() -> list[str]:
    """The names of the runs that --resume can continue, the latest first."""
    return [entry.name for entry in entries() if entry.resumable]


def remove_unfinished(path: Path) -> None:
    """Delete the saves of a run that has now replaced the model at `path`."""
    with suppress(OSError):
        # The manifest goes first, so that a kill on the way leaves nothing that looks like a run.
        (path / UNFINISHED / folder.MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(path / UNFINISHED)


def locate(model: str | None, to: str | None = None) -> Path | None:
    """The folder that MODEL means, or None if it can only be a Hugging Face id.

    With no MODEL, it is the latest model that writes the language `to`, or failing that the latest of all.
    """
    if model is None:
        if not (stored := entries()):
            raise TranslatorError(
                "There is no model yet. Run 'translator train', or try a pretrained one: --model t5-small --to de."
            )
        fitting = (
            one for one in stored if to and one.metadata and closest_language(to, one.metadata.targets)
        )
        return next(fitting, stored[0]).path
    if is_name(model) and holds_model(home() / model):
        return home() / model
    path = _expanded(model)
    return path if holds_model(path) or (path / "config.json").is_file() else None


def _expanded(path: str) -> Path:
    """As a shell does, this leaves ~name alone if there is no such user. Path.expanduser would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def no_such_model(model: str) -> TranslatorError:
    names = ", ".join(entry.name for entry in entries()) or "none yet; run 'translator train'"
    return TranslatorError(
        f"'{model}' is not a stored model, a model's folder or a Hugging Face id such as t5-small. "
        f"Stored models: {names}."
    )


@contextmanager
def claim(name: str, exact: bool = True) -> Iterator[Path]:
    """The sole right to write the model `name`; or unless `exact`, the first free of name, name-2, and so on."""
    from filelock import FileLock, Timeout

    for candidate in [name] if exact else (name if n == 1 else f"{name}-{n}" for n in range(1, 10**6)):
        path = path_of(candidate)
        lock = FileLock(path.with_name(f".{candidate}.lock"), blocking=False)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            continue
        except OSError as error:
            raise TranslatorError(
                f"Can't write to {path.parent}: {error.strerror}. Set TRANSLATOR_HOME to a folder that you can write."
            ) from error
        try:
            if exact or not holds_model(path):
                yield path
                return
        finally:
            lock.release()
    raise TranslatorError(f"Another run is training '{name}'. Wait for it, or choose another --name.")
