"""Edited and new items, and their way through the gate."""

import pytest

from cluereel.store.ledger import totals
from tests.corpus.workspaces import add_video
from tests.review.rig import JAR, exported

UNCHECKED = {"checks.enabled": False}


def outcomes(page):
    return {verdict["check"]: verdict["outcome"] for verdict in page["item"]["checks"]}


def test_a_new_item_faces_every_trial_and_is_exported_as_a_persons(workspace, standin, serve):
    page = serve({"spend.tier": "batch"}).write(**JAR)
    assert {"blind", "audio_only", "visual_only", "full"} <= outcomes(page).keys()
    entry = exported(workspace)[0][JAR["question"]]
    assert (entry.origin, entry.human_reviewed, entry.answer) == ("reviewer", True, "a blue jar")
    assert [proof.id for proof in entry.evidence] == ["L2", ""]
    assert totals(workspace).requests == standin.totals().requests > 0


def test_an_edit_that_fails_the_gate_withdraws_the_item_until_it_is_mended_or_undone(
    workspace, standin, serve
):
    app = serve()
    original = app.next()
    failed = app.edit(original, **JAR | {"answer_index": 0})
    assert outcomes(failed)["full"] == "reject"
    app.judge(failed)  # A reviewer cannot overrule the gate.
    entries, held_back = exported(workspace)
    assert len(entries) == 3 and held_back == {"revision_not_passed": 1}
    assert app.next(pool="waiting")["content"] == failed["content"]

    mended = app.edit(failed, answer_index=1)
    assert mended["lineage"] == original["lineage"] and JAR["question"] in exported(workspace)[0]
    [figures] = app.get("agreement")  # Only the verdict on the generated version counts.
    assert (figures["gate_agreed"]["count"], figures["gate_agreed"]["of"]) == (0, 1)
    for _ in range(3):
        app.post("undo")
    assert app.next()["content"] == original["content"] and JAR["question"] not in exported(workspace)[0]


def test_an_edit_survives_a_rerun_and_takes_no_verdict_with_it(workspace, serve):
    app = serve(UNCHECKED)
    app.judge(page := app.next(), reviewer="second")
    app.edit(page, question="Reworded?")
    app.judge(page, reviewer="third", status=409)
    assert app.next(reviewer="second")["item"]["question"] == "Reworded?"
    assert not exported(workspace, {"review.min_accepts": 2})[0]["Reworded?"].human_reviewed
    add_video(workspace, "bakery")
    assert list(exported(workspace)[0]) == ["Reworded?"]


def test_an_open_answer_keeps_its_reasoning_and_times_can_move(workspace, serve):
    app = serve(UNCHECKED)
    before = workspace.questions("bakery").items[3]
    page = app.next(task=before.task)
    assert "Nothing has changed" in app.edit(page, status=422)
    item = app.edit(page, answer="Because of salt", evidence=JAR["evidence"])["item"]
    assert item["answer"] == f"Because of salt. {before.reasoning}" and item["id"] != before.id
    assert [proof["end_s"] for proof in item["evidence"]] == [21, 22]


def test_a_repeat_of_another_item_is_stopped(standin, serve):
    app = serve()
    app.write(**JAR)
    assert "exactly the same" in app.write(**JAR, status=422)
    assert outcomes(app.write(**JAR | {"task": "comparison"}))["duplicate"] == "reject"


def test_a_repeat_names_its_twin_and_is_checked_again_when_that_is_rejected(standin, serve):
    app = serve()
    twin, repeat = app.write(**JAR), app.write(**JAR | {"task": "comparison"})
    assert repeat["twin"] == {"lineage": twin["lineage"], "question": JAR["question"]}
    app.judge(twin, "accuracy", reviewer="second")
    freed = app.checked("bakery", repeat["lineage"])
    assert (freed["item"]["state"], freed["twin"]) == ("accepted", None)


def test_a_check_that_hangs_holds_up_no_other_and_ends_without_a_verdict(standin, serve, monkeypatch):
    app = serve()
    standin.inject("hang", times=None, when="Which tin")
    with monkeypatch.context() as patch:
        patch.setattr("cluereel.review.checker.CHECK_TIMEOUT_S", 0.5)
        late = app.write(**JAR | {"question": "Which tin is the last?"})
    assert outcomes(late) == {"gate": "error"} and "no answer within" in late["item"]["checks"][0]["reason"]
    hung = app.post("revise", video_id="bakery", **JAR | {"question": "Which tin is the first?"})
    assert app.write(**JAR, reviewer="second")["item"]["state"] == "accepted"
    assert app.get(f"videos/bakery/items/{hung['lineage']}")["checking"]


