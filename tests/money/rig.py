"""A real dispatcher, and requests for it."""

import asyncio
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

from cluereel.schemas.errors import CluereelError
from cluereel.schemas.requests import Request
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.settings.models import Binding
from cluereel.store.workspace import Workspace
from cluereel.tasks.runtime import open_runtime
from tests.shared import ROOT

MODEL = "gemini-3.8-flash"
SCHEMA = {"title": "Remark", "type": "object", "properties": {"text": {"type": "string"}}}


def request(video_id, *parts, max_output_tokens=200, **binding):
    return Request(
        video_id=video_id,
        stage="test/remark",
        role="write",
        binding=Binding(**{"backend": "gemini", "name": MODEL, "thinking_tokens": 1000, **binding}),
        parts=parts or (f"Say something about {video_id}.",),
        reply_schema=SCHEMA,
        max_output_tokens=max_output_tokens,
    )


@asynccontextmanager
async def open_dispatcher(folder, run_id="run", **spend):
    settings = load_settings(overrides={"spend": spend})
    async with open_runtime(Workspace.open(folder, create=True), settings, run_id) as runtime:
        yield runtime.dispatcher


async def outcomes(work):
    """What each returned or raised. Errors that are not the product's own fail the test."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException) and not isinstance(result, CluereelError):
            raise result
    return results


async def run_video(dispatcher, video_id, /, steps=3, **options):
    """Asks as a video's task does: one request after another, paying only for those not stored."""
    await dispatcher.admit(video_id)
    try:
        for step in range(steps):
            asked = request(video_id, f"Step {step} of {video_id}.", **options)
            await dispatcher.stored(asked) or await dispatcher.send(asked)
    finally:
        await dispatcher.release(video_id)
    return "done"


def crash(folder, moment):
    command = [sys.executable, "-m", "tests.money.crash", str(folder), moment]
    assert subprocess.run(command, cwd=ROOT, timeout=300).returncode == -signal.SIGKILL


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
