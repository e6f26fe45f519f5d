"""Names what results are made with, and tells which of the user's choices differ between two setups."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...prompts.loader import Prompts
from ...schemas.digest import digest
from ...schemas.extensions import stage_extensions
from ...schemas.settings import RESULT_SECTIONS, Settings
from ...schemas.settings.load import all_values, explicit
from ...store.remembered import with_absolute_paths
from ...store.setups import Setup
from .start import roles_used

# Editing these redoes no video.
_UNRELATED_PROMPTS = ("eval/", "export/")


@dataclass(frozen=True)
class Dependencies:
    """What shapes one part of a video's results. Settings and prompts are prefixes of their names."""

    settings: tuple[str, ...]
    roles: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()


_ALL_ROLES = ("hear", "see", "write", "judge")
_IN_ALL = ("retry", "language.jinja")
PARTS = {
    "filter": Dependencies(("filter.",)),
    "script": Dependencies(
        ("script.", "local.sound_", "qa.language"), ("hear", "see"), ("script/", "local/caption", *_IN_ALL)
    ),
    "qa": Dependencies(("qa.", "checks."), _ALL_ROLES, ("qa/", "check/", "tasks/", "local/", *_IN_ALL)),
}
RECIPE = Dependencies(
    ("stream.", "checks.", "qa.language"), _ALL_ROLES, ("stream/", "check/", "languages/", *_IN_ALL)
)
# The blocklist is applied without running a video, and the next two only ever add questions.
_NEVER_REDO = ("filter.blocklist", "qa.tasks", "stream.recipes", "stream.samples")


def fingerprint(settings: Settings) -> tuple[str, Setup]:
    """A hash of everything that can change a result, and the setup that is stored under it."""
    unrelated = (*_UNRELATED_PROMPTS, *(() if settings.stream.recipes else ("stream/", "languages/")))
    prompts = Prompts(settings.prompts.dir)
    versions = {name: short for name, short in prompts.versions.items() if not name.startswith(unrelated)}
    chosen = {k: v for k, v in explicit(settings).items() if k.partition(".")[0] in {*RESULT_SECTIONS, "ocr"}}
    chosen.pop("filter.blocklist", None)
    if chosen.get("ocr.model_dir"):
        chosen["ocr.model_dir"] = str(Path(chosen["ocr.model_dir"]).expanduser().resolve())
    roles = roles_used(settings)
    setup = Setup(
        settings=with_absolute_paths(chosen),
        models={role: str(binding.name) for role, binding in roles.items()},
        prompts=versions,
        own_prompts=[name for name in versions if any((own / name).exists() for own in prompts.folders[:-1])],
        extensions=stage_extensions(),
    )
    values = settings.model_dump(
        include=RESULT_SECTIONS - {"models"}, exclude={"prompts": {"dir"}, "filter": {"blocklist"}}
    )
    identities = {role: binding.identity() for role, binding in roles.items()}
    return digest(version("cluereel"), values, identities, versions, setup.extensions, length=16), setup


def differences(part: str, before: tuple[Settings, Setup], after: tuple[Settings, Setup]) -> list[str]:
    """The names of the settings, own prompts and extensions that differ, and that shape this part.

    Whatever the user left unset has today's default on both sides, so an upgrade makes no difference.
    """
    needs, (earlier, old), (now, new) = PARTS.get(part, RECIPE), before, after

    def choices(settings: Settings) -> dict[str, Any]:
        values = {k: v for k, v in all_values(settings).items() if k.startswith(needs.settings)}
        roles = {f"models.{r}": b.identity() for r, b in roles_used(settings).items() if r in needs.roles}
        return {name: value for name, value in (values | roles).items() if name not in _NEVER_REDO}

    was, becomes = choices(earlier), choices(now)
    names = [name for name in was | becomes if was.get(name) != becomes.get(name)]
    if old.own_prompts is None and not now.qa.episodes:  # Release 0.1.0 kept every video whole.
        names = [name for name in names if name != "qa.episodes"]
    written = {f"tasks/{task}.toml" for task in tasks_of(earlier, old)}
    # Release 0.1.0 did not note which prompts were the user's, so today's count.
    for name in sorted({*(old.own_prompts or ()), *(new.own_prompts or ())}):
        applies = name.startswith(needs.prompts) and (
            not name.startswith("tasks/") or name.lower() in written
        )
        if applies and old.prompts.get(name) != new.prompts.get(name):
            names.append(name)
    return names + ["extensions"] * (part in PARTS and old.extensions != new.extensions)


def can_redo(name: str) -> bool:
    """Whether a new value of this setting can make a finished part due."""
    prefixes = (prefix for needs in (*PARTS.values(), RECIPE) for prefix in needs.settings)
    shapes = name.startswith(("models.", "prompts.dir", *prefixes)) and name not in _NEVER_REDO
    return shapes or name == "qa.tasks"


def tasks_of(settings: Settings, setup: Setup) -> set[str]:
    """The tasks that questions are written for."""
    return set(settings.qa.tasks) or task_names(setup.prompts)


def task_names(prompts: Any) -> set[str]:
    """Of the task files among these paths of prompts."""
    return {Path(name).stem.lower() for name in prompts if name.startswith("tasks/")}
