"""The main job, and resuming it."""

import asyncio
from collections.abc import AsyncIterable, Iterable, Mapping, Sequence
from typing import Any

from prefect import State, flow, get_run_logger

from ..schemas.errors import Rejected
from ..schemas.settings import Settings
from ..schemas.settings.load import changed, load_settings
from ..schemas.summary import RunSummary
from ..schemas.video import Source
from ..store import ledger, paths
from ..store.remembered import inherited
from ..store.source_lists import unpacked
from ..store.workspace import Workspace
from ..tasks.collect.fetch import discard
from ..tasks.collect.footage import apply_blocklist
from ..tasks.collect.sources.resolve import resolve_sources
from ..tasks.estimate.changes import announced
from ..tasks.job import Job
from ..tasks.setup.planning import Planner
from ..tasks.setup.resuming import unfinished
from ..tasks.setup.start import prepare_run, require_usable
from ..tasks.setup.work import PipelineWork, PlannedJob
from .engine.flow_run import concluded, schedule, this_attempt
from .engine.progress import caller
from .engine.scheduler import OnFinished, in_background
from .recheck import finish_splits
from .update import update_video
from .video import process_video


@flow(name="cluereel-run", persist_result=False)
async def run_videos(
    sources: list[str], workspace: str = "./workspace", settings: Mapping[str, Any] = {}, redo: bool = False
) -> State[RunSummary]:
    """Turn videos into scripts and checked questions.

    Args:
        sources: Files, folders, URLs, playlists, s3:// prefixes or list files.
        workspace: The folder or s3:// prefix that holds the results.
        settings: Settings by dotted name, such as {"qa.per_video": 30}.
        redo: Also run the finished videos again, paying for the requests that have changed.
    """
    opened, resolved = prepare_run(workspace, given := await _given(settings))
    planner = Planner(opened, given, redo=redo)
    found = await _announced(opened, planner, await listed(sources, opened, resolved))
    summary = await run_sources(opened, planner, found)
    return concluded(summary, summary)


@flow(name="cluereel-resume", persist_result=False)
async def resume_videos(
    workspace: str = "./workspace",
    ids: Sequence[str] = (),
    causes: Sequence[str] = (),
    budget_usd: float | None = None,
    settings: Mapping[str, Any] = {},
) -> State[RunSummary]:
    """Finish the videos that are pending, paused or failed.

    Args:
        workspace: The folder or s3:// prefix that holds the results.
        ids: Only these videos. Empty, all.
        causes: Only the videos that stopped for these causes, such as "blocked".
        budget_usd: The most that this run may spend. Empty, $10.
        settings: Settings by dotted name, which win over those each video was begun with.
    """
    opened, given = Workspace.open(workspace), await _given(settings, budget_usd)
    await asyncio.to_thread(apply_blocklist, opened, inherited(opened, given))
    videos = await asyncio.to_thread(unfinished, opened, given, ids, causes, (await this_attempt()).flow_run)
    for begun_with in {id(work.settings): work.settings for work in videos}.values():
        require_usable(begun_with)
    # A small budget goes to the videos that are furthest along.
    spent = (await asyncio.to_thread(ledger.totals, opened, by_video=True)).usd_by_video
    videos.sort(key=lambda work: -spent.get(work.source.id, 0.0))
    served = videos[0].settings if videos else given
    # The rest of a Batch run or a collection must not cost twice as much for having been paused.
    if not served.spend.tier and opened.names(paths.BATCHES):
        served = changed(served, {"spend.tier": "batch"})
    if not served.spend.tier and any(work.source.keyword for work in videos):
        served = changed(served, {"spend.tier": "flex"})
    summary = await schedule(opened, served, videos, _process, resumable=True)
    summary = await finish_splits(opened, given, summary)
    return concluded(summary, summary)


async def run_sources(
    workspace: Workspace,
    planner: Planner,
    sources: Iterable[Source] | AsyncIterable[Source],
    *,
    on_finished: OnFinished | None = None,
) -> RunSummary:
    """The main job on these videos, inside any flow. Retry in the UI resumes the failed ones."""
    attempt, settings = await this_attempt(), planner.settings
    videos = (
        PipelineWork(source, settings, planner, attempt.flow_run, new_round=attempt.retries > 0)
        async for source in in_background(sources)
    )
    await asyncio.to_thread(apply_blocklist, workspace, settings)
    run = await schedule(workspace, settings, videos, _process, on_finished=on_finished, resumable=True)
    return await finish_splits(workspace, planner.given, run)


async def listed(
    sources: list[str], workspace: Workspace, settings: Settings, seed: int | None = None
) -> Iterable[Source]:
    """The videos that a flow's `sources` name."""
    if (known := caller.get()) and known.listed is not None:
        return known.listed
    return await asyncio.to_thread(
        resolve_sources, unpacked(workspace, sources), workspace, settings, seed=seed
    )


async def _announced(workspace: Workspace, planner: Planner, sources: Iterable[Source]) -> Iterable[Source]:
    """Apart from the flow, which Ray is sent by value and so must not name `caller`."""
    if (known := caller.get()) and known.listed is not None:  # It has told its user.
        return sources
    return await asyncio.to_thread(announced, workspace, planner, sources, get_run_logger().warning)


async def _process(job: Job) -> None:
    assert isinstance(job, PlannedJob)
    was_kept = job.record.split is not None
    try:
        await (process_video(job) if job.plan.whole else update_video(job))
    except Rejected:
        if not was_kept:  # The original of a video that was once kept may no longer be online.
            await discard(job)
        raise


async def _given(overrides: Mapping[str, Any], budget_usd: float | None = None) -> Settings:
    settings = load_settings(overrides=overrides)
    # Nobody waits for a scheduled run, and flex is half the price.
    if (await this_attempt()).scheduled and not settings.spend.tier:
        settings = changed(settings, {"spend.tier": "flex"})
    return settings if budget_usd is None else changed(settings, {"spend.budget_usd": budget_usd})
