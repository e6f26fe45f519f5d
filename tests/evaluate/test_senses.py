"""`audit` and `eval` with a model that took no part, and the figures that `status` then shows."""

import shutil

import pytest

from tests.shared import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]
OUTSIDER = "gemini-3.1-pro-preview"


@pytest.fixture(autouse=True)
def workspace(tmp_path, standin):
    shutil.copytree(ROOT / "tests/job/workspaces/finished", tmp_path / "workspace")


def test_an_outsider_answers_from_each_sense_and_status_shows_it(cluereel, standin):
    before = cluereel("status")
    assert "No figure was measured" in before and "cluereel recheck" in before
    report = cluereel("audit", "--model", OUTSIDER, "--json")
    asked = sum(group["questions"] for group in report["senses"]["by_format"].values())
    assert asked == 4  # Streaming questions are left to `eval`.
    assert any("new requests cost" in note for note in report["notes"])
    assert {call.model for call in standin.requests} == {OUTSIDER}
    choice = report["senses"]["by_format"]["mcq"]["modes"]
    assert [*choice] == ["both", "audio", "visual", "blind"] and choice["blind"]["accuracy"] == report[
        "blind"
    ]
    assert cluereel("status", "--json")["senses"] == [report["senses"]]
    assert OUTSIDER in cluereel("status")

    paid = standin.totals().requests
    cluereel("export", "--out", "out")
    assert cluereel("audit", "out", "--model", OUTSIDER, "--json")["senses"] == report["senses"]
    assert standin.totals().requests == paid


def test_an_export_is_audited_without_its_workspace(cluereel):
    cluereel("export", "--out", "out")
    report = cluereel("audit", "out/qa.jsonl", "--judge", "gemini", "--limit", 2, "-w", "other", "--json")
    assert sum(group["questions"] for group in report["senses"]["by_format"].values()) == 2
    assert "check yourself" in report["notes"][-1]
    assert cluereel("status", "-w", "other", "--json")["senses"] == []


def test_a_hugging_face_export_is_read_as_a_folder(cluereel):
    made = cluereel("export", "--format", "hf", "--out", "hf", "--videos", "none", "--json")
    report = cluereel("audit", "hf", "--json")
    assert report["questions"] + report["open_questions"] == made["questions"] + made["streaming_questions"]


def test_a_model_that_took_part_proves_nothing(cluereel):
    report = cluereel("audit", "--judge", "gemini", "--json")
    assert report["senses"] is None and report["blind"] is not None and "took part" in report["notes"][0]
    assert cluereel("status", "--json")["senses"] == []


def test_figures_with_unanswered_questions_are_not_kept(cluereel, standin):
    standin.inject(lambda reply: {"answers": []}, times=None, when="AnswersReply")
    cluereel("audit", "--model", OUTSIDER, "--limit", 1, status=1)
    assert cluereel("status", "--json")["senses"] == []


def test_eval_on_the_videos_is_kept_too(cluereel, tmp_path):
    shutil.rmtree(tmp_path / "workspace")
    cluereel("run", ROOT / "examples/sample.mp4", "--models", "gemini", "--set", "qa.per_video=2")
    assert "took part" in cluereel("eval", "--split", "all")
    assert cluereel("status", "--json")["senses"] == []
    cluereel("eval", "--split", "all", "--model", OUTSIDER)
    (scores,) = cluereel("status", "--json")["senses"]
    assert (scores["model"], scores["given"]) == (OUTSIDER, "videos")
