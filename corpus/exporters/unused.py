"""Refuses the settings that an export would ignore, so that nobody takes its contents for what they asked."""

from typing import Any

from ...schemas.errors import UsageError
from ...schemas.settings import RESULT_SECTIONS, Settings
from ...schemas.settings.load import all_values, explicit, load_settings, stored_settings
from ...store.releases import read_release
from ...store.remembered import inherited
from ...store.setups import read_setups
from ...store.workspace import Workspace

# Settings of a run that an export reads too. New test items may face the gate, which takes models.
_ALSO_FOR_EXPORTS = (
    *("qa.weights", "checks.duplicate_similarity", "prompts.dir", "filter.blocklist", "filter.language"),
    *("stream.samples", "stream.seed", "stream.memory_s", "media.", "models.", "local."),
)
_BALANCING = ("export.task_cap", "export.task_floor", "export.task_share")
# A release has settled these.
_FROZEN = (
    *("split.", "review.min_accepts", "export.keep_all", *_BALANCING),
    *("qa.", "checks.", "stream.", "filter.", "script.", "prompts."),
)
_INSTEAD = {
    "qa.tasks": "To export some tasks, use --task.",
    "stream.recipes": "To export one recipe, name it as --format.",
    "qa.mcq_share": "To export one format, use --question-format.",
    "filter.creative_commons": "To export by licence, use --licence.",
    "filter.min_duration_s": "To export by length, use --min-duration.",
    "filter.max_duration_s": "To export by length, use --max-duration.",
}


def refuse_unused(workspace: Workspace, given: Settings, release: str | None = None) -> None:
    """One file of settings can serve every command: a value that videos were made with is passed over."""
    ambient = explicit(load_settings())
    named = {name: value for name, value in explicit(given).items() if ambient.get(name, ...) != value}
    if release:
        frozen = read_release(workspace, release).settings
        for name, value in named.items():
            if (
                name.startswith(_FROZEN)
                and frozen.get(name) != value
                and name not in _of_the_workspace(workspace, named)
            ):
                raise UsageError(
                    f"The release {release} is frozen, so {name} would change nothing. Leave it out."
                )
        return
    if given.export.keep_all and (cap := next((name for name in _BALANCING if name in named), None)):
        raise UsageError(f"--keep-all turns off the cap on tasks, so {cap} would change nothing.")
    for_runs = (name for name in named if name.partition(".")[0] in RESULT_SECTIONS)
    if unused := [name for name in for_runs if not name.startswith(_ALSO_FOR_EXPORTS)]:
        known = _of_the_workspace(workspace, named)
        if name := next((name for name in unused if name not in known), None):
            instead = _INSTEAD.get(name, "Give it to `cluereel run`.")
            raise UsageError(f"{name} shapes what a run makes, and an export would ignore it. {instead}")


def _of_the_workspace(workspace: Workspace, values: dict[str, Any]) -> set[str]:
    """The names of those that it remembers, or has made videos with."""
    remembered = all_values(inherited(workspace, Settings()))
    used = [explicit(stored_settings(setup.settings)) for _, setup in read_setups(workspace)]
    return {
        name
        for name, value in values.items()
        if any(each.get(name, ...) == value for each in (remembered, *used))
    }
