"""What a file holds, read from its headers, its packets' times and its first frame."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.error import FFmpegError
from av.format import Flags
from av.stream import Disposition

from ..schemas.errors import VideoError
from ..schemas.settings.media import MediaSettings
from ..schemas.times import clock
from .ffmpeg import SAFE_INPUT
from .languages import language_code

# In broadcast streams ffmpeg closes gaps longer than this, and can put sound and picture out of step.
SPLICE_S = 10
MAX_FRAMES_PER_S = 1000


@dataclass(frozen=True)
class Facts:
    duration_s: float
    width: int  # As displayed.
    height: int
    frames: int
    video_index: int
    audio_index: int | None
    audio_tracks: int


def probe(path: Path, limits: MediaSettings, language: str | None = None) -> Facts:
    """Raises a VideoError that names the cause for a file that is no video, cut short or past a limit."""
    _check_file(path, limits)
    try:
        # By descriptor, because PyAV cannot spell a name that is not UTF-8.
        with open(os.open(path, os.O_RDONLY), "rb") as file, _open(file, limits) as container:
            video = _picture(container, limits)
            audio = _sound(container, language)
            duration_s, frames, first = _scan(container, video, audio, limits)
            width, height = _displayed(video, first)
            audio_index = None if audio is None else audio.index
            tracks = len(container.streams.audio)
            return Facts(duration_s, width, height, frames, video.index, audio_index, tracks)
    except PermissionError:
        raise VideoError("unreadable", "There is no permission to read the file.") from None
    except (FFmpegError, OSError):
        raise _diagnose(path) from None


def _open(file: BinaryIO, limits: MediaSettings) -> InputContainer:
    options = {**SAFE_INPUT, "max_pixels": str(max(limits.max_pixels, MediaSettings().max_pixels))}
    return av.open(file, "r", options=options, metadata_errors="replace", timeout=limits.timeout_s)


def _check_file(path: Path, limits: MediaSettings) -> None:
    if not path.is_file():
        raise VideoError("missing_file", f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    size = path.stat().st_size
    if size == 0:
        raise VideoError("unreadable", "The file is empty.")
    if size > limits.max_file_gb * 1e9:
        limit = f"media.max_file_gb is {limits.max_file_gb:g}"
        raise VideoError("too_large", f"The file has {size / 1e9:.3g} GB, and {limit}.")


def _picture(container: InputContainer, limits: MediaSettings) -> av.VideoStream:
    """As ffmpeg chooses: a default stream, then the largest. Cover art is not a picture."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise VideoError("no_video", "The file has no video stream, only sound or cover art.")
    if not (known := [stream for stream in streams if stream.codec_context]):
        raise VideoError("unreadable", "The video stream has a codec that is unknown or encrypted.")
    video = max(known, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height))
    if video.width * video.height > limits.max_pixels:
        limit = f"media.max_pixels is {limits.max_pixels}"
        raise VideoError("too_large", f"Frames are {video.width}x{video.height} pixels, and {limit}.")
    return video


def _sound(container: InputContainer, language: str | None) -> av.AudioStream | None:
    def preference(stream: av.AudioStream) -> tuple[bool, ...]:
        spoken = language_code(stream.language)
        return (
            language is not None and spoken == language,
            language is None or spoken is None,  # An untagged track may still be the wanted one.
            not stream.disposition & (Disposition.comment | Disposition.visual_impaired),
            bool(stream.disposition & Disposition.default),
        )

    usable = [stream for stream in container.streams.audio if stream.codec_context and stream.rate]
    return max(usable, key=lambda stream: (*preference(stream), min(stream.rate, 16000)), default=None)


