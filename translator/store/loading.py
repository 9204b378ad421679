"""Open the model that a name means: one of ours, or a pretrained one, which may have to be downloaded."""

import re
from pathlib import Path

from translator.code import OURS, Code
from translator.errors import TranslatorError
from translator.store import pretrained, registry
from translator.store.checkpoint import Checkpoint, read_checkpoint

# A name that begins like this needs no owner: t5-small means google-t5/t5-small.
OWNERS = {"t5-": "google-t5", "flan-t5-": "google", "opus-mt-": "Helsinki-NLP"}


def load(model: str | None, code: Code = OURS) -> Checkpoint:
    """Open MODEL: a stored name, a folder or a Hugging Face id. None is the model trained last."""
    path = registry.locate(model)
    if path and registry.holds_model(path):
        return read_checkpoint(path, code=code)[0]
    return pretrained.read(path or fetch(str(model)), str(model), code)


def fetch(model: str) -> Path:
    """The folder of a Hugging Face model, in that library's cache."""
    owner = next((f"{owner}/" for start, owner in OWNERS.items() if model.startswith(start)), "")
    repo = model if "/" in model else owner + model
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo) or Path(model).exists():
        raise registry.no_such_model(model)

    from huggingface_hub import try_to_load_from_cache

    # The weights are downloaded last, so a cache that has them is complete, and no request is needed.
    for name in pretrained.WEIGHT_FILES:
        if isinstance(cached := try_to_load_from_cache(repo, name), str):
            folder = Path(cached).parent
            has_vocabulary = any((folder / one).exists() for one in pretrained.VOCABULARY_FILES)
            if has_vocabulary and (folder / "config.json").exists():
                return folder
    return _download(repo)


def _download(repo: str) -> Path:
    from huggingface_hub import HfApi, hf_hub_download

    try:
        info = HfApi().model_info(repo, timeout=20)
        offered = {file.rfilename for file in info.siblings or []}
        weights = [name for name in pretrained.WEIGHT_FILES if name in offered][:1]
        if "config.json" not in offered or not weights:
            raise TranslatorError(
                f"{repo} has no config.json with weights in one file ({' or '.join(pretrained.WEIGHT_FILES)}). "
                "Choose a smaller T5, Flan-T5 or Marian model, such as --model t5-small --to de."
            )
        folder = Path(hf_hub_download(repo, "config.json")).parent
        pretrained.read_config(folder, repo)  # refuse another architecture before its weights are fetched
        vocabulary = [name for name in pretrained.VOCABULARY_FILES if name in offered][:1]
        for name in vocabulary + [name for name in pretrained.MARIAN_FILES if name in offered]:
            hf_hub_download(repo, name)
        pretrained.read_parts(folder, repo)
        hf_hub_download(repo, weights[0])
    except TranslatorError:
        raise
    # huggingface_hub passes on its HTTP library's errors, and which library that is depends on its version.
    except Exception as error:
        raise TranslatorError(_why_not(repo, error)) from error
    return folder


def _why_not(repo: str, error: Exception) -> str:
    from huggingface_hub import errors, get_token

    log_in = "log in with 'hf auth login' or set HF_TOKEN"
    # The library reports a refused download as a file that is missing from the cache.
    cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    status = cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None
    if isinstance(cause, errors.GatedRepoError):
        return f"{repo} is gated. Ask for access at https://huggingface.co/{repo}, then {log_in}."
    if status == 401 and get_token():
        return (
            "Hugging Face refused your token, which may have expired. Log in again with "
            "'hf auth login', or, if you set HF_TOKEN, renew or unset it."
        )
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        return (
            f"Hugging Face has no model '{repo}' that you may read. Check the id's spelling, or see your "
            f"own models with 'translator models'. If it is private, {log_in}. If your network blocks "
            "Hugging Face, or your mirror lacks the model, set HF_ENDPOINT to the address of another mirror."
        )
    return (
        f"Can't download {repo} ({str(error).partition(chr(10))[0] or type(error).__name__}). Check the "
        "network and try again. If Hugging Face can't be reached from where you are, set HF_ENDPOINT to the "
        "address of a mirror, or give --model a folder with the model's files. Once fetched, it works offline."
    )
