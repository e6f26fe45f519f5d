"""Stops a run in good order on Ctrl-C or SIGTERM."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from ...schemas.errors import Stopped


@contextmanager
def stoppable() -> Iterator[None]:
    """Either signal unwinds the block, as Stopped."""

    def stop() -> None:
        raise Stopped(signal.SIGTERM)

    try:
        with _on_sigterm(stop):
            yield
    except Stopped:
        raise
    except KeyboardInterrupt:
        raise Stopped(signal.SIGINT) from None


@contextmanager
def _on_sigterm(handler: Callable[[], object]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: handler())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@asynccontextmanager
async def cancelled_by_sigterm() -> AsyncIterator[None]:
    """Cancels the block as Ctrl-C would, and only then passes the signal on.

    Prefect's own handler raises in whatever code is running, be it the storing of a paid reply.
    """
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task
    received = False

    def cancel() -> None:
        nonlocal received
        if not received:
            received = True
            loop.call_soon_threadsafe(task.cancel)

    try:
        with _on_sigterm(cancel):
            yield
    finally:
        if received:
            task.uncancel()
            signal.raise_signal(signal.SIGTERM)
