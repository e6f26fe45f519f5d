"""The scheduler behind every command that works through videos.

It owns concurrency, claims, admission, Batch passes, signals and progress. It does not import Prefect, so
work too small for a flow uses it too; `flow_run.schedule` runs it inside one.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from typing import Protocol, TypeVar

from ...schemas.errors import Paused, UsageError
from ...schemas.settings import Settings
from ...schemas.summary import RunSummary
from ...schemas.video import VideoRecord
from ...store.claims import Claims
from ...store.workspace import DamagedFile, Workspace
from ...tasks.outcome import as_pause
from ...tasks.runtime import Runtime, open_runtime
from ...tasks.setup.work import Perform, Work
from .progress import Progress, caller
from .signals import cancelled_by_sigterm
from .worker import LocalWorker, Track, untracked

T = TypeVar("T")
Videos = Iterable[Work] | AsyncIterable[Work]
OnFinished = Callable[[VideoRecord], object]
PROGRESS_EVERY_S = 0.5
INTERRUPTED = Paused("interrupted", "The run was stopped.")


class Worker(Protocol):
    """This process, or a Ray cluster."""

    async def process(self, work: Work) -> VideoRecord: ...

    async def drain(self, reason: Paused) -> None: ...

    def spent(self) -> tuple[float, int]: ...


class Scheduler:
    """One run. `settings` say how it is served; each Work has the settings that shape its results."""

    def __init__(
        self, workspace: Workspace, settings: Settings, perform: Perform, track: Track = untracked
    ) -> None:
        self.workspace, self.settings = workspace, settings
        self.progress = Progress(workspace.location)
        self.stopped_by: Paused | None = None
        self._perform, self._track = perform, track
        self._workers: list[Worker] = []
        self._earlier_usd = 0.0
        self._unended: dict[str, Work] = {}
        self._waiting: list[Work] = []
        self._awaits_batch = False
        self._interrupt = asyncio.Event()

    async def run(
        self,
        videos: Videos,
        on_finished: OnFinished | None = None,
        *,
        run_id: str | None = None,
        monitor: AbstractAsyncContextManager[object] | None = None,
    ) -> RunSummary:
        """Works on each video as soon as it is listed, with no barrier between them.

        `on_finished` hears once of each. Runs with one `run_id` share a budget. A video that fails or waits
        is in the summary; only a wrong set-up raises.
        """
        async with cancelled_by_sigterm(), AsyncExitStack() as exits:
            runtime = await exits.enter_async_context(open_runtime(self.workspace, self.settings, run_id))
            claims = await exits.enter_async_context(Claims(self.workspace, runtime.run_id))
            self._earlier_usd = runtime.dispatcher.earlier_usd
            self._workers = [LocalWorker(runtime, claims, self._perform, self._track)]
            if self.settings.run.ray_address:
                self._workers.append(await exits.enter_async_context(_cluster(runtime, self._perform)))
            await exits.enter_async_context(monitor or nullcontext())
            try:
                async with asyncio.TaskGroup() as tasks:
                    working = tasks.create_task(self._all_passes(runtime, videos, on_finished))
                    helpers = [
                        tasks.create_task(each) for each in (self._report(), self._stop_when_asked(working))
                    ]
                    await asyncio.wait([working])
                    for helper in helpers:
                        helper.cancel()
            except ExceptionGroup as errors:
                raise _most_telling(errors) from None
            finally:
                for work in self._unended.values():
                    self.progress.finish(work.unstored(self.stopped_by or INTERRUPTED))
        return self._tell_caller()

    def stop(self, reason: Paused) -> None:
        """Ends the run once the replies on their way are stored. What is unfinished stays pending."""
        self.stopped_by = self.stopped_by or reason
        self._interrupt.set()

    def summary(self) -> RunSummary:
        spent = [worker.spent() for worker in self._workers]
        summary = self.progress.summary(
            self._earlier_usd + sum(usd for usd, _ in spent), sum(n for _, n in spent)
        )
        summary.stopped = self.stopped_by and self.stopped_by.cause
        return summary

    async def _all_passes(self, runtime: Runtime, videos: Videos, on_finished: OnFinished | None) -> None:
        await self._one_pass(videos, on_finished)
        # Videos that wait for a Batch job go on from the stored replies, pass after pass.
        while self._awaits_batch and await runtime.dispatcher.settle_deferred():
            waiting, self._waiting, self._awaits_batch = self._waiting, [], False
            await self._one_pass(waiting, None)

    async def _one_pass(self, videos: Videos, on_finished: OnFinished | None) -> None:
        queue: deque[Work] = deque()
        free_places = self.settings.run.videos_in_flight

        def finish(work: Work, outcome: VideoRecord, *, skipped: bool = False) -> None:
            self._unended.pop(work.source.id, None)
            self.progress.finish(outcome, skipped=skipped)
            if outcome.state == "pending":
                self._waiting.append(work)
                self._awaits_batch |= outcome.cause == "batch"
            if on_finished:
                on_finished(outcome)

        async def work_off() -> None:
            nonlocal free_places
            while queue and not self.stopped_by:
                work = queue.popleft()
                finish(work, await self._workers[-1 if work.portable else 0].process(work))
            free_places += 1

        async with asyncio.TaskGroup() as tasks:
            async for work in in_background(videos):
                self.progress.found.add(work.source.id)
                self._unended[work.source.id] = work
                try:
                    settled = await asyncio.to_thread(work.settled, self.workspace)
                except (DamagedFile, OSError) as error:
                    if isinstance(error, OSError) and not as_pause(error):
                        raise
                    settled = work.unstored(error)
                if settled:
                    finish(work, settled, skipped=True)
                    continue
                queue.append(work)
                if free_places:
                    free_places -= 1
                    tasks.create_task(work_off())

    async def _stop_when_asked(self, working: asyncio.Task[None]) -> None:
        await self._interrupt.wait()
        assert self.stopped_by
        await asyncio.gather(*(worker.drain(self.stopped_by) for worker in self._workers))
        working.cancel()

    async def _report(self) -> None:
        while (listening := caller.get()) and listening.on_progress:
            self._tell_caller()
            await asyncio.sleep(PROGRESS_EVERY_S)

    def _tell_caller(self) -> RunSummary:
        summary = self.summary()
        if (listening := caller.get()) and listening.on_progress:
            listening.on_progress(summary)
        return summary


async def in_background(items: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    """Finding the next item may hash a file or wait for a network."""
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
        return
    # Not the loop's own pool, which a stopped run would wait for.
    remaining, thread = iter(items), ThreadPoolExecutor(1, thread_name_prefix="cluereel-listing")
    try:
        while (item := await asyncio.wrap_future(thread.submit(next, remaining, None))) is not None:
            yield item
    finally:
        thread.shutdown(wait=False)


def _cluster(runtime: Runtime, perform: Perform) -> AbstractAsyncContextManager[Worker]:
    from .cluster import Cluster  # Ray loads slowly, and is an extra.

    return Cluster(runtime, perform)


def _most_telling(error: Exception) -> Exception:
    """A wrong set-up, which many videos meet at once, before what followed from it."""
    while isinstance(error, ExceptionGroup):
        error = (error.subgroup(UsageError) or error).exceptions[0]
    return error
