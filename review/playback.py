"""Finds a form of each video that browsers play: the original, a converted copy, or else the proxy."""

import os
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec

from ..media.playable import browser_type, convert
from ..schemas.errors import VideoError
from ..schemas.video import VideoRecord
from ..store import paths
from ..store.originals import is_replaced, original, s3_filesystem
from ..store.scratch import scratch_folder
from ..tasks.setup.resuming import settings_of
from .service import ReviewService

# Conversions must leave the machine to the reviewer.
_CONVERTING = threading.Semaphore(max(1, (os.cpu_count() or 1) // 4))


@dataclass(frozen=True)
class Playable:
    location: str | None  # A path or an s3:// URL.
    media_type: str = "video/mp4"
    note: str = ""


class Playback:
    def __init__(self, service: ReviewService) -> None:
        self._service = service
        self._workspace = service.workspace
        self._known: dict[str, tuple[Any, Playable]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def of(self, record: VideoRecord) -> Playable:
        """May take as long as a conversion. The result holds until the original changes."""
        location = original(self._workspace, record)
        if location is None:
            return self._fallback(record, "The original is not here")
        with self._locks[record.id]:
            stamp = location, filesystem(location).ukey(location)
            if self._known.get(record.id, (None,))[0] != stamp:
                self._known[record.id] = stamp, self._prepared(record, location)
            return self._known[record.id][1]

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
            path = Path(location)
            if location.startswith("s3://"):
                s3_filesystem().get_file(location, str(path := scratch / "original"))
            copy = convert(path, scratch, settings.media, settings.filter.language)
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


def filesystem(location: str) -> Any:
    return s3_filesystem() if location.startswith("s3://") else fsspec.filesystem("file")
