"""Stores a finished script, with its readable forms beside it."""

from ...schemas.questions import Funnel
from ...schemas.script import Script
from ...text.script_text import as_markdown, as_webvtt
from ..job import Job


def publish_script(job: Job, script: Script) -> None:
    workspace = job.workspace
    stored = workspace.read_bytes(job.path("script.json"))
    if stored is not None and stored != script.model_dump_json().encode():
        # They cite the old script. Their replies stay, so going back to it costs nothing.
        workspace.remove(job.path("questions.json"))
        workspace.remove(job.path("streaming.json"))
        job.record.funnel = job.record.streaming_funnel = Funnel()
    workspace.write(job.path("script.json"), script)
    title = job.record.source.title or job.video_id
    workspace.write_bytes(job.path("script.md"), as_markdown(script, title).encode())
    workspace.write_bytes(job.path("script.vtt"), as_webvtt(script).encode())
