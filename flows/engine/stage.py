"""Runs a video, and each of its stages, as a Prefect task whose state says what really happened.

Prefect neither retries nor caches them. The dispatcher retries requests, and the workspace is the cache, so
no result passes through Prefect and nothing is pickled.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.exceptions import Pause
from prefect.states import Cancelled, Completed, Failed

from ...schemas.errors import Paused, Rejected
from ...schemas.video import VideoRecord
from ...tasks.job import Job, Tally, tally
from ...tasks.outcome import as_pause
from . import history

T = TypeVar("T")
PAUSED = Paused("paused", "The run was paused in Prefect.")

logging.getLogger("prefect.task_runs").addFilter(history.is_news)


async def stage(job: Job, name: str, work: Callable[[], Awaitable[T]]) -> T:
    """Returns or raises what `work` does. A stage that only replays shows as `Cached`."""
    counted = Tally()

    def state(_: T) -> State[Any]:
        return Completed(name="Cached") if counted.reused and not counted.fresh else Completed()

    await job.runtime.shared(history.Backlog).limit()
    token = tally.set(counted)
    run_name = f"{name} · {_label(job)}" + (f" · episode {job.episode.number}" if job.episode else "")
    try:
        return await _as_task(name, run_name, [f"stage:{name}", f"video:{job.video_id}"], work, state)
    except Exception:
        job.record.stage = job.record.stage or name
        raise
    finally:
        tally.reset(token)


async def video_task(job: Job, attempt: Callable[[], Awaitable[VideoRecord]]) -> VideoRecord:
    return await _as_task("video", _label(job), ["video", f"video:{job.video_id}"], attempt, _video_state)


async def _as_task(
    name: str,
    run_name: str,
    tags: list[str],
    work: Callable[[], Awaitable[T]],
    state_of: Callable[[T], State[Any]],
) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    async def body() -> State[Any]:
        # Tags known before the start cost each task a round trip to look up concurrency limits.
        if context := TaskRunContext.get():
            context.task_run.tags = tags
        try:
            results.append(await work())
        except (Exception, asyncio.CancelledError) as error:
            errors.append(error)
            return _error_state(error)
        return state_of(results[0])

    # In a paused run, Prefect raises this before a task starts and after it ends.
    with suppress(Pause):
        ended = await _task(name)(run_name, body, return_state=True)
        history.forget(ended.state_details.task_run_id)
    if results:
        return results[0]
    raise errors[0] if errors else Paused(PAUSED.cause, PAUSED.message)


def _error_state(error: BaseException) -> State[Any]:
    """Grey for what was turned away, waits or was stopped; red only for a failure."""
    if not isinstance(error, Exception):
        return Cancelled(name="Stopped", message="The run was stopped.")
    if isinstance(error, Rejected):
        return Cancelled(name="Rejected", message=str(error))
    if pause := as_pause(error):
        return Cancelled(name="Waiting", message=str(pause))
    return Failed(message=str(error))


def _video_state(outcome: VideoRecord) -> State[Any]:
    if outcome.state == "rejected":
        return _error_state(Rejected(outcome.verdicts))
    if outcome.state == "pending":
        return Cancelled(name="Waiting", message=outcome.message)
    if outcome.has_failures:
        return Failed(message=outcome.message or f"{outcome.unchecked} questions could not be checked.")
    return Completed(message=f"{outcome.funnel.accepted} questions")


def _label(job: Job) -> str:
    title = "".join(c for c in job.record.source.title if c.isprintable())[:40]
    return f"{title} ({job.video_id})" if title else job.video_id


@cache
def _task(name: str) -> Task[..., Any]:
    async def call(run_name: str, body: Callable[[], Awaitable[State[Any]]]) -> State[Any]:
        return await body()

    # The count overrides a default in the user's Prefect settings.
    return task(
        name=name, task_run_name="{run_name}", cache_policy=NO_CACHE, persist_result=False, retries=0
    )(call)
