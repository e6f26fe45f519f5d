"""A workspace remembers its settings, and a second run loses nothing and pays for nothing twice."""

import json
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from cluereel.schemas.decisions import content_hash
from cluereel.store.decisions import DecisionLog
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.shared import SAMPLE

pytestmark = pytest.mark.usefixtures("without_prefect", "standin")
QUICK = ["--set", "checks.enabled=false", "--set", "qa.per_video=12"]
STREAM = ["--recipe", "streambench", "--set", "stream.per_video=3"]


@pytest.fixture
def exported(cluereel):
    def rows(name="qa", *words):
        cluereel("export", "--out", "out", "--keep-all", *words)
        return {row["id"]: row for row in map(json.loads, Path(f"out/{name}.jsonl").read_text().splitlines())}

    return rows


def accept(count):
    workspace = Workspace("workspace")
    items = workspace.questions(next(workspace.records()).id).accepted()[:count]
    for item in items:
        about = {"video_id": item.video_id, "item_id": item.id, "content": content_hash(item)}
        DecisionLog(workspace).append(action="accept", reviewer="ada", **about)
    return {item.id for item in items}


def own_task(name="irony"):
    Path("own/tasks").mkdir(parents=True, exist_ok=True)
    Path(f"own/tasks/{name}.toml").write_text('level = "reasoning"\nquestion = "Ask what is undercut."')
    return "--set", "prompts.dir=own"


def test_a_forgotten_flag_redoes_nothing_and_new_videos_inherit_it(cluereel, exported, standin):
    make_clip("v/a.mp4", 20, 1)
    cluereel("run", "v", "--set", "checks.enabled=false", "--set", "qa.per_video=3")
    before = exported()
    make_clip("v/b.mp4", 20, 2)
    assert cluereel("estimate", "v", "--json")["finished"] == 1
    output = cluereel("run", "v")
    assert "qa.per_video=3" in output and "skipped: 1" in output and "touches" not in output
    after = exported()
    assert len(after) == 6 and all(after[id] == row for id, row in before.items())

    cluereel("run", make_clip("v/c.mp4", 20, 3), "--set", "qa.per_video=2")
    for words in (["run", "v"], ["run", "v", "--until", "script"], ["run", "v", "--models", "gemini"]):
        assert cluereel(*words, "--json")["already_finished"] == 3
    assert len(exported()) == 8 and standin.totals().billed_twice == 0


def test_a_setting_goes_back_to_its_default(cluereel, exported):
    cluereel("run", SAMPLE, "--set", "checks.enabled=false", "--set", "qa.per_video=2")
    assert cluereel("settings", "--json")["qa.per_video"] == 2
    assert "qa.per_video" not in cluereel("settings", "--reset", "QA.per-video", "--json")
    assert "never remembered" in cluereel("settings", "--set", "spend.budget_usd=3", status=2)
    assert cluereel("run", SAMPLE, "--json")["already_finished"] == 1
    assert "touches 1 finished video" in cluereel("run", SAMPLE, "--redo")
    assert len(exported()) > 2


def test_a_change_is_announced_and_keeps_what_was_reviewed(cluereel, exported, standin):
    cluereel("run", SAMPLE, *QUICK)
    before, reviewed = exported(), accept(5)
    output = cluereel("run", SAMPLE, "--set", "qa.per_video=2", "--set", "script.segment_s=8")
    assert "touches 1 finished video, and will cost about $0." in output
    after = exported()
    assert {id for id, row in after.items() if row["human_reviewed"]} == reviewed
    assert len(after) <= 7 and all(after[id]["options"] == before[id]["options"] for id in reviewed)

    paid = standin.totals().requests
    next(Path("workspace").glob("videos/*/questions.json")).unlink()
    cluereel("resume")
    assert exported() == after and standin.totals().requests == paid


@pytest.mark.parametrize("then", [["resume"], ["run", SAMPLE]])
def test_results_stay_exported_until_their_replacement_is_complete(cluereel, exported, then):
    cluereel("run", SAMPLE, *QUICK)
    before = exported()
    cluereel("run", SAMPLE, "--set", "qa.per_video=3", "--budget", "0", status=3)
    [video] = cluereel("status", "--json")["videos"]
    assert (video["state"], video["questions"], exported()) == ("done", len(before), before)
    assert "cluereel resume" in cluereel("status")
    cluereel(*then)
    assert len(exported()) == 3 and cluereel("resume").strip() == "Nothing to do."


