"""`cluereel remove` leaves no trace of a video but its id and its cost, and no run brings it back."""

import json
import shutil
from pathlib import Path

import pytest

from cluereel import api
from cluereel.schemas.decisions import content_hash
from cluereel.store.decisions import DecisionLog
from cluereel.store.workspace import Workspace
from tests.clips import make_clip

pytestmark = pytest.mark.usefixtures("without_prefect", "standin")
QUICK = ["--set", "checks.enabled=false", "--set", "qa.per_video=4", "--set", "qa.mcq_share=1"]


@pytest.fixture
def unwanted(cluereel):
    """The id of v/takedown.mp4, in a workspace with one more video and a release."""
    make_clip("v/takedown.mp4", 20, 1), make_clip("v/other.mp4", 20, 2)
    videos = cluereel("run", "v", *QUICK, "--json")["videos"]
    cluereel("release", "v1")
    return next(video["id"] for video in videos if "takedown" in video["source"])


def traces(*words):
    """The folders in which a file's name or text has any of the words, but for those that are meant to."""
    found = set()
    for path in filter(Path.is_file, Path("workspace").rglob("*")):
        if any(word in str(path) or word.encode() in path.read_bytes() for word in words):
            found.add(path.parts[1])
    return found - {"removed", "spent", "counters", "releases"}


def test_all_is_purged_but_the_users_file_and_the_money(cluereel, unwanted):
    workspace = Workspace("workspace")
    item = workspace.questions(unwanted).accepted()[0]
    DecisionLog(workspace).append(
        action="accept", video_id=unwanted, item_id=item.id, content=content_hash(item)
    )
    cluereel("pilot", "v", "--variant", "other:qa.seed=1")
    cluereel("export", "--out", "bench", "--format", "hf")
    for words in ([], ["bench/data", "--videos", "bench/videos"]):
        cluereel("eval", *words, "--split", "all", "--modes", "both,blind")
    assert {"evals", "pilots", "reviews", "released", "exported", "sources"} <= traces(unwanted)
    before = cluereel("status", "--json")

    assert "these releases: v1" in cluereel("remove", "v/takedown.mp4")
    assert not traces(unwanted, "takedown") and Path("v/takedown.mp4").exists()
    subjects = [path.read_text() for path in Path("workspace/videos").glob("eval-*/subject.txt")]
    assert len(subjects) == len(list(Path("workspace/videos").glob("eval-*"))) > 0
    shutil.rmtree("workspace/counters")
    after = cluereel("status", "--json")
    assert (len(after["videos"]), after["requests"]) == (1, before["requests"])
    assert after["cost_usd"] == pytest.approx(before["cost_usd"])

    shutil.copy("v/takedown.mp4", "v/renamed.mp4")
    for words in (["run", "v"], ["run", "v", "--redo"]):
        ran = cluereel(*words, "--json")
        assert ran["requests"] == 0 and ["removed"] in [video["reasons"] for video in ran["videos"]]
    assert cluereel("estimate", "v", "--json")["videos"] == 0
    assert "taken 1 videos out of v1" in cluereel("export", "--out", "out", "--release", "v1")
    assert {json.loads(row)["video_id"] for row in Path("out/qa.jsonl").read_text().splitlines()} == {
        after["videos"][0]["id"]
    }
    assert cluereel("remove", unwanted, "--json")["releases"] == ["v1"]


def test_a_name_that_fits_no_video_removes_nothing_and_a_deleted_file_still_fits(cluereel, unwanted):
    assert "nothing was removed" in cluereel("remove", unwanted, "v/typo.mp4", status=2)
    assert len(api.status().videos) == 2
    Path("v/takedown.mp4").unlink()
    assert cluereel("remove", "v/takedown.mp4", "--json")["videos"][0]["id"] == unwanted


def test_a_removal_that_is_killed_at_any_step_shows_nothing_and_is_finished(cluereel, unwanted, monkeypatch):
    shutil.copytree("workspace", "whole")
    cost_usd, steps = api.status().cost_usd, []

    def dying(method):
        def call(self, path, *rest):
            if not steps.pop():
                raise SystemExit
            return method(self, path, *rest)

        return call

    for lived in range(1, 40):
        shutil.rmtree("workspace")
        shutil.copytree("whole", "workspace")
        steps[:] = [False, *[True] * lived]
        with monkeypatch.context() as patch:
            for name in ("write_bytes", "remove"):
                patch.setattr(Workspace, name, dying(getattr(Workspace, name)))
            try:
                api.remove(unwanted)
                break
            except SystemExit:
                pass
        assert [api.export(f"out-{name}", release=name).videos for name in (None, "v1")] == [1, 1]
        assert len(api.status().videos) == 1 and api.resume().requests == 0
        shutil.rmtree("workspace/counters")
        assert not traces(unwanted) and api.status().cost_usd == pytest.approx(cost_usd)
    assert 5 < lived < 39
