"""Tells whether browsers play a file as the models saw it, and makes a copy that they do."""

from pathlib import Path
from typing import BinaryIO

import av
import ffmpeg
from av.error import FFmpegError

from ..schemas.settings.media import MediaSettings
from .decode import proxy_size
from .ffmpeg import REPEATABLE, SAFE_INPUT, running, safe_input
from .probe import probe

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
    """An MP4 in `folder`, as large as the proxy, with all frames and stereo sound."""
    facts = probe(path, limits, language)
    source = safe_input(path, max_pixels=limits.max_pixels)
    size = proxy_size(facts.width, facts.height)
    tracks = [source[str(facts.video_index)].filter("scale", *size).filter("setsar", 1)]
    sound = {}
    if facts.audio_index is not None:
        tracks.append(source[str(facts.audio_index)])
        sound = {"af": "aresample=48000:ochl=stereo:async=1:first_pts=0", "acodec": "aac"}
    picture = {"vcodec": "libx264", "preset": "superfast", "pix_fmt": "yuv420p", "g": 30, "fpsmax": 60}
    output = ffmpeg.output(*tracks, "playable.mp4", movflags="+faststart", **picture, **sound, **REPEATABLE)
    with running(output, limits.timeout_s, folder):
        pass
    return folder / "playable.mp4"
