"""Runs the scheduler inside a Prefect flow run: its log, artifacts and last state, and Pause and Cancel."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar, cast
from uuid import UUID

from prefect import State, get_run_logger
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled, Completed, Failed

from ...schemas.errors import Paused
from ...schemas.settings import Settings
from ...schemas.summary import RunSummary
from ...store import ledger
from ...store.workspace import Workspace
from ...tasks.setup.work import Perform
from . import run_report
from .progress import caller
from .scheduler import INTERRUPTED, OnFinished, Scheduler, Videos
from .stage import PAUSED, video_task

logger = logging.getLogger(__name__)
WATCH_EVERY_S = 2.0
SHOW_EVERY_S = 15.0
TIMEOUT_S = 30.0
TIMEOUT_WHEN_STOPPED_S = 2.0


class HasStatus(Protocol):
    @property
    def exit_status(self) -> int: ...


Result = TypeVar("Result", bound=HasStatus)


@dataclass(frozen=True)
class Attempt:
    """Retry and Resume in the UI both call the flow again, in the same flow run."""

    flow_run: str
    retries: int  # How often it has ended before. A pause is no end.
    scheduled: bool


async def this_attempt() -> Attempt:
    client, run = _context()
    states = await client.read_flow_run_states(run.id) if run.run_count > 1 else []
    return Attempt(run.id.hex, sum(state.is_final() for state in states), run.auto_scheduled)


async def schedule(
    workspace: Workspace,
    settings: Settings,
    videos: Videos,
    perform: Perform,
    *,
    on_finished: OnFinished | None = None,
    resumable: bool = False,
) -> RunSummary:
    """The body of every flow: calls `perform` for each of `videos`, as one Prefect task.

    `resumable` says that `cluereel resume` goes on with what is left. Otherwise the same command does.
    """
    attempt, scheduler = await this_attempt(), Scheduler(workspace, settings, perform, video_task)
    # A run keeps its budget over a pause, and gets a new one with Retry.
    run_id = f"{attempt.flow_run}-{attempt.retries}"
    try:
        return await scheduler.run(videos, on_finished, run_id=run_id, monitor=_Monitor(scheduler, resumable))
    except TerminationSignal:
        # Cancel reaches a deployment's run as SIGTERM, and must not show as a crash.
        async with _at_best(TIMEOUT_WHEN_STOPPED_S):
            if await _asked_to_stop() is INTERRUPTED:
                scheduler.stop(INTERRUPTED)
                return scheduler.summary()
        raise


def concluded(result: Result, run: RunSummary, note: str = "") -> State[Result]:
    """The flow's last state. With work undone it is never green."""
    if listening := caller.get():
        listening.result = result
    message = f"{run.headline()}. {note}".strip()
    if run.stopped:
        return Cancelled(message=message, data=result)
    if result.exit_status == 1 or run.failures:
        return Failed(message=message, data=result)
    if result.exit_status or run.exit_status:
        return Cancelled(name="Waiting", message=message, data=result)
    return Completed(message=message, data=result)


class _Monitor:
    """Keeps the run's log and artifacts current, and stops the scheduler on Pause or Cancel."""

    def __init__(self, scheduler: Scheduler, resumable: bool) -> None:
        self._scheduler = scheduler
        self._client, self._run = _context()
        self._advice = run_report.Advice(
            scheduler.workspace.location, resumable, bool(self._run.deployment_id)
        )
        self._shown: dict[str, tuple[UUID, object]] = {}
        self._logged = ""

    async def __aenter__(self) -> Self:
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._watching.cancel()
        self._shown = {}  # The watcher may have been making one.
        summary = self._scheduler.summary()
        if error_type or summary.exit_status:
            self._log(summary)
            get_run_logger().warning("Work is left undone. %s", self._advice.in_general(summary.stopped))
        async with _at_best(TIMEOUT_WHEN_STOPPED_S if error_type else TIMEOUT_S):
            totals = None if error_type else await asyncio.to_thread(ledger.totals, self._scheduler.workspace)
            await self._show_all(summary, totals)

    async def _watch(self) -> None:
        shown_at = -SHOW_EVERY_S
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            async with _at_best(TIMEOUT_S):
                if not self._scheduler.stopped_by and (reason := await _asked_to_stop()):
                    get_run_logger().info("%s Waiting for the replies that are on their way.", reason)
                    self._scheduler.stop(reason)
                if time.monotonic() - shown_at > SHOW_EVERY_S or not self._logged:
                    shown_at = time.monotonic()
                    await self._show_all(self._scheduler.summary(), None)

    def _log(self, summary: RunSummary) -> None:
        """An open run page updates only its log."""
        if summary.found and (line := summary.headline()) != self._logged:
            get_run_logger().info("Progress: %s.", line)
            self._logged = line

    async def _show_all(self, summary: RunSummary, totals: ledger.Totals | None) -> None:
        self._log(summary)
        if not self._shown:  # Those of an earlier attempt are updated, not left beside new ones.
            own = FlowRunFilter(id=FlowRunFilterId(any_=[self._run.id]))
            found = await self._client.read_artifacts(flow_run_filter=own)
            self._shown = {str(artifact.key): (artifact.id, None) for artifact in found}
        ended = sum(video.state != "pending" for video in summary.videos)
        percent = 100 * ended / summary.found if summary.found else 0.0
        await self._show("progress", "progress", percent, f"{ended:,} of {summary.found:,} videos")
        funnel = run_report.funnel(summary, self._scheduler.progress)
        await self._show("funnel", "markdown", funnel, "Videos and questions")
        cost = run_report.cost(summary, self._scheduler.settings.spend.budget_usd, totals)
        await self._show("cost", "markdown", cost, "Model spending")
        if failures := run_report.failures(summary, self._advice):
            await self._show("failures", "markdown", failures, "Causes, and how to go on")
        elif "failures" in self._shown:
            await self._client.delete_artifact(self._shown["failures"][0])
            del self._shown["failures"]

    async def _show(self, key: str, kind: str, data: object, description: str) -> None:
        if key not in self._shown:
            new = ArtifactCreate(
                key=key, type=kind, data=data, description=description, flow_run_id=self._run.id
            )
            self._shown[key] = (await self._client.create_artifact(new)).id, (data, description)
        elif self._shown[key][1] != (data, description):
            artifact_id = self._shown[key][0]
            await self._client.update_artifact(
                artifact_id, ArtifactUpdate(data=data, description=description)
            )
            self._shown[key] = artifact_id, (data, description)


async def _asked_to_stop() -> Paused | None:
    """What the run's state on the server asks for. A crash there only means that it missed a heartbeat."""
    client, run = _context()
    state = (await client.read_flow_run(run.id)).state
    if not state or state.is_running() or state.is_crashed():
        return None
    return INTERRUPTED if state.is_cancelling() or state.is_cancelled() else PAUSED


def _context() -> tuple[PrefectClient, FlowRun]:
    context = FlowRunContext.get()
    assert context and context.flow_run, "This is called from a flow."
    return cast(PrefectClient, context.client), context.flow_run


@asynccontextmanager
async def _at_best(timeout_s: float) -> AsyncIterator[None]:
    """A server that is away must not stop the work."""
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except Exception as error:
        logger.debug("The Prefect server was not reached: %r", error)
