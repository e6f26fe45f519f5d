"""Ways for many requests to wait without each of them polling."""

import asyncio
import copy
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ...schemas.errors import CluereelError


class PriorityLock:
    """A lock that goes to the waiter of the lowest rank."""

    def __init__(self) -> None:
        self._waiters: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._taken = False

    @asynccontextmanager
    async def acquire(self, rank: float) -> AsyncIterator[None]:
        if self._taken:
            called = asyncio.get_running_loop().create_future()
            heapq.heappush(self._waiters, (rank, next(self._arrivals), called))
            try:
                await called
            except asyncio.CancelledError:
                if not called.cancelled():
                    self._call_next()
                raise
        self._taken = True
        try:
            yield
        finally:
            self._call_next()

    def _call_next(self) -> None:
        while self._waiters:
            if not (called := heapq.heappop(self._waiters)[2]).done():
                called.set_result(None)
                return
        self._taken = False


class Halt:
    """An error that every later request would meet too. Once it is set, nothing more is sent."""

    def __init__(self) -> None:
        self.error: CluereelError | None = None
        self._event = asyncio.Event()

    def set(self, error: CluereelError) -> None:
        self.error = self.error or error
        self._event.set()

    def check(self) -> None:
        if self.error:
            raise copy.copy(self.error)  # One shared instance would collect every traceback.

    async def sleep(self, seconds: float) -> None:
        await wait_for(self._event, seconds)
        self.check()


async def wait_for(event: asyncio.Event, at_most_s: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most_s):
            await event.wait()
