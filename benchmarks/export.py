"""Time and peak memory of `cluereel export` on 100,000 questions over 5,000 videos, without the videos."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.corpus.workspaces import fill_workspace

FORMATS = ("jsonl", "csv", "hf", "llamafactory", "ms-swift", "vita", "omnivideo", "webdataset", "lmms-eval")


def measure(workspace, format):
    with TemporaryDirectory() as scratch:
        command = [Path(sys.executable).with_name("cluereel"), "export", "-w", workspace, "--format", format]
        started = time.monotonic()
        with subprocess.Popen(
            [*command, "--videos", "none", "--out", f"{scratch}/out", "--json"], stdout=subprocess.PIPE
        ) as process:
            summary = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        wall_s = time.monotonic() - started
    cpu_s, written_mb = usage.ru_utime + usage.ru_stime, sum(summary["files"].values()) / 1e6
    figures = f"{wall_s:.1f} | {cpu_s:.1f} | {usage.ru_maxrss * 1024 / 1e6:.0f} | {written_mb:.0f}"
    return f"| `{format}` | {summary['questions']:,} | {figures} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=FORMATS)
    parser.add_argument("--videos", type=int, default=5000)
    parser.add_argument("--workspace", type=Path, help="Made if it does not exist, and kept.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        workspace = options.workspace or Path(scratch, "workspace")
        if not workspace.exists():
            fill_workspace(workspace, options.videos)
        print("| Format | Questions | Wall s | CPU s | Peak MB | Written MB |\n|---|---|---|---|---|---|")
        for format in options.formats:
            print(measure(workspace, format), flush=True)


if __name__ == "__main__":
    main()
