"""The main job, and resuming it."""

import asyncio
from collections.abc import AsyncIterable, Iterable, Mapping, Sequence
from typing import Any

from prefect import State, flow
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Completed, Failed

from ..schemas.settings import Settings
from ..schemas.settings.load import changed, load_settings
from ..schemas.summary import RunSummary
from ..schemas.video import Source
from ..store.workspace import Workspace
from ..tasks.collect.sources.resolve import resolve_sources
from ..tasks.setup.resuming import unfinished
from ..tasks.setup.start import prepare_run, register_setup, require_usable
from .engine.caller import caller
from .engine.scheduler import OnFinished, fulfil, in_background
from .engine.worker import Order


@flow(name="cluereel-run", persist_result=False)
async def run_videos(
    sources: list[str], workspace: str = "./workspace", settings: Mapping[str, Any] = {}
) -> State[RunSummary]:
    """Turn videos into scripts and checked questions.

    Args:
        sources: Files, folders, URLs, playlists, s3:// prefixes or list files.
        workspace: The folder or s3:// prefix that holds the results.
        settings: Settings by dotted name, such as {"qa.per_video": 30}.
    """
    opened, resolved = prepare_run(workspace, _given(settings))
    found = caller().sources or resolve_sources(sources, opened, resolved)
    return concluded(await run_sources(opened, resolved, found))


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
    opened, given = Workspace.open(workspace), _given(settings, budget_usd)
    groups = await asyncio.to_thread(unfinished, opened, given, ids, causes)
    orders = []
    for begun_with, sources in groups:
        require_usable(begun_with)
        fingerprint = register_setup(opened, begun_with)
        orders += [Order(source, begun_with, fingerprint, retry=True) for source in sources]
    served = groups[0][0] if groups else given
    # The rest of a Batch run or a collection must not cost twice as much for having been paused.
    if not served.spend.tier and opened.names("batches"):
        served = changed(served, {"spend.tier": "batch"})
    if not served.spend.tier and any(order.source.keyword for order in orders):
        served = changed(served, {"spend.tier": "flex"})
    return concluded(await fulfil(opened, served, in_background(orders)))


async def run_sources(
    workspace: Workspace,
    settings: Settings,
    sources: Iterable[Source] | AsyncIterable[Source],
    *,
    on_finished: OnFinished | None = None,
) -> RunSummary:
    """The body of any flow that processes videos. `on_finished` hears once of every source."""
    fingerprint = register_setup(workspace, settings)
    orders = (Order(source, settings, fingerprint) async for source in in_background(sources))
    return await fulfil(workspace, settings, orders, on_finished)


def concluded(summary: RunSummary) -> State[RunSummary]:
    """A run with failed or waiting videos must not look green."""
    counts = summary.counts()
    states = ", ".join(f"{count} {state}" for state, count in counts.items()) or "Nothing to do"
    message = f"{states}; {summary.questions} questions; ${summary.cost_usd:.2f}"
    if counts["failed"]:
        return Failed(message=message, data=summary)
    if counts["pending"]:
        return Cancelled(name="Waiting", message=message, data=summary)
    return Completed(message=message, data=summary)


def _given(overrides: Mapping[str, Any], budget_usd: float | None = None) -> Settings:
    settings, context = load_settings(overrides=overrides), FlowRunContext.get()
    # Nobody waits for a scheduled run, and flex is half the price.
    if context and context.flow_run and context.flow_run.auto_scheduled and not settings.spend.tier:
        settings = changed(settings, {"spend.tier": "flex"})
    return settings if budget_usd is None else changed(settings, {"spend.budget_usd": budget_usd})
