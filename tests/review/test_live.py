"""Edits before the real judge. It costs about a cent, and runs where GEMINI_API_KEY is set."""

import os

import pytest

from cluereel.store.ledger import totals
from tests.review.rig import JAR, exported

pytestmark = pytest.mark.skipif(not os.environ.get("GEMINI_API_KEY"), reason="needs GEMINI_API_KEY")


def test_an_edit_gets_a_verdict_and_a_wrong_key_does_not_pass(workspace, serve):
    app = serve({"spend.budget_usd": 0.5})
    edited = app.edit(app.next(), **JAR, reasoning="")
    verdicts = {verdict["check"]: verdict for verdict in edited["item"]["checks"]}
    # Whether one sense gives this question away is the judge's to say.
    assert edited["item"]["state"] in ("accepted", "rejected"), verdicts
    assert sum(verdicts["blind"]["proof"]["odds"].values()) == pytest.approx(1, abs=0.01)
    assert (JAR["question"] in exported(workspace)[0]) == (edited["item"]["state"] == "accepted")

    assert app.edit(edited, answer_index=0)["item"]["state"] == "rejected"
    assert JAR["question"] not in exported(workspace)[0] and 0 < totals(workspace).cost_usd <= 0.5
