"""Predictions made elsewhere, which need no model and no Prefect."""

import json
import re

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.corpus.scoring.predictions import mark
from cluereel.schemas.evaluation import Question

TASKS = ["fine_grained_perception", "causal_reasoning"]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def questions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    common = {"options": ["red", "green", "blue", "grey"], "answer": "C", "start_time": 30}
    rows = [
        {
            "question_id": f"n{n}",
            "question": f"Question {n}?",
            "task": TASKS[n % 2],
            "end_time": 150 + n // 6,
            **common,
        }
        for n in range(10)
    ]
    write(tmp_path / "set.jsonl", rows)
    return rows


def evaluated(*arguments):
    result = CliRunner().invoke(main, ["eval", "set.jsonl", *arguments, "--json"])
    return json.loads(result.stdout) if result.exit_code == 0 else (result.exit_code, result.stderr)


def answers(mode, right):
    return [{"id": f"n{n}", "mode": mode, "prediction": "C" if n in right else "A"} for n in range(10)]


def test_unclear_and_missing_answers_stay_in_the_denominator(questions, tmp_path):
    replies = ["C", "A man is cooking, so the answer is C", "blue", "Cannot determine", "A", ""]
    rows = [{"id": f"n{n}", "prediction": reply} for n, reply in enumerate(replies)]
    report = evaluated("--predictions", write(tmp_path / "tuned.jsonl", rows))
    both = report["modes"]["both"]
    assert [both[name] for name in ("accuracy", "right", "wrong", "unclear", "failed")] == [0.3, 3, 1, 2, 4]
    assert {name: group["modes"]["both"]["right"] for name, group in report["by_level"].items()} == {
        "alignment": 2,
        "reasoning": 1,
    }
    assert {name: group["questions"] for name, group in report["by_duration"].items()} == {
        "1 to 2 min": 6,
        "2 to 5 min": 4,
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["set.jsonl", "tuned.jsonl"]


def test_gain_is_over_the_better_single_mode_and_the_lead_is_paired(questions, tmp_path):
    ours = answers("both", range(9)) + answers("audio", range(2)) + answers("visual", range(5))
    theirs = write(tmp_path / "base.jsonl", answers("both", [0, 1, 9]))
    report = evaluated("--predictions", write(tmp_path / "tuned.jsonl", ours), "--compare", theirs)
    assert report["gain"]["value"] == pytest.approx(0.4)
    assert (report["compared_with"], list(report["difference"])) == ("base", ["both"])
    assert report["difference"]["both"] == pytest.approx({"value": 0.6, "low": 0.1, "high": 0.9}, abs=0.001)


def test_missing_answers_make_no_lead_no_gain_and_no_zero(questions, tmp_path):
    whole = answers("both", range(10))
    causal_unasked = [row for mode in ("audio", "visual") for row in answers(mode, range(10))[::2]]
    files = write(tmp_path / "a.jsonl", whole + causal_unasked), write(tmp_path / "b.jsonl", whole[:8])
    report = evaluated("--predictions", files[0], "--compare", files[1], "--out", "report")
    lead = report["models"]["b"]["lead"]["both"]
    assert (lead["value"], lead["questions"], report["difference"]["both"]["value"]) == (0, 8, 0)
    assert (report["gain"]["value"], report["by_task"]["causal_reasoning"]["gain"]) == (0, None)
    assert report["failures"] == {"a: no prediction": 10, "b: no prediction": 2}
    page = (tmp_path / "report/set-jsonl.a.report.html").read_text(encoding="utf-8")
    card = page.partition("<h3>causal reasoning")[2].partition("</section>")[0]
    assert (card.count("No answer"), "4 of 5 answered" in card) == (2, True)
    assert ">0.0%" not in card and "Gain" not in card


def test_any_number_of_models_stand_in_one_table(questions, tmp_path):
    (tmp_path / "old").mkdir()
    given = []
    for name, right in (("tuned", 8), ("base", 4), ("old/base", 2), ("set-jsonl.big.predictions", 10)):
        rows = answers("both", range(right)) + answers("audio", [0])
        given += ["--compare" if given else "--predictions", write(tmp_path / f"{name}.jsonl", rows)]
    report = evaluated(*given)
    assert list(report["models"]) == ["tuned", f"{tmp_path.name}/base", "old/base", "big"]
    assert [m["modes"]["both"]["right"] for m in report["by_level"]["reasoning"]["models"].values()] == [
        4,
        2,
        1,
        5,
    ]
    assert [m["lead"].get("both", {}).get("value") for m in report["models"].values()] == [
        None,
        0.4,
        0.6,
        -0.2,
    ]
    shown = CliRunner().invoke(main, ["eval", "set.jsonl", *given]).stdout
    row = next(line for line in shown.splitlines() if "causal_reasoning" in line)
    assert re.findall(r"\d+\.\d", row) == ["80.0", "40.0", "20.0", "100.0"] and "audio only" in shown


def test_an_empty_reply_never_falls_back_on_the_key_beside_it(questions, tmp_path):
    results = [row | {"model_answer": "C" if n == 0 else ""} for n, row in enumerate(questions)]
    assert evaluated("--predictions", write(tmp_path / "p.jsonl", results))["modes"]["both"]["right"] == 1
    assert "has no predictions" in evaluated("--predictions", "set.jsonl")[1]


def test_a_table_is_matched_by_wording_where_it_has_no_ids(questions, tmp_path):
    (tmp_path / "p.csv").write_text("Question;Response\nQuestion 3?;(c)\nQuestion 99?;A\n")
    report = evaluated("--predictions", "p.csv")
    assert (report["modes"]["both"]["right"], report["notes"]) == (
        1,
        ["1 rows of p.csv name no question that is scored."],
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "other", "prediction": "A"}], "Its ids look like 'n0'"),
        ([{"id": "n0", "prediction": 2}], "may count from 0 or from 1"),
        ([{"id": "n0", "prediction": "A"}, {"id": "n0", "prediction": "C"}], "line 2: a second, different"),
        ([{"id": "n0", "prediction": "A", "mode": "smell"}], "the mode 'smell'"),
    ],
)
def test_doubtful_predictions_are_refused(questions, tmp_path, rows, message):
    status, error = evaluated("--predictions", write(tmp_path / "p.jsonl", rows))
    assert status == 2
    assert message in error


