"""Names what a video was made with, and tells whether that still holds."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...prompts.loader import Prompts
from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.extensions import stage_extensions
from ...schemas.settings import RESULT_SECTIONS, Settings
from ...schemas.settings.load import explicit, stored_settings
from ...store.setups import Setup, read_setups, save_setup
from ...store.workspace import Workspace
from .start import roles_used

# Editing these redoes no video.
_UNRELATED_PROMPTS = ("eval/", "export/")


@dataclass(frozen=True)
class Fingerprints:
    """A video that was finished under any of these is not run again."""

    current: str
    earlier: frozenset[str]  # The same choices of the user's, under another release or its prompts.

    def __contains__(self, name: str) -> bool:
        return name == self.current or name in self.earlier


def fingerprint(settings: Settings) -> tuple[str, Setup]:
    """A hash of everything that can change a result, and the setup that is stored under it."""
    unrelated = (*_UNRELATED_PROMPTS, *(() if settings.stream.recipes else ("stream/", "languages/")))
    prompts = Prompts(settings.prompts.dir)
    versions = {name: short for name, short in prompts.versions.items() if not name.startswith(unrelated)}
    setup = Setup(
        settings={
            k: v for k, v in explicit(settings).items() if k.partition(".")[0] in {*RESULT_SECTIONS, "ocr"}
        },
        models={role: str(binding.name) for role, binding in roles_used(settings).items()},
        prompts=versions,
        own_prompts=[name for name in versions if any((own / name).exists() for own in prompts.folders[:-1])],
        extensions=stage_extensions(),
    )
    # `resume` may run from another folder.
    for name in ("prompts.dir", "ocr.model_dir", "filter.blocklist"):
        if setup.settings.get(name):
            setup.settings[name] = str(Path(setup.settings[name]).expanduser().resolve())
    return digest(version("cluereel"), _values(settings), versions, setup.extensions, length=16), setup


def fingerprints(workspace: Workspace, settings: Settings, *, register: bool = False) -> Fingerprints:
    """With `register`, the setup is stored, so that `resume` can go on with its settings."""
    current, setup = fingerprint(settings)
    if register:
        save_setup(workspace, current, setup)
    wanted = _choices(setup, setup)
    earlier = (name for name, stored in read_setups(workspace) if _choices(stored, setup) == wanted)
    return Fingerprints(current, frozenset(earlier) - {current})


def release_stamp() -> str:
    """Changes with Cluereel's version and with its own prompts."""
    return digest(version("cluereel"), Prompts().versions, length=16)


def _values(settings: Settings) -> Any:
    values = settings.model_dump(include=RESULT_SECTIONS - {"models"}, exclude={"prompts": {"dir"}})
    return values, {role: binding.identity() for role, binding in roles_used(settings).items()}


def _choices(setup: Setup, current: Setup) -> Any:
    """What the user chose. The rest takes today's defaults, so that an upgrade changes nothing here."""
    own = setup.own_prompts
    if own is None:  # Release 0.1.0 did not note which prompts were the user's.
        own = (current.own_prompts or []) if setup.settings.get("prompts.dir") else []
        if setup.settings.get("prompts.dir") and not current.settings.get("prompts.dir"):
            return None
    try:
        values = _values(stored_settings(setup.settings))
    except UsageError:  # Such as a back end that is no longer installed.
        return None
    return values, {name: setup.prompts.get(name) for name in own}, setup.extensions
