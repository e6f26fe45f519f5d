"""What decisions do to the queue, the figures and the dataset."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluereel.schemas.questions import QuestionSet
from tests.corpus.workspaces import add_video, make_item, usual_items
from tests.review.rig import exported


def walk(app, **wanted):
    """The pages that skipping shows, until one comes again."""
    pages = [app.next(**wanted)]
    while pages[-1]["item"] and pages[-1]["lineage"] not in [page["lineage"] for page in pages[:-1]]:
        pages.append(
            app.next(**wanted, after_video=pages[-1]["item"]["video_id"], after=pages[-1]["lineage"])
        )
    return pages[:-1]


def asked(page):
    return page["item"]["question"]


def test_the_queue_starts_with_test_videos_and_comes_back_to_what_was_skipped(workspace, serve):
    add_video(workspace, "zoo", usual_items("zoo", 2), split="test")
    add_video(workspace, "unfinished", usual_items("unfinished", 2), state="pending")
    app = serve()
    pages = walk(app)
    assert [page["item"]["video_id"] for page in pages] == ["zoo"] * 2 + ["bakery"] * 4
    for page in pages[1:]:
        app.judge(page)
    assert [asked(page) for page in walk(app)] == [asked(pages[0])]
    app.judge(pages[0])
    assert app.next() == {"item": None, "checking": False, "decided": 6}
    assert len(walk(app, reviewer="second")) == len(walk(app, round=2)) == 6
    assert not walk(app, reviewer=" FIRST ")


def test_filters(workspace, serve):
    items = [make_item("zoo", n, state=state) for n, state in enumerate(("accepted", "rejected", "error"))]
    live = make_item("zoo", 9, "counting", recipe="streamingbench", query_s=80)
    add_video(workspace, "zoo", items, [live], split="test")
    app = serve()

    def offered(**wanted):
        return [page["item"]["id"] for page in walk(app, **wanted)]

    assert offered(pool="failed") == [items[1].id]
    assert offered(pool="waiting") == [items[2].id]
    assert offered(pool="judged", split="test", kind="questions") == [items[0].id, items[1].id]
    assert offered(kind="streaming") == offered(task="counting") == [live.id]
    assert offered(video="zoo") == [items[0].id, live.id]
    assert offered(pool="reviewed") == offered(video="nowhere") == []


def test_a_video_that_finishes_meanwhile_joins_the_queue(workspace, serve):
    app = serve()
    for page in walk(app):
        app.judge(page)
    add_video(workspace, "later", usual_items("later", 1))
    assert next(filter(None, (app.next()["item"] for _ in range(500))))["video_id"] == "later"


def test_accept_reject_and_undo_reach_the_dataset_and_only_add_files(workspace, serve):
    app = serve()
    first, second, *_ = walk(app)
    app.judge(first)
    app.judge(second, "accuracy", "uniqueness", note="Two fit.")
    entries, held_back = exported(workspace)
    assert [question for question, entry in entries.items() if entry.human_reviewed] == [asked(first)]
    assert asked(second) not in entries and held_back == {"rejected_in_review": 1}
    assert "first" not in entries[asked(first)].model_dump_json()

    before = {path: path.read_bytes() for path in Path(workspace.root, "reviews").rglob("*.json")}
    restarted = serve()
    restarted.post("undo", 422, reviewer="second")
    assert restarted.post("undo")["action"] == "reject"
    assert asked(second) in exported(workspace)[0] and asked(restarted.next()) == asked(second)
    assert restarted.post("undo")["action"] == "accept"
    assert "nothing to undo" in restarted.post("undo", 422)["detail"]
    after = {path: path.read_bytes() for path in Path(workspace.root, "reviews").rglob("*.json")}
    assert len(after) == 4 and before.items() <= after.items()


@pytest.mark.parametrize(
    "change",
    [
        lambda item: {"question": "Another?"},
        lambda item: {"reasoning": "Otherwise."},
        lambda item: {"options": [*item.options[:3], "a new wrong option"]},
        lambda item: {"evidence": [item.evidence[0].model_copy(update={"text": "New."}), *item.evidence[1:]]},
    ],
)
def test_a_decision_survives_a_rerun_but_not_a_change_of_content(workspace, serve, change):
    app = serve()
    pages = walk(app)
    app.judge(pages[0])
    app.judge(pages[1])
    same, other, *_ = workspace.questions("bakery").items
    shuffled = same.model_copy(update={"options": same.options[::-1], "answer_index": 3, "checks": []})
    altered = other.model_copy(update=change(other))  # Even under its old id.
    workspace.write("videos/bakery/questions.json", QuestionSet(items=[altered, shuffled]))

    entries = exported(workspace)[0]
    assert entries[same.question].human_reviewed and not entries[altered.question].human_reviewed
    assert "has changed" in app.judge(pages[1], "accuracy", status=409)["detail"]
    assert [page["item"]["id"] for page in walk(app)] == [altered.id]


def test_verdicts_are_hidden_until_ones_own_and_a_later_round_settles_a_dispute(workspace, serve):
    app = serve()
    page = app.next()
    app.judge(page, "modalities")
    assert app.next(reviewer="second", pool="reviewed")["votes"] == []
    app.judge(page, reviewer="second")
    shown = app.get(f"videos/bakery/items/{page['lineage']}", reviewer="second")
    assert [vote["reasons"] for vote in shown["votes"]] == [["modalities"]]
    assert asked(page) not in exported(workspace)[0]

    for reviewer, enough in (("third", False), ("first", True)):
        [disputed] = walk(app, reviewer=reviewer, round=2, pool="disputed")
        assert len(disputed["votes"]) == 2
        app.judge(disputed, reviewer=reviewer, round=2)
        assert exported(workspace, {"review.min_accepts": 2})[0][asked(page)].human_reviewed == enough


def test_the_test_split_can_require_acceptance(workspace, serve):
    add_video(workspace, "zoo", usual_items("zoo", 3), split="test")
    (app := serve()).judge(page := app.next())
    entries, held_back = exported(workspace, {"split.require_review": True})
    assert [question for question, entry in entries.items() if entry.split == "test"] == [asked(page)]
    assert held_back == {"unreviewed": 2}


def test_pass_rate_agreement_and_the_gates_record(workspace, serve):
    add_video(workspace, "zoo", [make_item("zoo", n, state="rejected") for n in range(2)])
    app = serve()
    for reviewer, verdicts in (("first", "yyyn"), ("second", "yynn")):
        for page, verdict in zip(walk(app, reviewer=reviewer), verdicts, strict=True):
            app.judge(page, *["accuracy"] * (verdict == "n"), reviewer=reviewer)
    wrongly_failed, rightly_failed = walk(app, pool="failed")
    app.judge(wrongly_failed)
    app.judge(rightly_failed, "modalities")

    [figures] = app.get("agreement")
    rates = {name: figures[name] for name in ("passed", "gate_right_to_reject", "gate_agreed")}
    assert [(rate["count"], rate["of"]) for rate in rates.values()] == [(2, 4), (1, 2), (3, 6)]
    assert [(one["name"], one["passed"]["count"]) for one in figures["reviewers"]] == [
        ("first", 3),
        ("second", 2),
    ]
    [pair] = figures["pairs"]  # Observed 3/4, and by chance 3/4 * 1/2 + 1/4 * 1/2.
    assert (pair["agreed"]["count"], pair["kappa"]) == (3, pytest.approx(0.5))
    assert figures["reasons"] == {"accuracy": 3, "modalities": 1}
    assert asked(wrongly_failed) not in exported(workspace)[0]


def test_a_name_may_hold_a_joiner(serve):
    app = serve()
    assert app.judge(app.next(), reviewer="علی\u200cرضا")["action"] == "accept"


def test_a_video_that_a_rerun_rejected_has_no_questions(workspace, serve):
    page = (app := serve()).next()
    add_video(workspace, "bakery", workspace.questions("bakery").items, state="rejected")
    assert app.get("videos/bakery")["items"] == [] and app.next(video="bakery")["item"] is None
    app.judge(page, status=409)


def test_two_apps_on_one_workspace_lose_nothing(serve):
    apps = serve(), serve()
    pages = walk(apps[0])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: apps[n % 2].judge(pages[n % 4], reviewer=f"person {n // 4}"), range(24)))
    [figures] = apps[1].get("agreement")
    assert [reviewer["actions"] for reviewer in figures["reviewers"]] == [{"accept": 4}] * 6


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"action": "reject"}, 422, "accuracy, modalities, uniqueness"),
        ({"action": "reject", "reasons": ["timing"]}, 422, "accuracy, modalities, uniqueness"),
        ({"reasons": ["accuracy"]}, 422, "Only a rejection"),
        ({"action": "gate"}, 422, "action"),
        ({"reviewer": "  "}, 422, "The reviewer's name is empty."),
        ({"reviewer": "\u200c"}, 422, "reviewer"),
        ({"reviewer": "a\x1b[2J"}, 422, "reviewer"),
        ({"round": 0}, 422, "round"),
        ({"video_id": "../workspace"}, 404, "no such video"),
    ],
)
def test_a_bad_decision_is_refused_by_name(workspace, serve, fields, status, named):
    app = serve()
    sound = {"video_id": "bakery", "content": app.next()["content"], "action": "accept"}
    assert named in app.post("judge", status, **sound | fields)["detail"]
    assert not workspace.exists("reviews")
