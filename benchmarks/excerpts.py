"""Excerpts of the real videos, changed as people change what they post again."""

import random
from dataclasses import dataclass
from pathlib import Path

import av

from benchmarks.footage import cached, real
from tests.clips import run_ffmpeg

# Thresholds were set on the first group. Files in one tuple show the same footage.
FILMS = {
    "tuning": [
        ("tears_of_steel_battle.webm",),
        ("w3c_keyboard_clean.mp4", "w3c_keyboard_hardsub.mp4"),
        ("nasa_webb_multistream.mp4",),
        ("timecode_voice.mp4",),
        ("screen_recording_vfr.mp4",),
    ],
    "held-out": [
        ("sintel_trailer_720p.mp4",),
        ("bunny_voiceover.mp4", "bunny_silent_track.mp4"),
        ("tears_of_steel_av1_noaudio.webm",),
        ("accented_selfie.mp4",),
        ("bunny_rotated_5_1.mp4",),
    ],
}
_UPRIGHT = "scale=360:-2,pad=360:640:-1:-1"
CHANGES = {
    "re-encoded": "fps=15,eq=brightness=0.04:contrast=1.1",
    "rescaled": "scale=240:180",
    "black frame": "scale=480:-2,pad=640:480:-1:-1",
    "upright, black bars": _UPRIGHT,
    "coloured frame": "scale=480:-2,pad=iw+120:ih+80:30:50:0xE0E0F0",
    "upright, blurred bars": (
        "split[a][b];[a]scale=18:32,gblur=2,scale=360:640[a];[b]scale=360:-2[b];[a][b]overlay=0:(H-h)/2"
    ),
    "mirrored": "hflip",
    "mirrored, framed and rescaled": "hflip,fps=25,scale=280:-2,pad=400:300:-1:-1",
}
SHORTEST_S = 10
_FAST = ("-c:v", "libx264", "-preset", "superfast", "-threads", 1, "-pix_fmt", "yuv420p")


@dataclass(frozen=True)
class Excerpt:
    film: str
    change: str
    start_s: float
    end_s: float
    path: Path


def excerpts(film, seed=0):
    """One for each change and each 20 s of the film, two in three of them as short as is allowed."""
    with av.open(str(real(film))) as container:
        picture = container.streams.video[0]
        duration_s = float(picture.duration * picture.time_base) if picture.duration else None
        duration_s = duration_s or container.duration / av.time_base
    if duration_s < SHORTEST_S - 0.1:
        return
    small = cached(f"excerpts/{film}.mp4", lambda path: _shrink(real(film), path))
    draws = random.Random(f"{film} {seed}")
    for _ in range(max(1, round(duration_s / 20))):
        for number, (change, graph) in enumerate(CHANGES.items()):
            length_s = min(duration_s, draws.choice([SHORTEST_S, SHORTEST_S, 15]))
            start_s = round(draws.uniform(0, duration_s - length_s), 2)
            options = ("-ss", start_s, "-t", length_s, "-i", small, "-vf", f"{graph},setsar=1", *_FAST)
            quality = ("-crf", 36 if change == "re-encoded" else 28, "-b:a", "48k", "-aac_coder", "fast")
            name = f"excerpts/{film}-{number}-{start_s}-{length_s:.0f}.mp4"
            path = cached(name, lambda path, words=(*options, *quality): run_ffmpeg(*words, path))
            yield Excerpt(film, change, start_s, start_s + length_s, path)


def _shrink(film, path):
    streams = ("-map", "0:v:0", "-map", "0:a:0?")
    run_ffmpeg("-i", film, *streams, "-vf", "scale=640:-2", *_FAST, "-crf", 18, "-ac", 1, path)
