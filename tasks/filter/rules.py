"""Our picture filters, each named after its reason code. The rules on size also judge a site's metadata."""

from dataclasses import dataclass
from pathlib import Path

from ...media.scenes import scene_lengths_s
from ...media.weights import OcrUnavailable
from ...schemas.measurements import MIN_COPY_SHARE, Overlap, SubtitleEvidence, TextLine
from ...schemas.settings import Settings
from ...schemas.settings.filters import FilterSettings
from ...schemas.times import clock
from ...schemas.verdict import Verdict
from .video import Video

# These only compare stored numbers, so a run applies them all before any other.
INSTANT = ("resolution", "duration", "no_audio", "static", "scene_count")
SUBTITLES_VERSION = 1  # Raise it when the search changes.
RESOLUTION_SLACK = 1.01  # Sites round to even sizes, so 480p may come as 852x478.


@dataclass(frozen=True)
class ScenePreset:
    merge_below_s: float
    min_scenes: int
    max_scenes: int | None
    min_mean_scene_s: float


# PySceneDetect lets no scene be shorter than 15 frames, so a mean under 0.75 s is flicker.
SCENE_PRESETS = {"lenient": ScenePreset(0, 1, None, 0.75), "svbench": ScenePreset(2, 5, 15, 0)}


def bounded(
    check: str, value: float, least: float | None, most: float | None, too_low: str, too_high: str = ""
) -> Verdict:
    """A verdict that carries the bound which was crossed."""
    if most is not None and value > most:
        return Verdict(check=check, outcome="reject", reason=too_high, value=value, threshold=most)
    if least is not None and value < least:
        return Verdict(check=check, outcome="reject", reason=too_low, value=value, threshold=least)
    return Verdict(check=check, outcome="pass", value=value, threshold=least)


def resolution_verdict(width: int, height: int, settings: FilterSettings) -> Verdict:
    lines = max(min(width, height), round(max(width, height) * 9 / 16))
    if lines < settings.min_resolution <= lines * RESOLUTION_SLACK:
        lines = settings.min_resolution
    return bounded("resolution", lines, settings.min_resolution, None, f"{width}x{height} has too few lines")


def duration_verdict(duration_s: float, settings: FilterSettings) -> Verdict:
    bounds = settings.min_duration_s, settings.max_duration_s
    return bounded("duration", duration_s, *bounds, "too few seconds", "too many seconds")


def resolution(video: Video, settings: Settings) -> Verdict:
    return resolution_verdict(video.measured.width, video.measured.height, settings.filter)


def duration(video: Video, settings: Settings) -> Verdict:
    return duration_verdict(video.measured.duration_s, settings.filter)


def no_audio(video: Video, settings: Settings) -> Verdict:
    measured = video.measured
    heard = "audible" if measured.audible else "silent" if measured.has_audio else "absent"
    if measured.audible or not settings.filter.require_audio:
        return Verdict(check="no_audio", outcome="pass", value=heard)
    reason = "the sound track is silent" if measured.has_audio else "there is no sound track"
    return Verdict(check="no_audio", outcome="reject", reason=reason, value=heard, threshold="audible")


def static(video: Video, settings: Settings) -> Verdict:
    reason = "the picture moves in too small a share of its seconds"
    return bounded("static", video.measured.motion, settings.filter.min_motion, None, reason)


def scene_count(video: Video, settings: Settings) -> Verdict:
    measured, wanted = video.measured, settings.filter
    preset = SCENE_PRESETS[wanted.scenes]
    count = len(scene_lengths_s(measured.cuts_s, measured.duration_s, preset.merge_below_s))
    bounds = wanted.min_scenes or preset.min_scenes, wanted.max_scenes or preset.max_scenes
    by_count = bounded("scene_count", count, *bounds, "too few scenes", "too many scenes")
    shortest_s = preset.min_mean_scene_s if wanted.min_mean_scene_s is None else wanted.min_mean_scene_s
    by_length = bounded(
        "scene_count",
        round(measured.duration_s / count, 2),
        shortest_s if count > 1 else None,
        wanted.max_mean_scene_s,
        "the mean scene lasts too few seconds",
        "the mean scene lasts too many seconds",
    )
    return by_length if by_count.outcome == "pass" and by_length.outcome == "reject" else by_count


def hard_subtitles(video: Video, settings: Settings) -> Verdict | None:
    def search() -> SubtitleEvidence:
        from ...media.ocr import load_ocr
        from ...media.subtitles import find_subtitles

        ocr = load_ocr(settings.ocr.model_dir)
        with video.open_proxy() as proxy:
            return find_subtitles(proxy, video.measured.duration_s, ocr)

    if not settings.filter.reject_subtitles:
        return None
    try:
        evidence = video.stored(
            "subtitles", (SUBTITLES_VERSION, video.measured.proxy), SubtitleEvidence, search
        )
    except OcrUnavailable as error:
        return Verdict(check="hard_subtitles", outcome="error", reason=str(error))
    verdict = Verdict(
        check="hard_subtitles", outcome="pass", value=evidence.points, threshold=evidence.needed
    )
    if evidence.found:
        seconds = sorted({line.second for line in evidence.lines})
        verdict.outcome = "reject"
        verdict.reason = f"different lines of text share one place at {', '.join(map(clock, seconds))}"
        verdict.proof = {"second": evidence.lines[0].second, "lines": evidence.model_dump()["lines"]}
    return verdict


def duplicate_verdict(copied: Overlap) -> Verdict:
    return Verdict(
        check="duplicate",
        outcome="reject",
        reason=f"it shares its footage with {copied.video_id}",
        value=copied.of_longer,
        threshold=MIN_COPY_SHARE,
        proof={"similar_to": copied.video_id},
    )


def frame_proving(verdict: Verdict, proxy: Path, second: int) -> bytes:
    """A JPEG of that second, with a box around any text that the verdict cites."""
    from ...media.proxy import proof_frame

    return proof_frame(proxy, second, [TextLine(**line) for line in verdict.proof.get("lines", [])])
