"""Settles, before any work, which models a run uses and whether its set-up can work."""

from pathlib import Path

from ...models.catalog import backend_class, binding_for, default_backend
from ...models.prices import check_prices
from ...prompts.task_types import load_task_types
from ...schemas.errors import UsageError
from ...schemas.extensions import load_stage_extensions
from ...schemas.languages import ENGLISH
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit
from ...schemas.settings.models import Binding, Role
from ...store.workspace import Workspace
from ..keys import ServerKeys
from ..qa.plan import weighted_tasks


def prepare_run(
    location: str | Path, settings: Settings, *, remember: bool = True
) -> tuple[Workspace, Settings]:
    """Opens the workspace and fills in the models. With `remember`, the workspace keeps them."""
    settings = with_models(Workspace(location), settings)
    if remember:
        require_usable(settings)
    workspace = Workspace.open(location, create=True)
    ServerKeys(workspace)
    chosen = {name: value for name, value in explicit(settings).items() if name.startswith("models.")}
    if remember and chosen != workspace.manifest().get("models"):
        workspace.remember(models=chosen)
    return workspace, settings


def with_models(workspace: Workspace, settings: Settings) -> Settings:
    """Naming a preset starts afresh. Otherwise the workspace's models hold, whatever keys are present."""
    if settings.models.preset:
        return settings
    remembered = workspace.manifest().get("models") or {"models.preset": default_backend()}
    rebound = tuple(name.removesuffix("backend") for name in explicit(settings) if name.endswith(".backend"))
    kept = {name: value for name, value in remembered.items() if not name.startswith(rebound)}
    return changed(settings, kept | explicit(settings))


def roles_used(settings: Settings) -> dict[Role, Binding]:
    roles: list[Role] = ["hear"] if settings.until == "filter" else ["hear", "see"]
    if settings.until == "qa" or settings.stream.recipes:
        roles.append("write")
        if settings.checks.enabled:
            roles.append("judge")
    return {role: binding_for(settings.models, role) for role in roles}


def require_usable(settings: Settings) -> None:
    roles = roles_used(settings)
    check_prices(settings, roles)
    # Filtering by picture, or by captions, asks no model.
    if settings.until != "filter":
        for name in dict.fromkeys(binding.backend for binding in roles.values()):
            backend_class(name).require()
    author = roles.get("write") or roles.get("see")
    if (
        settings.qa.language != ENGLISH
        and author
        and not (author.can.follows_prompts or settings.stream.labels_only)
    ):
        raise UsageError(
            f"The local models write only English, so qa.language cannot be {settings.qa.language}. "
            "Use --models gemini or --models openai."
        )
    load_stage_extensions()
    weighted_tasks(load_task_types(settings.prompts.dir), settings.qa)
    if settings.stream.recipes:
        from ..stream.definitions import require_writer

        require_writer(settings)
