"""Reads an original's sound on the video's clock: silence fills a late start, gaps and an early end."""

import wave
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError

from ..schemas.measurements import SoundMix
from ..schemas.settings.media import MediaSettings
from .ffmpeg import safe_input
from .probe import opened
from .proxy import AUDIO_RATE_HZ

WINDOW_S = 2
MAX_DRIFT_S = 0.05  # Timestamps are rounded, so only a larger step is a gap.
SEEK_MARGIN_S = 10  # Sound can lie seconds ahead of its picture in a file.


def write_sound(
    video: Path,
    sound: SoundMix,
    target: Path,
    start_s: float,
    end_s: float,
    limits: MediaSettings,
    *,
    rate_hz: int = AUDIO_RATE_HZ,
) -> None:
    """Writes what the models heard of the original `video` in a span, as a mono WAV of exactly that length.

    `sound` is `Measurements.sound`, or what `listening.recorded_sound` gives. The picture that goes with it
    is that of `timed_input`.
    """
    tracks = [
        channel_windows(video, track.index, sound.origin_s, start_s, end_s, limits, rate_hz)
        for track in sound.tracks
    ]
    with target.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate_hz, 0, "NONE", ""))
        for windows in zip(*tracks, strict=True):
            samples = np.zeros(len(windows[0][0]), np.float32)
            for track, (window, layout) in zip(sound.tracks, windows, strict=True):
                samples += window @ np.array(track.weights or downmix(layout, window.shape[1]), np.float32)
            wav.writeframesraw((np.nan_to_num(samples).clip(-1, 1) * 32767).round().astype("<i2").tobytes())


def timed_input(video: Path, sound: SoundMix, **options: Any) -> Any:
    """An ffmpeg-python input on the video's clock. Left alone, ffmpeg counts from the streams it uses."""
    return safe_input(video, copyts=None, itsoffset=f"{-sound.origin_s:.6f}", **options)


@cache
def downmix(layout: str, channels: int) -> tuple[float, ...]:
    """ffmpeg's weight for each channel. It leaves out the subwoofer's, and has none for ambisonics."""
    weights = usual_downmix(layout, channels) or (1.0, *[float("ambisonic" not in layout)] * (channels - 1))
    return tuple(weight / sum(weights) for weight in weights)


@cache
def usual_downmix(layout: str, channels: int) -> tuple[float, ...] | None:
    with suppress(FFmpegError, ValueError):
        pulses = av.AudioFrame.from_ndarray(np.eye(channels, dtype=np.float32).reshape(1, -1), "flt", layout)
        pulses.sample_rate = AUDIO_RATE_HZ
        weights = av.AudioResampler("flt", "mono", AUDIO_RATE_HZ).resample(pulses)[0].to_ndarray()[0]
        return tuple(weights.tolist()) if weights.any() else None
    return None


def channel_windows(
    video: Path,
    index: int,
    origin_s: float,
    start_s: float,
    end_s: float,
    limits: MediaSettings,
    rate_hz: int = AUDIO_RATE_HZ,
) -> Iterator[tuple[np.ndarray, str]]:
    """One stream in windows of WINDOW_S, each as samples by channels and with the name of their layout."""
    size, total = WINDOW_S * rate_hz, round((end_s - start_s) * rate_hz)
    with opened(video, limits) as container:
        stream = container.streams[index]
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.thread_count = 1
        if not stream.rate:  # It began too late for the header, so its first frame tells its layout.
            next(_frames(container, stream), None)
            container.seek(0)
        layout, channels = stream.layout, max(1, stream.channels)
        if start_s > SEEK_MARGIN_S:
            container.seek(round((origin_s + start_s - SEEK_MARGIN_S) * av.time_base))
        blocks = _resampled(_frames(container, stream), layout, rate_hz)
        block = next(blocks, None)
        for first in range(0, total, size):
            window = np.zeros((min(size, total - first), channels), np.float32)
            while block is not None:
                time_s, samples = block
                at = round((time_s - origin_s - start_s) * rate_hz) - first
                part = samples[max(0, -at) : max(0, len(window) - at)]
                window[max(0, at) : max(0, at) + len(part)] = part
                if at + len(samples) > len(window):
                    break
                block = next(blocks, None)
            yield window, layout.name


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except FFmpegError:
            continue  # A damaged packet leaves a gap.


def _resampled(
    frames: Iterator[av.AudioFrame], layout: av.AudioLayout, rate_hz: int
) -> Iterator[tuple[float, np.ndarray]]:
    """Blocks with their timestamps. A gap or a new format, as in a broadcast, begins a new stretch."""
    stretch: _Stretch | None = None
    for frame in frames:
        if stretch is None or not stretch.goes_on_with(frame):
            yield from stretch.drain(last=True) if stretch else ()
            stretch = _Stretch(frame, layout, rate_hz, stretch.end_s if stretch else 0)
        stretch.add(frame)
        if stretch.waiting.samples >= frame.sample_rate:
            yield from stretch.drain(last=False)
    yield from stretch.drain(last=True) if stretch else ()


class _Stretch:
    """Unbroken sound in one format. Frames are gathered first, as each call to the resampler is slow."""

    def __init__(self, first: av.AudioFrame, layout: av.AudioLayout, rate_hz: int, untimed_s: float) -> None:
        self.waiting = av.AudioFifo()
        self.end_s = self._out_s = untimed_s if first.time is None else first.time
        self._format = (first.sample_rate, first.layout, first.format.name)
        self._resampler = av.AudioResampler("flt", layout, rate_hz)
        self._rate_hz = rate_hz

    def goes_on_with(self, frame: av.AudioFrame) -> bool:
        time_s = frame.time
        on_time = time_s is None or abs(time_s - self.end_s) <= MAX_DRIFT_S
        return on_time and (frame.sample_rate, frame.layout, frame.format.name) == self._format

    def add(self, frame: av.AudioFrame) -> None:
        self.end_s += frame.samples / frame.sample_rate
        frame.pts = None
        self.waiting.write(frame)

    def drain(self, *, last: bool) -> Iterator[tuple[float, np.ndarray]]:
        gathered = self.waiting.read()
        parts = self._resampler.resample(gathered) if gathered else []
        for part in parts + (self._resampler.resample(None) if last else []):
            yield self._out_s, part.to_ndarray().reshape(part.samples, -1)
            self._out_s += part.samples / self._rate_hz
