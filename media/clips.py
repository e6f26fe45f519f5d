"""Cuts clips from the proxy by copying packets, with no new encode."""

import io
import math
from pathlib import Path
from typing import Literal

import av

from ..schemas.errors import VideoError
from .ffmpeg import file_url


def cut_clip(
    proxy: Path, kind: Literal["both", "audio", "visual"], start_s: float, end_s: float
) -> tuple[bytes, str]:
    """A clip whose times restart at 0, and its MIME type. With a picture it starts on the whole second."""
    if kind != "audio":
        start_s = math.floor(start_s)
    clip = io.BytesIO()
    with av.open(file_url(proxy)) as source:
        pictures = source.streams.video if kind != "audio" else ()
        sounds = source.streams.audio if kind != "visual" else ()
        if not (streams := [*pictures, *sounds]):
            raise VideoError("no_audio", "The video has no sound track.")
        copied = 0
        with av.open(clip, "w", "mp4", container_options={"fflags": "+bitexact"}) as target:
            copies = {stream.index: target.add_stream_from_template(stream) for stream in streams}
            unfinished = set(copies)
            if start_s >= 1:
                source.seek(math.floor(start_s - 1) * av.time_base)
            for packet in source.demux(streams):
                if packet.pts is None or packet.dts is None or not packet.duration:
                    continue
                start, end = (round(time_s / packet.time_base) for time_s in (start_s, end_s))
                # AAC needs the packet before; its negative time makes players decode it and not play it.
                lead_in = 2 * packet.duration - 1 if packet.stream.type == "audio" else 0
                if packet.pts >= end:
                    unfinished.discard(packet.stream_index)
                    if not unfinished:
                        break
                elif packet.pts >= start - lead_in:
                    packet.duration = min(packet.duration, end - packet.pts)
                    packet.pts, packet.dts = packet.pts - start, packet.dts - start
                    packet.stream = copies[packet.stream_index]
                    target.mux(packet)
                    copied += 1
    if not copied:
        raise VideoError("empty_clip", f"The video has nothing from {start_s:g} s to {end_s:g} s.")
    return clip.getvalue(), "audio/m4a" if kind == "audio" else "video/mp4"
