"""Stores a finished script, with its readable forms beside it."""

from ...schemas.questions import Funnel
from ...schemas.script import Script
from ...store import paths
from ...text.script_text import as_markdown, as_webvtt
from ..job import Job


def publish_script(job: Job, script: Script) -> None:
    workspace = job.workspace
    stored = workspace.read_bytes(job.path(paths.SCRIPT))
    if stored is not None and stored != script.model_dump_json().encode():
        # They cite the old script. Their replies stay, so going back to it costs nothing.
        workspace.remove(job.path(paths.QUESTIONS))
        workspace.remove(job.path(paths.STREAMING))
        job.record.funnel = job.record.streaming_funnel = Funnel()
    workspace.write(job.path(paths.SCRIPT), script)
    title = job.record.source.title or job.video_id
    workspace.write_bytes(job.path(paths.SCRIPT_MARKDOWN), as_markdown(script, title).encode())
    workspace.write_bytes(job.path(paths.SCRIPT_CAPTIONS), as_webvtt(script).encode())
