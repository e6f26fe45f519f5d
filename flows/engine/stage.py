"""Runs a plain function as a Prefect task whose state says what really happened."""

import logging
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, TypeVar

from prefect import State, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.states import Cancelled, Completed, Failed

from ...schemas.errors import CluereelError, Rejected, VideoError
from ...tasks.job import Job, Tally, tally
from ...tasks.outcome import as_pause
from . import history

T = TypeVar("T")
RETRY_DELAYS_S = [2.0, 10.0]

logging.getLogger("prefect.task_runs").addFilter(history.is_news)


async def stage(job: Job, name: str, work: Callable[[], Awaitable[T]]) -> T:
    """The workspace is the cache, so the result never passes through Prefect and nothing is pickled."""
    results: list[T] = []
    errors: list[Exception] = []

    async def attempt() -> State[Any]:
        counted = Tally()
        token = tally.set(counted)
        try:
            results.append(await work())
        except Exception as error:
            errors.append(error)
            if _may_pass(error):
                raise
            return ended_by(error)
        finally:
            tally.reset(token)
        return Completed(name="Cached") if counted.reused and not counted.fresh else Completed()

    await job.runtime.shared(history.Backlog).shrink()
    await as_task(name, f"{name} · {label(job)}", [f"stage:{name}", f"video:{job.video_id}"], attempt)
    if results:
        return results[0]
    job.record.stage = job.record.stage or name
    raise errors[-1]


async def as_task(
    name: str, run_name: str, tags: list[str], work: Callable[[], Awaitable[State[Any]]]
) -> None:
    async def tagged() -> State[Any]:
        # Tags known before the start cost each task a round trip to look up concurrency limits.
        if context := TaskRunContext.get():
            context.task_run.tags = tags
        return await work()

    state = await _task(name)(run_name, tagged, return_state=True)
    history.forget(state.state_details.task_run_id)


def ended_by(error: Exception) -> State[Any]:
    """Grey for what was turned away or waits, red only for a failure."""
    if isinstance(error, Rejected):
        return Cancelled(name="Rejected", message=str(error))
    if pause := as_pause(error):
        return Cancelled(name="Waiting", message=str(pause))
    return Failed(message=str(error))


def label(job: Job) -> str:
    title = "".join(c for c in job.record.source.title if c.isprintable())[:40]
    return f"{title} ({job.video_id})" if title else job.video_id


def _may_pass(error: Exception) -> bool:
    """Worth a retry, which pays for nothing that was already answered."""
    if isinstance(error, VideoError):
        return error.cause == "model_unavailable"
    return not isinstance(error, CluereelError) and not as_pause(error)


@cache
def _task(name: str) -> Task[..., Any]:
    async def call(run_name: str, work: Callable[[], Awaitable[State[Any]]]) -> State[Any]:
        return await work()

    return task(
        name=name,
        task_run_name="{run_name}",
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS_S),
        retry_delay_seconds=RETRY_DELAYS_S,
        # A returned Failed state is final; only a raised error is retried.
        retry_condition_fn=lambda task, run, state: isinstance(state.data, Exception),
    )(call)
