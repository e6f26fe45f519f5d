"""Real `cluereel` processes against the stand-in, for the tests and benchmarks of whole runs."""

import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cluereel import api
from tests.clips import make_clip
from tests.standin import StandIn

# A shell's background jobs, of which the tests may be one, ignore Ctrl-C and pass that on.
AT_A_TERMINAL = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
MAIN = "from cluereel.cli.main import main; main(prog_name='cluereel')"
CLUEREEL = [sys.executable, "-P", "-c", f"{AT_A_TERMINAL}; {MAIN}"]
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


def wait_until(condition, what, timeout_s=600, every_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout_s} s for {what}."
        time.sleep(every_s)
    return result


def wait_for_requests(standin, count, process):
    def reached():
        assert process.poll() is None, f"The run ended early: {process.communicate()[0]}"
        return standin.totals().requests >= count

    wait_until(reached, f"{count} requests", 3600)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def dataset(workspace, out):
    api.export(out, workspace)
    return exported(out)


def exported(out):
    """The scripts and questions of an export."""
    return {
        name: [json.loads(line) for line in Path(out, name).read_text().splitlines()]
        for name in ("scripts.jsonl", "qa.jsonl")
    }


def cluereel(*words, env=(), status=0):
    """Runs a command to its end, and returns its JSON."""
    with running([*CLUEREEL, *words, "--json"], env, stderr=subprocess.PIPE) as process:
        output, errors = process.communicate()
    assert process.returncode == status, errors + output
    return json.loads(output)


def billed(standin):
    """How often each request was paid for. Two videos may well make the same text-only request."""
    return Counter(call.fingerprint for call in standin.requests)


@dataclass
class CleanRun:
    """What one undisturbed process makes of some clips."""

    clips: Path
    videos: int
    dataset: dict
    billed: Counter

    @classmethod
    def make(cls, folder, videos, env=()):
        clips = make_clips(folder / "clips", videos)
        with StandIn(keep=None) as standin:
            cluereel("run", clips, "-w", folder / "clean", *flags(SMALL), env=standin.env | dict(env))
        made = dataset(folder / "clean", folder / "clean-export")
        assert len(made["scripts.jsonl"]) == videos and made["qa.jsonl"]
        return cls(clips, videos, made, billed(standin))

    def command(self, workspace, settings=()):
        return ["run", self.clips, "-w", workspace, *flags(SMALL | dict(settings))]
