"""An upgrade of Cluereel or its prompts redoes no finished video, and pays for none.

workspaces/finished is what release 0.1.0 made of the sample with `run --set qa.per_video=4` and then
`stream -r streambench --set stream.per_video=2`, less its media and replies. Never edit it.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cluereel.prompts.loader import Prompts
from tests.shared import SAMPLE

AS_THEN = ("--set", "qa.per_video=4")


@pytest.fixture(autouse=True)
def workspace(tmp_path, standin, monkeypatch):
    """Also rewords every prompt of ours."""
    ours = Prompts().versions
    versions = Prompts.versions.func

    def reworded(self):
        return {name: "new" if short == ours.get(name) else short for name, short in versions(self).items()}

    monkeypatch.setattr(Prompts, "versions", property(reworded))
    return shutil.copytree(Path(__file__).with_name("workspaces") / "finished", tmp_path / "workspace")


def results(workspace):
    return {path.name: path.read_bytes() for path in workspace.glob("videos/*/*.json")}


def test_no_command_redoes_or_repays_it(cluereel, workspace, standin):
    before = results(workspace)
    ran = cluereel("run", SAMPLE, *AS_THEN, "--json")
    assert (ran["already_finished"], ran["questions"]) == (1, 7)
    assert "Nothing to do" in cluereel("resume")
    assert cluereel("estimate", SAMPLE, *AS_THEN, "--json")["finished"] == 1
    assert (standin.totals().requests, results(workspace)) == (0, before)


def test_asking_for_whole_videos_as_before_is_no_change(cluereel):
    assert cluereel("estimate", SAMPLE, *AS_THEN, "--set", "qa.episodes=false", "--json")["finished"] == 1


def test_a_run_with_nothing_to_do_does_not_load_prefect(workspace):
    call = f"api.run({str(SAMPLE)!r}, {str(workspace)!r}, {{'qa.per_video': 4}})"
    code = f"import sys; from cluereel import api; print({call}.already_finished, 'prefect' in sys.modules)"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["1", "False"], done.stderr


def test_its_unchecked_questions_are_reported_and_not_paid_for_anew(cluereel, workspace, standin):
    [path] = workspace.glob("records/*")
    record = json.loads(path.read_text())
    record["funnel"]["errors"] = 1
    path.write_text(json.dumps(record))
    assert "earlier release" in cluereel("resume", status=1)
    assert standin.totals().requests == 0


@pytest.mark.parametrize("change", [("--set", "qa.per_video=5"), (*AS_THEN, "--set", "prompts.dir=own")])
def test_the_users_own_change_still_applies(cluereel, tmp_path, change):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/retry.jinja").write_text("Once more.")
    assert cluereel("estimate", SAMPLE, *change, "--json")["finished"] == 0


@pytest.mark.slow
def test_only_redo_pays_again(cluereel, standin, prefect_server):
    stream = ("stream", "-r", "streambench", "--set", "stream.per_video=2")
    assert "earlier release" in cluereel(*stream)
    assert standin.totals().requests == 0
    assert cluereel(*stream, "--redo", "--json")["requests"] > 0
    assert cluereel(*stream, "--json")["from_earlier_release"] == 0
    assert cluereel("run", SAMPLE, *AS_THEN, "--redo", "--json")["requests"] > 0
    assert cluereel("run", SAMPLE, *AS_THEN, "--redo", "--json")["requests"] == 0
