"""A run's hard budget, shared by all its processes.

Reservations make it hard: a request is sent only if its dearest outcome still fits. Earmarks make the pause
clean: a video starts to spend only if the videos already begun are likely to be paid for.
"""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from ...schemas.errors import Deferred, Paused
from ...store import reservations
from ...store.counters import Counters
from ...store.lease import Lease
from ...store.reservations import Reservation
from .recent import RecentReplies
from .waiting import Halt, PriorityLock, wait_for

POLL_S = 0.25  # How soon we notice that another process has freed money.
MAX_BATCH_TRIES = 3
# A video's cost is guessed as a multiple of its first request's ceiling, which grows with its length.
# The multiple is the largest among the latest videos, and this one until a few have ended.
FIRST_MULTIPLE = 3.0
FEWEST_SAMPLES = 3
MOST_SAMPLES = 30
# Until then, a video is also taken to cost this many of the replies seen so far.
FIRST_REPLIES = 25
# Before any reply, nothing is known of how long the model thinks. A video may cost this multiple.
WORST_MULTIPLE = 200.0
HEAD_START_S = 10.0

Outcome = Literal["granted", "wait", "in_flight", "in_batch", "missed", "later_pass", "refused"]


class Budget:
    def __init__(self, lease: Lease, limit_usd: float, halt: Halt) -> None:
        self._lease = lease
        self._run_id = lease.run_id
        self._limit_usd = limit_usd
        self._halt = halt
        self._requests = PriorityLock()
        self._newcomers = PriorityLock()
        self._freed = asyncio.Event()
        self._unfunded: dict[str, asyncio.Lock] = {}
        self._guesses: dict[str, tuple[float, float]] = {}  # The first ceiling, and the earmark.
        self._multiples: deque[float] = deque(maxlen=MOST_SAMPLES)
        self._unmeasured: set[str] = set()  # Videos that were funded before any reply had been seen.
        # The admitted video on which earlier runs have spent most, until it is funded: dollars and id.
        self._furthest: tuple[float, str] = (0.0, "")
        self._furthest_funded = asyncio.Event()
        self.recent = RecentReplies()

    def join(self, counters: Counters, *, adopt_batches: bool) -> float:
        """Returns what the run has spent. Jobs that an ended run left behind count against it."""
        counters.execute("INSERT INTO runs (id) VALUES (?) ON CONFLICT DO NOTHING", self._run_id)
        ended = "run_id NOT IN (SELECT run_id FROM holders)"
        counters.execute(f"DELETE FROM earmarks WHERE {ended}")
        counters.execute(f"DELETE FROM reservations WHERE state IN ('pooled', 'missed') AND {ended}")
        counters.execute("DELETE FROM pool WHERE id NOT IN (SELECT id FROM reservations)")
        if adopt_batches:
            adopt = f"UPDATE reservations SET run_id = ? WHERE state = 'submitted' AND {ended}"
            counters.execute(adopt, self._run_id)
        return self._spent_usd(counters)

    async def admit(self, video_id: str) -> None:
        """Money is earmarked at the first paid request, so a video that only replays needs none."""
        async with self._newcomers.acquire(math.inf):
            self._halt.check()
        message, spent_usd = await self._lease.transact(self._standing, video_id)
        if message:
            raise self._pause(message)
        self._unfunded.setdefault(video_id, asyncio.Lock())
        if spent_usd > self._furthest[0]:
            self._furthest = spent_usd, video_id
            self._furthest_funded.clear()

    async def fund(self, video_id: str, ceiling_usd: float, rank: int, in_batch: bool) -> None:
        """Wait until an admitted video may start to spend."""
        if not ceiling_usd or not (own := self._unfunded.get(video_id)):
            return
        # Only one of its requests queues. Another could end up behind a video that waits for this one.
        async with own:
            if video_id not in self._unfunded:
                return
            # A half-done video first replays. Others would take its money meanwhile, run after run.
            if self._furthest[1] not in ("", video_id):
                await wait_for(self._furthest_funded, HEAD_START_S)
            async with self._newcomers.acquire(rank):
                self._end_head_start(video_id)
                await self._until_decided(self._earmark, video_id, ceiling_usd, in_batch)
                self._unfunded.pop(video_id, None)

    async def reserve(self, reservation: Reservation, rank: int, for_batch: str | None = None) -> Outcome:
        """Waits while other reservations fill the budget. `for_batch` is the request, to be pooled."""
        if not reservation.usd:
            return await self._lease.transact(self._reserve, reservation, for_batch)
        async with self._requests.acquire(rank):
            return await self._until_decided(self._reserve, reservation, for_batch)

    async def release(self, video_id: str, *, deferred: bool, complete: bool) -> None:
        self._unfunded.pop(video_id, None)
        self._end_head_start(video_id)
        left_usd = await self._lease.transact(self._release, video_id, deferred)
        if not deferred and (guess := self._guesses.pop(video_id, None)):
            ceiling_usd, earmark_usd = guess
            if left_usd is not None and complete:
                self._multiples.append((earmark_usd - left_usd) / ceiling_usd)
        self.wake()

    def wake(self) -> None:
        self._freed.set()
        self._freed = asyncio.Event()

    def reopen(self, counters: Counters) -> bool:
        """With no Batch job left, earmarks for later passes are void. True if a video waited on them."""
        counters.execute("DELETE FROM earmarks WHERE run_id = ? AND holder IS NULL", self._run_id)
        reset = "UPDATE runs SET deferring = 0 WHERE id = ? AND deferring = 1"
        return counters.execute(reset, self._run_id).rowcount > 0

    def _end_head_start(self, video_id: str) -> None:
        if self._furthest[1] == video_id:
            self._furthest = self._furthest[0], ""
            self._furthest_funded.set()

    def _pause(self, message: str) -> Paused:
        return Paused("budget", message + self.recent.advice())

    async def _until_decided(self, decide: Callable[..., Outcome], *args: Any) -> Outcome:
        while True:
            self._halt.check()
            freed = self._freed
            outcome = await self._lease.transact(decide, *args)
            if outcome == "refused":
                raise self._pause(await self._lease.transact(self._exhausted))
            if outcome == "later_pass":
                raise Deferred("batch", "Waiting for Batch jobs, which hold the rest of the budget.")
            if outcome != "wait":
                return outcome
            await wait_for(freed, POLL_S)

    def _reserve(self, counters: Counters, wanted: Reservation, for_batch: str | None) -> Outcome:
        same = "SELECT state FROM reservations WHERE video_id = ? AND key = ?"
        states = [state for (state,) in counters.rows(same, wanted.video_id, wanted.key)]
        if "open" in states:
            return "in_flight"
        if "pooled" in states or "submitted" in states:
            return "in_batch"
        if for_batch and states.count("missed") >= MAX_BATCH_TRIES:
            return "missed"
        if wanted.usd:
            left_usd, in_batch_usd, in_flight_usd = self._balance(counters)
            if wanted.usd > left_usd:
                message = (
                    f"The budget of ${self._limit_usd:g} is used up: ${max(left_usd, 0):.3f} is left, and "
                    f"the next request may cost ${wanted.usd:.3f}. Each run has its own --budget."
                )
                counters.execute("UPDATE runs SET exhausted = ? WHERE id = ?", message, self._run_id)
                return "refused"
            if wanted.usd > left_usd - in_batch_usd:
                return self._defer(counters)
            if wanted.usd > left_usd - in_batch_usd - in_flight_usd:
                return "wait"
        if for_batch:
            reservations.add(counters, wanted, "pooled", None)
            counters.execute("INSERT INTO pool VALUES (?, ?)", wanted.id, for_batch)
        else:
            reservations.add(counters, wanted, "open", self._lease.id)
        return "granted"

    def _earmark(self, counters: Counters, video_id: str, ceiling_usd: float, in_batch: bool) -> Outcome:
        return_to_work = "UPDATE earmarks SET holder = ? WHERE run_id = ? AND video_id = ?"
        if counters.execute(return_to_work, self._lease.id, self._run_id, video_id).rowcount:
            return "granted"
        if self._exhausted(counters):
            return "refused"
        left_usd, reply_usd = self._balance(counters)[0], self.recent.reply_usd
        unmeasured = len(self._unmeasured)
        if reply_usd:
            self._correct_earmarks(counters, FIRST_REPLIES * reply_usd)
        elif unmeasured and not in_batch and (unmeasured + 1) * WORST_MULTIPLE * ceiling_usd > left_usd:
            return "wait"
        earmark_usd = ceiling_usd * max(self._multiples, default=0)
        if len(self._multiples) < FEWEST_SAMPLES:
            earmark_usd = max(earmark_usd, ceiling_usd * FIRST_MULTIPLE, FIRST_REPLIES * reply_usd)
        [(begun, at_work, needed_usd)] = counters.rows(
            "SELECT COUNT(*), COUNT(holder), SUM(CASE WHEN left_usd > 0 THEN left_usd ELSE 0 END)"
            " FROM earmarks WHERE run_id = ?",
            self._run_id,
        )
        # Even the last request needs room for its ceiling.
        if begun and needed_usd + earmark_usd + 2 * ceiling_usd > left_usd:
            return "wait" if at_work else self._defer(counters)
        row = self._run_id, video_id, self._lease.id, earmark_usd
        counters.execute("INSERT INTO earmarks VALUES (?, ?, ?, ?)", *row)
        self._guesses[video_id] = ceiling_usd, earmark_usd
        if not reply_usd:
            self._unmeasured.add(video_id)
        return "granted"

    def _correct_earmarks(self, counters: Counters, least_usd: float) -> None:
        """Raises those that were guessed before any reply had been seen."""
        more = "UPDATE earmarks SET left_usd = left_usd + ? WHERE run_id = ? AND video_id = ?"
        while self._unmeasured:
            ceiling_usd, earmark_usd = self._guesses[video_id := self._unmeasured.pop()]
            if least_usd > earmark_usd:
                counters.execute(more, least_usd - earmark_usd, self._run_id, video_id)
                self._guesses[video_id] = ceiling_usd, least_usd

    def _standing(self, counters: Counters, video_id: str) -> tuple[str, float]:
        """Why the budget is exhausted, if it is, and what the video has cost in all runs."""
        spent_usd = counters.value("SELECT SUM(cost_usd) FROM ledger WHERE video_id = ?", video_id)
        return self._exhausted(counters), spent_usd or 0.0

    def _release(self, counters: Counters, video_id: str, deferred: bool) -> float | None:
        """A video that waits for a Batch job keeps its earmark, for its next pass."""
        self._unmeasured.discard(video_id)
        change = "UPDATE earmarks SET holder = NULL" if deferred else "DELETE FROM earmarks"
        return counters.value(
            f"{change} WHERE run_id = ? AND video_id = ? RETURNING left_usd", self._run_id, video_id
        )

    def _balance(self, counters: Counters) -> tuple[float, float, float]:
        """What is not yet spent, and how much of that Batch jobs and requests in flight hold."""
        by_state = "SELECT state, SUM(usd) FROM reservations WHERE run_id = ? GROUP BY state"
        held = dict(counters.rows(by_state, self._run_id))
        return (
            self._limit_usd - self._spent_usd(counters) - held.get("lost", 0),
            held.get("pooled", 0) + held.get("submitted", 0),
            held.get("open", 0),
        )

    def _spent_usd(self, counters: Counters) -> float:
        return counters.value("SELECT spent_usd FROM runs WHERE id = ?", self._run_id) or 0.0

    def _defer(self, counters: Counters) -> Outcome:
        counters.execute("UPDATE runs SET deferring = 1 WHERE id = ?", self._run_id)
        return "later_pass"

    def _exhausted(self, counters: Counters) -> str:
        return counters.value("SELECT exhausted FROM runs WHERE id = ?", self._run_id) or ""
