"""Screens a video, the cheapest checks first. These return verdicts; the flow rejects."""

import asyncio
from collections.abc import Callable, Iterable
from contextvars import copy_context
from functools import partial
from typing import Any

from ...schemas.extensions import FILTERS, SPEECH_FILTERS
from ...schemas.measurements import MIN_COPY_SHARE, Measurements
from ...schemas.script import Transcript
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import Source
from ...store import paths
from ..job import Job
from .measure import Fetch, measure
from .rules import INSTANT, duplicate_verdict, frame_proving
from .similar import compare_footage
from .video import Result, Video, apply_filters


def wanted(job: Job) -> bool:
    """Whether the job's video is filtered at all."""
    return applies_to(job.record.source, job.settings)


def applies_to(source: Source, settings: Settings) -> bool:
    return source.kind == "url" if settings.filter.enabled is None else settings.filter.enabled


async def screen_picture(job: Job, fetch: Fetch) -> list[Verdict]:
    """The verdicts of the filters that need no model, up to the first step that does not pass."""
    measured = await measure(job, fetch)
    video = _StoredVideo(job, Transcript())
    verdicts = list(apply_filters(FILTERS, video, job.settings, INSTANT))
    if _passed(verdicts):
        verdicts += await _duplicate(job, enter=False)
    if _passed(verdicts):
        slower = apply_filters(FILTERS, video, job.settings, [n for n in FILTERS.names() if n not in INSTANT])
        verdicts += await job.runtime.on_cpu(partial(copy_context().run, _until_failure, slower))
    if shown := [v for v in verdicts if v.outcome == "reject" and v.check != "no_audio"]:
        await job.runtime.on_cpu(_attach_frame, job, measured, shown)
    return verdicts


async def screen_speech(job: Job, transcript: Transcript) -> list[Verdict]:
    """The last screen. A video that passes becomes the original of any copy that is still in flight."""
    heard = apply_filters(SPEECH_FILTERS, _StoredVideo(job, transcript), job.settings)
    verdicts = await job.runtime.on_cpu(lambda: list(heard))
    if _passed(verdicts):
        verdicts += await _duplicate(job, enter=True)
    return verdicts


def _passed(verdicts: list[Verdict]) -> bool:
    return all(verdict.outcome == "pass" for verdict in verdicts)


def _until_failure(verdicts: Iterable[Verdict]) -> list[Verdict]:
    taken = []
    for verdict in verdicts:
        taken.append(verdict)
        if verdict.outcome != "pass":
            break
    return taken


class _StoredVideo(Video):
    """A video of the workspace."""

    def __init__(self, job: Job, transcript: Transcript) -> None:
        open_proxy = partial(job.workspace.local_copy, job.measured.proxy)
        super().__init__(job.record.source, job.measured, open_proxy, transcript)
        self._job = job

    def stored(self, name: str, inputs: Any, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """For the CPU pool's threads, which have no event loop of their own."""
        return asyncio.run(self._job.memo(name, inputs, kind, partial(asyncio.to_thread, compute)))


def _attach_frame(job: Job, measured: Measurements, verdicts: list[Verdict]) -> None:
    """Subtitles get the frame that proves them. Other rejections share one from the middle."""
    second = verdicts[0].proof.get("second", int(measured.duration_s / 2))
    path = job.path(paths.proof(verdicts[0].check))
    with job.workspace.local_copy(measured.proxy) as proxy:
        job.workspace.write_bytes(path, frame_proving(verdicts[0], proxy, second))
    for verdict in verdicts:
        verdict.proof = {**verdict.proof, "frame": path, "second": second}


async def _duplicate(job: Job, *, enter: bool) -> list[Verdict]:
    if not job.settings.filter.reject_duplicates:
        return []
    if (copied := (await compare_footage(job, enter=enter)).copy_of) is None:
        return [Verdict(check="duplicate", outcome="pass", threshold=MIN_COPY_SHARE)] if enter else []
    return [duplicate_verdict(copied)]
