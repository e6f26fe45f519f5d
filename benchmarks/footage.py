"""Benchmark videos, cut from the real footage in ../shared/videos and cached outside the repository."""

import os
import sys
from pathlib import Path

import platformdirs

from tests import ocr_weights
from tests.clips import run_ffmpeg
from tests.shared import SHARED

CACHE = Path(os.environ.get("BENCHMARK_CACHE") or platformdirs.user_cache_path("cluereel") / "benchmarks")
REEL = [
    "tears_of_steel_battle.webm",
    "sintel_trailer_720p.mp4",
    "w3c_keyboard_clean.mp4",
    "bunny_voiceover.mp4",
]
ENCODER = ["-c:v", "libx264", "-preset", "veryfast", "-crf", 22, "-threads", 1, "-c:a", "aac", "-b:a", "128k"]


def real(name):
    path = SHARED / "videos" / name
    if not path.exists():
        sys.exit(f"This benchmark needs ../shared/videos/{name}, which is not part of the repository.")
    return path


def cached(name, make):
    """`make(path)` runs once. An interrupted run leaves nothing that looks finished."""
    path = CACHE / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        make(unfinished := path.with_name(f"unfinished-{path.name}"))
        unfinished.rename(path)
    return path


def ocr_folder():
    return str(cached("ocr", ocr_weights.fill))


def cases():
    """By name: four films in a row at 480p, looped to ten minutes; a 720p trailer as it is; two at 1080p."""
    reel = cached("reel-480p.mp4", lambda path: join(path, REEL, 854, 480))
    sharp = ["tears_of_steel_av1_noaudio.webm", "bunny_voiceover.mp4"]
    return {
        "480p, 30 s": cached(
            "480p-30s.mp4", lambda path: run_ffmpeg("-i", reel, "-t", 30, "-c", "copy", path)
        ),
        "720p, 52 s": real("sintel_trailer_720p.mp4"),
        "1080p, 30 s": cached("1080p-30s.mp4", lambda path: join(path, sharp, 1920, 1080, sound=REEL[0])),
        "480p, 10 min": cached(
            "480p-600s.mp4",
            lambda path: run_ffmpeg("-stream_loop", 3, "-i", reel, "-t", 600, "-c", "copy", path),
        ),
    }


def join(path, names, width, height, sound=None):
    fit = f"scale={width}:{height}:force_original_aspect_ratio=increase,crop={width}:{height},setsar=1,fps=24"
    graph = "".join(f"[{n}:v]{fit}[v{n}];" for n in range(len(names)))
    inputs = [word for name in (*names, *filter(None, [sound])) for word in ("-i", real(name))]
    if sound:
        graph += (
            "".join(f"[v{n}]" for n in range(len(names))) + f"concat={len(names)}[v];[{len(names)}:a]anull[a]"
        )
    else:
        graph += "".join(f"[v{n}][{n}:a]" for n in range(len(names))) + f"concat={len(names)}:1:1[v][a]"
    run_ffmpeg(*inputs, "-filter_complex", graph, "-map", "[v]", "-map", "[a]", "-shortest", *ENCODER, path)
