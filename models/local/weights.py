"""Finds a model's files, and sets up the libraries that run them."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...schemas.errors import UsageError

_WEIGHTS = ["model*.safetensors", "model.bin"]  # The second is a Whisper already in CTranslate2's format.
_NEEDED = [*_WEIGHTS, "*.json", "*.txt", "*.model"]
_UNWANTED = ["*/*", "*fp32*"]


def model_folder(name: str) -> Path:
    """`name` is a folder or a hub name. A model that is already here is used without touching the network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        folder = Path(
            snapshot_download(name, allow_patterns=_NEEDED, ignore_patterns=_UNWANTED, local_files_only=True)
        )
        if (folder / "config.json").exists() and any(any(folder.glob(pattern)) for pattern in _WEIGHTS):
            return folder
    except LocalEntryNotFoundError:
        pass
    say(f"Downloading {name}. This happens once.")
    # The configuration comes last, so that an interrupted download is never taken for a whole one.
    snapshot_download(name, allow_patterns=_NEEDED, ignore_patterns=[*_UNWANTED, "config.json"])
    return Path(snapshot_download(name, allow_patterns=["config.json"]))


@contextmanager
def loading(name: str, kind: str) -> Iterator[Path]:
    """Gives the model's folder. A model that cannot be loaded would fail every video, so it stops the run."""
    _quieten()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield model_folder(name)
    except UsageError:
        raise
    except Exception as error:  # The hub and the loaders raise a dozen unrelated types.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UsageError(
            f"{name} cannot be loaded as {kind}: {cause} Name a model on the Hugging Face hub, or a folder."
        ) from error


def torch_device(setting: str) -> str:
    import torch

    if setting == "cuda" and not torch.cuda.is_available():
        raise UsageError("local.device is cuda, but this PyTorch sees no NVIDIA GPU.")
    return "cuda" if setting != "cpu" and torch.cuda.is_available() else "cpu"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _quieten() -> None:
    from huggingface_hub.utils import logging as hub_logging
    from transformers.utils import logging

    hub_logging.set_verbosity_error()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
