"""Frozen versions of the dataset. A release is a manifest that names one file for each of its videos.

Those files are named by their SHA-256, so releases share the videos that did not change between them.
"""

import hashlib
import re

from ..schemas.errors import UsageError
from ..schemas.release import FrozenVideo, Release
from . import paths
from .workspace import DamagedFile, Workspace

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}")


def release_names(workspace: Workspace) -> list[str]:
    return [name.removesuffix(".json") for name in workspace.names(paths.RELEASES)]


def require_new_name(workspace: Workspace, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r:.90} cannot name a release. Use letters, digits, '.', '-' and '_'.")
    # Some disks do not tell letter cases apart.
    if name.lower() in map(str.lower, release_names(workspace)):
        raise UsageError(f"There is a release {name} already, and a release never changes. Use a new name.")


def read_release(workspace: Workspace, name: str) -> Release:
    names = release_names(workspace)
    if known := next((each for each in names if each.lower() == name.strip().lower()), None):
        try:
            if release := workspace.read(paths.entry(paths.RELEASES, known), Release):
                return release
        except DamagedFile:
            pass
        raise DamagedFile(f"{paths.entry(paths.RELEASES, known)} is damaged. Restore it from a backup.")
    others = f"It has {', '.join(names)}." if names else "`cluereel release NAME` makes one."
    raise UsageError(f"The workspace has no release {name!r:.90}. {others}")


def save_release(workspace: Workspace, release: Release) -> None:
    require_new_name(workspace, release.name)
    workspace.write_bytes(
        paths.entry(paths.RELEASES, release.name), release.model_dump_json(indent=1).encode()
    )


def save_frozen(workspace: Workspace, video: FrozenVideo) -> str:
    """Returns its checksum."""
    data = video.model_dump_json().encode()
    checksum = hashlib.sha256(data).hexdigest()
    if workspace.read_bytes(path := paths.released(video.record.id, checksum)) != data:
        workspace.write_bytes(path, data)
    return checksum


def read_frozen(workspace: Workspace, video_id: str, checksum: str) -> FrozenVideo:
    data = workspace.read_bytes(path := paths.released(video_id, checksum)) or b""
    if hashlib.sha256(data).hexdigest() != checksum:
        raise DamagedFile(f"{path} is missing or fails its checksum. Restore it from a backup.")
    return FrozenVideo.model_validate_json(data)


def released_ids(workspace: Workspace, video_id: str) -> set[str]:
    """The video's items that are in any release."""
    versions = workspace.read_folder(paths.released(video_id), FrozenVideo)
    return {entry.id for video in versions for entry in (*video.questions, *video.streaming)}
