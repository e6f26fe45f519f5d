"""`stream` as a function call."""

import asyncio

from ..flows.engine.caller import OnProgress, calling
from ..flows.engine.server import run_flow
from ..schemas.settings.load import explicit
from ..schemas.stream_summary import StreamSummary
from .jobs import Location, SettingsLike, as_settings


def stream(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    on_progress: OnProgress | None = None,
) -> StreamSummary:
    """Make `stream.recipes` from the workspace's scripts and imported labels."""
    from ..tasks.stream.definitions import has_writer
    from ..tasks.stream.passes import stream_workspace
    from ..tasks.stream.start import prepare_stream

    opened, resolved = prepare_stream(workspace, as_settings(settings))
    if has_writer(resolved):
        with calling(on_progress):
            return run_flow("stream:stream_videos", workspace=opened.location, settings=explicit(resolved))
    # A video's labels take less time than its Prefect task would.
    return asyncio.run(stream_workspace(opened, resolved, on_progress=on_progress))
