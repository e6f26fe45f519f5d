"""Works through many videos at once, with no barrier between them."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack
from typing import Protocol, TypeVar

from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.summary import RunSummary
from ...schemas.video import VideoRecord
from ...store.claims import Claims
from ...store.workspace import DamagedFile, Workspace
from ...tasks.outcome import as_pause
from ...tasks.runtime import open_runtime
from .artifacts import Artifacts
from .caller import caller
from .progress import Progress
from .signals import cancelled_by_sigterm
from .worker import Hands, Order, register, unsaved

T = TypeVar("T")
OnFinished = Callable[[VideoRecord], object]
PROGRESS_EVERY_S = 0.5


class Workers(Protocol):
    """This process, or a Ray cluster."""

    async def take_turn(self, order: Order) -> VideoRecord: ...

    def spent(self) -> tuple[float, int]: ...


async def fulfil(
    workspace: Workspace,
    settings: Settings,
    orders: AsyncIterable[Order],
    on_finished: OnFinished | None = None,
) -> RunSummary:
    """`settings` say how the run is served; each order has the settings that shape its results."""
    async with cancelled_by_sigterm(), AsyncExitStack() as exits:
        runtime = await exits.enter_async_context(open_runtime(workspace, settings))
        here = Hands(runtime, await exits.enter_async_context(Claims(workspace, runtime.run_id)))
        workers: list[Workers] = [here]
        if settings.run.ray_address:
            from .cluster import Cluster

            workers.append(await exits.enter_async_context(Cluster(runtime)))
        progress = Progress(workspace.location, lambda: [each.spent() for each in workers])
        crowd = _Crowd(workspace, workers[-1], progress, settings.run.videos_in_flight)
        await exits.enter_async_context(Artifacts(workspace, settings, progress))
        exits.callback(asyncio.create_task(_keep_reporting(progress)).cancel)
        try:
            await crowd.one_pass(orders, on_finished)
            # Videos that wait for a Batch job go on from the stored replies, pass after pass.
            while crowd.waiting and await runtime.dispatcher.settle_deferred():
                await crowd.one_pass(in_background(crowd.take_waiting()), None)
        except ExceptionGroup as errors:
            raise next(
                (e for e in errors.exceptions if isinstance(e, UsageError)), errors.exceptions[0]
            ) from None
        return _report(progress)


async def in_background(items: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    """Finding the next source may hash a file or wait for a network."""
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
        return
    remaining = iter(items)
    while (item := await asyncio.to_thread(next, remaining, None)) is not None:
        yield item


class _Crowd:
    def __init__(self, workspace: Workspace, workers: Workers, progress: Progress, most: int) -> None:
        self.waiting: list[Order] = []
        self._workspace = workspace
        self._workers = workers
        self._progress = progress
        self._room = most

    async def one_pass(self, orders: AsyncIterable[Order], on_finished: OnFinished | None) -> None:
        queue: deque[Order] = deque()

        def finish(order: Order, record: VideoRecord) -> None:
            self._progress.finish(record)
            if record.state == "pending":
                self.waiting.append(order)
            if on_finished:
                on_finished(record)

        async def work_off() -> None:
            while queue:
                order = queue.popleft()
                finish(order, await self._workers.take_turn(order))
            self._room += 1

        async with asyncio.TaskGroup() as turns:
            async for order in orders:
                self._progress.found.add(order.source.id)
                try:
                    record = await asyncio.to_thread(register, self._workspace, order)
                except (DamagedFile, OSError) as error:
                    if isinstance(error, OSError) and not as_pause(error):
                        raise
                    finish(order, unsaved(order, error))
                    continue
                if order.is_met_by(record):
                    self._progress.already_finished += 1
                    finish(order, record)
                    continue
                queue.append(order)
                if self._room:
                    self._room -= 1
                    turns.create_task(work_off())

    def take_waiting(self) -> list[Order]:
        waiting, self.waiting = self.waiting, []
        return waiting


async def _keep_reporting(progress: Progress) -> None:
    while caller().on_progress:
        _report(progress)
        await asyncio.sleep(PROGRESS_EVERY_S)


def _report(progress: Progress) -> RunSummary:
    summary = progress.summary()
    if on_progress := caller().on_progress:
        on_progress(summary)
    return summary
