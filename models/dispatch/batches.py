"""Pools deferred requests into Batch jobs, and collects their replies.

Creating a job is not idempotent. So the intent goes to the workspace first, under a label that the job
carries too, and whoever finds an intent without a job's name asks the service before anything else.
"""

import asyncio
import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from ...schemas.errors import Paused, UsageError, VideoError
from ...schemas.requests import Reply, Request
from ...schemas.settings.models import Binding
from ...schemas.settings.spend import SpendSettings
from ...store import reservations
from ...store.claims import Claims
from ...store.counters import Counters
from ...store.reservations import BatchJob, Reservation, batch_jobs
from ..backend import BatchBackend, RateLimited, Transient
from ..prices import price_of
from .retries import Retries
from .waiting import Halt

log = logging.getLogger(__name__)

MAX_REQUESTS = 1000
MAX_VIDEOS = 200  # A job's uploads stay in the 20 GB file store until it ends.
FIRST_POLL_S = 0.2
LAST_POLL_S = 60.0
LISTING_LAG_S = 1.0
REFUSED_PAUSE_S = 10.0


def pooled_form(request: Request) -> str:
    return _adapter().dump_json(replace(request, facts={})).decode()


class Batches:
    def __init__(
        self,
        claims: Claims,
        settings: SpendSettings,
        halt: Halt,
        backend_for: Callable[[Binding], BatchBackend],
        keep: Callable[[Reservation, Reply], Awaitable[None]],
    ) -> None:
        self._claims = claims
        self._workspace = claims.workspace
        self._settings = settings
        self._halt = halt
        self._backend_for = backend_for
        self._keep = keep

    async def settle(self) -> tuple[int, int]:
        """Submit the pool and wait. Returns how many jobs have ended, and how many still run."""
        pool = await self._claims.transact(
            reservations.find, "run_id = ? AND state = 'pooled'", self._claims.run_id
        )
        ended = 0
        for group in _groups(pool):
            ended += not await self._submit(group)
        deadline = time.monotonic() + self._settings.batch_wait_s
        paths = await asyncio.to_thread(lambda: [job.path for job in batch_jobs(self._workspace)])
        pause_s = FIRST_POLL_S
        while True:
            running = [path for path in paths if not await self._collect(path)]
            ended, paths = ended + len(paths) - len(running), running
            if not running or time.monotonic() >= deadline:
                return ended, len(running)
            await asyncio.sleep(min(pause_s, deadline - time.monotonic()))
            pause_s = min(1.5 * pause_s, LAST_POLL_S)

    async def _submit(self, group: list[Reservation]) -> bool:
        """False when no job was made. The next pass then tells each video why."""
        if self._halt.error:
            await self._claims.transact(_give_up, group)
            return False
        requests = await self._claims.transact(_pooled_requests, group)
        job = BatchJob(
            label=f"cluereel-{uuid.uuid4().hex}",
            role=requests[0].role,
            binding=requests[0].binding,
            reservations=group,
        )
        async with self._claims.hold(job.path):
            await asyncio.to_thread(self._workspace.write, job.path, job)
            await self._claims.transact(_mark_submitted, group)
            job.name = await self._create(job, requests)
            if job.name is None:
                await self._end(job)
                return False
            await asyncio.to_thread(self._workspace.write, job.path, job)
        log.info("Submitted the Batch job %s, of %d requests.", job.name, len(requests))
        return True

    async def _create(self, job: BatchJob, requests: list[Request]) -> str | None:
        """The job's name, or None when it surely does not exist."""
        backend, retries = self._backend_for(job.binding), Retries(self._settings)
        while True:
            try:
                try:
                    return await backend.submit_batch(job.label, requests)
                except Transient as error:
                    # Even a 5xx may come after the job was made.
                    if not isinstance(error, RateLimited) and (name := await self._find(job)):
                        return name
                    pause_s = retries.pause_s(error)
                    if isinstance(error, RateLimited):
                        pause_s = min(error.retry_s or REFUSED_PAUSE_S, LAST_POLL_S)
            except _Unsure:
                raise
            except VideoError as error:
                log.warning("A Batch job could not be submitted: %s", error)
                return None
            except (Paused, UsageError) as error:
                self._halt.set(error)
                return None
            await asyncio.sleep(pause_s)

    async def _find(self, job: BatchJob) -> str | None:
        retries = Retries(self._settings)
        await asyncio.sleep(LISTING_LAG_S)
        try:
            while True:
                try:
                    return await self._backend_for(job.binding).find_batch(job.label)
                except Transient as error:
                    await asyncio.sleep(retries.pause_s(error) + LISTING_LAG_S)
        except (VideoError, Paused, UsageError) as error:
            raise _Unsure("batch", f"Cannot tell yet whether {job.label} was submitted. {error}") from None

    async def _collect(self, path: str) -> bool:
        """True when the job has ended."""
        async with self._claims.hold(path) as mine:
            job = await asyncio.to_thread(self._workspace.read, path, BatchJob)
            if job is None or not mine:
                return job is None
            if job.name is None:
                job.name = await self._find(job)
                await asyncio.to_thread(self._workspace.write, job.path, job)
            try:
                replies = await self._backend_for(job.binding).poll_batch(job.name) if job.name else {}
            except Transient as error:
                log.warning("No news of the Batch job %s: %s", job.name, error)
                return False
            if replies is None:
                return False
            await self._store(job, replies)
            await self._end(job)
            return True

    async def _store(self, job: BatchJob, replies: dict[str, Reply]) -> None:
        price = price_of(job.binding, job.role)
        for reservation in job.reservations:
            if reply := replies.get(reservation.key):
                known = reply.usage.input_tokens or not reply.text
                cost_usd = price.cost_usd(reply.usage, "batch") if known else reservation.usd
                billed = {"stage": reservation.stage, "model": reservation.model, "cost_usd": cost_usd}
                await self._keep(reservation, reply.model_copy(update=billed))

    async def _end(self, job: BatchJob) -> None:
        await self._claims.transact(_give_up, job.reservations)
        await asyncio.to_thread(self._workspace.remove, job.path)


