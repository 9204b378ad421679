"""Open the model that a name means: one of ours, or a pretrained one, which may have to be downloaded."""

import re
from pathlib import Path

from translator.errors import TranslatorError
from translator.store import pretrained, registry
from translator.store.checkpoint import Checkpoint, read_checkpoint

# Short names, and who publishes them.
OWNERS = {"t5-": "google-t5", "flan-t5-": "google", "opus-mt-": "Helsinki-NLP"}


def load(model: str | None) -> Checkpoint:
    """Open MODEL: a stored name, a folder or a Hugging Face id. None is the model trained last."""
    path = registry.locate(model)
    if path and registry.holds_model(path):
        return read_checkpoint(path)[0]
    return pretrained.read(path or fetch(str(model)), str(model))


def fetch(model: str) -> Path:
    """The folder of a Hugging Face model, in that library's cache."""
    owner = next((f"{owner}/" for start, owner in OWNERS.items() if model.startswith(start)), "")
    repo = model if "/" in model else owner + model
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo) or Path(model).exists():
        raise registry.no_such_model(model)

    from huggingface_hub import try_to_load_from_cache

    # The weights come last, so a cache that has them has the rest, and the network is left alone.
    for name in pretrained.WEIGHT_FILES:
        if isinstance(cached := try_to_load_from_cache(repo, name), str):
            folder = Path(cached).parent
            if (folder / "config.json").exists() and any(
                (folder / f).exists() for f in pretrained.TOKENIZER_FILES[:2]
            ):
                return folder
    return _download(repo)


def _download(repo: str) -> Path:
    from huggingface_hub import HfApi, errors, hf_hub_download

    try:
        info = HfApi().model_info(repo, timeout=20)
        offered = {file.rfilename for file in info.siblings or []}
        weights = [name for name in pretrained.WEIGHT_FILES if name in offered][:1]
        if "config.json" not in offered or not weights:
            raise TranslatorError(
                f"{repo} has no config.json with weights in one file ({' or '.join(pretrained.WEIGHT_FILES)}). "
                "Choose a smaller T5, Flan-T5 or Marian model, such as t5-small."
            )
        folder = Path(hf_hub_download(repo, "config.json")).parent
        pretrained.read_config(folder, repo)  # refuse another architecture before its weights are fetched
        for name in [name for name in pretrained.TOKENIZER_FILES if name in offered] + weights:
            hf_hub_download(repo, name)
    except TranslatorError:
        raise
    except (
        Exception
    ) as error:  # huggingface_hub lets its HTTP library's errors through, and has changed library
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise TranslatorError(
                f"Hugging Face has no model '{repo}' that you may read. Check the id's spelling, "
                "or see your own models with 'translator models'."
            ) from error
        raise TranslatorError(
            f"Can't download {repo} ({str(error).partition(chr(10))[0] or type(error).__name__}). Check the "
            "network and try again, or give --model a folder with the model's files. Once fetched, it works offline."
        ) from error
    return folder
