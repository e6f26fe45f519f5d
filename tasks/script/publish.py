"""Stores a finished script, with its readable forms beside it."""

from ...schemas.script import Script
from ...store import paths
from ...text.script_text import as_markdown, as_webvtt
from ..job import Job


def publish_script(job: Job, script: Script) -> None:
    workspace = job.workspace
    workspace.write(job.path(paths.SCRIPT), script)
    title = job.record.source.title or job.video_id
    workspace.write_bytes(job.path(paths.SCRIPT_MARKDOWN), as_markdown(script, title).encode())
    workspace.write_bytes(job.path(paths.SCRIPT_CAPTIONS), as_webvtt(script).encode())
