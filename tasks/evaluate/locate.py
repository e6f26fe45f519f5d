"""Finds a question's video, and the part of it that a model may be shown."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import UsageError, VideoError
from ...schemas.evaluation import Question
from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store import paths
from ...store.content_ids import ContentIds
from ..filter.measure import measure
from ..job import Job
from ..runtime import Runtime

# Where the benchmarks keep their videos. Daily-Omni has a folder for each.
_PLACES = ("{}", "videos/{}", "video/{}", "data/{}", "Videos/{0}/{0}_video", "{0}/{0}_video")
_SUFFIXES = ("", ".mp4", ".mkv", ".webm", ".mov", ".avi")


@dataclass(frozen=True)
class Footage:
    """A file, or a video of the workspace by its id."""

    place: Path | str
    start_s: float
    until_s: float | None


def video_folders(file: str | Path | None, settings: Settings) -> list[Path]:
    """Benchmarks keep their questions beside their videos or in a folder of their own."""
    if named := settings.eval.videos:
        if not (folder := Path(named).expanduser().absolute()).is_dir():
            raise UsageError(f"--videos is not a folder: {named}")
        return [folder]
    if file is None:
        return []
    path = Path(os.path.abspath(Path(file).expanduser()))
    folder = path if path.is_dir() else path.parent
    return [folder, *(above / name for above in list(folder.parents)[:2] for name in ("videos", "video"))]


def find_footage(question: Question, folders: list[Path], runtime: Runtime) -> Footage:
    if question.unplayable:
        raise VideoError("bad_time", question.unplayable)
    start_s, until_s = question.start_s, question.until_s
    if until_s is not None and until_s <= start_s:
        raise VideoError("bad_time", "It is asked before anything has been shown.")
    whole = _find_file(question.video, folders)
    # A bare number could be any file's name, so as a clip's it comes last.
    if (
        until_s is not None
        and not (whole and question.clip.isdecimal())
        and (clip := _find_file(question.clip, folders))
    ):
        return Footage(clip, 0, until_s - start_s)
    if whole:
        return Footage(whole, start_s, until_s)
    stem = Path(question.video).stem
    if re.fullmatch(r"[\w-]{1,100}", stem, re.ASCII) and runtime.workspace.exists(paths.record(stem)):
        return Footage(stem, start_s, until_s)
    raise VideoError("missing_file", "The video was not found. Name its folder with --videos.")


async def open_footage(place: Path | str, runtime: Runtime) -> Job:
    """A job of its own, with no record: an evaluation adds nothing to the dataset or to its videos' cost."""
    workspace = runtime.workspace
    ids = runtime.shared(ContentIds, workspace)
    video_id = await runtime.on_cpu(ids.of_file, place) if isinstance(place, Path) else place
    job = eval_job(runtime, video_id)
    await note_subject(job, str(place))

    @asynccontextmanager
    async def fetch() -> AsyncIterator[Path]:
        """Takes turns, so that no more videos are decoded once the budget is spent."""
        async with runtime.shared(asyncio.Semaphore, runtime.settings.run.cpu_workers or os.cpu_count()):
            await runtime.dispatcher.admit(job.video_id)
            yield Path(place)

    known = await asyncio.to_thread(workspace.record, video_id)
    if known and known.measurements and await asyncio.to_thread(workspace.exists, known.measurements.proxy):
        job.record.measurements = known.measurements
    elif isinstance(place, Path):
        await measure(job, fetch)
    else:
        raise VideoError("missing_file", "The workspace has only this video's labels. Use --videos.")
    return job


def eval_job(runtime: Runtime, name: str) -> Job:
    return Job(
        runtime,
        runtime.settings,
        VideoRecord(source=Source(id=paths.EVAL_PREFIX + name, location="", kind="file")),
    )


async def note_subject(job: Job, video: str) -> None:
    """So that `cluereel remove` finds what was made from an exported copy or clip of a video."""
    name = video.replace("\\", "/").rpartition("/")[2].encode(errors="replace")
    await asyncio.to_thread(job.workspace.write_bytes, job.path(paths.SUBJECT), name)


def _find_file(name: str, folders: list[Path]) -> Path | None:
    """Only inside the folders: a set is somebody else's file, and what it names is uploaded."""
    name = name.replace("\\", "/")
    for spelling in dict.fromkeys(filter(None, (name, name.rpartition("/")[2]))):
        for folder in folders:
            for place in _PLACES:
                for suffix in _SUFFIXES:
                    path = Path(os.path.abspath(folder / (place.format(spelling) + suffix)))
                    if path.is_relative_to(folder) and os.path.isfile(path):
                        return path
    return None
