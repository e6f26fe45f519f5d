"""Wall and CPU seconds of commands, on a workspace of one video and on a large one.

python -m benchmarks.speed [--videos 50000] [--workspace DIR | --s3] [CALL...]

Each call is a new process, as a user's is. The stand-in plays Gemini and answers at once. The commands that
write out a large dataset are in `benchmarks.export`.
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.footage import ocr_folder
from benchmarks.large_workspace import grow
from cluereel.store.content_ids import hash_file
from cluereel.store.originals import s3_filesystem
from cluereel.store.stamps import SETTLED_NS
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.ops.stack import Stack
from tests.shared import SAMPLE
from tests.standin import StandIn

CLUEREEL = Path(sys.executable).with_name("cluereel")
# NEW is another 60 s video each time, and ID is the sample's.
ON_BOTH = [
    "status",
    "status --json",
    "api.status(WORKSPACE)",
    "stats",
    "settings",
    "resume",
    "run sample.mp4",
    "estimate NEW",
    "run NEW",
    "recheck ID",
]
ON_SMALL = [
    "--help",
    "doctor",
    "probe sample.mp4",
    "pilot sample.mp4",
    "eval --models gemini",
    "stream",
    "import csv labels.csv",
]


class Timer:
    def __init__(self, folder, standin):
        self._folder, self._standin = folder, standin
        (folder / "sample.mp4").symlink_to(SAMPLE)
        (folder / "labels.csv").write_text("video,start,end,text\ntea,2,9,boil the water\n")

    def once(self, call, location):
        """Wall seconds, CPU seconds and, if a model was asked, the seconds until its first request."""
        command, asked = self._command(call, location), len(self._standin.requests)
        before, started = os.times(), time.monotonic()
        done = subprocess.run(
            command,
            cwd=self._folder,
            env=os.environ | {"CLUEREEL_WORKSPACE": location},
            capture_output=True,
            timeout=3600,
        )
        wall_s, cpu_s = time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4])
        if done.returncode:
            sys.exit(f"{call} failed: {(done.stdout[-1000:] + done.stderr[-1000:]).decode()}")
        first = sorted(request.started_s - started for request in self._standin.requests[asked:])
        return wall_s, cpu_s, *first[:1]

    def cell(self, call, location, repeats):
        """The first call, which may fill the index, and the medians of the following ones."""
        time.sleep(SETTLED_NS / 1e9)
        first, *others = (self.once(call, location) for _ in range(1 + repeats))
        wall_s, cpu_s, *asked_s = map(statistics.median, zip(*others, strict=False))
        asked = f", first request at {asked_s[0]:.1f}" if asked_s else ""
        return f"{first[0]:.2f} | {wall_s:.2f} ({cpu_s:.2f}){asked}"

    def _command(self, call, location):
        if call.startswith("api."):
            return [sys.executable, "-c", f"from cluereel import api; WORKSPACE = {location!r}; {call}"]
        if "NEW" in call:
            seed = secrets.randbelow(10**9)
            make_clip(self._folder / f"{seed}.mp4", 60, seed)
            call = call.replace("NEW", f"{seed}.mp4")
        return [CLUEREEL, *call.replace("ID", hash_file(SAMPLE)).split()]


def s3_prefix(folder, exits):
    """On SeaweedFS. Prefect and the counters stay as they are on a single machine."""
    stack = exits.enter_context(Stack(folder / "stack"))
    stack.kill_prefect()
    os.environ.update({name: value for name, value in stack.env.items() if name.startswith("AWS_")})
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    s3_filesystem().mkdirs("speed", exist_ok=True)
    return "s3://speed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", default=[*ON_BOTH, *ON_SMALL])
    parser.add_argument("--videos", type=int, default=50_000)
    parser.add_argument("--per-video", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workspace", type=Path, help="The large one. Made if it does not exist, and kept.")
    parser.add_argument("--s3", action="store_true")
    options = parser.parse_args()
    with ExitStack() as exits:
        folder, standin = Path(exits.enter_context(TemporaryDirectory())), exits.enter_context(StandIn())
        os.environ.update(standin.env, PREFECT_HOME=f"{folder}/prefect", CLUEREEL_OCR__MODEL_DIR=ocr_folder())
        place, timer = s3_prefix(folder, exits) if options.s3 else folder, Timer(folder, standin)
        small = f"{place}/small"
        large = str(options.workspace.resolve()) if options.workspace else f"{place}/large"
        print(f"The first run on a machine: {timer.once('run sample.mp4', small)[0]:.1f} s\n")
        if not Workspace(large).manifest():
            timer.once("run sample.mp4", large)
            grow(large, options.videos, options.per_video)
        print(f"| | 1 video: first | again (CPU) | {options.videos:,} videos: first | again (CPU) | Load |")
        print("|---" * 6 + "|")
        for call in options.calls:
            little = timer.cell(call, small, options.repeats)
            many = " |" if call in ON_SMALL else timer.cell(call, large, options.repeats)
            print(f"| `{call}` | {little} | {many} | {os.getloadavg()[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
