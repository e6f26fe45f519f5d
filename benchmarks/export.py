"""Time and peak memory of the commands that read a whole dataset, each in a new process, without the videos.

python -m benchmarks.export [STEP…] [--videos 5000] [--s3] [--workspace DIR]

The steps run in the order given, on one workspace, so only the first export gives out letters.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import fill_workspace
from tests.ops.stack import Stack

CLUEREEL = Path(sys.executable).with_name("cluereel")
SAMPLE_EVERY_S = 0.25
FORMATS = ("csv", "hf", "llamafactory", "ms-swift", "vita", "omnivideo", "webdataset", "lmms-eval")
STEPS = {
    "jsonl": "export --out jsonl",
    "audit": "audit jsonl/qa.jsonl",
    "again": "export --out jsonl",
    **{format: f"export --format {format} --videos none --out {format}" for format in FORMATS},
    "release": "release v1",
    "released": "export --release v1 --out released",
    "second": "release v2 --question-format mcq",  # So that every video differs.
    "compare": "release --compare v1 v2",
    "remove": "remove v00001",
}


def measure(arguments, folder):
    """Memory is the sum over the command's processes."""
    started, before, peak = time.monotonic(), cpu_s(), 0
    process = psutil.Popen([CLUEREEL, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
        time.sleep(SAMPLE_EVERY_S)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed")
    wall_s = time.monotonic() - started
    return f"{wall_s:.1f} | {cpu_s() - before:.1f} | {peak / 1e6:.0f} | {os.getloadavg()[0]:.1f}"


def cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def uploaded(folder, stack):
    os.environ.update({name: value for name, value in stack.env.items() if name.startswith("AWS_")})
    stack.kill_prefect()
    workspace = Workspace("s3://benchmark/workspace")
    workspace.fs.mkdir("benchmark")
    workspace.fs.put(f"{folder}/", workspace.root, recursive=True)
    return workspace.location


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("steps", nargs="*", default=STEPS, help=", ".join(STEPS))
    parser.add_argument("--videos", type=int, default=5000, help="Each has 20 questions.")
    parser.add_argument("--workspace", type=Path, help="Made if it does not exist. The steps change it.")
    parser.add_argument("--s3", action="store_true", help="Use a copy on SeaweedFS, on this machine.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ExitStack() as exits:
        workspace = (options.workspace or Path(scratch, "workspace")).resolve()
        if not workspace.exists():
            fill_workspace(workspace, options.videos)
        if options.s3:
            workspace = uploaded(workspace, exits.enter_context(Stack(Path(scratch, "services"))))
        print("| Command | Wall s | CPU s | Peak MB | Load |\n|---|---|---|---|---|")
        for step in options.steps:
            figures = measure([*STEPS[step].split(), "-w", str(workspace)], scratch)
            print(f"| `{STEPS[step]}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
