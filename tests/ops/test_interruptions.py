"""Whatever stops a run, what it finished is kept, and nothing is paid for twice."""

import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cluereel import api
from cluereel.store.workspace import Workspace
from tests.ops.rig import CLUEREEL, SMALL, billed, dataset, running, wait_for_requests, wait_until
from tests.ops.runs import last_flow_run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]
HANGING_RUN = """
import sys, time
from cluereel.flows.engine.scheduler import Scheduler
from cluereel.flows.engine.server import run_plainly
from cluereel.schemas.settings import Settings
from cluereel.store.workspace import Workspace

def videos():
    print("listing", flush=True)
    yield time.sleep(600)

try:
    run_plainly(Scheduler(Workspace.open(sys.argv[1], create=True), Settings(), None).run(videos()))
except KeyboardInterrupt as stopped:
    print("stopped", stopped.exit_status, flush=True)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_stops_the_run_and_says_how_to_go_on(clean, standin, tmp_path, number):
    workspace, scratch = tmp_path / "workspace", tmp_path / "scratch"
    scratch.mkdir()
    with running([*CLUEREEL, *clean.command(workspace)], {"TMPDIR": str(scratch)}) as process:
        wait_for_requests(standin, clean.billed.total() // 2, process)
        standin.options.latency_s = 600
        wait_until(lambda: standin.totals().in_flight, "a request that hangs")
        os.killpg(process.pid, number)
        output = process.communicate()[0]
    hanging, standin.options.latency_s = standin.totals().in_flight, 0

    assert process.returncode == 128 + number and "Traceback" not in output, output
    assert f"To go on: cluereel resume -w {workspace}" in output
    assert last_flow_run().state.is_crashed()
    assert not [path for path in scratch.rglob("*") if path.is_file()]
    stopped = api.status(workspace)
    assert "failed" not in {video.state for video in stopped.videos} and stopped.unconfirmed_usd > 0

    assert api.resume(workspace).exit_status == 0
    assert dataset(workspace, tmp_path / "out") == clean.dataset
    assert api.status(workspace).requests == clean.billed.total()
    assert (billed(standin) - clean.billed).total() >= hanging


def test_a_full_disk_pauses_the_run(clean, standin, tmp_path, monkeypatch):
    workspace, replacing = tmp_path / "workspace", Workspace._replacing

    def filling_up(self, path):
        if standin.totals().requests > clean.billed.total() // 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replacing(self, path)

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "_replacing", filling_up)
        summary = api.run(clean.clips, workspace, SMALL)
    assert summary.exit_status == 3
    assert {video.cause for video in summary.videos if video.state != "done"} == {"storage"}
    unstored = standin.totals().requests - len([*workspace.glob("videos/*/replies/*.json")])

    assert api.resume(workspace).exit_status == 0
    assert dataset(workspace, tmp_path / "out") == clean.dataset
    assert (billed(standin) - clean.billed).total() == unstored
    assert api.status(workspace).cost_usd == pytest.approx(standin.totals().cost_usd)


def test_two_runs_on_one_workspace_share_the_work(clean, standin, tmp_path):
    command = [*CLUEREEL, *clean.command(tmp_path / "workspace", {"run.videos_in_flight": 2})]
    standin.options.latency_s = 0.2
    with running(command, stdout=subprocess.DEVNULL) as one, running(command) as other:
        output = other.communicate()[0]
        assert (one.wait(), other.returncode) == (0, 0), output
    assert billed(standin) == clean.billed
    assert dataset(tmp_path / "workspace", tmp_path / "out") == clean.dataset


@pytest.mark.parametrize("command", ["stream", "eval --split all"])
def test_other_commands_stop_in_good_order_and_do_not_advise_resume(clean, standin, tmp_path, command):
    workspace = shutil.copytree(clean.clips.with_name("clean"), tmp_path / "workspace")
    standin.options.latency_s = 600
    with running([*CLUEREEL, *command.split(), "-w", workspace]) as process:
        wait_for_requests(standin, 1, process)
        process.terminate()
        output = process.communicate()[0]
    assert process.returncode == 143 and "Traceback" not in output, output
    assert "To go on: run the same command again" in output


def test_sigterm_ends_a_run_that_hangs_while_listing(tmp_path):
    (script := tmp_path / "hang.py").write_text(HANGING_RUN)
    with running([sys.executable, "-P", script, tmp_path / "workspace"]) as process:
        assert process.stdout.readline() == "listing\n"
        process.terminate()
        assert process.stdout.readline() == "stopped 143\n"
