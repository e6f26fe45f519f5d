"""Writes an original video, or a part of it, as a file that any loader reads as our models did.

Loaders take the first sound track from its first sample, and frames by their number. So the file has one
track, the script's, a steady frame rate and an upright picture, and both streams start at 0.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import av
import ffmpeg
import numpy as np
from av.container import InputContainer

from ..schemas.measurements import SoundMix
from ..schemas.script import Span
from ..schemas.settings.media import MediaSettings
from .ffmpeg import REPEATABLE, running, safe_input
from .picture import scaled
from .probe import Facts, is_broadcast, opened
from .sound import SEEK_MARGIN_S, write_sound

MAX_DRIFT_S = 0.1
MAX_RATE = 30.5  # A faster picture keeps every second or third frame.
TRACK_RATE_HZ = 48_000
_PICTURE_CODECS = ("h264", "hevc", "vp9", "mpeg4")  # decord, which many loaders use, has no AV1.
_SOUND_CODECS = ("aac", "mp3", "opus")
_ENCODING = {"vcodec": "libx264", "preset": "superfast", "crf": 24, "pix_fmt": "yuv420p", "threads": 1}


@dataclass(frozen=True)
class Original:
    path: Path
    facts: Facts
    sound: SoundMix | None
    limits: MediaSettings
    rate: Fraction  # Frames a second.
    seek_margin_s: float
    has_plain_picture: bool  # Its packets can be copied.
    is_plain: bool  # The whole file can be used as it is.

    @classmethod
    def examined(cls, path: Path, facts: Facts, sound: SoundMix | None, limits: MediaSettings) -> Self:
        """Reads the times of all packets, and decodes none."""
        with opened(path, limits) as container:
            video, tracks = container.streams[facts.video_index], container.streams.audio
            assert isinstance(video, av.VideoStream)
            rate = video.guessed_rate or Fraction(30)
            times = _packet_times(container)
            frames = times[video.index]
            picture = facts.picture
            plain_picture = (
                video.codec.canonical_name in _PICTURE_CODECS
                and container.format.name.startswith(("mov", "matroska"))
                and not (picture.hdr or picture.quarter_turns or picture.changes_size)
                and (picture.width, picture.height) == (video.width, video.height)
                and len(frames) == facts.frames  # An edit list hides none.
                and _is_steady(frames, facts.origin_s, facts.origin_s + facts.duration_s)
            )
            plain_sound = not tracks or (
                sound is not None
                and len(tracks) == 1
                and sound.tracks[0].weights is None
                and tracks[0].codec.canonical_name in _SOUND_CODECS
                and _is_steady(times[tracks[0].index], facts.origin_s)
            )
            plain_file = (
                container.format.name.startswith("mov")
                and len(container.streams.video) == 1
                and video.frames == len(frames)  # A fragmented file does not count them.
                and abs(facts.origin_s) <= MAX_DRIFT_S
            )
            # Only a broadcast has no index of its key frames.
            margin_s = SEEK_MARGIN_S if is_broadcast(container) else 0.5
        rate = max(Fraction(1), rate / math.ceil(rate / MAX_RATE)).limit_denominator(1001)
        is_plain = plain_picture and plain_sound and plain_file
        return cls(path, facts, sound, limits, rate, margin_s, plain_picture, is_plain)

    def write_video(self, target: Path, span: Span | None, short_side: int) -> None:
        """An MP4 of the span, or of the whole. A picture that must be encoded is scaled down to that side."""
        if span is None and self.has_plain_picture:
            picture, codec = self._picture_from(0), {"vcodec": "copy"}
        else:
            picture = self._steady_picture(span or self._whole, short_side)
            codec = _ENCODING | {"r": str(self.rate), "g": math.ceil(2 * self.rate)}
        with TemporaryDirectory(dir=target.parent) as name:
            scratch, tracks = Path(name), [picture]
            if self.sound:
                self.write_wav(scratch / "sound.wav", span, rate_hz=TRACK_RATE_HZ)
                tracks.append(safe_input(scratch / "sound.wav").audio)
                codec |= {"acodec": "aac", "aac_coder": "fast", "audio_bitrate": "96k"}
            output = ffmpeg.output(*tracks, "clip.mp4", movflags="+faststart", **codec, **REPEATABLE)
            with running(output, self.limits.timeout_s, scratch):
                pass
            (scratch / "clip.mp4").rename(target)

    def write_wav(self, target: Path, span: Span | None, **rate_hz: int) -> None:
        assert self.sound
        span = span or self._whole
        write_sound(self.path, self.sound, target, span.start_s, span.end_s, self.limits, **rate_hz)

    @property
    def _whole(self) -> Span:
        return Span(start_s=0, end_s=self.facts.duration_s)

    def _picture_from(self, start_s: float, **options: Any) -> Any:
        """With that moment as its time 0. It begins at an earlier key frame."""
        if start_s > self.seek_margin_s:
            options |= {"ss": f"{start_s - self.seek_margin_s:.3f}", "noaccurate_seek": None}
        origin_s = self.sound.origin_s if self.sound else self.facts.origin_s
        source = safe_input(self.path, copyts=None, itsoffset=f"{-origin_s - start_s:.6f}", **options)
        return source[str(self.facts.video_index)]

    def _steady_picture(self, span: Span, short_side: int) -> Any:
        picture, frames = self.facts.picture, max(1, round(span.duration_s * self.rate))
        scale = min(1, short_side / min(picture.width, picture.height))
        width, height = (max(2, round(side * scale / 2) * 2) for side in (picture.width, picture.height))
        source = self._picture_from(span.start_s, max_pixels=self.limits.max_pixels, **picture.input_options)
        return (
            scaled(source.filter("fps", str(self.rate), start_time=0), picture, (width, height), "bicubic")
            .filter("setsar", 1)
            .filter("tpad", stop=frames, stop_mode="clone")
            .trim(end_frame=frames)
        )


def _packet_times(container: InputContainer) -> dict[int, np.ndarray]:
    """By stream, when each packet is shown or played, in order."""
    stamps: dict[int, list[int]] = {stream.index: [] for stream in container.streams}
    for packet in container.demux():
        if packet.size and packet.pts is not None:
            stamps.setdefault(packet.stream_index, []).append(packet.pts)
    return {s.index: np.sort(stamps.get(s.index, [])) * float(s.time_base or 0) for s in container.streams}


def _is_steady(times_s: np.ndarray, start_s: float, end_s: float | None = None) -> bool:
    """Whether packets come at even steps from the start and, if an end is given, up to it."""
    if len(times_s) < 2:
        return False
    last_s = times_s[-1] + (times_s[-1] - times_s[0]) / (len(times_s) - 1)
    # Sound is played packet after packet, so many small gaps add up.
    step_s = float(np.median(np.diff(times_s))) if end_s is None else (last_s - start_s) / len(times_s)
    drift_s = np.abs(times_s - start_s - step_s * np.arange(len(times_s))).max()
    return bool(drift_s <= MAX_DRIFT_S and (end_s is None or end_s - last_s <= 2 * MAX_DRIFT_S))
