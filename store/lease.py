"""A process's presence in the counters. What it holds there is freed when it ends or dies."""

import asyncio
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from ..schemas.errors import CluereelError
from . import ledger
from .counters import Counters
from .processes import gone_holders, this_process
from .workspace import Workspace

T = TypeVar("T")
HEARTBEAT_S = 5.0


class Lease:
    """Transactions run in order on one thread, so the event loop never waits for the database."""

    def __init__(self, workspace: Workspace, run_id: str) -> None:
        self.id = uuid.uuid4().hex
        self.run_id = run_id
        self.workspace = workspace
        self._counters = Counters(workspace)
        self._process = this_process()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="cluereel-counters")
        self._ended = threading.Event()

    async def __aenter__(self) -> Self:
        await self.transact(ledger.bring_up_to_date)
        await self.transact(self._renew)
        # A thread, so that a busy event loop does not look like a dead process.
        threading.Thread(target=self._beat, name="cluereel-heartbeat", daemon=True).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._ended.set()
        try:
            with suppress(CluereelError, OSError):  # The lease then expires instead.
                await self.transact(_retire, self.id)
        finally:
            self._thread.submit(self._counters.close)
            await asyncio.to_thread(self._thread.shutdown)

    async def transact(self, work: Callable[..., T], *args: Any) -> T:
        """`work(counters, *args)` as one transaction. It is carried out even if the caller is cancelled."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._transact, work, *args)))

    def _transact(self, work: Callable[..., T], *args: Any) -> T:
        with self._counters.transaction() as counters:
            return work(counters, *args)

    def _beat(self) -> None:
        while not self._ended.wait(HEARTBEAT_S):
            with suppress(RuntimeError):  # The lease ended meanwhile.
                self._thread.submit(self._transact, self._renew).exception()

    def _renew(self, counters: Counters) -> None:
        if self._ended.is_set():
            return
        counters.execute(
            "INSERT INTO holders VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at",
            self.id,
            self.run_id,
            *self._process,
            counters.now,
        )
        sweep(counters)


def sweep(counters: Counters) -> None:
    """Free whatever dead processes hold."""
    for holder in gone_holders(counters):
        _retire(counters, holder)


def _retire(counters: Counters, holder: str) -> None:
    ledger.close_account(counters, holder)
    counters.execute("DELETE FROM claims WHERE holder = ?", holder)
    counters.execute("DELETE FROM earmarks WHERE holder = ?", holder)
    counters.execute("DELETE FROM holders WHERE id = ?", holder)
