"""`eval` against the stand-in, whose answer tells which senses it was really sent."""

import json
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from cluereel.tasks.evaluate.answer import answer_video
from cluereel.tasks.evaluate.locate import video_folders
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.runtime import open_runtime
from tests.clips import make_clip
from tests.corpus.workspaces import add_video, make_item
from tests.factories import make_record, open_job

CHOICE = {"options": ["both", "sound", "picture", "neither"], "answer": "A"}


def write_set(tmp_path, rows):
    make_clip(tmp_path / "bench/videos/clip.mp4", seconds=8)
    (tmp_path / "bench/set.json").write_text(json.dumps(rows))
    return tmp_path / "bench/set.json"


def numbered(count, **fields):
    return [{"question": f"Question {n}?", "video": "clip", **CHOICE, **fields} for n in range(count)]


async def answered(tmp_path, rows, modes="both"):
    file, settings = (
        write_set(tmp_path, rows),
        load_settings(overrides={"models.preset": "gemini", "eval.modes": modes}),
    )
    async with open_runtime(Workspace.open(tmp_path / "workspace", create=True), settings) as runtime:
        return await answer_video(runtime, read_question_set(file).questions, video_folders(file, settings))


def cli(tmp_path, *arguments):
    result = CliRunner().invoke(
        main, [*map(str, arguments), "-w", str(tmp_path / "workspace"), "--json"], catch_exceptions=False
    )
    return result.exit_code, json.loads(result.stdout or json.dumps(result.stderr))


async def test_each_mode_sends_only_its_senses(tmp_path, standin):
    predictions = await answered(tmp_path, numbered(1), "both,audio,visual,blind")
    assert {p.mode: (p.prediction[-1], p.outcome) for p in predictions} == {
        "both": ("A", "right"),
        "audio": ("B", "wrong"),
        "visual": ("C", "wrong"),
        "blind": ("e", "unclear"),
    }


@pytest.mark.parametrize(
    ("row", "seconds"),
    [
        (
            {
                "video_path": "./videos/clip.mp4",
                "questions": [{"question": "Now?", "time_stamp": "00:00:03", **CHOICE}],
            },
            3,
        ),
        ({"id": 0, "video": "Ego4D/clips/clip.mp4", "question": "Now?", "realtime": 5, **CHOICE}, 5),
        (
            {
                "video": "clip.mp4",
                "questionID": "q-1",
                "question": "Now?",
                "start_time": 0,
                "end_time": 2.5,
                **CHOICE,
            },
            2.5,
        ),
        (
            {
                "id": 1,
                "task": "REC",
                "video": "clip.mp4",
                "activity": "a jump",
                "test_info": [{"realtime": 4, "count": 4}],
            },
            4,
        ),
        ({"qid": "v_1", "video_name": "clip", "question": "Then?", "segment_timestamp": [2, 6], **CHOICE}, 4),
        ({"question_id": "clip", "question": "All?", "start_time": 30, "end_time": 38, **CHOICE}, 8),
    ],
    ids=["StreamingBench", "OVO-Bench", "RTV-Bench", "OVO-Bench count", "JointAVBench", "OmniVideo-Test"],
)
async def test_nothing_after_the_query_time_reaches_the_model(tmp_path, standin, row, seconds):
    predictions = await answered(tmp_path, [row], "both,audio,visual")
    assert predictions[0].outcome == "right"
    assert [call.media[0].duration_s for call in standin.requests] == pytest.approx([seconds] * 3, abs=0.15)


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"time_stamp": "00:12450"}, "time cannot be read"),
        ({"realtime": 0}, "before anything"),
        ({"video": "absent"}, "was not found"),
        ({"video": "../private/clip2.mp4"}, "was not found"),
        ({"video": "set.json"}, "not a video"),
    ],
)
async def test_a_question_that_cannot_be_shown_fails_and_sends_nothing(tmp_path, standin, fields, why):
    make_clip(tmp_path / "private/clip2.mp4", seconds=1)
    (prediction,) = await answered(tmp_path, numbered(1, **fields))
    assert (prediction.outcome, why in prediction.detail, len(standin.requests)) == ("failed", True, 0)


