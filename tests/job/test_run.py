"""The main job as users call it, against the stand-in."""

import json
import time
from collections import Counter

import pytest

from cluereel import api
from cluereel.prompts.loader import Prompts
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.shared import SAMPLE, shared
from tests.standin import StandIn

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]
QUICK = ["--set", "checks.enabled=false", "--set", "qa.per_video=10"]


def last_runs_states(expected):
    """Task states reach the server in the background."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.client.schemas.sorting import FlowRunSort

    with get_client(sync_client=True) as client:
        [run] = client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC, limit=1)
        for _ in range(600):
            tasks = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [run.id]}))
            if len(tasks) >= expected and all(task.state and task.state.is_final() for task in tasks):
                break
            time.sleep(0.2)
    return {task.name.partition(" · ")[0]: task.state.name for task in tasks if " · " in task.name}


def test_the_shared_videos_give_all_ten_tasks_in_both_formats(standin, cluereel, tmp_path):
    output = cluereel("run", shared("videos"), "--set", "qa.per_video=30")
    assert output.startswith("Models: gemini")
    status = cluereel("status", "--json")
    videos = {video["source"].rpartition("/")[2]: video for video in status["videos"]}
    assert [video["state"] for video in videos.values()] == ["done"] * 12
    for name in ("tears_of_steel_av1_noaudio.webm", "bunny_silent_track.mp4"):
        assert videos[name]["questions"] == 0 and "Nothing can be heard" in videos[name]["notes"][0]
    billed = standin.totals()
    assert (status["requests"], status["cost_usd"]) == (billed.requests, pytest.approx(billed.cost_usd))
    assert sum(status["cost_usd_by_video"].values()) == pytest.approx(billed.cost_usd)
    assert billed.files_stored == billed.billed_twice == 0

    cluereel("export", "--format", "jsonl", "--out", "out")
    rows = [json.loads(row) for row in (tmp_path / "out" / "qa.jsonl").read_text().splitlines()]
    # The short videos fit only three tasks, which each split's cap keeps from swamping the rest.
    tasks = Counter(row["task"] for row in rows if row["split"] == "train")
    assert len(tasks) == 10 and max(tasks.values()) <= 0.4 * tasks.total()
    assert (
        0.05 < sum(row["format"] == "mcq" for row in rows) / len(rows) < 0.35
    )  # As far as options are fair.
    assert all(row["family"] and not row["passed_old_gate"] for row in rows)
    assert all({proof["modality"] for proof in row["evidence"]} == {"audio", "visual"} for row in rows)


def test_a_second_run_asks_nothing_and_a_change_redoes_only_what_it_touches(standin, cluereel, tmp_path):
    assert cluereel("run", SAMPLE, *QUICK, "--json")["questions"] == 10
    moved = tmp_path / "-another name.mp4"
    moved.write_bytes(SAMPLE.read_bytes())
    again = cluereel("run", moved, *QUICK, "--json")
    assert (again["requests"], again["already_finished"], again["questions"]) == (0, 1, 10)

    before = standin.totals().by_title.copy()
    cluereel("run", moved, *QUICK, "--set", "qa.clue_guided=false")
    assert set(standin.totals().by_title - before) == {"FamiliesReply"}
    states = last_runs_states(4)
    assert (states["decode"], states["questions"], "visuals" in states) == ("Cached", "Completed", False)

    own = tmp_path / "own" / "script"
    own.mkdir(parents=True)
    (own / "sounds.jinja").write_text(
        (Prompts().folders[0] / "script/sounds.jinja").read_text() + "Be brief."
    )
    before = standin.totals().by_title.copy()
    cluereel("run", moved, *QUICK, "--set", "qa.clue_guided=false", "--set", "prompts.dir=own")
    assert set(standin.totals().by_title - before) == {"SoundsReply"}


def test_one_bad_video_stops_nothing_and_resume_keeps_its_settings(standin, cluereel, tmp_path):
    make_clip(tmp_path / "in" / "good.mp4", 10)
    (tmp_path / "in" / "page.mp4").write_text("<html>not found</html>")
    standin.inject("blocked", times=None, when="SummaryReply")
    output = cluereel("run", "in", *QUICK, status=1)
    assert "2 failed" in output and "at summary" in output and "cluereel resume" in output
    standin.heal()
    before = standin.totals().by_title.copy()
    resumed = cluereel("resume", "--cause", "blocked", "--json")
    assert [(video["state"], video["questions"]) for video in resumed["videos"]] == [("done", 10)]
    assert standin.totals().by_title - before == {"SummaryReply": 1, "FamiliesReply": 1}


def test_a_spent_budget_pauses_and_resume_finishes(standin, cluereel, tmp_path):
    clips = [make_clip(tmp_path / f"{seed}.mp4", 8, seed) for seed in range(2)]
    assert "Pending: 2 (budget)" in cluereel("run", *clips, *QUICK, "--budget", "0.001", status=3)
    assert standin.totals().cost_usd <= 0.001
    assert "2 done" in cluereel("resume")
    assert cluereel("resume").strip() == "Nothing to do."


def test_a_wrong_key_stops_the_run_with_one_message(standin, cluereel, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-wrong-secret")
    clips = [make_clip(tmp_path / f"{seed}.mp4", 8, seed) for seed in range(3)]
    output = cluereel("run", *clips, status=2)
    assert output.count("Error:") == 1 and "key" in output and "a-wrong-secret" not in output
    assert {video.state for video in api.status().videos} == {"pending"}


def test_a_key_that_goes_missing_is_an_error_not_a_change_of_model(standin, cluereel, tmp_path, monkeypatch):
    clip = make_clip(tmp_path / "clip.mp4", 8)
    cluereel("run", clip, "--until", "script")
    monkeypatch.delenv("GEMINI_API_KEY")
    assert "GEMINI_API_KEY" in cluereel("run", clip, status=2)


def test_a_filtered_video_is_rejected_before_any_request(standin, cluereel, tmp_path):
    cluereel("run", make_clip(tmp_path / "small.mp4", 8), "--filter")
    [video] = cluereel("status", "--json")["videos"]
    assert video["state"] == "rejected" and "resolution" in video["reasons"]
    assert standin.totals().requests == 0


def test_batch_requests_are_pooled_and_the_run_goes_on_from_their_replies(standin, cluereel, tmp_path):
    clips = [make_clip(tmp_path / f"{seed}.mp4", 8, seed) for seed in range(3)]
    summary = cluereel("run", *clips, *QUICK, "--set", "spend.tier=batch", "--json")
    assert [video["state"] for video in summary["videos"]] == ["done"] * 3
    assert {call.tier for call in standin.requests} == {"batch"}
    assert standin.totals().batches == 4


def test_resuming_batch_jobs_stays_at_their_price(standin, cluereel, tmp_path):
    standin.options.batch_s = 3600
    impatient = ["--set", "spend.tier=batch", "--set", "spend.batch_wait_s=0"]
    cluereel("run", make_clip(tmp_path / "a.mp4", 8), "--until", "script", *impatient, status=3)
    standin.options.batch_s = 0
    assert cluereel("resume", "--json")["videos"][0]["state"] == "done"
    assert {call.tier for call in standin.requests} == {"batch"}


@pytest.mark.parametrize(
    ("fault", "options", "tries"), [("503", ["--set", "spend.retries=0"], 1), ("lost", [], 3)]
)
def test_a_request_is_retried_in_one_place(standin, cluereel, tmp_path, fault, options, tries):
    standin.inject(fault, times=None, when="SummaryReply")
    cluereel("run", make_clip(tmp_path / "a.mp4", 8), "--until", "script", *options, status=1)
    assert standin.totals().faults == tries


def test_another_server_with_the_same_model_name_is_asked_itself(standin, cluereel, tmp_path):
    question = {"video": "a.mp4", "question": "Which?", "options": ["Red", "Blue"], "answer": "A"}
    (tmp_path / "set.json").write_text(json.dumps([question]))
    asked = ["eval", "set.json", "--mode", "blind", "--models", "openai", "--model", "checkpoint", "--json"]
    with StandIn() as second:
        paid = [
            cluereel(*asked, "--set", f"models.see.base_url={server.url}/v1")["requests"]
            for server in (standin, second, standin)
        ]
    assert paid == [1, 1, 0]


def test_a_failed_stream_uses_up_no_resume_of_the_main_job(standin, cluereel, tmp_path):
    cluereel("run", SAMPLE, "--until", "script")
    standin.inject("not_json", times=None, when="StreamDraftsReply")
    assert "run this command again" in cluereel("stream", "-r", "streambench", status=1)
    assert [(record.state, record.retries) for record in Workspace("workspace").records()] == [("done", 0)]
    standin.heal()
    assert cluereel("stream", "-r", "streambench", "--json")["recipes"]["streambench"]["accepted"]


@pytest.mark.parametrize(
    ("spoilt", "why"),
    [({"question": "What happens?"}, "must hold {cue} once"), ({"members": []}, "or empty")],
)
def test_status_says_why_a_video_has_no_valid_draft(cluereel, standin, tmp_path, spoilt, why):
    standin.inject(lambda r: {"families": [f | spoilt for f in r["families"]]}, None, when="FamiliesReply")
    cluereel("run", make_clip(tmp_path / "a.mp4", 20), *QUICK, "--set", "qa.tasks=fine_grained_perception")
    [video] = cluereel("status", "--json")["videos"]
    assert video["state"] == "done" and "wrote no valid family" in video["notes"][-1]
    assert why in video["notes"][-1]
