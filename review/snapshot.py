"""A reading of the whole workspace, renewed without keeping a page waiting."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

from ..corpus.dataset.splits import dataset_splits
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

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _read(self) -> Snapshot:
        started, at = time.monotonic(), datetime.now(UTC)
        self._log.refresh()
        records = {record.id: record for record in self._workspace.records()}
        splits = dataset_splits(records, self._settings)
        done = (video_id for video_id, record in records.items() if record.state == "done")
        finished = sorted(done, key=lambda video_id: splits[video_id] != "test")
        status = read_status(self._workspace, list(records.values()))
        self.last = Snapshot(at, records, splits, finished, status)
        self._took_s = time.monotonic() - started
        self._rested_at = time.monotonic() + REST_PER_READING * self._took_s
        return self.last