def test_going_back_calls_off_a_change(cluereel, standin):
    cluereel("run", SAMPLE, *QUICK)
    cluereel("run", SAMPLE, "--set", "qa.seed=1", "--budget", "0", status=3)
    assert cluereel("run", SAMPLE, "--set", "qa.seed=0", "--json")["already_finished"] == 1
    assert cluereel("resume").strip() == "Nothing to do."


def test_a_judge_that_is_down_costs_no_finished_question(cluereel, exported, standin):
    cluereel("run", SAMPLE, *QUICK)
    before = exported()
    standin.inject("503", times=None, when="AnswersReply")
    cluereel("run", SAMPLE, "--set", "checks.enabled=true", "--set", "spend.retries=0", status=1)
    assert exported() == before
    standin.heal()
    cluereel("resume")
    assert all(row["checks"] for row in exported().values())


def test_a_recipe_adds_to_a_video_and_its_flags_last(cluereel, exported, standin):
    cluereel("run", SAMPLE, *QUICK, "--set", "script.segment_s=10")
    before, asked = exported(), standin.totals().by_title.copy()
    cluereel("stream", SAMPLE, *STREAM)
    assert not {"SummaryReply", "VisualsReply", "FamiliesReply"} & set(standin.totals().by_title - asked)
    streaming = exported("streaming")
    assert exported() == before and streaming
    cluereel("stream", "--recipe", "ovo-bench", "--set", "stream.per_video=5")
    assert streaming.keys() <= exported("streaming").keys()
    for words in (["run", SAMPLE], ["stream", SAMPLE, *STREAM[:2]], ["stream", *STREAM[:2]]):
        assert cluereel(*words, "--json")["requests"] == 0
    assert "touches 1" in cluereel("stream", *STREAM[:2], "--set", "stream.per_video=2")


@pytest.mark.parametrize("named", [["--set", "qa.tasks=irony"], []])
def test_a_task_adds_questions(cluereel, exported, named):
    cluereel("run", SAMPLE, *QUICK)
    before = exported()
    assert "the task irony" in cluereel("run", SAMPLE, *own_task(), *named)
    after = exported()
    assert all(after[id] == row for id, row in before.items())
    assert {row["task"] for id, row in after.items() if id not in before} == {"irony"}
    for words in (named, []):
        assert cluereel("run", SAMPLE, *words, "--json")["already_finished"] == 1
    assert not cluereel("settings", "--json").get("qa.tasks")


def test_a_filter_keeps_a_reviewed_video_and_another_comes_back_for_nothing(cluereel, exported):
    cluereel("run", *(make_clip(f"v/{seed}.mp4", 20, seed) for seed in range(2)), *QUICK)
    before = exported()
    accept(1)
    ran = cluereel("run", "v", "--filter", "--json")
    assert Counter(video["state"] for video in ran["videos"]) == {"done": 1, "rejected": 1}
    assert cluereel("run", "v", "--json")["already_finished"] == 2
    assert cluereel("run", "v", "--no-filter", "--json")["requests"] == 0
    assert exported().keys() == before.keys()


def test_a_lost_result_is_noticed_and_made_again(cluereel, exported):
    cluereel("run", SAMPLE, *QUICK, "--set", "stream.recipes=streambench", "--set", "stream.per_video=2")
    before = exported(), exported("streaming")
    for name, left in product(["questions", "script", "streaming"], [None, b"", b'{"items": [{', b"{}"]):
        [file] = Path("workspace").glob(f"videos/*/{name}.json")
        file.unlink() if left is None else file.write_bytes(left)
        [video] = cluereel("status", "--json")["videos"]
        assert (video["state"], video["questions"]) == ("failed", 0) and name in video["reasons"][0]
        assert "cluereel resume" in cluereel("export", "--out", "out", status=2)
        assert cluereel("resume", "--json")["requests"] == 0
        assert (exported(), exported("streaming")) == before


@pytest.mark.parametrize("left", [None, b"", b"{x"])
def test_a_lost_record_changes_nothing(cluereel, exported, left):
    cluereel("run", SAMPLE, *QUICK, "--set", "split.test_share=1")
    before = exported()
    [file] = Path("workspace").glob("records/*")
    file.unlink() if left is None else file.write_bytes(left)
    assert exported() == before
    assert cluereel("run", SAMPLE, "--set", "split.test_share=0", "--json")["already_finished"] == 1
    assert {row["split"] for row in exported().values()} == {"test"}
