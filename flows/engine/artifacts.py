"""Shows a run's progress, funnel, cost and failures in the Prefect UI, while it runs and when it ends."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self, cast
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext

from ...schemas.settings import Settings
from ...store import ledger
from ...store.workspace import Workspace
from . import run_report
from .progress import Progress

logger = logging.getLogger(__name__)
EVERY_S = 15.0
TIMEOUT_S = 30.0
TIMEOUT_WHEN_STOPPED_S = 2.0


class Artifacts:
    def __init__(self, workspace: Workspace, settings: Settings, progress: Progress) -> None:
        self._workspace = workspace
        self._budget_usd = settings.spend.budget_usd
        self._progress = progress
        self._shown: dict[str, tuple[UUID, object, str]] = {}

    async def __aenter__(self) -> Self:
        self._updating = asyncio.create_task(self._keep_updating())
        return self

    async def __aexit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._updating.cancel()
        async with _at_best(TIMEOUT_WHEN_STOPPED_S if error_type else TIMEOUT_S):
            await self._update(
                None if error_type else await asyncio.to_thread(ledger.totals, self._workspace)
            )

    async def _keep_updating(self) -> None:
        while True:
            await asyncio.sleep(EVERY_S)
            async with _at_best(TIMEOUT_S):
                await self._update(None)

    async def _update(self, totals: ledger.Totals | None) -> None:
        summary = self._progress.summary()
        ended = sum(video.state != "pending" for video in summary.videos)
        percent = 100 * ended / summary.found if summary.found else 100.0
        await self._show("progress", "progress", percent, f"{ended:,} of {summary.found:,} videos")
        await self._show(
            "funnel", "markdown", run_report.funnel(summary, self._progress), "Videos and questions"
        )
        await self._show(
            "cost", "markdown", run_report.cost(summary, self._budget_usd, totals), "Model spending"
        )
        if (failures := run_report.failures(summary)) or "failures" in self._shown:
            await self._show("failures", "markdown", failures or "None.", "Causes, and how to resume")

    async def _show(self, key: str, kind: str, data: object, description: str) -> None:
        context = FlowRunContext.get()
        if context is None or context.flow_run is None:
            return
        client = cast(PrefectClient, context.client)
        if key not in self._shown:
            new = ArtifactCreate(
                key=key, type=kind, data=data, description=description, flow_run_id=context.flow_run.id
            )
            self._shown[key] = (await client.create_artifact(new)).id, data, description
        elif self._shown[key][1:] != (data, description):
            artifact_id = self._shown[key][0]
            await client.update_artifact(artifact_id, ArtifactUpdate(data=data, description=description))
            self._shown[key] = artifact_id, data, description


@asynccontextmanager
async def _at_best(timeout_s: float) -> AsyncIterator[None]:
    """A server that is away must not stop the work."""
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except Exception as error:
        logger.debug("The artifacts were not updated: %r", error)
