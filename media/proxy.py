"""Reads the proxy: an MP4 with mono sound, whose frame n is a key frame that shows second n."""

import io
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..schemas.measurements import SAMPLES_PER_S, TextLine
from ..schemas.times import clock
from .ffmpeg import REPEATABLE, file_url, running, safe_input

AUDIO_RATE_HZ = 16_000
FLOOR_DB = -90
# Key frames only, so any second can begin a clip. The cap holds two minutes of picture under 1.5 MB.
PICTURE_CODEC = {
    "vcodec": "libx264",
    "preset": "superfast",
    "crf": 27,
    "maxrate": "92k",
    "bufsize": "736k",
    "g": 1,
    "pix_fmt": "yuv420p",
    "threads": 1,
}


def video_frames(proxy: Path | bytes, seconds: Iterable[float] | None = None) -> Iterator[av.VideoFrame]:
    """The frames at these seconds, or all, of a proxy or of a clip cut from one. Past the end, the last."""
    with av.open(io.BytesIO(proxy) if isinstance(proxy, bytes) else file_url(proxy), "r") as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        if seconds is None:
            yield from container.decode(stream)
            return
        assert stream.time_base
        for second in seconds:
            container.seek(round(max(0, math.floor(second)) / stream.time_base), stream=stream)
            yield next(container.decode(stream))


def read_frames(proxy: Path | bytes, seconds: Iterable[float] | None = None) -> Iterator[Image.Image]:
    """As `video_frames`, in RGB."""
    return (frame.to_image() for frame in video_frames(proxy, seconds))


def proof_frame(proxy: Path, second: int, lines: list[TextLine]) -> bytes:
    """A JPEG of one second, with the lines that it shows outlined."""
    picture = next(read_frames(proxy, [second]))
    width, height = picture.size
    for line in lines:
        if line.second == second:
            edges = (
                line.left * width - 3,
                line.top * height - 3,
                line.right * width + 3,
                line.bottom * height + 3,
            )
            ImageDraw.Draw(picture).rectangle(edges, outline="red", width=2)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def audio_samples(audio: bytes) -> np.ndarray:
    """The sound of a clip as 16 kHz mono float32, which is what Whisper takes."""
    with av.open(io.BytesIO(audio), "r") as container:
        resampler = av.AudioResampler("flt", "mono", AUDIO_RATE_HZ)
        frames = (part for frame in (*container.decode(audio=0), None) for part in resampler.resample(frame))
        return np.concatenate([np.zeros(0, np.float32), *(frame.to_ndarray()[0] for frame in frames)])


def loudness_db(proxy: Path) -> list[int]:
    """The level of each sample period, in dB below full scale."""
    period = AUDIO_RATE_HZ // SAMPLES_PER_S
    levels = []
    with av.open(file_url(proxy)) as container:
        waiting = av.AudioFifo()
        for frame in container.decode(audio=0) if container.streams.audio else ():
            frame.pts = None
            waiting.write(frame)
            if (block := waiting.read(period)) is not None:
                samples = block.to_ndarray()[0]
                power = float(samples @ samples) / period
                levels.append(round(10 * math.log10(max(power, 10 ** (FLOOR_DB / 10)))))
    return levels


def with_clock(proxy: Path, timeout_s: float) -> bytes:
    """A copy of a proxy that shows each frame's time, as MM:SS, at the top left."""
    with av.open(file_url(proxy)) as container:
        stream = container.streams.video[0]
        seconds, height = stream.frames, max(14, min(stream.width, stream.height) // 10)
        has_audio = bool(container.streams.audio)
    # Drawn with Pillow's own font, because ffmpeg's drawtext needs one installed.
    font = ImageFont.load_default(height * 0.8)
    size = (round(font.getlength(clock(seconds).translate(str.maketrans("123456789", "0" * 9)))) + 8, height)
    with TemporaryDirectory(prefix="cluereel-") as scratch:
        with Path(scratch, "clock.gray").open("wb") as labels:
            for second in range(seconds):
                label = Image.new("L", size)
                ImageDraw.Draw(label).text((4, height / 2), clock(second), 255, font, "lm")
                labels.write(label.tobytes())
        source = safe_input(proxy)
        overlay = ffmpeg.input("clock.gray", format="rawvideo", pix_fmt="gray", s="{}x{}".format(*size), r=1)
        tracks = [source.video.overlay(overlay), *([source.audio] if has_audio else [])]
        output = ffmpeg.output(*tracks, "clocked.mp4", acodec="copy", **PICTURE_CODEC, **REPEATABLE)
        with running(output, timeout_s, Path(scratch)):
            pass
        return Path(scratch, "clocked.mp4").read_bytes()
