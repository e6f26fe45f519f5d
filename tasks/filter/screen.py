"""Screens a video, the cheapest checks first. These return verdicts; the flow rejects."""

from ...media.signature import MIN_SHARED
from ...media.weights import OcrUnavailable
from ...schemas.measurements import Measurements, SubtitleEvidence, TextLine
from ...schemas.script import Transcript
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import Source
from ..job import Job
from .measure import Fetch, measure
from .rules import duplicate_verdict, measured_verdicts, subtitles_verdict
from .similar import find_match

SUBTITLES_VERSION = 1  # Raise it when the search changes.


def wanted(job: Job) -> bool:
    return applies_to(job.record.source, job.settings)


def applies_to(source: Source, settings: Settings) -> bool:
    return source.kind == "url" if settings.filter.enabled is None else settings.filter.enabled


async def screen_picture(job: Job, fetch: Fetch) -> list[Verdict]:
    """All that needs no model."""
    measured = await measure(job, fetch)
    verdicts = measured_verdicts(measured, job.settings.filter)
    if _passed(verdicts):
        verdicts += await _duplicate(job, enter=False)
    if _passed(verdicts) and job.settings.filter.reject_subtitles:
        verdicts.append(await _subtitles(job, measured))
    if shown := [v for v in verdicts if v.outcome == "reject" and v.check != "no_audio"]:
        await job.runtime.on_cpu(_attach_frame, job, measured, shown)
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


async def _subtitles(job: Job, measured: Measurements) -> Verdict:
    def search() -> SubtitleEvidence:
        from ...media.ocr import load_ocr
        from ...media.subtitles import find_subtitles

        ocr = load_ocr(job.settings.ocr.model_dir)
        with job.workspace.local_copy(measured.proxy) as proxy:
            return find_subtitles(proxy, measured.duration_s, ocr)

    inputs = (SUBTITLES_VERSION, measured.proxy)
    try:
        return subtitles_verdict(
            await job.memo("subtitles", inputs, SubtitleEvidence, lambda: job.runtime.on_cpu(search))
        )
    except OcrUnavailable as error:
        return Verdict(check="hard_subtitles", outcome="error", reason=str(error))


def _attach_frame(job: Job, measured: Measurements, verdicts: list[Verdict]) -> None:
    """Subtitles get the frame that proves them. Other rejections share one from the middle."""
    from ...media.proxy import proof_frame

    proof = verdicts[0].proof
    second = proof.get("second", int(measured.duration_s / 2))
    lines = [TextLine(**line) for line in proof.get("lines", [])]
    path = job.path(f"proof-{verdicts[0].check}.jpg")
    with job.workspace.local_copy(measured.proxy) as proxy:
        job.workspace.write_bytes(path, proof_frame(proxy, second, lines))
    for verdict in verdicts:
        verdict.proof = {**verdict.proof, "frame": path, "second": second}


async def _duplicate(job: Job, *, enter: bool) -> list[Verdict]:
    if not job.settings.filter.reject_duplicates:
        return []
    match = await find_match(job, enter=enter)
    job.record.similar_to = match and match.video_id
    if match is None:
        return [Verdict(check="duplicate", outcome="pass", threshold=MIN_SHARED)] if enter else []
    return [duplicate_verdict(match.video_id, match.shared)]
