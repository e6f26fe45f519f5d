"""Binds roles to models, and opens their back ends."""

import inspect
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ..schemas.errors import UsageError, VideoError
from ..schemas.extensions import BACKENDS
from ..schemas.requests import Reply
from ..schemas.settings import Settings
from ..schemas.settings.models import Binding, ModelSettings, Role
from .backend import Backend, MediaLoader, Transient
from .gemini.access import is_configured


@cache
def catalog() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))


def binding_for(models: ModelSettings, role: Role) -> Binding:
    """The role's own settings over its back end's defaults."""
    own: Binding = getattr(models, role)
    backend = own.backend or models.preset or "local"
    defaults = {**backend_class(backend).defaults, **catalog()["presets"].get(backend, {}).get(role, {})}
    if own.name not in (None, defaults.get("name")):
        defaults |= {"input_usd": None, "output_usd": None}  # They are another model's prices.
    binding = Binding(**{**defaults, **own.model_dump(exclude_none=True), "backend": backend})
    if not binding.name:
        raise UsageError(f"The {backend} back end needs a model for `{role}`: --set models.{role}.name=NAME")
    return binding


def default_backend() -> str:
    """The preset of a new workspace."""
    return "gemini" if is_configured() else "local"


def backend_class(name: str | None) -> type[Backend]:
    found = BACKENDS.load(name := str(name))
    if not (isinstance(found, type) and issubclass(found, Backend)) or inspect.isabstract(found):
        raise UsageError(
            f"The {BACKENDS.describe(name)} must subclass cluereel.models.backend.Backend, with `generate`."
        )
    return found


def open_backend(name: str, settings: Settings, load_media: MediaLoader, owner: str) -> Backend:
    """An installed back end that crashes fails the video, or the run if it cannot even start."""
    try:
        backend = BACKENDS.guarded(name, backend_class(name))(settings, load_media, owner)
    except VideoError as error:
        raise UsageError(error.message) from error
    backend.generate = BACKENDS.guarded(name, backend.generate, Reply, awaited=True, expected=(Transient,))
    return backend
