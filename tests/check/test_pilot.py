import json

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.cli.pilot import parse_variants
from cluereel.schemas.settings import Settings
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.sources.resolve import resolve_sources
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
        (["--variant", "x:qa.per_minute=8"], "same as the baseline"),
        (["--variant", "x:spend.budget_usd=99"], "changes `spend`"),
        (["--variant", "../x:qa.per_video=3"], "cannot name a variant"),
        (["--set", "spend.tier=batch"], "flex"),
        (["--eval-model", "tuned,url=http://localhost:1"], "base_url"),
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
    assert (
        direct["funnel"]["clues"] == 0 < baseline["funnel"]["clues"] and 0 < direct["evidence_span_s"] <= 60
    )
    assert alone["requests"] > baseline["requests"] and alone["checks"]["blind"]["judged"] > 5
    assert report["cost_usd"] == pytest.approx(standin.totals().cost_usd - run["cost_usd"], rel=0.01)
    assert standin.totals().billed_twice == 0
    assert [path.read_bytes() for path in results] == before
    assert (workspace / report["folder"] / "direct" / run["videos"][0]["id"] / "questions.json").exists()

    again = json.loads(cluereel(*pilot).stdout)
    assert (again["requests"], again["variants"]) == (0, report["variants"])


def test_the_sample_is_random_repeatable_and_reads_no_other_file(tmp_path):
    for n in range(40):
        (tmp_path / f"{n:02d}.mp4").write_text(f"Video {n}")

    def drawn(seed):
        return [int(s.title) for s in resolve_sources([str(tmp_path)], None, Settings(), seed=seed)]

    assert sorted(drawn(0)) == list(range(40)) and drawn(0) == drawn(0) != drawn(1)
    assert len({drawn(seed)[0] for seed in range(40)}) > 20
    first, second, *_ = drawn(0)
    sources = resolve_sources([str(tmp_path)], None, Settings(), seed=0)
    assert int(next(sources).title) == first
    (tmp_path / f"{second:02d}.mp4").unlink()
    assert next(sources).fault


@pytest.mark.slow
def test_each_variant_can_be_exported_and_keeps_the_videos_split(tmp_path, standin, prefect_server):
    for n in range(4):
        make_clip(tmp_path / f"videos/{n}.mp4", seconds=50, seed=n, size=(64, 36), fps=2)
    videos, at = tmp_path / "videos", ("-w", tmp_path / "w", "--json")
    cluereel("run", videos, *at, "--until", "filter", "--set", "split.test_share=1")
    pilot = ("pilot", videos, *at, "--sample", 1, "--variant", "direct", "--set", "checks.enabled=false")
    report = json.loads(cluereel(*pilot, "--seed", 1).stdout)
    first = next(resolve_sources([str(videos)], None, Settings(), seed=1))
    assert [video["id"] for video in report["videos"]] == [first.id] and first.title != "0"

    exported = []
    for name, variant in zip((f"{report['folder']}/baseline", "direct"), report["variants"], strict=True):
        out = tmp_path / variant["name"]
        options = ("--pilot", name, "--format", "ms-swift", "--keep-all", "--out", out)
        summary = json.loads(cluereel("export", *at, *options).stdout)
        assert summary["by_split"] == {
            "test": variant["funnel"]["accepted"] - summary["held_back"].get("between_frames", 0)
        }
        assert (out / f"videos/{first.id}.mp4").exists()
        exported.append((out / "test.jsonl").read_text())
    assert exported[0] != exported[1] and not Workspace.open(tmp_path / "w").questions(first.id).items
    refused = cluereel("export", *at, "--pilot", "drect", "--out", tmp_path / "other")
    assert refused.exit_code == 2 and "baseline, direct" in refused.output


@pytest.mark.slow
def test_a_models_accuracy_is_compared_on_direct_and_clue_guided_questions(tmp_path, standin, prefect_server):
    clip, model = make_clip(tmp_path / "clip.mp4", seconds=60, size=(64, 36), fps=2), "gemini-3.1-pro-preview"
    pilot = ("pilot", clip, "-w", tmp_path / "w", "--variant", "direct", "--eval-model", model)
    pilot += ("--set", "checks.enabled=false", "--set", "qa.per_video=30", "--set", "qa.mcq_share=0.8")
    report, ids = json.loads(cluereel(*pilot, "--json").stdout), set()
    for variant in report["variants"]:
        [file] = (tmp_path / "w" / report["folder"] / variant["name"]).glob("*/questions.json")
        items = [item for item in json.loads(file.read_text())["items"] if item["state"] == "accepted"]
        ids |= {item["id"] for item in items}
        # Given both senses, the stand-in always answers A.
        right = sum(item["answer_index"] == 0 for item in items)
        assert (variant["accuracy"]["passed"], variant["accuracy"]["judged"]) == (right, len(items))
        assert 0 < variant["two_step_accuracy"]["judged"] < len(items) and right
    asked = [call for call in standin.requests if call.title == "EvalReply"]
    assert len(asked) <= len(ids) and {call.model for call in asked} == {model}
    shown = cluereel(*pilot).stdout
    assert "two-step tasks" in shown and "paid for 0 model requests" in shown
