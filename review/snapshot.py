"""A reading of the whole workspace, renewed without keeping a page waiting."""

import re
import threading
import time
import unicodedata
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from ..corpus.dataset.splits import Sides
from ..corpus.status import Status, read_status
from ..schemas.questions import Split
from ..schemas.settings import Settings
from ..schemas.video import VideoRecord
from ..store.decisions import DecisionLog
from ..store.remembered import inherited
from ..store.workspace import Workspace

QUICK_S = 0.3
# Reading takes at most a fifth of the time, however often pages are opened.
REST_PER_READING = 4


@dataclass(frozen=True)
class Snapshot:
    at: datetime
    records: dict[str, VideoRecord]
    splits: dict[str, Split]
    finished: list[str]  # In the queue's order: test videos first.
    status: Status

    @cached_property
    def searchable(self) -> list[tuple[str, VideoRecord]]:
        """Each video with all that it can be found by, in the order of the titles."""

        def text(record: VideoRecord) -> str:
            name = record.source.location.replace("\\", "/").rpartition("/")[2]
            told = (record.source.title, name, record.id, record.open_cause or "", *record.reasons)
            return search_form(" ".join(told))

        return sorted(((text(record), record) for record in self.records.values()), key=_natural_order)


def search_form(text: str) -> str:
    """Text as searches compare it. The screen shows `hard_subtitles` as "Hard subtitles"."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def _natural_order(row: tuple[str, VideoRecord]) -> str:
    """Part 2 comes before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), row[0][:80])


class SnapshotCache:
    def __init__(self, workspace: Workspace, settings: Settings, log: DecisionLog) -> None:
        self._workspace = workspace
        self._settings = inherited(workspace, settings)
        self._log = log
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="cluereel-snapshot")
        self._lock = threading.Lock()
        self._renewal: Future[Snapshot] | None = None
        self._rested_at = self._took_s = 0.0
        self.last = self._read()

    @property
    def is_slow(self) -> bool:
        return self._took_s >= QUICK_S

    def fresh(self, *, wait: bool = False) -> Snapshot:
        """A new reading where those come quickly. Otherwise the last one, while the new one goes on."""
        with self._lock:
            if self._renewal is None or (self._renewal.done() and time.monotonic() >= self._rested_at):
                self._renewal = self._reader.submit(self._read)
            renewal = self._renewal
        return renewal.result() if wait or not self.is_slow else self.last

    def current(self) -> Snapshot:
        """A reading that begins after this call. Callers who wait together share one."""
        with self._lock:
            if self._renewal is None or self._renewal.running() or self._renewal.done():
                self._renewal = self._reader.submit(self._read)
            renewal = self._renewal
        return renewal.result()

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _read(self) -> Snapshot:
        started, at = time.monotonic(), datetime.now(UTC)
        self._log.refresh()
        records = {record.id: record for record in self._workspace.records()}
        splits = Sides(self._workspace, records, self._settings).of
        done = (video_id for video_id, record in records.items() if record.state == "done")
        finished = sorted(done, key=lambda video_id: splits[video_id] != "test")
        status = read_status(self._workspace, list(records.values()))
        self.last = Snapshot(at, records, splits, finished, status)
        self._took_s = time.monotonic() - started
        self._rested_at = time.monotonic() + REST_PER_READING * self._took_s
        return self.last