class _Unsure(Paused):
    """A job may exist. Its intent and its reservations stay, for the next run to look again."""


@cache
def _adapter() -> TypeAdapter[Request]:
    return TypeAdapter(Request)


def _groups(pool: list[Reservation]) -> list[list[Reservation]]:
    """A job serves one model, and its replies come back by key, which two videos may share."""
    groups: list[list[Reservation]] = []
    filling: dict[tuple[str, int], tuple[list[Reservation], set[str]]] = {}
    seen: dict[str, int] = defaultdict(int)
    for reservation in sorted(pool, key=lambda one: (one.video_id, one.key)):
        kind = reservation.model, seen[reservation.key]
        seen[reservation.key] += 1
        group, videos = filling.get(kind, ([], set()))
        if not group or len(group) >= MAX_REQUESTS or len(videos | {reservation.video_id}) > MAX_VIDEOS:
            group, videos = filling[kind] = [], set()
            groups.append(group)
        group.append(reservation)
        videos.add(reservation.video_id)
    return groups


def _pooled_requests(counters: Counters, group: list[Reservation]) -> list[Request]:
    stored = (counters.value("SELECT request FROM pool WHERE id = ?", one.id) for one in group)
    return [_adapter().validate_json(request) for request in stored]


def _mark_submitted(counters: Counters, group: list[Reservation]) -> None:
    for reservation in group:
        counters.execute("UPDATE reservations SET state = 'submitted' WHERE id = ?", reservation.id)
        counters.execute("DELETE FROM pool WHERE id = ?", reservation.id)


def _give_up(counters: Counters, group: list[Reservation]) -> None:
    """Requests without a reply are not billed. The next pass pools them again, with new uploads."""
    for reservation in group:
        counters.execute("UPDATE reservations SET state = 'missed', usd = 0 WHERE id = ?", reservation.id)
