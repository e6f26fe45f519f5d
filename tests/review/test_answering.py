"""Answering before the key is seen, and the accuracy that comes of it."""

import json

import pytest

from cluereel.schemas.questions import Evidence
from cluereel.schemas.verdict import Verdict
from tests.corpus.workspaces import add_video, make_item
from tests.review.rig import exported

ORDER = {"format": "open", "answer": "(2) → (1) → (3).", "reasoning": "", "events": ["a", "b", "c"]}
OWN = Evidence(id="L6", start_s=77, end_s=81, modality="audio", text="Tomorrow")


@pytest.fixture
def items(workspace, film):
    """A family of two, which the judge missed by ear, and two ordering questions on one piece of evidence."""
    family = [make_item("bakery", n, family="f") for n in range(2)]
    for item in family:
        odds = dict(zip(item.options, (0.1, 0.5, 0.2, 0.2), strict=True))
        item.checks = [Verdict(check="audio_only", outcome="pass", value=0.1, proof={"odds": odds})]
    family[1].evidence = []
    made = [*family, *(make_item("bakery", n, evidence=[OWN], **ORDER) for n in (2, 3))]
    add_video(workspace, "bakery", made, file=film)
    return {item.question: item for item in made}


def hand_in(app, items, sheet, status=200, **fields):
    answers = {
        q["content"]: items[q["question"]].answer if q["options"] else "２ 1 3" for q in sheet["questions"]
    }
    return app.post(
        "sheet/answers", status, **{"video_id": "bakery", "senses": "audio", "answers": answers} | fields
    )


def test_a_sheet_holds_nothing_that_tells_a_key(items, serve):
    sheet = serve().post("sheet/next", senses="audio")
    assert len(sheet["questions"]) == 2
    assert sheet.keys() == {"video_id", "duration_s", "episode", "questions"}
    assert {name for q in sheet["questions"] for name in q} == {
        "content",
        "question",
        "options",
        "language",
        "is_order",
    }
    assert "→" not in json.dumps(sheet, ensure_ascii=False)


def test_accuracy_by_sense_stands_beside_the_judges_and_changes_no_export(workspace, items, serve):
    app = serve()
    sheet = app.post("sheet/next", senses="audio")
    assert (
        "Answer every question"
        in hand_in(app, items, sheet, 422, answers={q["content"]: "" for q in sheet["questions"]})["detail"]
    )
    assert [row["correct"] for row in hand_in(app, items, sheet)["keys"]] == [True, True]
    order, choice = app.get("accuracy")
    assert (choice["senses"], choice["human"]["count"], choice["judge"]["count"], choice["judge"]["of"]) == (
        "audio",
        1,
        0,
        1,
    )
    assert (order["human"]["of"], order["self_graded"]) == (1, 0)
    assert app.get("agreement") == [] and app.next()["decided"] == 0
    assert [entry.human_reviewed for entry in exported(workspace)[0].values()] == [False] * 4


def test_nobody_is_asked_about_a_video_of_which_they_know_more(items, serve):
    app = serve()
    sheet = app.post("sheet/next", senses="audio")
    assert app.post("sheet/next", senses="audio") == sheet
    assert app.post("sheet/next", senses="visual") == {"video_id": None}
    hand_in(app, items, sheet)
    hand_in(app, items, sheet, 409)
    app.judge(app.next(), reviewer="second")
    for reviewer in ("first", "second"):
        assert app.post("sheet/next", reviewer=reviewer, senses="audio") == {"video_id": None}
