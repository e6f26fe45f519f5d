"""Settles, before any work, which models a run uses and whether its set-up can work."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...models.catalog import backend_class, binding_for, default_backend
from ...models.prices import check_prices
from ...prompts.task_types import load_task_types
from ...schemas.errors import UsageError
from ...schemas.extensions import load_stage_extensions
from ...schemas.languages import ENGLISH
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, load_settings, setting_name, stored_settings
from ...schemas.settings.models import Binding, Role
from ...store import paths, remembered
from ...store.workspace import Workspace
from ..keys import ServerKeys
from ..qa.plan import weighted_tasks
from ..removal import finish_removals


def prepare_run(
    location: str | Path, given: Settings, *, remember: bool = True
) -> tuple[Workspace, Settings]:
    """Opens the workspace and fills in what it remembers. With `remember`, it keeps what is given."""
    workspace = Workspace(location)
    settings = resolved(workspace, given)
    if remember:
        _require_paths(workspace, given)
        require_usable(settings)
    workspace = Workspace.open(location, create=True)
    ServerKeys(workspace)
    if remember:
        remembered.remember(workspace, _lasting(workspace, settings))
        finish_removals(workspace)
    return workspace, settings


def resolved(workspace: Workspace, given: Settings) -> Settings:
    """What is given, over what the workspace remembers. Its models hold, whatever keys are present."""
    settings = remembered.inherited(workspace, given)
    return settings if settings.models.preset else changed(settings, {"models.preset": default_backend()})


def change_remembered(location: str | Path, given: Settings, reset: Sequence[str]) -> dict[str, Any]:
    """Returns what the workspace then remembers. Raises UsageError for a setting that it never does."""
    names = [setting_name(name) for name in reset]
    from_variables = explicit(load_settings())
    typed = [name for name, value in explicit(given).items() if from_variables.get(name, ...) != value]
    if passing := [name for name in typed if not remembered.is_remembered(name)]:
        raise UsageError(f"{passing[0]} is never remembered. Give it to each command that needs it.")
    workspace = Workspace.open(location, create=bool(typed))
    if names or typed:
        ServerKeys(workspace)
        known = remembered.without(remembered.remembered(workspace), names)
        settings = remembered.overlaid(
            known, stored_settings({name: explicit(given)[name] for name in typed})
        )
        if given.filter.blocklist:
            _require_paths(workspace, changed(given, {"prompts.dir": None}))
        if {*typed} & {"prompts.dir", "qa.tasks"}:
            weighted_tasks(load_task_types(settings.prompts.dir), settings.qa)
        remembered.remember(workspace, {k: v for k, v in explicit(settings).items() if k in {*known, *typed}})
    return remembered.remembered(workspace)


def _lasting(workspace: Workspace, settings: Settings) -> dict[str, Any]:
    """Naming a task of your own adds it to the workspace's, and `stream` adds no recipe to later runs."""
    values, earlier = explicit(settings), remembered.remembered(workspace)
    named = settings.qa.tasks
    if named and workspace.names(paths.SETUPS) and load_task_types().keys().isdisjoint(named):
        tasks = earlier.get("qa.tasks")
        values["qa.tasks"] = list(dict.fromkeys([*tasks, *named])) if tasks else []
    if settings.until != "qa":
        values.pop("stream.recipes", None)
        values |= {name: value for name, value in earlier.items() if name == "stream.recipes"}
    return values


def _require_paths(workspace: Workspace, given: Settings) -> None:
    earlier, now = remembered.remembered(workspace), explicit(given)
    for name in remembered.PATHS:
        if name not in now and earlier.get(name) and not os.path.exists(earlier[name]):
            raise UsageError(
                f"The workspace remembers {name} = {earlier[name]}, which is not there. "
                f"Give its new place with --set {name}=PATH, or go without it with --set {name}=none."
            )
    if given.filter.blocklist:
        from ..collect.sources.blocklist import Blocklist

        Blocklist(given.filter.blocklist)  # A wrong one must not be remembered.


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
