"""Frozen versions of the dataset. A release is a manifest that names one file for each of its videos.

Those files are named by their SHA-256, so releases share the videos that did not change between them.
"""

import hashlib
import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import Self

from ..schemas.errors import UsageError
from ..schemas.release import FrozenVideo, Release
from ..schemas.video import VideoRecord
from . import paths
from .scratch import scratch_folder
from .workspace import DamagedFile, Record, Workspace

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
    _write(workspace, release)


def save_frozen(workspace: Workspace, video_id: str, data: bytes) -> str:
    """`data` is the JSON of a FrozenVideo. Returns its checksum."""
    checksum = hashlib.sha256(data).hexdigest()
    if workspace.read_bytes(path := paths.released(video_id, checksum)) != data:
        workspace.write_bytes(path, data)
    return checksum


def read_frozen(workspace: Workspace, video_id: str, checksum: str) -> FrozenVideo:
    path = paths.released(video_id, checksum)
    return FrozenVideo.model_validate_json(verified(path, workspace.read_bytes(path)))


def verified(path: str, data: bytes | None) -> bytes:
    """What was read from a frozen video's path, which ends with its checksum."""
    if not data or not path.endswith(f"/{hashlib.sha256(data).hexdigest()}.json"):
        raise DamagedFile(f"{path} is missing or fails its checksum. Restore it from a backup.")
    return data


def released_ids(workspace: Workspace, video_id: str) -> set[str]:
    """The video's items that are in any release."""
    versions = workspace.read_folder(paths.released(video_id), FrozenVideo)
    return {entry.id for video in versions for entry in (*video.questions, *video.streaming)}


def withdraw(workspace: Workspace, video_ids: Collection[str]) -> dict[str, list[str]]:
    """Takes the videos off every manifest. Returns those that each release has held, by its name."""
    held = {}
    for release in (read_release(workspace, name) for name in release_names(workspace)):
        if leaving := sorted(release.videos.keys() & video_ids):
            for video_id in leaving:
                with suppress(DamagedFile):
                    video = read_frozen(workspace, video_id, release.videos[video_id])
                    release.removed_items += len(video.questions) + len(video.streaming)
                del release.videos[video_id]
            release.removed += leaving
            _write(workspace, release)
        held[release.name] = [video_id for video_id in release.removed if video_id in video_ids]
    return held


def is_first_result(workspace: Workspace, key: str, checksum: str) -> bool:
    """Whether an export of a release came out as it did the first time. That time is noted under `key`."""
    if first := workspace.read_bytes(path := f"{paths.EXPORTED_RELEASES}/{key}"):
        return first == checksum.encode()
    with suppress(OSError):  # The workspace may be an archive that cannot be written to.
        workspace.write_bytes(path, checksum.encode())
    return True


class ReleasedWorkspace(Workspace):
    """The workspace as a release froze it, once its videos are added. Only the footage is today's."""

    def __init__(self, workspace: Workspace, release: Release) -> None:
        super().__init__(workspace.location)
        self.release, self.live = release, workspace
        self.withdrawn = sorted({*release.removed, *release.videos.keys() & workspace.removed()})
        # What the workspace has learnt of its videos since, which bears on what may be done with them.
        self.corrected_licences: dict[str, str | None] = {}
        self.blocked: set[str] = set()
        self._records: dict[str, VideoRecord] = {}
        self._places: dict[str, tuple[int, int]] = {}  # Where the text of each frozen file is kept.
        self._lock, self._exits = threading.Lock(), ExitStack()

    def __enter__(self) -> Self:
        self._texts = self._exits.enter_context(TemporaryFile(prefix="cluereel-"))
        self.prompts_folder = str(self._exits.enter_context(scratch_folder()))
        prompts = Workspace(self.prompts_folder)
        for name, text in self.release.prompts.items():
            prompts.write_bytes(name, text.encode())
        for path, text in self.release.files.items():
            self._keep(path, text)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def checksums(self) -> list[tuple[str, str]]:
        """Of the videos that it still holds, with their ids."""
        gone = set(self.withdrawn)
        return [(id, checksum) for id, checksum in self.release.videos.items() if id not in gone]

    def add(self, record: VideoRecord, files: dict[str, str]) -> None:
        """Takes these parts of a FrozenVideo."""
        self._records[record.id] = record
        for name, text in files.items():
            self._keep(paths.video(record.id, name), text)

    def follow_sources(self) -> None:
        """Notes what has become of the added videos' sources since."""
        for record in self.live.records():
            if record.id not in self._records:
                continue
            source, now = self._records[record.id].source, record.source
            if "url" not in (now.kind, source.kind):  # The user's file may have moved.
                source.location = now.location
                source.kind = source.kind if source.kind == "import" else now.kind
            if now.licence != source.licence:
                self.corrected_licences[record.id] = now.licence
            if record.blocked_when:
                self.blocked.add(record.id)

    def record(self, video_id: str) -> VideoRecord | None:
        return self._records.get(video_id)

    def records(self) -> Iterator[VideoRecord]:
        return iter(self._records.values())

    def names(self, folder: str) -> list[str]:
        if folder.startswith(f"{paths.VIDEOS}/"):
            return super().names(folder)
        return sorted(path.rpartition("/")[2] for path in self.release.files if path.startswith(f"{folder}/"))

    def exists(self, path: str) -> bool:
        return path in self._places if path.endswith(".json") else super().exists(path)

    def read_bytes(self, path: str) -> bytes | None:
        if path not in self._places:
            return None
        with self._lock:
            self._texts.seek(self._places[path][0])
            return self._texts.read(self._places[path][1])

    def read_many(self, files: Iterable[str], kind: type[Record]) -> Iterator[Record]:
        return (record for path in files if (record := self.read(path, kind)) is not None)

    def _keep(self, path: str, text: str) -> None:
        with self._lock:
            self._places[path] = self._texts.seek(0, os.SEEK_END), self._texts.write(text.encode())


def _write(workspace: Workspace, release: Release) -> None:
    data = release.model_dump_json(indent=1).encode()
    workspace.write_bytes(paths.entry(paths.RELEASES, release.name), data)
