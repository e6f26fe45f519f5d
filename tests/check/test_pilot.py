import json

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.cli.pilot import parse_variants
from tests.clips import make_clip


def cluereel(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def test_variants_are_ready_made_or_spelled_out():
    typed = ("No_Entities", "mine: qa.tasks=comparison,summarization, checks.items_per_request = 2")
    assert parse_variants(typed) == {
        "No_Entities": {"script.entities": False},
        "mine": {"qa.tasks": "comparison,summarization", "checks.items_per_request": "2"},
    }


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--variant", "drect"], "direct, no-entities"),
        (["--variant", "x:qa.per_vido=3"], "Did you mean 'qa.per_video'"),
        (["--variant", "x:qa.per_minute=10"], "same as the baseline"),
        (["--variant", "x:spend.budget_usd=99"], "changes `spend`"),
        (["--variant", "../x:qa.per_video=3"], "cannot name a variant"),
        (["--set", "spend.tier=batch"], "flex"),
    ],
)
def test_a_wrong_variant_is_refused_before_any_spending(tmp_path, standin, options, named):
    result = cluereel("pilot", tmp_path / "clip.mp4", "-w", tmp_path / "w", *options)
    assert (result.exit_code, standin.totals().requests) == (2, 0)
    assert named in result.output


@pytest.mark.slow
def test_a_pilot_reuses_a_run_counts_its_true_cost_and_leaves_it_alone(tmp_path, standin, prefect_server):
    clip, workspace = tmp_path / "clip.mp4", tmp_path / "w"
    make_clip(clip, seconds=60, seed=3)
    common = (clip, "-w", workspace, "--set", "qa.per_video=10", "--json")
    run = json.loads(cluereel("run", *common).stdout)
    results = [path for name in ("records/*", "videos/*/*.*") for path in workspace.glob(name)]
    before = [path.read_bytes() for path in results]

    pilot = ("pilot", *common, "--variant", "direct", "--variant", "alone:checks.items_per_request=1")
    assert cluereel(*pilot, "--budget", "0").exit_code == 3
    assert standin.totals().requests == run["requests"]

    report = json.loads(cluereel(*pilot).stdout)
    baseline, direct, alone = report["variants"]
    assert (baseline["requests"], baseline["funnel"]["accepted"]) == (run["requests"], run["questions"])
    assert baseline["cost_per_accepted_usd"] == pytest.approx(run["cost_usd"] / run["questions"], rel=0.01)
    assert direct["funnel"]["clues"] == 0 and direct["evidence_span_s"] < baseline["evidence_span_s"]
    assert alone["requests"] > baseline["requests"] and alone["checks"]["blind"]["judged"] > 5
    assert report["cost_usd"] == pytest.approx(standin.totals().cost_usd - run["cost_usd"], rel=0.01)
    assert standin.totals().billed_twice == 0
    assert [path.read_bytes() for path in results] == before
    assert (workspace / report["folder"] / "direct" / run["videos"][0]["id"] / "questions.json").exists()

    again = json.loads(cluereel(*pilot).stdout)
    assert (again["requests"], again["variants"]) == (0, report["variants"])
