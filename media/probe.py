"""What a file holds, read from its headers, its packets' times and a few frames."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from .picture import KeyFrames, Picture

# In broadcast streams ffmpeg closes gaps longer than this, and can put sound and picture out of step.
SPLICE_S = 10
MAX_FRAMES_PER_S = 1000
# These formats list no streams, so one that starts late is only found by reading on.
_UNLISTED_STREAMS = ("flv", "mpeg")
_COMMENTARY = Disposition.comment | Disposition.visual_impaired
_READ_ON = {"analyzeduration": str(24 * 3600 * av.time_base), "probesize": "200000000"}


@dataclass(frozen=True)
class AudioFacts:
    index: int
    language: str | None
    channels: int
    start_s: float
    is_commentary: bool  # Or a description of the picture.
    is_regular: bool  # ffmpeg finds it, and keeps its times, by itself.


@dataclass(frozen=True)
class Facts:
    duration_s: float
    frames: int
    video_index: int
    picture: Picture
    audio: list[AudioFacts]  # Those that can be decoded, the likeliest to be wanted first.
    audio_tracks: int
    origin_s: float  # The timestamp that ffmpeg takes for 0.

    @property
    def width(self) -> int:
        return self.picture.width

    @property
    def height(self) -> int:
        return self.picture.height

    @property
    def audio_index(self) -> int | None:
        return self.audio[0].index if self.audio else None


def probe(path: Path, limits: MediaSettings, language: str | None = None) -> Facts:
    """Raises a VideoError that names the cause for a file that is no video, cut short or past a limit."""
    with opened(path, limits) as container:
        video = _picture(container, limits)
        sounds = _sounds(container, language)
        unknown = {stream.index for stream in sounds if not stream.rate}
        scan = _scan(container, video, sounds, limits)
        sounds = [stream for stream in sounds if stream.rate]
        used = [video, *sounds[:1]]
        duration_s = max(scan.ends_s.get(stream.index, 0) for stream in used)
        _check_duration(duration_s, limits)
        if duration_s <= 0:
            raise VideoError("no_video", "The file holds a still picture, not a video.")
        origin_s = scan_origin_s = (container.start_time or 0) / av.time_base
        if is_broadcast(container):
            origin_s = min(float((stream.start_time or 0) * (stream.time_base or 0)) for stream in used)
        audio = []
        for stream in sounds:
            start_s = max(0, scan.starts_s.get(stream.index, 0) + scan_origin_s - origin_s)
            hidden = stream.index in unknown or "probesize" in container.options
            commentary = bool(stream.disposition & _COMMENTARY)
            regular = not hidden and stream.index not in scan.interrupted
            spoken = language_code(stream.language)
            audio.append(
                AudioFacts(stream.index, spoken, stream.channels, round(start_s, 3), commentary, regular)
            )
        picture = scan.key_frames.picture(video, scan.first, scan.frames, duration_s)
        _check_pixels(picture.largest, limits)
        tracks = len(container.streams.audio)
        return Facts(round(duration_s, 3), scan.frames, video.index, picture, audio, tracks, origin_s)


@contextmanager
def opened(path: Path, limits: MediaSettings) -> Iterator[InputContainer]:
    """What goes wrong in reading it comes out as a VideoError."""
    _check_file(path, limits)
    try:
        # By descriptor, because PyAV cannot spell a name that is not UTF-8.
        with open(os.open(path, os.O_RDONLY), "rb") as file:
            container = _open(file, limits, {})
            if container.format.name in _UNLISTED_STREAMS and not container.streams.audio:
                container.close()
                file.seek(0)
                container = _open(file, limits, _READ_ON)
            with container:
                yield container
    except PermissionError:
        raise VideoError("unreadable", "There is no permission to read the file.") from None
    except (FFmpegError, OSError):
        raise _diagnose(path) from None


def _open(file: BinaryIO, limits: MediaSettings, probing: dict[str, str]) -> InputContainer:
    options = {**SAFE_INPUT, **probing, "max_pixels": str(max(limits.max_pixels, MediaSettings().max_pixels))}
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
    _check_pixels((video.width, video.height), limits)
    return video


def _check_pixels(size: tuple[int, int], limits: MediaSettings) -> None:
    if size[0] * size[1] > limits.max_pixels:
        limit = f"media.max_pixels is {limits.max_pixels}"
        raise VideoError("too_large", f"Frames are {size[0]}x{size[1]} pixels, and {limit}.")


def _sounds(container: InputContainer, language: str | None) -> list[av.AudioStream]:
    def preference(stream: av.AudioStream) -> tuple[int, ...]:
        spoken = language_code(stream.language)
        return (
            language is not None and spoken == language,
            language is None or spoken is None,  # An untagged track may still be the wanted one.
            not stream.disposition & _COMMENTARY,
            bool(stream.disposition & Disposition.default),
            min(stream.rate, 16000),
        )

    return sorted((s for s in container.streams.audio if s.codec_context), key=preference, reverse=True)


def is_broadcast(container: InputContainer) -> bool:
    return bool(container.format.flags & Flags.ts_discont.value)


@dataclass
class _Scan:
    """Times count from the file's first packet, and are by stream."""

    starts_s: dict[int, float]
    ends_s: dict[int, float]
    interrupted: set[int]  # Sound that is away for longer than ffmpeg leaves alone.
    frames: int
    first: av.VideoFrame
    key_frames: KeyFrames


