"""One video's turn: claim it, run its task unless it is finished, and record how that ended."""

import asyncio
from dataclasses import dataclass
from typing import Any

from prefect import State
from prefect.states import Completed

from ...schemas.errors import Paused, Rejected
from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store.claims import Claims
from ...store.workspace import Workspace
from ...tasks.collect.fetch import discard
from ...tasks.job import Job
from ...tasks.outcome import as_pause, record_outcome
from ...tasks.runtime import Runtime
from ...tasks.setup.resuming import has_failures
from ..video import process_video
from .stage import as_task, ended_by, label


@dataclass(frozen=True)
class Order:
    """A video, and what is to be done with it."""

    source: Source
    settings: Settings
    fingerprint: str
    retry: bool = False  # Grant a video that failed a new round of attempts.

    def is_met_by(self, record: VideoRecord) -> bool:
        if self.retry and has_failures(record):
            return False
        if record.state == "failed":
            return record.cause == "gone"
        return record.state != "pending" and record.fingerprint == self.fingerprint


def register(workspace: Workspace, order: Order) -> VideoRecord:
    """The video's record. A new one is stored at once, so that `resume` knows of it after a crash."""
    record = workspace.record(order.source.id)
    if record is None:
        record = VideoRecord(source=order.source, fingerprint=order.fingerprint)
    elif record.source.location != order.source.location and order.source.kind != "url":
        record.source = order.source  # The file has moved.
    else:
        return record
    workspace.save_record(record)
    return record


class Hands:
    """Works on videos in this process."""

    def __init__(self, runtime: Runtime, claims: Claims) -> None:
        self._runtime = runtime
        self._claims = claims
        self._no_storage: Paused | None = None

    def spent(self) -> tuple[float, int]:
        """Dollars and requests."""
        return self._runtime.dispatcher.spent_usd, self._runtime.dispatcher.requests

    async def take_turn(self, order: Order) -> VideoRecord:
        """Once nothing can be stored, no further video begins, and those under way end as they can."""
        try:
            if self._no_storage is None:
                record = await _claim_and_run(self._runtime, self._claims, order)
                if record.cause == "storage":
                    self._no_storage = Paused("storage", str(record.message))
                return record
        except (Paused, OSError) as error:
            self._no_storage = as_pause(error) or Paused("storage", f"Cannot use the workspace: {error}")
        return unsaved(order, self._no_storage)


def unsaved(order: Order, error: Exception) -> VideoRecord:
    """How a video ended whose stored record could not be read or written."""
    record = VideoRecord(source=order.source, fingerprint=order.fingerprint)
    record_outcome(record, error)
    return record


async def _claim_and_run(runtime: Runtime, claims: Claims, order: Order) -> VideoRecord:
    workspace = runtime.workspace
    async with claims.hold(order.source.id, wait=True):
        # Another run may have finished it meanwhile.
        record = await asyncio.to_thread(register, workspace, order)
        if order.is_met_by(record):
            return record
        record.retries += order.retry and has_failures(record)
        record.state, record.fingerprint = "pending", order.fingerprint
        record.cause = record.message = record.stage = None
        record.notes, record.verdicts = [], []
        record.source.fault = order.source.fault
        try:
            await runtime.dispatcher.admit(record.id)
        except Paused as pause:
            record_outcome(record, pause)
        else:
            try:
                record_outcome(record, await _run_task(Job(runtime, order.settings, record)))
            finally:
                await runtime.dispatcher.release(record.id)
        await asyncio.to_thread(workspace.save_record, record)
    return record


async def _run_task(job: Job) -> Exception | None:
    endings: list[Exception | None] = []

    async def work() -> State[Any]:
        try:
            await process_video(job)
        except Exception as error:
            endings.append(error)
            return ended_by(error)
        endings.append(None)
        return Completed(message=f"{job.record.funnel.accepted} questions")

    await as_task("video", label(job), ["video", f"video:{job.video_id}"], work)
    if not endings:
        return Paused("interrupted", "Its Prefect task ended before the work did.")
    if isinstance(endings[0], Rejected):
        await discard(job)
    return endings[0]
