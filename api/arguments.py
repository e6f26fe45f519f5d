"""The arguments that the functions share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..schemas.settings import Settings
from ..schemas.settings.load import load_settings

Location = str | Path
Sources = Location | Sequence[Location]
SettingsLike = Settings | Mapping[str, Any] | None


def as_settings(settings: SettingsLike) -> Settings:
    return settings if isinstance(settings, Settings) else load_settings(overrides=settings)


def as_texts(sources: Sources) -> list[str]:
    return [str(sources)] if isinstance(sources, str | Path) else [str(source) for source in sources]


def absolute(path: Location | None) -> str | None:
    """A flow's parameters must mean the same from any folder."""
    if not path:
        return None
    return str(path) if "://" in str(path) else os.path.abspath(os.path.expanduser(path))
