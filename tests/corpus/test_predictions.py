import json

import pytest

from cluereel.corpus.scoring.predictions import read_predictions
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.errors import UsageError
from tests.shared import shared

ASKED = {"question": "What is poured?", "options": ["Milk", "Tea"], "answer": "B"}


def outcomes(questions, predictions):
    return [p.outcome for p in read_predictions(predictions, read_question_set(questions).questions, [])]


def saved(path, content, **how):
    path.write_text(content if isinstance(content, str) else json.dumps(content, **how))
    return path


@pytest.mark.parametrize(
    ("questions", "predictions", "count"),
    [
        ("choice_replies/set.jsonl", "choice_replies/pred.jsonl", 6),
        ("yes_no_replies/set.jsonl", "yes_no_replies/pred.jsonl", 7),
        ("numbered_columns/set.csv", "numbered_columns/pred.csv", 2),
        ("spilled_option/set.json", "spilled_option/pred.jsonl", 1),
        ("nested_predictions/set.json", "nested_predictions/ovo_style.json", 1),
        ("nested_predictions/set.json", "nested_predictions/mme_style.json", 1),
    ],
)
def test_reported_cases(questions, predictions, count):
    assert outcomes(shared(f"cases/{questions}"), shared(f"cases/{predictions}")) == ["right"] * count


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "results",
    [
        {"1": "B"},
        {"1": {"prediction": "B", "answer": "A"}},
        {"model": "m", "accuracy": 1, "results": [{"id": 1, "model_output": ["B"]}]},
        {"backward": [], "realtime": [{"id": 1, "response": "B", "ground_truth": "A"}], "forward": []},
        [{"video_id": "001", "questions": [ASKED | {"question_id": "1", "answer": "A", "response": "B"}]}],
        {"doc_id": 0, "doc": ASKED | {"id": 1, "answer": "A"}, "target": "A", "filtered_resps": ["B"]},
        {"v": {"video_id": "v", "task0": ASKED | {"answer": "A", "response": "B"}}},
    ],
    ids=["by id", "objects by id", "wrapped", "OVO-Bench", "Video-MME", "lmms-eval", "WorldSense"],
)
def test_nested_result_files(tmp_path, results, indent):
    questions = saved(tmp_path / "set.json", [ASKED | {"id": 1}])
    assert outcomes(questions, saved(tmp_path / "results.json", results, indent=indent)) == ["right"]


def test_ovo_bench_results_with_their_probes(tmp_path):
    path = shared("annotations/ovo_bench/ovo_bench_new.json")
    results = {"backward": [], "forward": []}
    for row in json.loads(path.read_text()):
        for probe in row.get("test_info", []):
            probe["response"] = str(probe["count"]) if "count" in probe else ["No", "Yes"][probe["type"]]
        results["backward" if "gt" in row else "forward"].append(
            {"id": row["id"], "response": "ABCDE"[row["gt"]]} if "gt" in row else row
        )
    assert outcomes(path, saved(tmp_path / "results.json", results, indent=4)) == ["right"] * 68


@pytest.mark.parametrize(("name", "count"), [("real", 31), ("omni", 18), ("sqa", 20)])
def test_streamingbench_keeps_replies_under_the_name_of_the_model(tmp_path, name, count):
    path = shared(f"annotations/streamingbench/questions_{name}.json")
    results = json.loads(
        path.read_text(),
        object_hook=lambda row: row | {"Tuned-7B": row["answer"]} if "answer" in row else row,
    )
    assert outcomes(path, saved(tmp_path / "results.json", results)) == ["right"] * count


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("results.json", {"11_0": {"prediction": 1, "answer": 1}, "12_0": {"prediction": 1, "answer": 0}}),
        ("results.json", {"11_0": 1, "12_0": 1}),
        ("results.csv", "video,qid,prediction\n12,0,B\n11,0,B\n"),
        ("results.csv", "video,question,prediction\n12.mp4,how many,B\n11.mp4,how many,B\n"),
    ],
)
def test_replies_to_a_set_that_numbers_its_options(tmp_path, name, results):
    table = "video,question,answer,qid,a0,a1\n11,how many,1,0,1,2\n12,how many,0,0,a few,many\n"
    assert outcomes(saved(tmp_path / "val.csv", table), saved(tmp_path / name, results)) == ["right", "wrong"]


def test_an_id_that_the_set_repeats_never_marks_the_wrong_question(tmp_path):
    questions = saved(tmp_path / "set.json", [ASKED | {"id": 1, "video": v, "answer": v} for v in "AB"])

    def marked(*rows):
        return outcomes(questions, saved(tmp_path / "results.json", rows))

    assert marked({"id": 1, "video": "B", "response": "B"}) == ["failed", "right"]
    assert marked({"id": 1, "response": "A"}, {"id": 1, "response": "B"}) == ["right", "right"]
    assert marked({"id": "1#2", "response": "B"}, {"id": 1, "response": "A"}) == ["right", "right"]
    with pytest.raises(UsageError, match="fits 2 questions"):
        marked({"id": 1, "response": "B"})


@pytest.mark.parametrize(
    "results", [[{"video_id": "v", "questions": [ASKED]}], [{"id": 1, "a0": "x", "answer": "B"}]]
)
def test_a_set_is_not_taken_for_its_own_predictions(tmp_path, results):
    with pytest.raises(UsageError, match="has no predictions"):
        outcomes(saved(tmp_path / "set.json", [ASKED | {"id": 1}]), saved(tmp_path / "results.json", results))


def test_ids_and_wordings_as_spreadsheets_save_them(tmp_path):
    table = "Video, QID, Question, Answer, A0, A1\n11.0,0.0,who is it,1,x,y\n12,0,why so,0,x,y\n"
    results = "video,qid,question,prediction\n11,0.0,,B\n,,why\u00a0so,A\n"
    assert (
        outcomes(saved(tmp_path / "val.csv", table), saved(tmp_path / "results.csv", results))
        == ["right"] * 2
    )
