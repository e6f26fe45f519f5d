"""Tells whether browsers play a file as the models saw it, and makes a copy that they do."""

from pathlib import Path
from typing import BinaryIO

import av
import ffmpeg
from av.error import FFmpegError

from ..schemas.script import Modality
from ..schemas.settings.media import MediaSettings
from .decode import proxy_size
from .ffmpeg import REPEATABLE, SAFE_INPUT, running, safe_input
from .listening import choose_sound
from .picture import scaled
from .probe import probe
from .sound import timed_input, write_sound

_TYPES = {"mov": "video/mp4", "matroska": "video/webm"}
_CODECS = {"h264", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis"}
_MAX_START_S = 0.1


def browser_type(file: BinaryIO) -> str | None:
    """The media type to serve it with. None if it needs converting, or is no video."""
    try:
        with av.open(file, "r", options=SAFE_INPUT, metadata_errors="replace") as container:
            pictures, sounds = container.streams.video, container.streams.audio
            plain = (
                # Of several tracks, a browser may take another than the script was written from.
                len(pictures) == 1 >= len(sounds)
                and all(s.codec_context and s.codec.canonical_name in _CODECS for s in (*pictures, *sounds))
                and pictures[0].pix_fmt in ("yuv420p", "yuvj420p")
                # Our times count from the first packet, and a browser cannot seek without a duration.
                and abs(container.start_time or 0) <= _MAX_START_S * av.time_base
                and container.duration
            )
            return _TYPES.get(container.format.name.partition(",")[0]) if plain else None
    except (FFmpegError, OSError):
        return None


def convert(path: Path, folder: Path, limits: MediaSettings, language: str | None) -> Path:
    """An MP4 in `folder`, as large as the proxy, with all frames and the sound that the models hear."""
    facts = probe(path, limits, language)
    options = {"max_pixels": limits.max_pixels, **facts.picture.input_options}
    if mix := choose_sound(path, facts, limits):
        write_sound(path, mix, folder / "sound.wav", 0, facts.duration_s, limits, rate_hz=48_000)
    source = timed_input(path, mix, **options) if mix else safe_input(path, **options)
    size = proxy_size(facts.width, facts.height)
    tracks = [scaled(source[str(facts.video_index)], facts.picture, size, "bicubic").filter("setsar", 1)]
    tracks += [safe_input(folder / "sound.wav").audio] if mix else []
    codecs = {"vcodec": "libx264", "preset": "superfast", "pix_fmt": "yuv420p", "g": 30, "acodec": "aac"}
    output = ffmpeg.output(*tracks, "playable.mp4", movflags="+faststart", fpsmax=60, **codecs, **REPEATABLE)
    with running(output, limits.timeout_s, folder):
        pass
    return folder / "playable.mp4"


def one_track(path: Path, out: Path, sense: Modality, limits: MediaSettings) -> Path:
    """The sound or the picture of a playable file, copied without its tags and without another encode."""
    track = safe_input(path)["a:0" if sense == "audio" else "v:0"]
    with running(ffmpeg.output(track, out.name, codec="copy", **REPEATABLE), limits.timeout_s, out.parent):
        pass
    return out
