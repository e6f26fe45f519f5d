"""Checks a set-up, part by part, before a run depends on it."""

import shutil
import subprocess
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...media.ffmpeg import executable
from ...media.weights import weights
from ...models.catalog import backend_class
from ...schemas.errors import UsageError
from ...schemas.extensions import BACKENDS, REGISTRIES
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...store.ledger import totals
from ...store.workspace import Workspace
from ..setup.start import require_usable, resolved, roles_used

LEAST_FREE_BYTES = 1e9


def check_setup(location: str, settings: Settings) -> list[Verdict]:
    """Asks no model and spends nothing."""
    checks: dict[str, Callable[[], str]] = {
        "ffmpeg": _ffmpeg,
        "storage": partial(_storage, location),
        "models": partial(_models, location, settings),
        "ocr": partial(_ocr, settings),
        "extensions": _extensions,
    }
    verdicts = []
    for name, check in checks.items():
        try:
            verdicts.append(Verdict(check=name, outcome="pass", reason=check()))
        except Exception as error:  # Whatever breaks is the finding.
            verdicts.append(Verdict(check=name, outcome="error", reason=str(error) or type(error).__name__))
    return verdicts


def _ffmpeg() -> str:
    run = subprocess.run([executable(), "-version"], capture_output=True, text=True, timeout=30, check=True)
    if "--enable-libx264" not in run.stdout:
        raise UsageError(f"{executable()} was built without libx264, which proxies need.")
    return run.stdout.partition(" Copyright")[0]


def _storage(location: str) -> str:
    workspace = Workspace(location)
    if workspace.manifest():
        totals(Workspace.open(location))  # Reaches the counters too.
    elif workspace.is_local:  # Leave no empty workspace behind.
        workspace = Workspace(
            next(p for p in (Path(workspace.root), *Path(workspace.root).parents) if p.exists())
        )
    probe = f".doctor-{uuid.uuid4().hex}"
    workspace.write_bytes(probe, b"written")
    workspace.remove(probe)
    if workspace.exists(probe):
        raise UsageError(f"Files in {location} can be written but not deleted.")
    if not workspace.is_local:
        return f"{location} is writable"
    if (free := shutil.disk_usage(workspace.root).free) < LEAST_FREE_BYTES:
        raise UsageError(f"{location} has only {free / 1e6:.0f} MB free.")
    return f"{location} is writable, with {free / 1e9:.0f} GB free"


def _models(location: str, given: Settings) -> str:
    try:
        settings = resolved(Workspace(location), given)
    except UsageError:  # The check of storage says why.
        if not given.models.preset:
            raise
        settings = given
    require_usable(settings)
    return ", ".join(f"{role}: {binding.name}" for role, binding in roles_used(settings).items())


def _ocr(settings: Settings) -> str:
    if not settings.filter.reject_subtitles:
        return "not needed, since filter.reject_subtitles is off"
    import cv2  # Fails on servers that lack libGL.

    folders = [weights(part, settings.ocr.model_dir) for part in ("det", "rec")]
    return f"OpenCV {cv2.__version__}, weights in {folders[0].parent}"


def _extensions() -> str:
    found = []
    for registry in REGISTRIES:
        for name, description in registry.installed().items():
            (backend_class if registry is BACKENDS else registry.load)(name)
            found.append(description)
    return ", ".join(found) or "none installed"
