"""What a run tells the Prefect UI. benchmarks/serve.py looks at the UI itself."""

import shlex

import pytest
from click.testing import CliRunner
from prefect.client.schemas.filters import TaskRunFilter
from prefect.states import Cancelling, Suspended

from cluereel import api
from cluereel.cli.main import main
from cluereel.flows.engine.server import run_flow
from cluereel.models.catalog import binding_for
from cluereel.schemas.settings.load import load_settings
from cluereel.store import source_lists
from tests.clips import make_clip
from tests.ops.rig import CLUEREEL, SMALL, billed, flags, running, wait_for_requests, wait_until
from tests.ops.runs import artifacts, last_flow_run, log, set_state, task_runs
from tests.shared import SAMPLE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]
FILTERED = {"filter.enabled": True, "filter.min_resolution": 90, "filter.reject_subtitles": False}


def test_failed_and_rejected_videos_differ_and_the_shown_command_resumes(standin, tmp_path):
    make_clip(tmp_path / "in" / "[blocked](x) <b>.mp4", 6, 1)
    make_clip(tmp_path / "in" / "small.mp4", 6, 2, size=(96, 54))
    standin.inject("blocked", times=None, when="SummaryReply")
    summary = api.run(tmp_path / "in", tmp_path / "my workspace", SMALL | FILTERED)
    ids = {video.state: video.id for video in summary.videos}
    run = last_flow_run()
    assert run.state.is_failed() and "1 failed" in run.state.message

    def states(tag):
        found = task_runs(run, task_run_filter=TaskRunFilter(tags={"all_": [tag]}))
        return {task.name: task.state.name for task in found if task.state.is_final()}

    blocked, small = f"[blocked](x) <b> ({ids['failed']})", f"small ({ids['rejected']})"
    wait_until(lambda: len(states("video")) == 2, "the videos' tasks", 60)
    assert states("video") == {blocked: "Failed", small: "Rejected"}
    assert states("stage:summary") == {f"summary · {blocked}": "Failed"}
    assert states("stage:entities") == {f"entities · {blocked}": "Completed"}
    assert states(f"video:{ids['rejected']}") == {
        small: "Rejected",
        f"decode · {small}": "Completed",
        f"picture filters · {small}": "Rejected",
    }

    shown = artifacts(run)
    assert shown["progress"] == 100
    assert "| Rejected\\: resolution | 1 |" in shown["funnel"]
    assert f"in {standin.totals().requests} requests" in shown["cost"]
    assert "1 failed: blocked" in shown["failures"] and r"\[blocked\]\(x\) \<b\>" in shown["failures"]

    assert "In the UI" in shown["failures"]
    wait_until(lambda: "Progress: 2 of 2 videos: 1 failed, 1 rejected" in log(run), "the progress line", 60)

    standin.heal()
    result = CliRunner().invoke(main, shlex.split(shown["failures"].splitlines()[-1])[1:])
    assert result.exit_code == 0 and "1 done" in result.output
    assert last_flow_run().state.is_completed()


def test_a_paused_run_is_neither_green_nor_red(standin, tmp_path):
    api.run(make_clip(tmp_path / "clip.mp4"), tmp_path / "workspace", SMALL | {"spend.budget_usd": 0})
    run = last_flow_run()
    assert run.state.is_cancelled() and run.state.name == "Waiting"
    assert "1 waiting: budget" in artifacts(run)["failures"]


def test_a_run_whose_judge_is_down_is_red_until_it_is_resumed(standin, cluereel):
    standin.inject("503", times=None, when=binding_for(load_settings(overrides=SMALL).models, "judge").name)
    settings = flags(SMALL | {"spend.retries": 0, "split.test_share": 0})
    output = cluereel("run", SAMPLE, *settings, status=1)
    assert "could not be checked" in output and "To go on: cluereel resume" in output
    run = last_flow_run()
    assert run.state.is_failed() and "unchecked" in run.state.message
    assert "--cause unchecked" in artifacts(run)["failures"]
    standin.heal()
    assert cluereel("resume", "--cause", "unchecked", "--json")["questions"]


@pytest.mark.parametrize("state", [Suspended, Cancelling])
def test_pause_and_cancel_stop_the_run_and_lose_no_reply(clean, standin, tmp_path, state):
    standin.options.latency_s = 2
    with running([*CLUEREEL, *clean.command(tmp_path / "workspace", {"run.videos_in_flight": 2})]) as process:
        wait_for_requests(standin, 3, process)
        set_state(run := last_flow_run(), state())
        output = process.communicate()[0]
    assert process.returncode == 3 and "Traceback" not in output, output
    assert last_flow_run().state.type.value == {Suspended: "PAUSED", Cancelling: "CANCELLED"}[state]
    wait_until(lambda: {task.state.is_running() for task in task_runs(run)} == {False}, "the tasks' ends", 60)
    standin.options.latency_s = 0
    assert api.resume(tmp_path / "workspace").exit_status == 0
    assert billed(standin) == clean.billed


def test_a_flows_parameters_are_enough_to_run_it_again(standin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source_lists, "MOST_IN_A_PARAMETER", 1)
    names = [make_clip(tmp_path / f"{seed}.mp4", 4, seed).name for seed in range(2)]
    api.run(names, "workspace", SMALL | {"spend.budget_usd": 0, "until": "script"})
    parameters = last_flow_run().parameters
    parameters["settings"]["spend.budget_usd"] = 1
    monkeypatch.chdir(tmp_path / "workspace")
    assert run_flow("run:run_videos", **parameters).counts() == {"done": 2}


def test_a_pause_ends_the_wait_for_a_batch_job(standin, tmp_path):
    standin.options.batch_s = 3600
    run = ["run", make_clip(tmp_path / "a.mp4"), "-w", tmp_path / "workspace"]
    with running([*CLUEREEL, *run, *flags(SMALL | {"spend.tier": "batch"})]) as process:
        wait_until(lambda: standin.totals().batches, "a Batch job")
        set_state(last_flow_run(), Suspended())
        assert process.wait(120) == 3
    standin.options.batch_s = 0
    assert api.resume(tmp_path / "workspace").exit_status == 0 and not standin.totals().billed_twice
