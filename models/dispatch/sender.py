"""One try at a request: wait for its quota, reserve, call, store, book."""

import asyncio
from collections.abc import Callable

from ...schemas.errors import CluereelError, Deferred, Paused, UsageError, VideoError
from ...schemas.requests import Reply, Request
from ...store import ledger, paths, reservations
from ...store.lease import Lease
from ...store.reservations import Reservation
from ..backend import Backend, Transient
from ..prices import priced
from .budget import Budget
from .rate_limiter import RateLimiter
from .waiting import Halt, wait_for

FIRST_ALONE_S = 1.0  # Long enough to hear of a wrong key, and too short to slow a run.


class Sender:
    def __init__(self, lease: Lease, budget: Budget, halt: Halt) -> None:
        self.spent_usd = 0.0
        self.requests = 0
        self._lease = lease
        self._budget = budget
        self._halt = halt
        self._answered: dict[Backend, asyncio.Event] = {}
        self._keeping: set[asyncio.Task[None]] = set()

    async def stored(self, request: Request) -> Reply | None:
        path = paths.reply(request.video_id, request.key)
        if reply := await asyncio.to_thread(self._lease.workspace.read, path, Reply):
            self._budget.recent.add(reply)
        return reply

    async def reserve(self, reservation: Reservation, rank: int, for_batch: str | None = None) -> bool:
        """False while the same request is in flight, here or in another process."""
        outcome = await self._budget.reserve(reservation, rank, for_batch)
        if outcome == "missed":
            raise VideoError("batch_failed", f"Batch jobs keep ending with no reply to {reservation.stage}.")
        if outcome == "in_batch" or (for_batch and outcome == "granted"):
            raise Deferred("batch", "Waiting for a Batch job. `cluereel resume` collects its replies.")
        return outcome == "granted"

    async def try_once(
        self,
        request: Request,
        reservation: Reservation,
        rank: int,
        backend: Backend,
        limiter: RateLimiter | None,
    ) -> Reply | None:
        """None while the same request is in flight. A local model has no limiter."""
        # What becomes of the reservation if this ends here.
        undo: Callable[..., object] | None = reservations.drop
        try:
            if not await self._wait_and_reserve(request, reservation, rank, backend, limiter):
                return None
            if reply := await self.stored(request):  # Its twin ended while it waited.
                return reply
            self._halt.check()
            undo = reservations.lose
            try:
                call = (
                    limiter.call(reservation.id, request, backend) if limiter else backend.generate(request)
                )
                reply = priced(await call, request)
            except (Transient, CluereelError) as error:
                if not (isinstance(error, Transient) and error.maybe_billed):
                    undo = reservations.drop
                if isinstance(error, Paused | UsageError):
                    self._halt.set(error)
                raise
            finally:
                if backend in self._answered:
                    self._answered[backend].set()
            undo = None
            await self.keep(reservation, reply)
            if limiter:
                await limiter.count_tokens(reservation.id, request, reply)
            return reply
        finally:
            if undo:
                await self._lease.transact(undo, reservation)
                self._budget.wake()

    async def keep(self, reservation: Reservation, reply: Reply) -> None:
        """Store a reply and book it. It is paid for, so cancelling the caller does not stop this."""
        task = asyncio.create_task(self._keep(reservation, reply))
        self._keeping.add(task)
        task.add_done_callback(self._keeping.discard)
        await asyncio.shield(task)

    async def finish(self) -> None:
        await asyncio.gather(*self._keeping, return_exceptions=True)

    async def _wait_and_reserve(
        self,
        request: Request,
        reservation: Reservation,
        rank: int,
        backend: Backend,
        limiter: RateLimiter | None,
    ) -> bool:
        """Only the first in a limiter's queue holds money while it waits."""
        if limiter is None:
            return await self.reserve(reservation, rank)
        async with limiter.lock.acquire(rank):
            await limiter.wait_for_room()
            if (answered := self._answered.get(backend)) is None:
                self._answered[backend] = asyncio.Event()
            elif not answered.is_set():
                await wait_for(answered, FIRST_ALONE_S)
                answered.set()
            if not await self.reserve(reservation, rank):
                return False
            await limiter.take_quota(reservation.id, request)
            return True

    async def _keep(self, reservation: Reservation, reply: Reply) -> None:
        workspace = self._lease.workspace
        try:
            await asyncio.to_thread(
                workspace.write, paths.reply(reservation.video_id, reservation.key), reply
            )
        except Exception as error:  # The S3 client's errors share no base with the disk's.
            full = Paused("storage", f"Cannot store replies in {workspace.location}: {error}")
            self._halt.set(full)
            if reply.tier != "batch":  # A job's replies can be fetched again.
                await self._book(reservation, reply)
            raise full from None
        await self._book(reservation, reply)

    async def _book(self, reservation: Reservation, reply: Reply) -> None:
        self.spent_usd += reply.cost_usd
        self.requests += 1
        self._budget.recent.add(reply)
        try:
            await self._lease.transact(ledger.book, reservation, reply)
        except Paused as error:  # Its reservation stays, and is booked from the stored reply later.
            self._halt.set(error)
        self._budget.wake()
