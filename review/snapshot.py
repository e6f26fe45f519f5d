"""A reading of the whole workspace, renewed without keeping a page waiting."""

import re
import threading
import time
import unicodedata
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from ..corpus.dataset.splits import Sides
from ..corpus.dataset.structs import compact, without_collection
from ..corpus.status import Status, read_status
from ..schemas.questions import Split
from ..schemas.settings import Settings
from ..schemas.video import VideoRecord
from ..store.decisions import DecisionLog
from ..store.remembered import inherited
from ..store.videos import Videos
from ..store.workspace import Workspace

QUICK_S = 0.3
# Reading takes at most a fifth of the time, however often pages are opened.
REST_PER_READING = 4


class Searchable(NamedTuple):
    order: str
    text: str  # All that the video can be found by.
    record: VideoRecord


@dataclass(frozen=True)
class Snapshot:
    at: datetime
    videos: Videos
    records: dict[str, VideoRecord]
    splits: dict[str, Split]
    finished: list[str]  # In the queue's order: test videos first.
    status: Status  # The brief one.
    searchable: list[Searchable]  # In the order of the titles.


def search_form(text: str) -> str:
    """Text as searches compare it. The screen shows `hard_subtitles` as "Hard subtitles"."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def _records(videos: Videos, last: Snapshot | None) -> dict[str, VideoRecord]:
    """Only those that have changed since the last reading are parsed."""
    known = last.videos.stamps if last else {}
    changed = {id for id, stamp in videos.stamps.items() if known.get(id) != stamp}
    with without_collection():
        read = {record.id: compact(record) for record in videos.each(changed)} if changed else {}
    found = (last.records if last else {}).items()
    kept = {id: record for id, record in found if id in videos.stamps and id not in changed}
    return dict(sorted((kept | read).items())) if read else kept


def _searchable(records: dict[str, VideoRecord], earlier: list[Searchable]) -> list[Searchable]:
    def made(record: VideoRecord) -> Searchable:
        name = record.source.location.replace("\\", "/").rpartition("/")[2]
        told = (record.source.title, name, record.id, record.open_cause or "", *record.reasons)
        text = search_form(" ".join(told))
        # Part 2 comes before part 10.
        return Searchable(re.sub(r"\d+", lambda digits: digits[0].zfill(8), text[:80]), text, record)

    kept = {id: row for row in earlier if records.get(id := row.record.id) is row.record}
    rows = [*kept.values(), *(made(record) for id, record in records.items() if id not in kept)]
    return sorted(rows, key=lambda row: row.order)


class SnapshotCache:
    def __init__(self, workspace: Workspace, settings: Settings, log: DecisionLog) -> None:
        self._workspace = workspace
        self._settings = inherited(workspace, settings)
        self._log = log
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="cluereel-snapshot")
        self._lock = threading.Lock()
        self._renewal: Future[Snapshot] | None = None
        self._rested_at = self._took_s = 0.0
        self.last = self._read(None)

    @property
    def is_slow(self) -> bool:
        return self._took_s >= QUICK_S

    def fresh(self, *, wait: bool = False) -> Snapshot:
        """A new reading where those come quickly. Otherwise the last one, while the new one goes on."""
        with self._lock:
            if self._renewal is None or (self._renewal.done() and time.monotonic() >= self._rested_at):
                self._renewal = self._reader.submit(self._renew)
            renewal = self._renewal
        return renewal.result() if wait or not self.is_slow else self.last

    def current(self) -> Snapshot:
        """A reading that begins after this call. Callers who wait together share one."""
        with self._lock:
            if self._renewal is None or self._renewal.running() or self._renewal.done():
                self._renewal = self._reader.submit(self._renew)
            renewal = self._renewal
        return renewal.result()

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _renew(self) -> Snapshot:
        return self._read(self.last)

    def _read(self, last: Snapshot | None) -> Snapshot:
        started, at = time.monotonic(), datetime.now(UTC)
        self._log.refresh()
        videos = Videos(self._workspace)
        records = _records(videos, last)
        splits = Sides(self._workspace, records, self._settings).of
        done = (video_id for video_id, record in records.items() if record.state == "done")
        finished = sorted(done, key=lambda video_id: splits[video_id] != "test")
        status = read_status(self._workspace, videos, brief=True)
        searchable = _searchable(records, last.searchable if last else [])
        self.last = Snapshot(at, videos, records, splits, finished, status, searchable)
        self._took_s = time.monotonic() - started
        self._rested_at = time.monotonic() + REST_PER_READING * self._took_s
        return self.last