def test_the_page_shows_hostile_names_as_text(questions, tmp_path):
    write(tmp_path / "set.jsonl", [row | {"task": "<script>alert(1)</script>"} for row in questions])
    report = evaluated(
        "--predictions", write(tmp_path / "p.jsonl", answers("both", range(4))), "--out", "report"
    )
    page = (tmp_path / "report/set-jsonl.p.report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert 'style="width: 40.0%"' in page
    assert len(report["files"]) == 2


@pytest.mark.parametrize(
    ("reference", "reply", "outcome"),
    [
        ("3", "Three times.", "right"),
        ("3", "13", "wrong"),
        ("3", "2 or 3", "unclear"),
        ("No", "No, not yet.", "right"),
        ("No", "No idea", "unclear"),
        ("Yes", "no", "wrong"),
        ("A red kite.", "A kite", "pending"),
        ("A red kite.", "", "unclear"),
    ],
)
def test_open_answers(reference, reply, outcome):
    assert mark(Question("q", "?", reference), reply) == outcome


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("I think it's C.", "right"),
        ("The most likely option is C.", "right"),
        ("C because the sky is clear", "right"),
        ("I'd say B.", "wrong"),
        ("I don't think it's C.", "unclear"),
        ("It is B or C", "unclear"),
        ("It is A man cooking", "unclear"),
    ],
)
def test_a_choice_in_plain_speech(reply, outcome):
    question = Question("q", "?", "blue", options=["red", "green", "blue", "grey"], answer_index=2)
    assert mark(question, reply) == outcome
