"""Searches for videos and runs the main job on them, until a target is met."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from prefect import State, flow, get_run_logger
from prefect.states import Cancelled, Failed

from ..schemas.collection import CollectSummary
from ..schemas.settings.load import changed, load_settings
from ..schemas.summary import RunSummary
from ..tasks.collect.search.discovery import Discovery
from ..tasks.setup.start import prepare_run
from .run import concluded, run_sources


@flow(name="cluereel-collect", persist_result=False)
async def collect_videos(
    workspace: str = "./workspace",
    target: int | None = None,
    target_questions: int | None = None,
    budget_usd: float | None = None,
    keywords: Sequence[str] = (),
    settings: Mapping[str, Any] = {},
) -> State[RunSummary]:
    """Search by keywords, filter, and turn the accepted videos into scripts and checked questions.

    Args:
        workspace: The folder or s3:// prefix that holds the results and the keyword pool.
        target: Stop at this many accepted videos. With neither target, 100.
        target_questions: Stop at this many accepted questions.
        budget_usd: The most that this run may spend. Empty, $10.
        keywords: The categories to start from. Empty, the usual seven.
        settings: Settings by dotted name, such as {"qa.per_video": 30}.
    """
    given = load_settings(overrides=settings)
    form = {
        "collect.target": target,
        "collect.target_questions": target_questions,
        "collect.keywords": [*keywords] or None,
        "spend.budget_usd": budget_usd,
        "spend.tier": given.spend.tier
        or "flex",  # Nobody waits for a night's run, and flex is half the price.
    }
    given = changed(given, {name: value for name, value in form.items() if value is not None})
    opened, resolved = prepare_run(workspace, given)
    discovery = await asyncio.to_thread(Discovery, opened, resolved)
    run = await run_sources(opened, resolved, discovery.sources(), on_finished=discovery.finished)
    summary = await asyncio.to_thread(discovery.summary, run)
    return _concluded(summary)


def _concluded(summary: CollectSummary) -> State[RunSummary]:
    search, state = summary.search, concluded(summary)
    get_run_logger().info(
        "%s %d searches, %d new keywords.", search.message, search.searches, len(search.learnt_keywords)
    )
    if search.stopped_by == "search_failed":
        return Failed(message=search.message, data=summary)
    if search.stopped_by == "paused" and state.is_completed():
        return Cancelled(name="Waiting", message=search.message, data=summary)
    return state
