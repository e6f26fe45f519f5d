"""Wall seconds of every command and API call, on a workspace of one video and on a large one.

python -m benchmarks.speed [--videos 50000] [--per-video 20]

Each call is a new process, as a user's is. The stand-in plays Gemini and answers at once.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.footage import ocr_folder
from benchmarks.large_workspace import grow
from tests.clips import make_clip
from tests.shared import SAMPLE
from tests.standin import StandIn

CLUEREEL = Path(sys.executable).with_name("cluereel")
# These go through the whole workspace or its export, or start beside what it holds.
ON_BOTH = [
    "status",
    "estimate new.mp4",
    "run new.mp4",
    "run new.mp4",
    "resume",
    "export --format jsonl --videos none --out set",
    "audit set/qa.jsonl",
    "api.status()",
    "api.export('set', settings={'export.videos': 'none'})",
]
ON_SMALL = [
    "--help",
    "run --help",
    "doctor",
    "probe sample.mp4",
    "pilot sample.mp4",
    "eval --models gemini",
    "stream",
    "import csv labels.csv",
    "api.run('other.mp4')",
]


def seconds(call, folder):
    is_api = call.startswith("api.")
    command = (
        [sys.executable, "-c", f"from cluereel import api; {call}"] if is_api else [CLUEREEL, *call.split()]
    )
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=3600)
    if done.returncode:
        sys.exit(f"{call} failed: {done.stdout[-1000:]}{done.stderr[-1000:]}")
    return time.monotonic() - started


def furnish(folder):
    folder.mkdir()
    (folder / "sample.mp4").symlink_to(SAMPLE)
    (folder / "labels.csv").write_text("video,start,end,text\ntea,2,9,boil the water\n")
    for seed, name in enumerate(("new.mp4", "other.mp4")):
        make_clip(folder / name, 60, seed)
    return folder


def timed(calls, folder, standin):
    for call in calls:
        asked, started = len(standin.requests), time.monotonic()
        spent = f"{seconds(call, folder):.2f}"
        if call.startswith("run") and len(standin.requests) > asked:
            spent += f" (first request at {min(c.started_s for c in standin.requests[asked:]) - started:.1f})"
        yield spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=50_000)
    parser.add_argument("--per-video", type=int, default=20)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, StandIn() as standin:
        os.environ.update(
            standin.env, PREFECT_HOME=f"{scratch}/prefect", CLUEREEL_OCR__MODEL_DIR=ocr_folder()
        )
        small, large = (furnish(Path(scratch, name)) for name in ("small", "large"))
        print(f"The first run on a machine: {seconds('run sample.mp4', small):.1f} s\n")
        print(f"| | 1 video | {options.videos:,} videos |\n|---|---|---|")
        little = list(timed(ON_BOTH, small, standin))
        for call, spent in zip(ON_SMALL, timed(ON_SMALL, small, standin), strict=True):
            print(f"| `{call}` | {spent} | |", flush=True)
        seconds("run sample.mp4", large)
        grow(large / "workspace", options.videos, options.per_video)
        for call, one, many in zip(ON_BOTH, little, timed(ON_BOTH, large, standin), strict=True):
            print(f"| `{call}` | {one} | {many} |", flush=True)


if __name__ == "__main__":
    main()
