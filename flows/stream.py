"""Streaming questions for the videos that a workspace already holds."""

from functools import partial
from typing import Any

from prefect import State, flow

from ..schemas.questions import Funnel
from ..schemas.settings.load import load_settings
from ..schemas.stream_summary import StreamSummary
from ..tasks.job import Job
from ..tasks.setup.stream_pass import StreamPass, prepare_stream
from .engine.flow_run import concluded, schedule
from .engine.stage import stage


@flow(name="cluereel-stream", persist_result=False)
async def stream_videos(
    workspace: str = "./workspace", settings: dict[str, Any] | None = None, redo: bool = False
) -> State[StreamSummary]:
    """Make streaming questions and dialogues from stored scripts and imported labels.

    Args:
        workspace: The folder or s3:// prefix that holds the videos.
        settings: Settings by dotted name, such as {"stream.recipes": ["ovo-bench"]}.
        redo: Also make again what an earlier release made.
    """
    opened, resolved = prepare_stream(workspace, given := load_settings(overrides=settings))
    stream = StreamPass(opened, given, redo=redo)

    async def perform(job: Job) -> Funnel | None:
        return await stage(job, "streaming", partial(stream.perform, job))

    run = await schedule(opened, resolved, stream.videos(), perform)
    return concluded(stream.summary(run), run)
