"""What a run tells the Prefect UI. benchmarks/serve.py looks at the UI itself."""

import shlex

import pytest
from click.testing import CliRunner
from prefect.client.schemas.filters import TaskRunFilter

from cluereel import api
from cluereel.cli.main import main
from tests.clips import make_clip
from tests.ops.rig import SMALL, wait_until
from tests.ops.runs import artifacts, last_flow_run, task_runs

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

    standin.heal()
    result = CliRunner().invoke(main, shlex.split(shown["failures"].splitlines()[-1])[1:])
    assert result.exit_code == 0 and "1 done" in result.output
    assert last_flow_run().state.is_completed()


def test_a_paused_run_is_neither_green_nor_red(standin, tmp_path):
    api.run(make_clip(tmp_path / "clip.mp4"), tmp_path / "workspace", SMALL | {"spend.budget_usd": 0})
    run = last_flow_run()
    assert run.state.is_cancelled() and run.state.name == "Waiting"
    assert "1 waiting: budget" in artifacts(run)["failures"]
