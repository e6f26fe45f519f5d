"""`estimate` against the run that follows it."""

from pathlib import Path

import pytest

from tests.shared import SAMPLE


def test_it_needs_no_key_leaves_no_workspace_and_halves_on_flex(cluereel):
    standard = cluereel("estimate", SAMPLE, "--models", "gemini", "--json")
    flex = cluereel("estimate", SAMPLE, "--models", "gemini", "--set", "spend.tier=flex", "--json")
    assert flex["cost_usd"] == pytest.approx(standard["cost_usd"] / 2, rel=0.05)
    assert not Path("workspace").exists()


@pytest.mark.slow
def test_it_is_near_the_ledger_and_counts_nothing_that_is_done(standin, prefect_server, cluereel):
    predicted = cluereel("estimate", SAMPLE, "--json")
    assert standin.totals().requests == 0
    assert predicted["cost_usd"] == pytest.approx(cluereel("run", SAMPLE, "--json")["cost_usd"], rel=0.2)
    assert cluereel("estimate", SAMPLE, "--json")["cost_usd"] == 0
