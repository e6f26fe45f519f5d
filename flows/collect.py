"""Searches for videos and runs the main job on them, until a target is met."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from prefect import State, flow, get_run_logger

from ..schemas.collection import CollectSummary
from ..schemas.settings.load import changed, load_settings
from ..tasks.collect.search.discovery import Discovery
from ..tasks.setup.planning import Planner
from ..tasks.setup.start import prepare_run
from .engine.flow_run import concluded, this_attempt
from .run import run_sources


@flow(name="cluereel-collect", persist_result=False)
async def collect_videos(
    workspace: str = "./workspace",
    target: int | None = None,
    target_questions: int | None = None,
    budget_usd: float | None = None,
    keywords: Sequence[str] = (),
    settings: Mapping[str, Any] = {},
) -> State[CollectSummary]:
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
        # Nobody waits for a night's run, and flex is half the price.
        "spend.tier": given.spend.tier or "flex",
    }
    given = changed(given, {name: value for name, value in form.items() if value is not None})
    opened, resolved = prepare_run(workspace, given)
    discovery = await asyncio.to_thread(Discovery, opened, resolved, (await this_attempt()).flow_run)
    run = await run_sources(
        opened, Planner(opened, given), discovery.sources(), on_finished=discovery.finished
    )
    summary = await asyncio.to_thread(discovery.summary, run)
    search = summary.search
    get_run_logger().info("%d searches, %d new keywords.", search.searches, len(search.learnt_keywords))
    return concluded(summary, summary, search.message)