@pytest.mark.slow
def test_it_obeys_the_budget_resumes_and_adds_nothing_to_the_dataset(tmp_path, standin, prefect_server):
    file = write_set(tmp_path, [*numbered(12), *numbered(1, video="absent", question="Lost?")])
    status, first = cli(tmp_path, "eval", file, "--budget", 0.05)
    assert status == 3
    assert 0 < first["requests"] < 49
    assert first["cost_usd"] <= 0.05
    assert sum(score["pending"] for score in first["modes"].values()) == 49 - first["requests"]

    status, second = cli(tmp_path, "eval", file)
    assert (status, first["requests"] + second["requests"], len(standin.requests)) == (1, 49, 49)
    assert (second["modes"]["both"]["accuracy"], second["modes"]["both"]["failed"]) == (12 / 13, 1)
    assert (second["gain"]["value"], second["gain"]["questions"]) == (1, 12)

    _, again = cli(tmp_path, "eval", file, "--predictions", second["files"][-1])
    assert again["modes"] == second["modes"]
    workspace = Workspace.open(tmp_path / "workspace")
    assert (list(workspace.records()), "models" in workspace.manifest()) == ([], False)


@pytest.mark.slow
async def test_the_workspace_is_scored_on_its_test_split_from_the_proxy(tmp_path, standin, prefect_server):
    async with open_job(tmp_path / "workspace", record=make_record("held")) as job:
        measured = await measure(job, lambda: nullcontext(make_clip(tmp_path / "gone.mp4", seconds=8)))
    (tmp_path / "gone.mp4").unlink()
    items = [make_item("held", n) for n in range(4)] + [make_item("held", 9, format="open")]
    live = make_item("held", 5, format="open", answer="3", query_s=3)
    add_video(job.workspace, "held", items, [live], split="test", measurements=measured)
    add_video(job.workspace, "trained", [make_item("trained")])

    status, report = cli(tmp_path, "eval", "--mode", "both", "--set", "spend.tier=batch")
    assert (status, report["questions"], report["modes"]["both"]["right"]) == (0, 5, 2)
    status, report = cli(tmp_path, "eval", "--mode", "both", "--open")
    assert (status, report["questions"], report["modes"]["both"]["wrong"], report["requests"]) == (0, 6, 4, 2)


@pytest.mark.slow
def test_audit_asks_the_judge_only_when_it_is_named(tmp_path, standin, prefect_server):
    rows = [*numbered(3), *numbered(1, question="Other?", options=["Cannot determine", "Red"])]
    assert cli(tmp_path, "audit", write_set(tmp_path, rows))[1]["blind"] is None
    status, report = cli(tmp_path, "audit", tmp_path / "bench/set.json", "--judge", "gemini")
    assert (status, report["blind"]) == (0, 0.25)
    assert {(call.model, len(call.media)) for call in standin.requests} == {(report["judge"], 0)}
    assert "lite" in report["judge"]


def test_a_family_counts_as_right_only_if_all_of_its_questions_are(tmp_path):
    rows = [
        row | {"id": n, "family": family}
        for n, (row, family) in enumerate(zip(numbered(5), "aabbc", strict=True))
    ]
    given = tmp_path / "given.jsonl"
    given.write_text("".join(json.dumps({"id": n, "prediction": x}) + "\n" for n, x in enumerate("AAABA")))
    _, report = cli(tmp_path, "eval", write_set(tmp_path, rows), "--predictions", given)
    both = report["modes"]["both"]
    assert (report["families"], both["accuracy"], both["whole_families"]["value"]) == (2, 0.8, 0.5)


@pytest.mark.slow
def test_a_wrong_model_name_stops_at_once(tmp_path, standin, prefect_server):
    prices = ["--set", "models.see.input_usd=1", "--set", "models.see.output_usd=1"]
    status, error = cli(
        tmp_path, "eval", write_set(tmp_path, numbered(2)), "--mode", "both", "--model", "gemini-0", *prices
    )
    assert (status, "gemini-0" in error) == (2, True)


@pytest.mark.slow
def test_several_models_are_asked_and_each_hears(tmp_path, standin, prefect_server):
    file, served = write_set(tmp_path, numbered(2)), f"tuned,backend=openai,base_url={standin.url}/v1"
    models = ["--model", "gemini-3.1-pro-preview", "--model", served, "--mode", "both,visual"]
    status, report = cli(tmp_path, "eval", file, *models)
    assert (status, list(report["models"])) == (0, ["gemini-3.1-pro-preview", "tuned"])
    answers = [call for call in standin.requests if (call.model, call.title) == ("tuned", "EvalReply")]
    assert sorted(any(m.has_audio for m in call.media) for call in answers) == [False, False, True, True]

    stored = [word for path in report["files"][-2:] for word in ("--predictions", path)]
    again = cli(tmp_path, "eval", file, *stored)[1]
    assert [m["modes"] for m in again["models"].values()] == [m["modes"] for m in report["models"].values()]
    status, error = cli(tmp_path, "eval", file, "--model", f"{served},inputs=frames")
    assert (status, "--mode visual,blind" in error) == (2, True)
