"""Keeps what Prefect holds for the run history from growing with the number of videos."""

import asyncio
import concurrent.futures
import logging
import time
from uuid import UUID

from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.transactions import get_transaction

MOST_UNSENT = 1000
LOOK_EVERY_S = 0.1
# Longer than this, the server is probably away, which must not stop the work.
MOST_WAIT_S = 30.0
PATIENCE_RETURNS_S = 600.0


class Backlog:
    """The task states that are still to be sent. Each holds its whole task in memory."""

    def __init__(self) -> None:
        self._ignore_until = 0.0

    async def shrink(self) -> None:
        started = time.monotonic()
        while EventsWorker.instance()._queue.qsize() > MOST_UNSENT and time.monotonic() > self._ignore_until:
            if time.monotonic() - started > MOST_WAIT_S:
                self._ignore_until = time.monotonic() + PATIENCE_RETURNS_S
            await asyncio.sleep(LOOK_EVERY_S)


def forget(task_run_id: UUID | None) -> None:
    """Lets go of a task that has ended."""
    # Prefect keeps an entry for each task until the flow ends, to link assets. We have none.
    if task_run_id and (context := FlowRunContext.get()):
        context.task_run_assets.pop(task_run_id, None)
    # Were its video to fail, a finished stage would show as RolledBack, though its results are kept.
    if outer := get_transaction():
        outer.children.clear()


def flush(timeout_s: float) -> None:
    """Sends the task states and logs that are left, and drops what is not sent in time.

    Otherwise Python would not exit before each of them had been tried on a server that is gone.
    """
    workers = [*EventsWorker._instances.values(), *APILogWorker._instances.values()]
    concurrent.futures.wait([worker._drain() for worker in workers], timeout_s)
    for worker in workers:
        with worker._queue.mutex:
            if worker._queue.queue:
                worker._queue.queue.clear()
                worker._queue.queue.append(None)  # Its signal to stop.


def is_news(record: logging.LogRecord) -> bool:
    """Prefect logs the end of every task, which its state already shows, and a rejection as an error."""
    message = str(record.msg)
    return not message.startswith("Finished in state") or message.startswith("Finished in state Failed")
