"""Keeps what Prefect holds for the run history from growing with the number of videos."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from uuid import UUID

from prefect.context import FlowRunContext
from prefect.events import Event
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.transactions import get_transaction

STAGES_BETWEEN_WAITS = 300
LOOK_EVERY_S = 0.05
# Longer than this, the server is probably away, which must not stop the work.
MOST_WAIT_S = 30.0
PATIENCE_RETURNS_S = 600.0
FLUSH_TIMEOUT_S = 30
FLUSH_TIMEOUT_WHEN_STOPPED_S = 3


class Backlog:
    """The task states that are still to be sent. Each holds its whole task in memory."""

    def __init__(self) -> None:
        self._stages = 0
        self._emptying: threading.Thread | None = None
        self._began_at = -PATIENCE_RETURNS_S

    async def limit(self) -> None:
        """Now and then, holds new stages back until all states have been sent."""
        self._stages += 1
        stuck = self._emptying and self._emptying.is_alive()
        if self._stages >= STAGES_BETWEEN_WAITS and (not stuck or self._waited_s() > PATIENCE_RETURNS_S):
            self._stages, self._began_at = 0, time.monotonic()
            # A daemon, since with the server away it never ends.
            self._emptying = threading.Thread(target=EventsWorker.instance().wait_until_empty, daemon=True)
            self._emptying.start()
        while self._emptying and self._emptying.is_alive() and self._waited_s() < MOST_WAIT_S:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY_S)

    def _waited_s(self) -> float:
        return time.monotonic() - self._began_at


def forget(task_run_id: UUID | None) -> None:
    """Lets go of a task that has ended."""
    # Prefect keeps an entry for each task until the flow ends, to link assets. We have none.
    if task_run_id and (context := FlowRunContext.get()):
        context.task_run_assets.pop(task_run_id, None)
    # Were its video to fail, a finished stage would show as RolledBack, though its results are kept.
    if outer := get_transaction():
        outer.children.clear()


@contextmanager
def sent_at_the_end() -> Iterator[None]:
    """Flushes the history when the block ends, with less patience after a signal."""
    timeout_s = FLUSH_TIMEOUT_S
    try:
        yield
    except KeyboardInterrupt:
        timeout_s = FLUSH_TIMEOUT_WHEN_STOPPED_S
        raise
    finally:
        with ThreadPoolExecutor(1) as thread:  # A notebook has an event loop in this one.
            thread.submit(copy_context().run, flush, timeout_s).result()


def flush(timeout_s: float) -> None:
    """Sends the task states and logs that are left, and drops what is not sent in time. It blocks."""

    async def give_up(event: Event) -> None:
        raise asyncio.CancelledError

    events, deadline = EventsWorker.instance(), time.monotonic() + timeout_s
    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(max(deadline - time.monotonic(), 1))
    # Otherwise Python would not exit before each state had been tried on a server that is gone.
    events.attach_related_resources_from_context = give_up


def is_news(record: logging.LogRecord) -> bool:
    """Prefect logs the end of every task, which its state already shows, and a rejection as an error."""
    message = str(record.msg)
    ended = message.startswith(("Finished in state", "Task run failed with state"))
    return not ended or message.startswith("Finished in state Failed")
