"""The size and colours of most of a video, and the filters that bring every frame to them."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import av
from av.error import FFmpegError

MAX_KEY_FRAMES = 64
# A key frame costs about five others to decode, so this many frames earn a look at one.
FRAMES_PER_LOOK = 100
MIN_LOOKS, MAX_LOOKS = 6, 24
_HDR_TRANSFERS = {16: "smpte2084", 18: "arib-std-b67"}  # PQ and HLG, by their numbers in H.273.
_BT709 = 1
_TURNS = {1: ("cclock",), 2: ("clock", "clock"), 3: ("clock",)}
# In units of SDR white. Up to the knee nothing changes; the highlights above it are squeezed in.
HDR_KNEE, HDR_PEAK = 0.5, 10


@dataclass(frozen=True)
class Picture:
    width: int  # As displayed.
    height: int
    largest: tuple[int, int]
    quarter_turns: int  # Anticlockwise.
    changes_size: bool
    changes_shape: bool
    hdr: dict[str, str] | None  # Its transfer, primaries and matrix, as zscale names them.

    @property
    def input_options(self) -> dict[str, Any]:
        """New filters for a new size would restart the clock, and ffmpeg's own turn needs one size."""
        return {"reinit_filter:v": 0} | ({"noautorotate": None} if self.changes_size else {})


class KeyFrames:
    """Keeps key frames from all over a video, undecoded, to tell where its size changes."""

    def __init__(self) -> None:
        self._kept: list[tuple[float, av.Packet]] = []
        self._step_s = 0.25

    def add(self, packet: av.Packet, time_s: float) -> None:
        """Keeps the last one of each step, and the steps grow with the video."""
        if self._kept and self._is_replaced(*self._kept[-1], time_s):
            self._kept.pop()
        self._kept.append((time_s, packet))
        while len(self._kept) > MAX_KEY_FRAMES:
            self._step_s *= 2
            pairs = zip(self._kept, self._kept[1:], strict=False)
            thinned = [entry for entry, (next_s, _) in pairs if not self._is_replaced(*entry, next_s)]
            self._kept = [*thinned[-MAX_KEY_FRAMES // 2 if self._step_s > 1e5 else 0 :], self._kept[-1]]

    def _is_replaced(self, time_s: float, packet: av.Packet, next_s: float) -> bool:
        # In MP4 and FLV, only the first frame of a new size carries the parameters that the rest need.
        return time_s // self._step_s == next_s // self._step_s and not packet.has_sidedata("new_extradata")

    def picture(self, video: av.VideoStream, first: av.VideoFrame, frames: int, duration_s: float) -> Picture:
        looks = min(max(frames // FRAMES_PER_LOOK, MIN_LOOKS), MAX_LOOKS)
        seen = self._looked_at(video, first, looks, duration_s)
        if len(seen) > 1:
            seen = self._looked_at(video, first, MAX_KEY_FRAMES, duration_s)
        seen.setdefault(_format(first), 0)
        sizes = Counter[tuple[int, int]]()
        for (width, height, *_), count in seen.items():
            sizes[width, height] += count
        width, height = max(sizes, key=lambda size: (sizes[size], size[0] * size[1]))
        changes_shape = any(abs(other[0] * height / (other[1] * width) - 1) > 0.03 for other in sizes)
        largest = max(sizes, key=lambda size: size[0] * size[1])
        pixel_aspect = float(video.sample_aspect_ratio or 1)
        # Scaling to even sizes leaves ratios such as 399:400, which are not anamorphic.
        if abs(pixel_aspect - 1) >= 0.01 and (width, height) == (first.width, first.height):
            width = max(1, round(width * pixel_aspect))
        turns = round(first.rotation / 90) % 4
        width, height = (height, width) if turns % 2 else (width, height)
        hdr = _hdr(*seen.most_common(1)[0][0][2:])
        return Picture(width, height, largest, turns, len(sizes) > 1, changes_shape, hdr)

    def _looked_at(
        self, video: av.VideoStream, first: av.VideoFrame, looks: int, duration_s: float
    ) -> Counter[tuple[int, ...]]:
        """The formats in force at evenly spaced moments, and the first frame's."""
        seen = Counter({_format(first): 0})
        ends_s = [time_s for time_s, _ in self._kept[1:]] + [duration_s]
        current, done = _format(first), 0
        for n, ((_, packet), end_s) in enumerate(zip(self._kept, ends_s, strict=False)):
            due = max(0, min(looks, round(end_s / duration_s * looks)) - done)
            if (due and n) or packet.has_sidedata("new_extradata"):
                with suppress(FFmpegError, IndexError):
                    video.codec_context.flush_buffers()
                    current = _format([*video.decode(packet), *video.decode(None)][0])
            seen[current] += due
            done += due
        return seen


def _format(frame: av.VideoFrame) -> tuple[int, ...]:
    return frame.width, frame.height, frame.color_trc, frame.color_primaries, frame.colorspace


def _hdr(transfer: int, primaries: int, matrix: int) -> dict[str, str] | None:
    if transfer not in _HDR_TRANSFERS:
        return None
    return {
        "tin": _HDR_TRANSFERS[transfer],
        "pin": {_BT709: "bt709", 12: "smpte432"}.get(primaries, "bt2020"),
        "min": "bt709" if matrix == _BT709 else "bt2020nc",
    }


def scaled(
    stream: Any, picture: Picture, size: tuple[int, int], flags: str, *, keep_shape: bool = True
) -> Any:
    """An ffmpeg-python stream, opened with `picture.input_options`, upright, in SDR and of one size.

    With `keep_shape`, frames of another shape get black bars.
    """
    turns = _TURNS.get(picture.quarter_turns, ()) if picture.changes_size else ()
    width, height = size[::-1] if len(turns) == 1 else size
    if keep_shape and picture.changes_shape:
        fitted = {"force_original_aspect_ratio": "decrease", "force_divisible_by": 2, "reset_sar": 1}
        stream = stream.filter("scale", width, height, flags=flags, **fitted)
        stream = stream.filter("pad", width, height, -1, -1, eval="frame")
    else:
        stream = stream.filter("scale", width, height, flags=flags)
    for turn in turns:
        stream = stream.filter("transpose", turn)
    return _tone_mapped(stream, picture.hdr) if picture.hdr else stream


def _tone_mapped(stream: Any, hdr: dict[str, str]) -> Any:
    """To the BT.601 matrix, which programs assume that do not read a frame's colour tags."""
    return (
        stream.filter("zscale", t="linear", p="bt709", npl=100, **hdr)
        .filter("format", "gbrpf32le")
        .filter("tonemap", "mobius", param=HDR_KNEE, peak=HDR_PEAK, desat=0)
        .filter("zscale", t="bt709", m="smpte170m", r="tv")
        .filter("format", "yuv420p")
    )