def _scan(
    container: InputContainer, video: av.VideoStream, sounds: list[av.AudioStream], limits: MediaSettings
) -> _Scan:
    """Reads every packet, since headers can be absent, or wrong."""
    origin_s = (container.start_time or 0) / av.time_base
    broadcast = is_broadcast(container)
    promised_s = 0 if broadcast else (container.duration or 0) / av.time_base
    _check_duration(float((video.duration or 0) * (video.time_base or 0)) * (not broadcast), limits)
    tick_s = [float(stream.time_base or 0) for stream in container.streams]
    if container.format.name == "avi":  # Its duration is fitted to the file's size, but its count is not.
        promised_s = video.frames * tick_s[video.index]
    starts_s: dict[int, float] = {}
    ends_s: dict[int, float] = {}
    interrupted: set[int] = set()
    unknown = {stream.index for stream in sounds if not stream.rate}  # It began too late for the header.
    main_sound = next((stream.index for stream in sounds if stream.rate), None)
    video_index, frames, first, key_frames = video.index, 0, None, KeyFrames()
    video.codec_context.thread_count = 1
    for packet in container.demux():
        index = packet.stream_index
        if index == video_index:
            first = first or _decoded(packet)
            frames += packet.size > 0 and not packet.is_discard
        elif index in unknown and packet.size:
            with suppress(FFmpegError):
                unknown -= {index} if packet.decode() else set()
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or packet.is_discard:
            continue
        end_s = (stamp + (packet.duration or 0)) * tick_s[index] - origin_s
        if index not in ends_s:
            starts_s[index], ends_s[index] = stamp * tick_s[index] - origin_s, end_s
        last_s = ends_s[index]
        if broadcast and not -2 < end_s - last_s < SPLICE_S:
            # Sound may pause while the picture goes on.
            has_paused = index != video_index and last_s < end_s < ends_s.get(video_index, 0) + SPLICE_S
            if index in (video_index, main_sound) and not has_paused:
                remedy = "as in recordings joined end to end. Split it there, or convert it to MP4"
                raise VideoError("unreadable", f"The file's timestamps jump at {clock(last_s)}, {remedy}.")
            interrupted.add(index)
        ends_s[index] = max(end_s, last_s)
        if index == video_index and packet.is_keyframe:
            key_frames.add(packet, end_s)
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
    if broadcast:
        interrupted |= {index for index, start_s in starts_s.items() if start_s >= SPLICE_S}
    return _Scan(starts_s, ends_s, interrupted, frames, first, key_frames)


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
