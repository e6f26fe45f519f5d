"""Streaming items under review: their own reasons, their times, and the chains that they stand in."""

import json

import pytest

from cluereel.corpus.exporters import export
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.settings.stream import RECIPE_NAMES
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import add_video, make_item
from tests.review.rig import JAR, exported
from tests.stream.support import imported, streamed

LIVE = JAR | {"recipe": "streamingbench", "task": "multimodal_alignment"}
FROM_SHOTS = {"stream.frame_captions": False}


def failed(page):
    return [verdict["check"] for verdict in page["item"]["checks"] if verdict["outcome"] != "pass"]


def test_a_written_item_is_judged_on_what_is_over_by_its_query_time(workspace, standin, serve):
    app = serve(FROM_SHOTS)
    page = app.write(**LIVE, query_s=20)
    assert failed(page) == ["no_peeking"]
    assert standin.totals().requests == 0
    page = app.edit(page, query_s=25)
    assert failed(page) == ["cut"]  # The shot of the jar ends at 30 s.
    page = app.edit(page, query_s=30)
    assert failed(page) == []
    assert exported(workspace)[0][JAR["question"]].query_s == 30

    assert list(page["reasons"]) == ["accuracy", "relevance", "clarity", "timing"]
    app.judge(page, "modalities", status=422)
    app.judge(page, "timing", reviewer="second")
    assert JAR["question"] not in exported(workspace)[0]


async def test_items_of_every_task_can_be_edited_and_pass_again(tmp_path, workspace, standin, serve):
    await streamed(tmp_path, ["ovo-bench"], {"stream.per_video": 10, "models.preset": "gemini"})
    app = serve()
    by_task = {item.task: item for item in workspace.streaming("bakery").accepted()}
    assert {"hallucination_detection", "future_prediction", "clue_reveal"} <= by_task.keys()
    for task, before in by_task.items():
        page = app.edit(app.next(task=task, kind="streaming"), reasoning="Seen twice.")
        assert failed(page) == [], page["item"]["checks"]
        assert {v["check"] for v in page["item"]["checks"]} == {v.check for v in before.checks}
        assert page["item"]["details"] == before.details.model_dump()


async def test_a_reviewer_marks_the_times_of_a_question_that_came_without(tmp_path, serve):
    (folder := tmp_path / "labels").mkdir()
    row = {"question": "What is on the sofa?", "answer": "A cushion", "category": "object recognition"}
    imported(folder, "openeqa", [{**row, "question_id": "1", "episode_history": "hm3d-v0/room"}])
    await streamed(folder, ["ovo-bench"], {"stream.labels_only": True})
    workspace = Workspace.open(folder / "workspace")
    app = serve(on=workspace)
    page = app.next(pool="waiting")
    assert "no times" in app.judge(page, status=422)["detail"] and not exported(workspace)[0]
    app.edit(page, evidence=[{"start_s": 4, "end_s": 7.5, "modality": "visual", "text": "A cushion"}])
    [entry] = exported(workspace)[0].values()
    assert (entry.query_s, entry.human_reviewed) == (7.5, True) and not entry.details.needs_times
    assert app.get("agreement")[0]["gate_agreed"]["of"] == 0


def test_later_turns_and_links_follow_an_edit_and_a_rejection(workspace, serve):
    def turn(number, **details):
        return make_item(
            "chat", number, "intention_inference", "open", recipe="svbench", query_s=80, details=details
        )

    opener = turn(0)
    history = [{"question": opener.question, "answer": opener.answer}]
    linked = turn(1, history=history, link={"to": opener.id, "kind": "People"})
    leaning = turn(2, history=history, refers_back=True)
    add_video(workspace, "chat", streaming=[opener, linked, leaning])
    app = serve({"stream.labels_only": True})
    page = app.edit(app.next(video="chat"), question="Who opens the shop?")
    entries = exported(workspace)[0]
    assert entries[leaning.question].details.history[0].question == "Who opens the shop?"
    assert entries[linked.question].details.link.to == page["item"]["id"]

    app.judge(page, "clarity")
    entries, held_back = exported(workspace)
    assert entries[linked.question].details.history == []
    assert held_back == {"rejected_in_review": 1, "follows_rejected": 1}


def conversation(workspace):
    def turn(number, query_s, **details):
        details |= {"group": "svbench 1", "turn": number}
        return make_item(
            "chat", number, "intention_inference", "open", recipe="svbench", query_s=query_s, details=details
        )

    opener = turn(0, 80)
    history = [{"question": opener.question, "answer": opener.answer}]
    add_video(workspace, "chat", streaming=[opener, turn(1, 85, history=history, refers_back=True)])


def test_the_queue_keeps_a_conversation_in_order_and_shows_it_as_it_now_reads(workspace, serve):
    conversation(workspace)
    app = serve({"stream.labels_only": True})
    opener = app.next(video="chat")
    follower = app.next(video="chat", after_video="chat", after=opener["lineage"])
    assert "cannot be asked earlier" in app.edit(follower, query_s=76, status=422)
    assert "cannot be asked later" in app.edit(opener, query_s=88, status=422)
    opener = app.edit(opener, question="Who opens the shop?")
    shown = app.next(video="chat")
    assert (shown["history"][0]["question"], shown["lacks_opener"]) == ("Who opens the shop?", False)
    app.judge(opener, "clarity")
    assert app.next(video="chat")["lacks_opener"]


def test_a_turn_that_was_moved_before_its_opener_earlier_is_not_exported(workspace, serve, monkeypatch):
    conversation(workspace)
    monkeypatch.setattr("cluereel.review.service.require_turn_order", lambda *_: None)  # As in release 0.1.0.
    app = serve({"stream.labels_only": True})
    app.edit(app.next(video="chat", after_video="chat", after=app.next(video="chat")["lineage"]), query_s=76)
    assert exported(workspace)[1] == {"follows_rejected": 1}


@pytest.mark.parametrize("recipe", [name for name in RECIPE_NAMES if name != "videollm-online"])
def test_a_written_item_reaches_its_benchmarks_layout(tmp_path, workspace, serve, recipe):
    app = serve({"stream.labels_only": True})
    task = next(name for name, timing in app.get("choices")["tasks"][recipe].items() if timing == "now")
    app.write(**JAR | {"recipe": recipe, "task": task})
    export(workspace, load_settings(overrides={"export.videos": "none"}), recipe, str(tmp_path / "out"))
    written = "".join(path.read_text() for path in (tmp_path / "out" / "train").rglob("*.json"))
    assert json.dumps(JAR["question"]) in written
