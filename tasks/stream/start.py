"""Settles which recipes and models `stream` uses."""

from pathlib import Path

from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.settings.stream import RECIPE_NAMES
from ...store.workspace import Workspace
from ..setup.start import prepare_run, with_models
from .definitions import LABEL_RECIPES, has_writer, require_writer


def with_recipes(location: str | Path, settings: Settings) -> Settings:
    """Where none is named, all that the workspace's models can make."""
    settings = with_models(Workspace(location), settings)
    possible = RECIPE_NAMES if has_writer(settings) else LABEL_RECIPES
    settings = changed(settings, {"stream.recipes": settings.stream.recipes or possible, "until": "script"})
    require_writer(settings)
    return settings


def prepare_stream(location: str | Path, settings: Settings) -> tuple[Workspace, Settings]:
    """Work on labels alone needs no model to be installed, and does not tie the workspace to one."""
    workspace, settings = Workspace.open(location), with_recipes(location, settings)
    return prepare_run(location, settings) if has_writer(settings) else (workspace, settings)
