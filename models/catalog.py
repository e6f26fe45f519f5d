"""Binds roles to models."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ..schemas.errors import UsageError
from ..schemas.settings.models import Binding, ModelSettings, Role


@cache
def catalog() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))


def binding_for(models: ModelSettings, role: Role) -> Binding:
    """The role's own settings over its back end's defaults."""
    own: Binding = getattr(models, role)
    backend = own.backend or models.preset or "local"
    defaults = catalog()["presets"][backend].get(role, {})
    binding = Binding(**{**defaults, **own.model_dump(exclude_none=True), "backend": backend})
    if not binding.name:
        raise UsageError(f"The {backend} back end needs a model for `{role}`: --set models.{role}.name=NAME")
    return binding
