"""Real `cluereel` processes against the stand-in, for the tests and benchmarks of whole runs."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from cluereel import api
from tests.clips import make_clip

CLUEREEL = [sys.executable, "-P", "-c", "from cluereel.cli.main import main; main(prog_name='cluereel')"]
# Every stage but clue mining runs, once, which needs a longer video.
SMALL = {"models.preset": "gemini", "qa.per_video": 2, "spend.budget_usd": 10_000}


def make_clips(folder, count, seconds=6):
    for seed in range(count):
        if not (path := Path(folder, f"clip-{seed:05}.mp4")).exists():
            make_clip(path, seconds, seed, size=(96, 54), fps=2)
    return Path(folder)


def flags(settings):
    return [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]


@contextmanager
def running(command, env=(), **options):
    """A process in a group of its own, as a shell starts it. It and its children end with the block."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
    with psutil.Popen(
        [*map(str, command)], env=os.environ | dict(env), process_group=0, **options
    ) as process:
        try:
            yield process
        finally:
            kill_tree(process)


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def wait_until(condition, what, timeout_s=600):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout_s} s for {what}."
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def dataset(workspace, out):
    """The exported scripts and questions."""
    api.export(out, workspace)
    return {
        name: [json.loads(line) for line in Path(out, name).read_text().splitlines()]
        for name in ("scripts.jsonl", "qa.jsonl")
    }
