"""From the command line to each benchmark's layout."""

import csv
import json
import re

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.settings.stream import RECIPE_NAMES
from cluereel.schemas.times import parse_time
from cluereel.store.workspace import Workspace
from tests.shared import shared


def cluereel(folder, *words, status=0):
    result = CliRunner().invoke(
        main, [*map(str, words), "-w", str(folder / "workspace")], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def exported(folder, format):
    """The folder of the training split."""
    options = ("--set", "split.test_share=0", "--set", "split.redraw=true")
    cluereel(folder, "export", "--format", format, "--out", folder / format, *options)
    return folder / format / "train"


def load(path):
    return json.loads(path.read_text())


def shapes(value):
    """Every form that a record takes: its fields and their types. Times may be whole or not in any layout."""
    if isinstance(value, list):
        return {("list", shape) for entry in value for shape in shapes(entry)}
    if isinstance(value, dict):
        return {frozenset((key, shape) for key, entry in value.items() for shape in shapes(entry))}
    return {"number" if type(value) in (int, float) else type(value).__name__}


def assert_shaped_like(records, excerpt):
    assert records and shapes(records) <= shapes(load(shared(f"annotations/{excerpt}")))


@pytest.mark.slow
def test_each_recipe_from_a_real_video_to_its_layout(tmp_path, standin, prefect_server):
    video = shared("videos/sintel_trailer_720p.mp4")
    cluereel(tmp_path, "stream", video, "--recipe", "streamingbench", "--set", "stream.per_video=18")
    frames = [call.media[0] for call in standin.requests if call.title == "FrameCaptionsReply"]
    assert sorted(round(clip.duration_s) for clip in frames)[1:] == [20, 20]
    assert not any(clip.has_audio for clip in frames)
    for recipe in RECIPE_NAMES[1:]:
        summary = json.loads(cluereel(tmp_path, "stream", "--recipe", recipe, "--json").stdout)
        assert summary["recipes"][recipe]["accepted"]

    exported(tmp_path, "jsonl")
    rows = [json.loads(line) for line in (tmp_path / "jsonl" / "streaming.jsonl").read_text().splitlines()]
    assert {row["recipe"] for row in rows} == set(RECIPE_NAMES)
    assert all(
        proof["end_s"] <= row.get("response_s", row["query_s"]) for row in rows for proof in row["evidence"]
    )
    asked = {row["question"]: row for row in rows}

    folder = exported(tmp_path, "streamingbench")
    for name in ("real", "omni", "sqa", "proactive"):
        assert_shaped_like(load(folder / f"questions_{name}.json"), f"streamingbench/questions_{name}.json")
    for record in load(folder / "questions_real.json"):
        (question,) = record["questions"]
        ours = asked[question["question"]]
        assert f"{question['answer']}. {ours['answer']}" in question["options"]
        assert 0 <= parse_time(question["time_stamp"]) - ours["query_s"] < 1
        assert re.fullmatch(r"\[0:\d\d:\d\d - 0:\d\d:\d\d\]", record["time"])
        assert (folder / record["video_path"]).read_bytes() == video.read_bytes()

    records = load(exported(tmp_path, "ovo-bench") / "ovo_bench_new.json")
    assert_shaped_like(records, "ovo_bench/ovo_bench_new.json")
    clue = next(record for record in records if record["task"] == "CRR")
    assert {(probe["realtime"] >= clue["clue_time"], probe["type"]) for probe in clue["test_info"]} == {
        (0, 0),
        (1, 1),
    }

    records = load(exported(tmp_path, "rtv-bench") / "QA.json")
    assert_shaped_like(records, "rtv_bench/QA.json")
    assert all(re.fullmatch(r"q-group-\w{9}-[012]-option\d", record["questionID"]) for record in records)
    assert all(re.fullmatch(r"(Object|Action|Event)-[A-Z]{2}", record["type"]) for record in records)
    assert len({record["questionID"] for record in records}) == len(records)

    folder = exported(tmp_path, "streambench")
    (record,) = load(folder / "streaming_bench_v0.3.json")
    assert (folder / record["info"]["class_1"] / record["info"]["video_path"]).exists()
    assert {point["class"] for point in record["breakpoint"]} == {"OS", "LM", "SM", "CI", "KG", "SF"}

    folder = exported(tmp_path, "svbench")
    (meta,) = csv.DictReader((folder / "Meta/Meta_EN/meta_train.csv").read_text().splitlines())
    chains, links, paths, streams = (
        load(folder / kind / f"{meta['Video_Name']}.json")
        for kind in ("Dialogue/Dialogue_EN", "Con/Con_EN", "Path", "Streaming/Streaming_EN")
    )
    assert len(links) == len(chains) - 1 and links[0]["relationship"]["relationship"]
    for path, stream in zip(paths["Paths"], streams, strict=True):
        assert stream["questions"] == [chains[c]["chain"]["questions"][q] for c, q in path]

    folder = exported(tmp_path, "videollm-online")
    written = {row["answer"] for row in rows if row["recipe"] == "videollm-online"}
    turns = [turn for record in load(folder / "dialogues.json") for turn in record["conversation"]]
    assert turns and {turn["content"] for turn in turns if turn["role"] == "assistant"} <= written

    for recipe, file in [("streamingbench", "."), ("ovo-bench", "."), ("svbench", "Dialogue/Dialogue_EN")]:
        assert not read_question_set(tmp_path / recipe / "train" / file).unreadable_rows


def test_labels_need_no_key_and_no_server(tmp_path):
    cluereel(tmp_path, "import", "coin", shared("annotations/coin/COIN.json"), "--split", "train")
    cluereel(tmp_path, "import", "thumos14", shared("annotations/thumos14"), "--split", "train")
    output = cluereel(tmp_path, "stream").output
    assert "step_recognition" in output and "bare class labels" in output
    assert "models" not in Workspace.open(tmp_path / "workspace").manifest()
    assert "Nothing to do" in cluereel(tmp_path, "resume").output

    records = load(exported(tmp_path, "ovo-bench") / "ovo_bench_new.json")
    assert_shaped_like(records, "ovo_bench/ovo_bench_new.json")
    for record in (record for record in records if record["task"] == "REC"):
        assert record["start_times"]
        for probe in record["test_info"]:
            assert probe["count"] == sum(end_s <= probe["realtime"] for end_s in record["end_times"])
    # OVO-Bench has this very video.
    ours = next(r for r in records if r["task"] == "SSR" and "xZecGPPhbHE" in r["video"])
    theirs = next(r for r in load(shared("annotations/ovo_bench/ovo_bench_new.json")) if r["id"] == 1516)
    assert all(ours[name] == theirs[name] for name in ("tutorial", "all_steps", "start_time", "end_time"))

    assert (
        "cluereel stream --recipe svbench"
        in cluereel(tmp_path, "export", "--format", "svbench", "--out", tmp_path / "none", status=2).output
    )
    assert "GEMINI_API_KEY" in cluereel(tmp_path, "stream", "--recipe", "SVBench", status=2).output


def test_a_recipe_that_refuses_every_video_is_an_error(tmp_path):
    cluereel(tmp_path, "import", "thumos14", shared("annotations/thumos14/GolfSwing_val.txt"))
    assert "too thin" in cluereel(tmp_path, "stream", "--recipe", "videollm-online", status=2).output


def test_narration_is_exported_as_told_and_for_a_listener(tmp_path):
    told = [{"time": 0, "text": "#C C opens the door", "_annotation_uid": "u"}, {"time": "soon"}]
    (tmp_path / "told.json").write_text(json.dumps({"videos": {"v": {"narrations": told}}}))
    assert (
        "video v > narration 2"
        in cluereel(tmp_path, "import", "ego4d-narrations", tmp_path / "told.json", status=1).output
    )
    cluereel(tmp_path, "stream", "--recipe", "videollm-online")
    folder = exported(tmp_path, "videollm-online")
    assert load(folder / "narration.json") == {"v": {"u": [{"time": 0, "text": "C opens the door"}]}}
    assert load(folder / "narration_for_listener.json")["v"]["u"][0]["text"] == "You open the door"
    prompt, line = load(folder / "narration_dialogues.json")[0]["conversation"]
    assert (
        prompt["role"] == "user"
        and 0 < prompt["time"] <= line["time"]
        and line["content"] == "You open the door"
    )
