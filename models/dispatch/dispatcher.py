"""Every model call goes through here: stored replies, budget, quotas, and the only retries of a request."""

import asyncio
import itertools
import logging
import uuid
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Self, cast

from ...schemas.digest import digest
from ...schemas.errors import CausedError, Deferred, Paused, UsageError
from ...schemas.requests import Reply, Request
from ...schemas.settings import Settings
from ...schemas.settings.models import Binding
from ...store.claims import Claims
from ...store.reservations import Reservation
from ...store.workspace import Workspace
from ..backend import Backend, BatchBackend, MediaLoader, Transient
from ..catalog import open_backend
from ..prices import ceiling_usd
from .batches import Batches, pooled_form
from .budget import Budget
from .rate_limiter import RateLimiter
from .retries import Outage, Retries
from .sender import Sender
from .waiting import Halt

log = logging.getLogger(__name__)

TWIN_POLL_S = 0.25
DRAIN_S = 60.0
DRAIN_FLEX_S = 900.0


class Dispatcher:
    """One for each process of a run. Processes with the same `run_id` share one budget."""

    def __init__(
        self, workspace: Workspace, settings: Settings, load_media: MediaLoader, run_id: str
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._load_media = load_media
        self._lease = Claims(workspace, run_id)
        self._halt = Halt()
        self._budget = Budget(self._lease, settings.spend.budget_usd, self._halt)
        self._sender = Sender(self._lease, self._budget, self._halt)
        self._batches = Batches(
            self._lease, settings.spend, self._halt, self._batch_backend, self._sender.keep
        )
        self._backends: dict[str, Backend] = {}
        self._limiters: dict[str, RateLimiter] = {}
        self._ranks: dict[str, int] = {}
        self._arrivals = itertools.count()
        self._cut_short: dict[str, bool] = defaultdict(bool)  # True where a Batch job will go on with it.
        self._sending = 0
        self._exits = AsyncExitStack()
        self.earlier_usd = 0.0  # What the run had spent when this process joined it.

    @property
    def spent_usd(self) -> float:
        """What this process has booked."""
        return self._sender.spent_usd

    @property
    def requests(self) -> int:
        return self._sender.requests

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as exits:
            await exits.enter_async_context(self._lease)
            in_batch = self._settings.spend.tier == "batch"
            self.earlier_usd = await self._lease.transact(partial(self._budget.join, adopt_batches=in_batch))
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        async with self._exits:
            await self._sender.finish()

    async def admit(self, video_id: str) -> None:
        """Wait until a new video may begin. Raises Paused when the money left belongs to those begun.

        Call `release` when it ends, since until then other videos may wait for its share.
        """
        await self._budget.admit(video_id)
        self._rank(video_id)

    async def stored(self, request: Request) -> Reply | None:
        return await self._sender.stored(request)

    async def send(self, request: Request) -> Reply:
        """Pay for a reply and store it. Raises VideoError, Paused, Deferred or UsageError."""
        self._sending += 1
        try:
            return await self._send(request)
        except (UsageError, Outage) as error:
            self._halt.set(error)
            raise
        except CausedError as error:
            self._cut_short[request.video_id] |= isinstance(error, Deferred)
            raise
        finally:
            self._sending -= 1

    async def drain(self, reason: Paused) -> None:
        """Sends nothing more, and waits a while for the replies that are already being paid for."""
        self._halt.set(reason)
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_FLEX_S if self._settings.spend.tier == "flex" else DRAIN_S):
                while self._sending:  # noqa: ASYNC110
                    await asyncio.sleep(TWIN_POLL_S)

    async def release(self, video_id: str) -> None:
        """The video's task has ended, for whatever reason."""
        self._ranks.pop(video_id, None)
        deferred = self._cut_short.pop(video_id, None)
        with suppress(Paused):  # Without the counters, the earmark ends with the lease.
            await self._budget.release(video_id, deferred=bool(deferred), complete=deferred is None)
        for backend in list(self._backends.values()):
            await backend.release(video_id)

    async def settle_deferred(self) -> bool:
        """Submit the pooled Batch requests and wait. True when another pass has new replies to go on from."""
        try:
            ended, running = await self._batches.settle()
            return bool(ended) or (not running and await self._lease.transact(self._budget.reopen))
        except Paused as pause:
            log.warning("%s", pause)
            return False

    async def _send(self, request: Request) -> Reply:
        self._halt.check()
        in_batch = self._settings.spend.tier == "batch" and request.binding.can.has_tiers
        backend, limiter = self._backend(request.binding), self._limiter(request.binding)
        rank = self._rank(request.video_id)
        await self._budget.fund(request.video_id, ceiling_usd(request, in_batch=in_batch), rank, in_batch)
        request = self._budget.recent.with_room(request)
        usd = ceiling_usd(request, in_batch=in_batch)
        about = self._lease.run_id, request.video_id, request.key, request.stage, str(request.binding.name)
        retries = Retries(self._settings.spend, limiter.health if limiter else None)
        while True:
            reservation, pause_s = Reservation(uuid.uuid4().hex, *about, usd), TWIN_POLL_S
            try:
                if in_batch:
                    if reply := await self.stored(request):
                        return reply
                    await self._sender.reserve(reservation, rank, pooled_form(request))
                elif reply := await self._sender.try_once(request, reservation, rank, backend, limiter):
                    return reply
            except Transient as error:
                pause_s = retries.pause_s(error)
            await self._halt.sleep(pause_s)
            if reply := await self.stored(request):
                return reply

    def _rank(self, video_id: str) -> int:
        """Videos that began earlier go first."""
        return self._ranks.setdefault(video_id, next(self._arrivals))

    def _backend(self, binding: Binding) -> Backend:
        name = str(binding.backend)
        if name not in self._backends:
            owner = digest(self._workspace.location, length=12)
            self._backends[name] = open_backend(name, self._settings, self._load_media, owner)
            self._exits.push_async_callback(self._backends[name].close)
        return self._backends[name]

    def _batch_backend(self, binding: Binding) -> BatchBackend:
        return cast(BatchBackend, self._backend(binding))

    def _limiter(self, binding: Binding) -> RateLimiter | None:
        if binding.can.in_process:
            return None
        model = f"{binding.base_url or binding.backend} {binding.name}"
        if model not in self._limiters:
            self._limiters[model] = RateLimiter(model, self._settings.spend, self._lease, self._halt)
        return self._limiters[model]
