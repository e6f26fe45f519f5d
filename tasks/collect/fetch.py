"""Gives the stages a video as a local file, wherever it lives."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ...schemas.errors import VideoError
from ...schemas.script import Transcript
from ...schemas.verdict import Verdict
from ...schemas.video import VideoRecord
from ...store.workspace import Workspace
from ..job import Job


@asynccontextmanager
async def fetch(job: Job) -> AsyncIterator[Path]:
    path = Path(job.record.source.location)
    if not path.is_file():
        raise VideoError("missing_file", f"{path} is no longer there.")
    yield path


async def inspect(job: Job) -> list[Verdict]:
    return []


async def captions(job: Job) -> Transcript | None:
    return None


async def discard(job: Job) -> None:
    return None


def original(workspace: Workspace, record: VideoRecord) -> str | None:
    return record.source.location if Path(record.source.location).is_file() else None
