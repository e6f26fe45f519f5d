"""Cheap generated videos: each seed gives its own pictures, cuts and sound."""

import subprocess
from pathlib import Path

import av
import numpy as np

from cluereel.media.ffmpeg import executable

RATE_HZ = 16_000


def make_clip(path, seconds=6, seed=0, size=(160, 90), audio=True, *, fps=8, scene_s=3):
    """A pattern that drifts, with a cut every `scene_s`, and tones that change twice a second."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    with path.open("wb") as file, av.open(file, "w", "matroska" if path.suffix == ".mkv" else "mp4") as clip:
        picture = clip.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "26", "threads": "1"})
        picture.width, picture.height = size
        sound = clip.add_stream("aac", RATE_HZ, {"aac_coder": "fast"}, layout="mono") if audio else None
        for frame in _pictures(random, round(seconds * fps), round(scene_s * fps), size):
            clip.mux(picture.encode(frame))
        clip.mux(picture.encode())
        if sound:
            clip.mux(sound.encode(_tones(random, seconds)))
            clip.mux(sound.encode())
    return path


def run_ffmpeg(*arguments, cwd=None):
    command = [executable(), "-nostdin", "-y", "-v", "error", *map(str, arguments)]
    subprocess.run(command, check=True, timeout=3600, cwd=cwd)


def _pictures(random, count, scene_frames, size):
    for number in range(count):
        if number % scene_frames == 0:
            blocks = random.integers(0, 256, (5, 8, 3), np.uint8)
            scene = av.VideoFrame.from_ndarray(blocks, "rgb24").reformat(*size, "yuv420p").to_ndarray()
            scene = [scene[: size[1]], scene[size[1] :].reshape(size[1], -1)]
        drift = round(number % scene_frames * size[0] / 320)
        luma, chroma = np.roll(scene[0], 2 * drift, 1), np.roll(scene[1], drift, 1)
        frame = av.VideoFrame.from_ndarray(np.vstack([luma, chroma.reshape(-1, size[0])]), "yuv420p")
        frame.pts = number
        yield frame


def _tones(random, seconds):
    count, note = round(seconds * RATE_HZ), RATE_HZ // 2
    pitches, volumes = (
        np.repeat(random.uniform(*bounds, count // note + 1), note)[:count]
        for bounds in ((200, 900), (0.02, 0.5))
    )
    samples = volumes * np.sin(2 * np.pi * np.cumsum(pitches) / RATE_HZ)
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "fltp", "mono")
    frame.sample_rate, frame.pts = RATE_HZ, 0
    return frame
