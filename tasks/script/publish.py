"""Stores a finished script, with its readable forms beside it."""

import asyncio

from ...corpus.script_text import as_markdown, as_webvtt
from ...schemas.script import Script
from ..job import Job


async def publish_script(job: Job, script: Script) -> None:
    await job.save("script.json", script)
    title = job.record.source.title or job.video_id
    for name, text in (("script.md", as_markdown(script, title)), ("script.vtt", as_webvtt(script))):
        await asyncio.to_thread(job.workspace.write_bytes, job.path(name), text.encode())
