"""Takes one video through its work in this process: claim, admission, task and record."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from ...schemas.errors import CausedError, Paused
from ...schemas.video import VideoRecord
from ...store.claims import Claims
from ...store.workspace import DamagedFile
from ...tasks.job import Job
from ...tasks.outcome import as_pause
from ...tasks.runtime import Runtime
from ...tasks.setup.work import Perform, Work

# Runs a video's work, as a Prefect task or plainly.
Track = Callable[[Job, Callable[[], Awaitable[VideoRecord]]], Awaitable[VideoRecord]]


def untracked(job: Job, attempt: Callable[[], Awaitable[VideoRecord]]) -> Awaitable[VideoRecord]:
    return attempt()


class LocalWorker:
    def __init__(self, runtime: Runtime, claims: Claims, perform: Perform, track: Track) -> None:
        self._runtime = runtime
        self._claims = claims
        self._perform = perform
        self._track = track
        self._no_storage: Paused | None = None

    def spent(self) -> tuple[float, int]:
        """Dollars and requests."""
        return self._runtime.dispatcher.spent_usd, self._runtime.dispatcher.requests

    async def process(self, work: Work) -> VideoRecord:
        """Returns how the work ended, and raises only what must stop the run.

        Once nothing can be stored, no further video begins, and those under way end as they can.
        """
        if self._no_storage:
            return work.unstored(self._no_storage)
        try:
            async with self._claims.hold(work.source.id, wait=True) if work.claimed else nullcontext():
                # Another run may have finished it meanwhile.
                outcome = await asyncio.to_thread(work.settled, self._runtime.workspace) or await self._run(
                    work
                )
        except (CausedError, DamagedFile) as error:
            outcome = work.unstored(error)
        except OSError as error:
            outcome = work.unstored(
                as_pause(error) or Paused("storage", f"Cannot use the workspace: {error}")
            )
        if outcome.cause == "storage":
            self._no_storage = Paused("storage", str(outcome.message))
        return outcome

    async def drain(self, reason: Paused) -> None:
        """Sends no more requests, and waits for the replies that are on their way."""
        await self._runtime.dispatcher.drain(reason)

    async def _run(self, work: Work) -> VideoRecord:
        job, dispatcher = await asyncio.to_thread(work.begin, self._runtime), self._runtime.dispatcher

        async def attempt() -> VideoRecord:
            made, error = None, None
            try:
                made = await self._perform(job)
            except Exception as raised:
                error = raised
            return await asyncio.to_thread(work.end, job, made, error)

        try:
            if work.admitted:
                await dispatcher.admit(job.video_id)
        except Paused as pause:
            return await asyncio.to_thread(work.end, job, None, pause)
        try:
            return await self._track(job, attempt)
        finally:
            await dispatcher.release(job.video_id)
