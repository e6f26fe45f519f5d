"""Works through many videos at once, with no barrier between them."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from typing import TypeVar

from ..schemas.errors import UsageError
from ..schemas.settings import Settings
from ..schemas.summary import RunSummary, VideoOutcome
from ..schemas.video import VideoRecord
from ..store.claims import Claims
from ..store.workspace import Workspace
from ..tasks.runtime import Runtime, open_runtime
from .caller import caller
from .turn import Order, register, take_turn

T = TypeVar("T")
OnFinished = Callable[[VideoRecord], object]
PROGRESS_EVERY_S = 0.5


async def fulfil(
    workspace: Workspace,
    settings: Settings,
    orders: AsyncIterable[Order],
    on_finished: OnFinished | None = None,
) -> RunSummary:
    """`settings` say how the run is served; each order has the settings that shape its results."""
    async with open_runtime(workspace, settings) as runtime, Claims(workspace, runtime.run_id) as claims:
        crowd = _Crowd(runtime, claims)
        reporting = asyncio.create_task(crowd.keep_reporting())
        try:
            await crowd.one_pass(orders, on_finished)
            # Videos that wait for a Batch job go on from the stored replies, pass after pass.
            while crowd.waiting and await runtime.dispatcher.settle_deferred():
                await crowd.one_pass(in_background(crowd.take_waiting()), None)
        except ExceptionGroup as errors:
            raise next(
                (e for e in errors.exceptions if isinstance(e, UsageError)), errors.exceptions[0]
            ) from None
        finally:
            reporting.cancel()
        return crowd.report()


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
    def __init__(self, runtime: Runtime, claims: Claims) -> None:
        self.waiting: list[Order] = []
        self._runtime = runtime
        self._claims = claims
        self._room = asyncio.Semaphore(runtime.settings.run.videos_in_flight)
        self._outcomes: dict[str, VideoOutcome] = {}
        self._found: set[str] = set()
        self._already_finished = 0

    async def one_pass(self, orders: AsyncIterable[Order], on_finished: OnFinished | None) -> None:
        def finish(order: Order, record: VideoRecord) -> None:
            self._outcomes[record.id] = VideoOutcome.of(record)
            if record.state == "pending":
                self.waiting.append(order)
            if on_finished:
                on_finished(record)

        async def turn(order: Order) -> None:
            async with self._room:
                finish(order, await take_turn(self._runtime, self._claims, order))

        async with asyncio.TaskGroup() as turns:
            async for order in orders:
                self._found.add(order.source.id)
                record = await asyncio.to_thread(register, self._runtime.workspace, order)
                if order.is_met_by(record):
                    self._already_finished += 1
                    finish(order, record)
                else:
                    turns.create_task(turn(order))

    def take_waiting(self) -> list[Order]:
        waiting, self.waiting = self.waiting, []
        return waiting

    async def keep_reporting(self) -> None:
        while True:
            self.report()
            await asyncio.sleep(PROGRESS_EVERY_S)

    def report(self) -> RunSummary:
        dispatcher = self._runtime.dispatcher
        videos = list(self._outcomes.values())
        summary = RunSummary.model_construct(
            workspace=self._runtime.workspace.location,
            found=len(self._found),
            already_finished=self._already_finished,
            videos=videos,
            questions=sum(video.questions + video.streaming_questions for video in videos),
            cost_usd=dispatcher.spent_usd,
            requests=dispatcher.requests,
        )
        if on_progress := caller().on_progress:
            on_progress(summary)
        return summary