def test_an_edit_does_not_lift_anothers_rejection(workspace, serve):
    app = serve(UNCHECKED)
    app.judge(page := app.next(), "accuracy", reviewer="second")
    edited = app.edit(page, evidence=JAR["evidence"])
    assert exported(workspace)[1] == {"rejected_in_review": 1}
    assert [(v["verdict"], v["on_earlier_version"]) for v in edited["votes"]] == [("reject", True)]
    again = app.next(reviewer="second", pool="disputed")
    app.judge(again, reviewer="second")
    assert exported(workspace)[0][page["item"]["question"]].human_reviewed

    app.judge(own := app.next(), "accuracy")
    app.edit(own, question="Mended by whoever rejected it?")
    assert exported(workspace)[1] == {}


def test_accepting_against_an_edit_is_a_dispute_until_a_later_round(serve):
    app = serve(UNCHECKED)
    app.judge(page := app.next(), reviewer="second")
    edited = app.edit(page, question="Reworded?")
    assert app.get("agreement")[0]["open_disputes"] == 1
    for reviewer in ("first", "second"):
        assert app.next(reviewer=reviewer, pool="disputed")["open_dispute"] == 1
    app.judge(edited, reviewer="third", round=2)
    assert [figures["open_disputes"] for figures in app.get("agreement")] == [0, 0]
    assert app.next(pool="disputed")["item"] is None


def test_each_item_counts_once_however_often_it_is_decided(serve):
    app = serve(UNCHECKED)
    app.judge(written := app.write(**JAR))
    app.edit(written, reasoning="It is on the shelf.")
    app.judge(page := app.next())
    app.judge(page, "accuracy")
    assert app.next()["decided"] == 2
    assert app.get("agreement")[0]["reviewers"][0]["actions"] == {"write": 1, "reject": 1}


def test_one_budget_covers_all_checks_and_the_work_is_kept_for_later(workspace, standin, serve):
    app = serve({"spend.budget_usd": 0.03})
    for number in range(60):
        words = " ".join(f"word{number}{letter}" for letter in "abcdefgh")
        if (page := app.write(**JAR | {"question": f"{JAR['question']} {words}"}))["item"][
            "state"
        ] == "error":
            break
    assert number > 0 and "budget of $0.03 is used up" in page["item"]["checks"][0]["reason"]
    assert app.check_again(page) == "error"
    assert 0 < standin.totals().cost_usd <= 0.03
    assert exported(workspace)[1] == {"revision_not_passed": 1}
    assert serve().check_again(page) == "accepted"
    assert page["item"]["question"] in exported(workspace)[0]


def test_a_missing_key_or_an_empty_account_is_no_verdict(standin, serve, monkeypatch):
    app = serve()
    with monkeypatch.context() as patch:
        patch.delenv("GEMINI_API_KEY")
        page = app.write(**JAR)
    assert outcomes(page) == {"gate": "error"} and "GEMINI_API_KEY" in page["item"]["checks"][0]["reason"]
    standin.inject("402")
    assert app.check_again(page) == "error"
    assert app.check_again(page) == "accepted"


def span(start_s, end_s):
    return {"evidence": [{"start_s": start_s, "end_s": end_s, "modality": "audio", "text": ""}]}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"question": " "}, "Write the question"),
        ({"question": "x" * 10_001}, "at most 10,000"),
        ({"task": "guessing"}, "no task 'guessing'"),
        ({"recipe": "../x"}, "no task"),
        ({"options": ["same", "same "]}, "all different"),
        ({"answer_index": 4}, "Choose the right option"),
        ({"options": None}, "Write the answer"),
        ({"evidence": []}, "at least one"),
        (span(9, 3), "ends before"),
        (span(80, 95), "ends at 90 s"),
        (span(-1, 3), "The start time of evidence 1 must be at least 0."),
        (span(0, "NaN"), "The end time of evidence 1 must be a number."),
        (span(None, 3), "The start time of evidence 1 must be a number."),
        ({"recipe": "ovo-bench", "task": "clue_reveal"}, "needs a response time"),
        ({"recipe": "ovo-bench", "task": "future_prediction"}, "outcome"),
    ],
)
def test_a_faulty_form_is_refused_by_name(workspace, serve, changes, named):
    assert named in serve().write(**JAR | changes, status=422)
    assert not workspace.exists("reviews")
