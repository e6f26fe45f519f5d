"""Which of a workspace's videos share footage.

Each kept video has an entry in `footage/`, by which later ones find it. What it shares with those before it
is in `overlaps/`.
"""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ...schemas.errors import UsageError, VideoError
from ...schemas.measurements import Overlap, Signature
from ...schemas.settings.media import MediaSettings
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.index import SMALL_UP_TO, Index, with_index
from ...store.originals import is_replaced, original
from ...store.scratch import scratch_folder
from ...store.stamps import folder_stamps
from ...store.videos import Videos
from ...store.workspace import Workspace

FRESH_S = 10  # An older listing only makes a match known later: each entry is followed by a new one.
_Row = tuple[str, str, bytes]  # The fields of an Entry.
_read_ahead: dict[str, "FootageIndex"] = {}  # By the workspace's location.

log = logging.getLogger(__name__)


class Entry(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    id: str
    signature: str
    anchors: bytes


class _Overlaps(BaseModel):
    id: str
    overlaps: list[Overlap]


class FootageIndex:
    """For one thread at a time. The folder is listed again and again, since other processes add to it."""

    def __init__(self, workspace: Workspace) -> None:
        from ...media.lookup import HashIndex

        self._workspace = workspace
        self._index = HashIndex()
        self._signatures: dict[str, str] = {}
        self.listed: set[str] = set()
        self._listed_at = float("-inf")

    def overlaps(self, signature: Signature, but: str = "") -> list[Overlap]:
        """What the signature shares with each entered video, other than `but`."""
        from ...media.overlap import overlaps

        def stored(video_id: str) -> Signature | None:
            path = self._signatures.get(video_id) if video_id != but else None
            return self._workspace.read(path, Signature) if path else None

        if time.monotonic() - self._listed_at > FRESH_S:
            self.refresh()
        return overlaps(signature, self._index, stored)

    def enter(self, video_id: str, path: str, signature: Signature, *, alone: bool = False) -> list[Overlap]:
        """Stores the video's entry and overlaps. `alone` does not wait for a new listing."""
        from ...media.lookup import anchors

        # Overlaps come first, since a video that has an entry counts as compared.
        found = self._store_overlaps(video_id, signature)
        if self._signatures.get(video_id) != path:
            entry = Entry(id=video_id, signature=path, anchors=anchors(signature))
            self._workspace.write(paths.entry(paths.FOOTAGE, video_id), entry)
            self._add([(video_id, path, entry.anchors)])
        # Of two processes that enter videos at once, at least one sees the other's entry here.
        return found if alone or not self.refresh() else self._store_overlaps(video_id, signature)

    def enter_missing(self, records: Iterable[VideoRecord]) -> list[str]:
        """Enters videos of an earlier release, from their proxies. Returns those whose files are lost."""
        missing = {record.id: record for record in records if _has_footage(record)}
        if len(missing) > 20:
            log.warning("Comparing the footage of %d videos. This is done once, and is free.", len(missing))
        lost, ids = [], list(missing)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for page in (ids[start : start + 64] for start in range(0, len(ids), 64)):
                signatures = pool.map(lambda id: read_signature(self._workspace, missing[id]), page)
                for video_id, signature in zip(page, signatures, strict=True):
                    if signature and (measured := missing[video_id].measurements):
                        self.enter(video_id, measured.signature, signature, alone=video_id != ids[-1])
                    else:
                        lost.append(video_id)
        return lost

    def _store_overlaps(self, video_id: str, signature: Signature) -> list[Overlap]:
        if found := self.overlaps(signature, video_id):
            self._workspace.write(
                paths.entry(paths.OVERLAPS, video_id), _Overlaps(id=video_id, overlaps=found)
            )
        return found

    def refresh(self) -> bool:
        """Returns whether there are new videos."""
        listed = _ids_in(self._workspace, paths.FOOTAGE)
        for removed in self.listed - listed:
            self._signatures.pop(removed, None)
        is_first, new = not self.listed, sorted(listed - self.listed)
        self.listed &= listed
        self._add(self._indexed() if is_first and len(new) > SMALL_UP_TO else self._read(new))
        self._listed_at = time.monotonic()
        return bool(new)

    def _read(self, ids: list[str]) -> list[_Row]:
        entries = self._workspace.read_many((paths.entry(paths.FOOTAGE, id) for id in ids), Entry)
        return [(entry.id, entry.signature, entry.anchors) for entry in entries]

    def _indexed(self) -> list[_Row]:
        def read(index: Index) -> list[_Row]:
            index.refresh("footage", folder_stamps(self._workspace, paths.FOOTAGE), self._read)
            return index.execute("SELECT id, signature, anchors FROM footage").fetchall()

        return with_index(self._workspace, read)

    def _add(self, rows: list[_Row]) -> None:
        self._signatures.update((video_id, signature) for video_id, signature, _ in rows)
        self.listed.update(row[0] for row in rows)
        self._index.add((video_id, anchors) for video_id, _, anchors in rows)


def read_ahead(workspace: Workspace) -> None:
    """Does the slow part of the next `open_index` now."""
    _read_ahead.clear()
    (index := FootageIndex(workspace)).refresh()
    _read_ahead[workspace.location] = index


def open_index(workspace: Workspace) -> FootageIndex:
    """With every kept video in it, whichever release measured it."""
    index = _read_ahead.pop(workspace.location, None) or FootageIndex(workspace)
    index.refresh()
    missing = _ids_in(workspace, paths.RECORDS) - index.listed
    if len(missing) > SMALL_UP_TO:  # A collection rejects most of its videos.
        missing.intersection_update(Videos(workspace).placed())
    index.enter_missing(workspace.records_of(sorted(missing)))
    return index


def compare_all(workspace: Workspace, records: Iterable[VideoRecord]) -> list[str]:
    """Makes sure that each of these has been compared with the others. Returns those that cannot be."""
    entered = _ids_in(workspace, paths.FOOTAGE)
    missing = [record for record in records if record.id not in entered and _has_footage(record)]
    try:
        return FootageIndex(workspace).enter_missing(missing) if missing else []
    except PermissionError:
        raise UsageError(
            "Training and test footage must be compared once, which needs a workspace that can be written to."
        ) from None


def read_signature(workspace: Workspace, record: VideoRecord) -> Signature | None:
    """One of release 0.1 is completed from the proxy, and stored."""
    measured = record.measurements
    signature = measured and measured.signature and workspace.read(measured.signature, Signature)
    if measured and signature and signature.borderless is None and workspace.exists(measured.proxy):
        from ...media.signature import has_border, with_borderless

        with workspace.local_copy(measured.proxy) as proxy:
            signature = with_borderless(signature, proxy)
        if has_border(signature):  # Only the proxy's one frame a second would be matched.
            signature = _from_original(workspace, record) or signature
        workspace.write(measured.signature, signature)
    return signature or None


def _from_original(workspace: Workspace, record: VideoRecord) -> Signature | None:
    from ...media.decode import decode

    location = original(workspace, record)
    if location is None or "://" in location:
        return None
    with suppress(VideoError, OSError), open(location, "rb") as file, scratch_folder() as scratch:
        if not is_replaced(record, file):
            return decode(Path(location), scratch, MediaSettings()).signature
    return None


def shared_footage(workspace: Workspace) -> dict[str, set[str]]:
    """For each video that shares footage, those with which it does."""
    others: defaultdict[str, set[str]] = defaultdict(set)
    for stored in workspace.read_folder(paths.OVERLAPS, _Overlaps):
        for overlap in stored.overlaps:
            others[stored.id].add(overlap.video_id)
            others[overlap.video_id].add(stored.id)
    return dict(others)


def forget_footage(workspace: Workspace, video_ids: Collection[str]) -> None:
    """Removes all that is stored here of these videos."""
    for video_id in video_ids:
        for folder in (paths.FOOTAGE, paths.OVERLAPS, paths.ORIGINALS, paths.SPLITS):
            workspace.remove(paths.entry(folder, video_id))
    workspace.remove(paths.BLOCKED_VIDEOS)
    for stored in workspace.read_folder(paths.OVERLAPS, _Overlaps):
        kept = [overlap for overlap in stored.overlaps if overlap.video_id not in video_ids]
        if kept != stored.overlaps:
            workspace.write(paths.entry(paths.OVERLAPS, stored.id), _Overlaps(id=stored.id, overlaps=kept))


def _has_footage(record: VideoRecord) -> bool:
    """Only a video that passed the filters has a split."""
    return bool(record.split and record.measurements and record.measurements.signature)


def _ids_in(workspace: Workspace, folder: str) -> set[str]:
    return {name.removesuffix(".json") for name in workspace.names(folder)}
