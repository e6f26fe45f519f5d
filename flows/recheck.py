"""Puts the stored questions of finished videos through today's gate."""

from functools import partial
from typing import Any

from prefect import State, flow

from ..schemas.questions import Funnel
from ..schemas.settings.load import load_settings
from ..schemas.summary import RunSummary
from ..store.workspace import Workspace
from ..tasks.job import Job
from ..tasks.recheck import recheck_video
from ..tasks.setup.resuming import to_recheck
from ..tasks.setup.start import resolved
from .engine.flow_run import concluded, schedule
from .engine.stage import stage


@flow(name="cluereel-recheck", persist_result=False)
async def recheck_videos(
    workspace: str = "./workspace", ids: list[str] | None = None, settings: dict[str, Any] | None = None
) -> State[RunSummary]:
    """Judge the accepted and unchecked questions of finished videos again.

    Args:
        workspace: The folder or s3:// prefix that holds the videos.
        ids: Only these videos. Empty, all.
        settings: Settings by dotted name, which win over those that each video was made with.
    """
    opened, given = Workspace.open(workspace), load_settings(overrides=settings)

    async def perform(job: Job) -> Funnel:
        return await stage(job, "checks", partial(recheck_video, job))

    run = await schedule(opened, resolved(opened, given), to_recheck(opened, given, ids or ()), perform)
    return concluded(run, run)
