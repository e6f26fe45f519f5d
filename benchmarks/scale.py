"""Time and memory of one run, as the number of videos grows.

    python -m benchmarks.scale [--videos 500 5000] [--latency-s 0] [--folder DIR] [--set KEY=VALUE]

Each size is one `cluereel run` on distinct 6 s clips, with a new workspace, its own embedded Prefect server
and the stand-in. `--videos 600 --latency-s 60` gives the memory of 600 videos in flight.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.ops.rig import CLUEREEL, SMALL, flags, make_clips, running
from tests.standin import StandIn

SAMPLE_EVERY_S = 2
PEAKS = {
    "videos_in_flight": "SELECT COUNT(*) FROM claims",
    "videos_awaiting_a_reply": "SELECT COUNT(DISTINCT video_id) FROM reservations WHERE state = 'open'",
}


def count(database, query):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection,
    ):
        return connection.execute(query).fetchone()[0]
    return 0


def watch(process, workspace, trace):
    """Samples the run and its Prefect server until they end. Returns the last sample, with the peaks."""
    started, own_s = time.monotonic(), time.process_time()
    last = dict.fromkeys(["run_mb", "server_mb", "server_cpu_s", *PEAKS], 0)
    while process.poll() is None:
        with suppress(psutil.Error):
            for child in process.children():
                if "embedded_server" in " ".join(child.cmdline()):
                    last["server_cpu_s"] = round(sum(child.cpu_times()[:2]), 1)
                    last["server_mb"] = max(last["server_mb"], child.memory_info().rss >> 20)
                    last["run_cpu_s"] = round(sum(process.cpu_times()[:2]), 1)
                    last["ffmpeg_cpu_s"] = round(sum(process.cpu_times()[2:4]), 1)
            last["run_mb"] = max(last["run_mb"], process.memory_info().rss >> 20)
        counters = workspace / "counters/counters.sqlite"
        for name, query in PEAKS.items():
            last[name] = max(last[name], count(counters, query))
        last["videos_begun"] = count(counters, "SELECT COUNT(DISTINCT video_id) FROM ledger")
        last["wall_s"] = round(time.monotonic() - started)
        last["standin_cpu_s"] = round(time.process_time() - own_s, 1)
        print(json.dumps(last), file=trace, flush=True)
        time.sleep(SAMPLE_EVERY_S)
    return last


def timed(command, env):
    started, before = time.monotonic(), sum(os.times()[2:4])
    output = subprocess.run(
        command, env=os.environ | env, check=True, capture_output=True, timeout=3600
    ).stdout
    spent = {"wall_s": time.monotonic() - started, "cpu_s": sum(os.times()[2:4]) - before}
    return json.loads(output), {name: round(seconds, 1) for name, seconds in spent.items()}


def measure(folder, videos, latency_s, settings):
    place = folder / f"run-{videos}"
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir(parents=True)
    clips = sorted(make_clips(folder / "clips", videos).iterdir())[:videos]
    (place / "list.txt").write_text("\n".join(map(str, clips)))
    workspace = ["-w", place / "workspace", "--json"]
    run = [*CLUEREEL, "run", place / "list.txt", *workspace, *flags(settings)]
    with StandIn(latency_s, keep=1) as standin, (place / "trace.jsonl").open("w") as trace:
        env = standin.env | {"PREFECT_HOME": str(place / "prefect"), "PREFECT_API_URL": ""}
        with (
            (place / "summary.json").open("w") as out,
            running(run, env, stdout=out, stderr=sys.stderr) as process,
        ):
            figures = watch(process, place / "workspace", trace)
        totals = standin.totals()
        status, figures["status"] = timed([*CLUEREEL, "status", *workspace], env)
        rerun, figures["rerun"] = timed(run, env)
    history = place / "prefect/prefect.db"
    cpu_s = sum(figures[f"{part}_cpu_s"] for part in ("run", "server", "ffmpeg"))
    return figures | {
        "wall_s_a_video": round(figures["wall_s"] / videos, 3),
        "cpu_s_a_video": round(cpu_s / videos, 3),
        "done": sum(video["state"] == "done" for video in status["videos"]),
        "questions": rerun["questions"],
        "requests": totals.requests,
        "requests_in_flight": totals.peak_in_flight,
        "requests_of_rerun": rerun["requests"],
        "task_runs": count(history, "SELECT COUNT(*) FROM task_run"),
        "task_runs_completed": count(history, "SELECT COUNT(*) FROM task_run WHERE state_type = 'COMPLETED'"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--latency-s", type=float, default=0)
    parser.add_argument("--folder", type=Path, help="keeps the clips, workspaces and a trace of each run")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.videos:
            given = SMALL | dict(pair.split("=", 1) for pair in options.set)
            result = measure((options.folder or Path(scratch)).resolve(), size, options.latency_s, given)
            print(json.dumps({"videos": size, **result}), flush=True)
