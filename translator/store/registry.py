"""Where models are kept, and what they are called. Nothing here needs torch."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from translator.errors import TranslatorError, UsageError
from translator.store import folder
from translator.store.metadata import Metadata
from translator.store.run import Run, read_run
from translator.text.languages import closest_language

UNFINISHED = "unfinished"  # the subfolder where a run waits while the model that it will replace stays in use


@dataclass(frozen=True)
class StoredModel:
    name: str
    path: Path
    metadata: Metadata | None
    resumable: bool = False
    problem: str | None = None  # why there is no metadata
    too_new: bool = False  # a later release wrote it; any other problem is damage
    run: Run | None = None  # None if there is a problem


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
    manifests = filter(Path.is_file, home().glob(f"*/{folder.MANIFEST}"))
    return [entry_at(one.parent) for one in sorted(manifests, key=lambda one: -one.stat().st_mtime_ns)]


def possible_defaults() -> list[StoredModel]:
    """The stored models but for lessons' arms, which are used only by name. The first is the default."""
    return [one for one in entries() if not (one.metadata and one.metadata.is_arm)]


def entry_at(path: Path) -> StoredModel:
    name, resumable = path.name or path.resolve().name, _resumable(path)
    try:
        manifest = folder.read_whole_manifest(path)
        return StoredModel(name, path, manifest["metadata"], resumable, run=read_run(manifest))
    except msgspec.ValidationError as error:
        return StoredModel(name, path, None, resumable, str(folder.damaged(path, f"its log: {error}")))
    except TranslatorError as error:
        return StoredModel(name, path, None, resumable, str(error), isinstance(error, folder.NewerFormat))


def named(model: str) -> StoredModel:
    """The whole model of ours that this name or folder means."""
    if not ((path := locate(model)) and holds_model(path)):
        raise TranslatorError(
            f"'{model}' is not a stored model or the folder of one, so it has no run to show. {_stored_names()}"
        )
    if (entry := entry_at(path)).problem:
        raise TranslatorError(entry.problem)
    return entry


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
        if not (stored := possible_defaults()):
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


def code_file_of(model: str | None) -> str | None:
    """The name of the file that --code gave to this model's training, if any."""
    metadata = entry_at(path).metadata if (path := locate(model)) else None
    return metadata.code_file if metadata and metadata.code_edits else None


def _expanded(path: str) -> Path:
    """As a shell does, this leaves ~name alone if there is no such user. Path.expanduser would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def no_such_model(model: str) -> TranslatorError:
    return TranslatorError(
        f"'{model}' is not a stored model, a model's folder or a Hugging Face id such as t5-small. {_stored_names()}"
    )


def _stored_names() -> str:
    names = ", ".join(entry.name for entry in entries()) or "none yet; run 'translator train'"
    return f"Stored models: {names}."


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
