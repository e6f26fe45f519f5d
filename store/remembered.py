"""The settings that a workspace remembers, which every later command inherits."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from ..schemas.settings import RESULT_SECTIONS, Settings
from ..schemas.settings.load import changed, explicit, stored_settings
from .setups import read_setups
from .workspace import Workspace

# These keep test footage out of training, so the commands that only read a workspace remember them too.
GUARDS = ("split.test_share", "split.group_by", "filter.blocklist")
PATHS = ("prompts.dir", "filter.blocklist")
# These say how far one command goes, or describe the machine.
_FOR_ONE_COMMAND = ("until", "stream.labels_only", "split.redraw", "local.device")
_RECORDS_SAMPLED = 500


def is_remembered(name: str) -> bool:
    lasting = name.partition(".")[0] in {*RESULT_SECTIONS, "split"} or name == "review.min_accepts"
    return lasting and name not in _FOR_ONE_COMMAND


def remembered(workspace: Workspace) -> dict[str, Any]:
    """By dotted name. Settings that have since been removed are passed over."""
    manifest = workspace.manifest()
    others = manifest.get("settings", {} if not manifest else None)
    others = _usual_settings(workspace) if others is None else others
    return explicit(stored_settings(manifest.get("models", {}) | others))


def inherited(workspace: Workspace, given: Settings) -> Settings:
    """What the workspace remembers, with what is given now over it."""
    known = remembered(workspace)
    if not os.path.isdir(known.get("prompts.dir") or "/"):
        del known["prompts.dir"]  # The workspace has moved. A run refuses this, and an export need not.
    if given.models.preset:  # Naming the preset takes back the roles that were given to other back ends.
        known = _without(known, _rebound(known, other_than=given.models.preset))
    return overlaid(known, given)


def overlaid(earlier: Mapping[str, Any], given: Settings) -> Settings:
    """A new back end starts afresh, since the old one's model names and prices are not its own."""
    now = explicit(given)
    if given.models.preset not in (None, earlier.get("models.preset")):
        earlier = _without(earlier, ("models.",))
    moved = {name: value for name, value in now.items() if earlier.get(name) != value}
    return changed(given, _without(earlier, _rebound(moved)) | now)


def remember(workspace: Workspace, values: Mapping[str, Any]) -> None:
    """Replaces all that is remembered by the lasting ones among `values`."""
    lasting = {name: value for name, value in with_absolute_paths(values).items() if is_remembered(name)}
    models = {name: value for name, value in lasting.items() if name.startswith("models.")}
    entries = {"models": models, "settings": _without(lasting, ("models.",))}
    manifest = workspace.manifest()
    if any(manifest.get(name) != entry for name, entry in entries.items()):
        workspace.remember(**entries)


def remember_guards(workspace: Workspace, given: Settings) -> None:
    if guards := {name: value for name, value in explicit(given).items() if name in GUARDS}:
        remember(workspace, remembered(workspace) | guards)


def without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """`names` are settings or whole sections."""
    left = _without(values, tuple(f"{name}." for name in names))
    return {name: value for name, value in left.items() if name not in names}


def with_absolute_paths(values: Mapping[str, Any]) -> dict[str, Any]:
    """A later command may run from another folder."""
    paths = {name: os.path.realpath(os.path.expanduser(values[name])) for name in PATHS if values.get(name)}
    return {**values, **paths}


def _rebound(values: Mapping[str, Any], other_than: str | None = None) -> tuple[str, ...]:
    bound = (name for name, value in values.items() if name.endswith(".backend") and value != other_than)
    return tuple(name.removesuffix("backend") for name in bound)


def _without(values: Mapping[str, Any], prefixes: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not name.startswith(prefixes)}


def _usual_settings(workspace: Workspace) -> dict[str, Any]:
    """Release 0.1.0 remembered only models. Its workspaces go on as most of their videos were made."""
    setups = {name: setup.settings for name, setup in read_setups(workspace)}
    if not setups:
        return {}
    used = Counter(record.fingerprint for record in islice(workspace.records(), _RECORDS_SAMPLED))
    usual = setups[max(setups, key=lambda name: (used[name], len(setups[name])))]
    usual = _without(usual, ("models.", "filter.blocklist", "stream.recipes"))
    for settings in setups.values():
        if os.path.exists(settings.get("filter.blocklist") or ""):
            usual["filter.blocklist"] = settings["filter.blocklist"]
    return {name: value for name, value in usual.items() if is_remembered(name)}