def _scan(
    container: InputContainer, video: av.VideoStream, audio: av.AudioStream | None, limits: MediaSettings
) -> tuple[float, int, av.VideoFrame]:
    """The true length, the number of frames and the first of them. Headers can be absent, or wrong."""
    origin_s = (container.start_time or 0) / av.time_base
    broadcast = bool(container.format.flags & Flags.ts_discont.value)
    promised_s = 0 if broadcast else (container.duration or 0) / av.time_base
    _check_duration(float((video.duration or 0) * (video.time_base or 0)) * (not broadcast), limits)
    tick_s = [float(stream.time_base or 0) for stream in container.streams]
    if container.format.name == "avi":  # Its duration is fitted to the file's size, but its count is not.
        promised_s = video.frames * tick_s[video.index]
    ends_s: dict[int, float] = {}
    used = {stream.index for stream in (video, audio) if stream is not None}
    video_index, frames, first = video.index, 0, None
    video.codec_context.thread_count = 1
    for packet in container.demux():
        index = packet.stream_index
        if index == video_index:
            first = first or _decoded(packet)
            frames += packet.size > 0 and not packet.is_discard
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or packet.is_discard:
            continue
        end_s = (stamp + (packet.duration or 0)) * tick_s[index] - origin_s
        last_s = ends_s.get(index, end_s)
        if broadcast and index in used and not -2 < end_s - last_s < SPLICE_S:
            remedy = "as in recordings joined end to end. Split it there, or convert it to MP4"
            raise VideoError("unreadable", f"The file's timestamps jump at {clock(last_s)}, {remedy}.")
        ends_s[index] = max(end_s, last_s)
        if index == video_index and (end_s > limits.max_duration_s or frames % 1024 == 0):
            _check_duration(ends_s.get(index, 0), limits)
            if frames > MAX_FRAMES_PER_S * max(ends_s.get(index, 0), 10):
                raise VideoError("too_large", f"The video has over {MAX_FRAMES_PER_S} frames a second.")

    # Matroska counts its duration from zero, and MP4 from its first packet.
    found_s = max(ends_s.values(), default=0)
    _check_whole(found_s + max(origin_s, 0), promised_s)
    if container.format.name.startswith("mov"):  # A timecode track's one packet spans even a cut file.
        _check_whole(ends_s.get(video_index, 0), (video.duration or 0) * tick_s[video_index])
    if first is None:
        raise VideoError("unreadable", "No frame can be decoded: the video is damaged or encrypted.")
    duration_s = max(ends_s.get(index, 0) for index in used)
    _check_duration(duration_s, limits)
    if duration_s <= 0:
        raise VideoError("no_video", "The file holds a still picture, not a video.")
    return round(duration_s, 3), frames, first


def _decoded(packet: av.Packet) -> av.VideoFrame | None:
    try:
        return next((frame for frame in packet.decode() if isinstance(frame, av.VideoFrame)), None)
    except FFmpegError:
        return None  # A recording may begin between two key frames.


def _check_whole(found_s: float, promised_s: float) -> None:
    if promised_s - found_s > max(1, 0.02 * promised_s):
        lengths = f"it ends at {clock(found_s)} of {clock(promised_s)}"
        raise VideoError("truncated", f"The file is truncated: {lengths}. Copy or download it again.")


def _check_duration(duration_s: float, limits: MediaSettings) -> None:
    if duration_s > limits.max_duration_s:
        limit = f"media.max_duration_s, which is {limits.max_duration_s:g}"
        raise VideoError("too_large", f"The video is longer than {limit}.")


def _displayed(video: av.VideoStream, first: av.VideoFrame) -> tuple[int, int]:
    pixel_aspect = float(video.sample_aspect_ratio or 1)
    # Scaling to even sizes leaves ratios such as 399:400, which are not anamorphic.
    width = first.width if abs(pixel_aspect - 1) < 0.01 else max(1, round(first.width * pixel_aspect))
    return (first.height, width) if round(first.rotation / 90) % 2 else (width, first.height)


def _diagnose(path: Path) -> VideoError:
    with path.open("rb") as file:
        head = file.read(1024)
    text = head.lower().lstrip(b"\xef\xbb\xbf \t\r\n")
    if head[4:8] == b"ftyp" or head.startswith(b"\x1a\x45\xdf\xa3"):
        cause = "its index is missing or unreadable"
        return VideoError(
            "truncated", f"The file is truncated or damaged: {cause}. Copy or download it again."
        )
    if text.startswith((b"#extm3u", b"ffconcat")) or b"<mpd" in text:
        return VideoError("unreadable", "The file is a playlist that points at other files, not a video.")
    if text.startswith(b"<"):
        return VideoError("unreadable", "The file is a web page (HTML), not a video.")
    return VideoError("unreadable", "The file is not a video in a supported format.")
