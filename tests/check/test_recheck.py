"""`recheck` on a workspace whose questions the gate of release 0.1.0 passed."""

import json
import shutil

import pytest

from cluereel.store.workspace import Workspace
from tests.shared import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]


@pytest.fixture(autouse=True)
def workspace(tmp_path):
    return Workspace.open(shutil.copytree(ROOT / "tests/job/workspaces/finished", tmp_path / "workspace"))


def exported(cluereel, tmp_path):
    shutil.rmtree(tmp_path / "out", ignore_errors=True)  # An empty export replaces no earlier one.
    cluereel("export", "--out", "out", "--keep-all")
    texts = ((tmp_path / "out" / name).read_text() for name in ("qa.jsonl", "streaming.jsonl"))
    return {row["id"]: row["passed_old_gate"] for text in texts for row in map(json.loads, text.splitlines())}


def test_old_items_stay_exported_and_marked_until_they_are_judged_again(
    cluereel, standin, workspace, tmp_path
):
    before = exported(cluereel, tmp_path)
    assert len(before) >= 5 and all(before.values())
    standin.inject(
        lambda r: {"grades": [g | {"grade": "correct"} for g in r["grades"]]}, times=None, when="GradesReply"
    )
    cluereel("recheck")
    assert set(standin.totals().by_title) <= {"AnswersReply", "GradesReply", "ScreenedReply"}
    after = exported(cluereel, tmp_path)
    [record] = workspace.records()
    stored = {item.id: item for item in workspace.questions(record.id).items}
    leaked = [id for id in before if id in stored and stored[id].format == "open"]
    assert leaked and not any(after.values()) and not after.keys() & {*leaked}
    assert all(stored[id].state == "rejected" for id in leaked)
    assert record.funnel.accepted == len(after.keys() & stored.keys())

    paid = standin.totals().requests
    cluereel("recheck")
    assert (standin.totals().requests, exported(cluereel, tmp_path)) == (paid, after)


def test_an_outage_loses_no_item(cluereel, standin, tmp_path):
    before = exported(cluereel, tmp_path)
    standin.inject("blocked", times=None)
    assert "could not be checked" in cluereel("recheck", status=1)
    assert exported(cluereel, tmp_path) == before


def test_an_unknown_id_is_named(cluereel, standin):
    assert "no video 'nope'" in cluereel("recheck", "nope", status=2)
