"""Puts the stored questions of finished videos through today's gate."""

import asyncio
from functools import partial
from typing import Any

from prefect import State, flow

from ..corpus.dataset.splits import settle_run
from ..schemas.questions import Funnel
from ..schemas.settings import Settings
from ..schemas.settings.load import load_settings
from ..schemas.summary import RunSummary
from ..store.workspace import Workspace
from ..tasks.job import Job
from ..tasks.setup.resuming import to_recheck, to_test_gate
from ..tasks.setup.start import resolved
from ..tasks.splits import recheck_on_its_side
from .engine.flow_run import concluded, schedule, this_attempt
from .engine.stage import stage


@flow(name="cluereel-recheck", persist_result=False)
async def recheck_videos(
    workspace: str = "./workspace",
    ids: list[str] | None = None,
    settings: dict[str, Any] | None = None,
    new_test: bool = False,
) -> State[RunSummary]:
    """Judge the accepted and unchecked questions of finished videos again.

    Args:
        workspace: The folder or s3:// prefix that holds the videos.
        ids: Only these videos. Empty, all.
        settings: Settings by dotted name, which win over those that each video was made with.
        new_test: Only the videos that have moved to the test split, and have yet to face its gate.
    """
    opened, given = Workspace.open(workspace), load_settings(overrides=settings)

    videos = to_test_gate(opened, given) if new_test else to_recheck(opened, given, ids or ())
    run = await schedule(opened, resolved(opened, given), videos, _recheck, resumable=new_test)
    return concluded(run, run)


async def finish_splits(workspace: Workspace, given: Settings, run: RunSummary) -> RunSummary:
    """Ends the main job: joins related videos that it placed apart, and judges new test items."""
    settings, flow_run = resolved(workspace, given), (await this_attempt()).flow_run
    sides = await asyncio.to_thread(settle_run, workspace, settings, flow_run)
    if run.stopped or not (videos := await asyncio.to_thread(to_test_gate, workspace, given, sides)):
        return run
    gated = await schedule(workspace, settings, videos, _recheck, resumable=True)
    outcomes = {video.id: video for video in (*run.videos, *gated.videos)}
    run.questions += sum(video.questions for video in outcomes.values()) - sum(
        v.questions for v in run.videos
    )
    run.found += len(outcomes) - len(run.videos)
    run.videos, run.stopped = [*outcomes.values()], gated.stopped
    # Both passes draw on the run's one budget, so the second's cost includes the first's.
    run.cost_usd, run.requests = max(run.cost_usd, gated.cost_usd), run.requests + gated.requests
    return run


async def _recheck(job: Job) -> Funnel:
    return await stage(job, "checks", partial(recheck_on_its_side, job))
