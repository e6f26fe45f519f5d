"""Finds a form of each video that browsers play: the original, a converted copy, or else the proxy."""

import os
import shutil
import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import fsspec

from ..media.playable import browser_type, convert, one_track
from ..schemas.digest import digest
from ..schemas.errors import VideoError
from ..schemas.script import Modality
from ..schemas.video import VideoRecord
from ..store import paths
from ..store.originals import is_replaced, original, s3_filesystem
from ..store.scratch import scratch_folder
from ..tasks.setup.resuming import settings_of
from .service import ReviewService

# Conversions must leave the machine to the reviewer.
_CONVERTING = threading.Semaphore(max(1, (os.cpu_count() or 1) // 4))
ONE_SENSE_FILES = 32


@dataclass(frozen=True)
class Playable:
    location: str | None  # A path or an s3:// URL.
    media_type: str = "video/mp4"
    note: str = ""


class Playback:
    def __init__(self, service: ReviewService, folder: Path) -> None:
        """`folder` is temporary, and takes the latest few files of one sense."""
        self._folder = folder
        self._service = service
        self._workspace = service.workspace
        self._known: dict[str, tuple[Any, Playable]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def of(self, record: VideoRecord) -> Playable:
        """May take as long as a conversion. The result holds until the original changes or a copy is lost."""
        location = original(self._workspace, record)
        if location is None:
            return self._fallback(record, "The original is not here")
        with self._locks[record.id]:
            stamp = location, filesystem(location).ukey(location)
            known_stamp, known = self._known.get(record.id, (None, Playable(None)))
            if known_stamp != stamp or (
                known.location and not filesystem(known.location).exists(known.location)
            ):
                self._known[record.id] = stamp, self._prepared(record, location)
            return self._known[record.id][1]

    def of_one_sense(self, record: VideoRecord, sense: Modality) -> Playable:
        """A file without the other sense's track, so that nothing of it reaches the browser."""
        whole = self.of(record)
        if whole.location is None:
            return whole
        name = f"{digest(record.id, sense, whole.location)}.{whole.media_type.partition('/')[2]}"
        with self._locks[name]:
            if not (copy := self._folder / name).exists():
                with _CONVERTING, scratch_folder() as scratch:
                    track = one_track(
                        _local(whole.location, scratch), scratch / name, sense, self._service.settings.media
                    )
                    shutil.move(track, copy)
                for old in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-ONE_SENSE_FILES]:
                    old.unlink(missing_ok=True)
        return replace(whole, location=str(copy))

    def proof_frame(self, record: VideoRecord) -> bytes | None:
        name = proof_name(record)
        return self._workspace.read_bytes(paths.video(record.id, name)) if name else None

    def _prepared(self, record: VideoRecord, location: str) -> Playable:
        with filesystem(location).open(location, "rb") as file:
            if is_replaced(record, file):
                return self._fallback(record, "Another video has been saved under the original's name")
            file.seek(0)
            if media_type := browser_type(file):
                return Playable(location, media_type)
        if copy := self._copy(record):
            return copy
        try:
            self._convert(record, location)
        except VideoError as error:
            return self._fallback(record, f"The original cannot be converted ({str(error).rstrip('.')})")
        return self._copy(record) or Playable(None)

    def _convert(self, record: VideoRecord, location: str) -> None:
        settings = settings_of(self._workspace, record.fingerprint, self._service.settings)
        with _CONVERTING, scratch_folder() as scratch:
            copy = convert(_local(location, scratch), scratch, settings.media, settings.filter.language)
            self._workspace.put_file(paths.video(record.id, paths.PLAYABLE), copy)

    def _copy(self, record: VideoRecord, name: str = paths.PLAYABLE, note: str = "") -> Playable | None:
        path = paths.video(record.id, name)
        there = name.endswith(".mp4") and self._workspace.exists(path)
        return Playable(f"{self._workspace.location}/{path}", note=note) if there else None

    def _fallback(self, record: VideoRecord, cause: str) -> Playable:
        proxy = record.measurements.proxy.rpartition("/")[2] if record.measurements else ""
        return (
            self._copy(record)
            or self._copy(record, proxy, f"{cause}, so this is the models' copy, at one frame a second.")
            or Playable(None, note=f"{cause}, so there is nothing to play.")
        )


def proof_name(record: VideoRecord) -> str | None:
    """Only the file's name is taken from the record, so that it cannot point outside the video's folder."""
    names = (str(verdict.proof.get("frame", "")).rpartition("/")[2] for verdict in record.verdicts)
    return next(
        (name for name in names if name.startswith(paths.PROOF_PREFIX) and name.endswith(".jpg")), None
    )


def _local(location: str, scratch: Path) -> Path:
    if not location.startswith("s3://"):
        return Path(location)
    s3_filesystem().get_file(location, str(path := scratch / "original"))
    return path


def filesystem(location: str) -> Any:
    return s3_filesystem() if location.startswith("s3://") else fsspec.filesystem("file")
