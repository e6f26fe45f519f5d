"""Screens a video, the cheapest checks first. These return verdicts; the flow rejects."""

from ...media.signature import MIN_SHARED
from ...schemas.script import Transcript
from ...schemas.verdict import Verdict
from ..job import Job
from .measure import Fetch, measure
from .rules import measured_verdicts
from .similar import find_match


def wanted(job: Job) -> bool:
    enabled = job.settings.filter.enabled
    return job.record.source.kind == "url" if enabled is None else enabled


async def screen_picture(job: Job, fetch: Fetch) -> list[Verdict]:
    """All that needs no model."""
    verdicts = measured_verdicts(await measure(job, fetch), job.settings.filter)
    if _passed(verdicts):
        verdicts += await _duplicate(job, enter=False)
    return verdicts


async def screen_speech(job: Job, transcript: Transcript) -> list[Verdict]:
    """The last screen. A video that passes becomes the original of any copy that is still in flight."""
    from .speech import speech_verdicts

    duration_s = job.media("audio").end_s
    verdicts = await job.runtime.on_cpu(speech_verdicts, transcript, duration_s, job.settings.filter)
    if _passed(verdicts):
        verdicts += await _duplicate(job, enter=True)
    return verdicts


def _passed(verdicts: list[Verdict]) -> bool:
    return all(verdict.outcome == "pass" for verdict in verdicts)


async def _duplicate(job: Job, *, enter: bool) -> list[Verdict]:
    if not job.settings.filter.reject_duplicates:
        return []
    match = await find_match(job, enter=enter)
    job.record.similar_to = match and match.video_id
    if match is None:
        return [Verdict(check="duplicate", outcome="pass", threshold=MIN_SHARED)] if enter else []
    return [
        Verdict(
            check="duplicate",
            outcome="reject",
            reason=f"it shares its footage with {match.video_id}",
            value=match.shared,
            threshold=MIN_SHARED,
            proof={"similar_to": match.video_id},
        )
    ]
