"""CPU, memory and threads of the Gemini back end with many slow requests open, and of the stand-in.

python -m benchmarks.gemini_client [--videos 2000] [--latency-s 60]
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

import psutil

from cluereel.models.backend import Blob
from cluereel.models.catalog import binding_for, open_backend
from cluereel.schemas.replies import SoundsReply
from cluereel.schemas.requests import Media, Request
from cluereel.schemas.settings.load import load_settings
from tests.clips import make_clip

PROMPT_CHARACTERS = 12_000


def cpu_s(process):
    return sum(process.cpu_times()[:2])


async def measure(videos, clip, server):
    settings = load_settings(overrides={"models.preset": "gemini", "spend.tier": "flex"})
    binding, schema = binding_for(settings.models, "see"), SoundsReply.model_json_schema()
    media = Media(path="clip", kind="both", start_s=0, end_s=10)

    async def load(_):
        return Blob(clip.read_bytes(), "video/mp4")

    async def one(video_id):
        prompt = f"{video_id} ".ljust(PROMPT_CHARACTERS, "x")
        await backend.generate(Request(video_id, "benchmark", "see", binding, (media, prompt), schema, 500))
        await backend.release(video_id)

    backend = open_backend("gemini", settings, load, "benchmark")
    processes = {"client": psutil.Process(), "stand-in": server}
    before = {name: (cpu_s(each), each.memory_info().rss) for name, each in processes.items()}
    peaks, threads = dict.fromkeys(processes, 0), 0
    work = asyncio.gather(*(one(f"video-{n}") for n in range(videos)))
    while not work.done():
        await asyncio.wait([work], timeout=0.5)
        peaks = {name: max(peaks[name], each.memory_info().rss) for name, each in processes.items()}
        threads = max(threads, threading.active_count())
    await work
    await backend.close()
    for name, each in processes.items():
        cpu_ms, grown_mb = (cpu_s(each) - before[name][0]) * 1000, (peaks[name] - before[name][1]) / 1e6
        print(
            f"{name}: {cpu_ms / videos:.1f} ms CPU a video, peak {peaks[name] / 1e6:.0f} MB (+{grown_mb:.0f})"
        )
    print(f"client threads: {threads}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=2000)
    parser.add_argument("--latency-s", default="60")
    arguments = parser.parse_args()
    command = [sys.executable, "-m", "tests.standin", "--latency-s", arguments.latency_s]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            os.environ.update(pair.split("=", 1) for pair in server.stdout.readline().split())
            os.environ.update(GOOGLE_API_KEY="", GOOGLE_GENAI_USE_ENTERPRISE="false")
            clip = make_clip(Path(folder, "clip.mp4"), seconds=10, size=(640, 360), fps=1, scene_s=1)
            asyncio.run(measure(arguments.videos, clip, psutil.Process(server.pid)))
            address = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/standin/totals"
            with urllib.request.urlopen(address, timeout=10) as response:
                totals = json.load(response)
            shown = ("requests", "peak_in_flight", "uploads", "uploaded_bytes", "files_stored")
            print(", ".join(f"{name} {totals[name]:,}" for name in shown))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
