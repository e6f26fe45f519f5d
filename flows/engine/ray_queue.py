"""Shares videos out among a cluster's workers, and takes them back from a worker that falls silent."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...schemas.errors import Paused, UsageError

# A worker that is only slow keeps its claims, so that handing its videos to another pays for nothing twice.
SILENCE_S = 20.0
START_UP_S = 60.0  # For so long, shares are kept for the workers that have not yet arrived.
NO_WORKER_S = 900.0


@dataclass
class WorkerReport:
    worker: str  # New for each process.
    slot: int  # Ray starts a lost worker again under the same number.
    ended: list[tuple[str, Any]]
    spent: tuple[float, int]


@dataclass
class _Worker:
    slot: int
    seen_at: float = 0.0
    spent: tuple[float, int] = (0.0, 0)
    held: set[str] = field(default_factory=set)


class WorkQueue:
    """Work goes in under a ticket, and each ticket comes out once, with its outcome."""

    def __init__(self, planned_workers: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._planned = planned_workers
        self._clock = clock
        self._opened_at = self._last_seen_at = clock()
        self._work: dict[str, Any] = {}
        self._queue: deque[str] = deque()
        self._ended: list[tuple[str, Any]] = []
        self._workers: dict[str, _Worker] = {}
        self._given_up: set[int] = set()
        self._error: Exception | None = None
        self._closed = False

    def post(self, work: list[tuple[str, Any]]) -> tuple[list[tuple[str, Any]], tuple[float, int]]:
        """Returns the outcomes since the last call, and the dollars and requests of all workers."""
        self._work.update(work)
        self._queue.extend(ticket for ticket, _ in work)
        if self._error and not self._ended:
            raise self._error
        if self._clock() - self._last_seen_at > NO_WORKER_S:
            raise Paused("cluster", f"No Ray worker has been at work for {NO_WORKER_S / 60:g} minutes.")
        ended, self._ended = self._ended, []
        spent = [worker.spent for worker in self._workers.values()]
        return ended, (sum(usd for usd, _ in spent), sum(requests for _, requests in spent))

    def draw(self, report: WorkerReport) -> list[tuple[str, Any]] | None:
        """New work, up to the worker's share of what is open. None when the run is over."""
        worker = self._workers.setdefault(report.worker, _Worker(report.slot))
        worker.seen_at = self._last_seen_at = self._clock()
        worker.spent = report.spent
        for ticket, outcome in report.ended:
            worker.held.discard(ticket)
            if self._work.pop(ticket, None) is not None:
                self._ended.append((ticket, outcome))
        if self._closed:
            return None
        live = self._live()
        for silent in self._workers.keys() - live.keys():
            self._queue.extendleft(self._workers[silent].held)
            self._workers[silent].held = set()
        expected = self._planned if self._clock() - self._opened_at < START_UP_S else 0
        share = math.ceil(len(self._work) / max(len(live), expected))
        drawn = []
        while self._queue and len(worker.held) < share:
            if (ticket := self._queue.popleft()) in self._work:
                worker.held.add(ticket)
                drawn.append((ticket, self._work[ticket]))
        return drawn

    def give_up(self, slot: int, kind: str, message: str) -> None:
        """A wrong set-up stops the run. Other trouble does once it has met every worker."""
        self._given_up.add(slot)
        if kind == UsageError.__name__:
            self._error = UsageError(f"On a Ray worker: {message}")
        elif len(self._given_up) == self._planned:
            self._error = self._error or Paused("cluster", f"Every Ray worker has failed. {kind}: {message}")

    def close(self) -> list[int]:
        """Returns the slots of the workers that are still there."""
        self._closed = True
        return sorted({worker.slot for worker in self._live().values()})

    def _live(self) -> dict[str, _Worker]:
        now = self._clock()
        return {name: worker for name, worker in self._workers.items() if now - worker.seen_at < SILENCE_S}
