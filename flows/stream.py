"""Streaming questions for the videos that a workspace already holds."""

from functools import partial
from typing import Any

from prefect import State, flow
from prefect.states import Cancelled, Completed, Failed

from ..schemas.settings.load import load_settings
from ..schemas.stream_summary import Made, StreamSummary
from ..tasks.job import Job
from ..tasks.stream.passes import stream_video, stream_workspace
from ..tasks.stream.start import prepare_stream
from .engine.caller import caller
from .engine.stage import stage


@flow(name="cluereel-stream", persist_result=False)
async def stream_videos(
    workspace: str = "./workspace", settings: dict[str, Any] | None = None
) -> State[StreamSummary]:
    """Make streaming questions and dialogues from stored scripts and imported labels.

    Args:
        workspace: The folder or s3:// prefix that holds the videos.
        settings: Settings by dotted name, such as {"stream.recipes": ["ovo-bench"]}.
    """

    async def as_task(job: Job) -> Made | None:
        return await stage(job, "streaming", partial(stream_video, job))

    opened, resolved = prepare_stream(workspace, load_settings(overrides=settings))
    summary = await stream_workspace(opened, resolved, as_task, caller().on_progress)
    message = f"{summary.videos} done, {len(summary.failed)} failed; ${summary.cost_usd:.2f}"
    if summary.paused:
        return Cancelled(name="Waiting", message=message, data=summary)
    return (Failed if summary.exit_status else Completed)(message=message, data=summary)
