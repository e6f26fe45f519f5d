import json
import re

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.store.workspace import Workspace
from tests.factories import make_record
from tests.shared import shared
from tests.stream.support import imported, rows, streamed


def real(relative):
    path = shared(f"annotations/{relative}")
    return path, json.loads(path.read_text()) if path.suffix == ".json" else None


def test_real_coin(tmp_path):
    path, raw = real("coin/COIN.json")
    summary, timelines = imported(tmp_path, "coin", path)
    assert not summary.faults and len(timelines) == 20
    for name, video in raw["database"].items():
        assert rows(timelines[name]) == [(*step["segment"], step["label"]) for step in video["annotation"]]
        assert (timelines[name].goal, timelines[name].duration_s) == (video["class"], video["duration"])


def test_real_goalstep_keeps_substeps_and_resumptions(tmp_path):
    path, raw = real("ego4d_goalstep/goalstep_valid.json")
    summary, timelines = imported(tmp_path, "ego4d-goalstep", path)
    assert not summary.faults and len(timelines) == 19
    for video in raw["videos"]:
        events = timelines[video["video_uid"]].events
        assert sum(not e.substep for e in events) == len(video["segments"])
        assert sum(e.substep for e in events) == sum(len(step["segments"]) for step in video["segments"])
        assert sum(e.resumed and not e.substep for e in events) == sum(
            s["is_continued"] for s in video["segments"]
        )
        assert max(e.end_s for e in events) <= video["end_time"]


def test_real_activitynet_is_cut_at_the_end_of_the_video(tmp_path):
    path, raw = real("activitynet_captions/val_1.json")
    summary, timelines = imported(tmp_path, "activitynet", path)
    overrunning = [name for name, v in raw.items() if max(end for _, end in v["timestamps"]) > v["duration"]]
    assert overrunning and not summary.faults
    for name, video in raw.items():
        assert {e.text for e in timelines[name].events} == {" ".join(s.split()) for s in video["sentences"]}
        assert timelines[name].events[-1].end_s <= timelines[name].duration_s == video["duration"]


def test_real_thumos_file_by_file_equals_the_folder(tmp_path):
    folder = shared("annotations/thumos14")
    (tmp_path / "whole").mkdir()
    _, whole = imported(tmp_path / "whole", "thumos14", folder)
    for file in [*folder.iterdir(), folder / "GolfSwing_val.txt"]:
        _, one_by_one = imported(tmp_path, "THUMOS14", file)
    assert one_by_one == whole
    assert {e.text for t in whole.values() for e in t.events} == {
        "golf swing",
        "clean and jerk",
        "baseball pitch",
    }
    assert len(whole["video_validation_0000160"].doubtful) >= 3


def test_real_question_sets(tmp_path):
    path, raw = real("qaego4d/test_mc.json")
    summary, timelines = imported(tmp_path, "qaego4d", path)
    assert summary.questions == sum(len(video["conversations"]) for video in raw) and not summary.faults
    first = timelines[raw[0]["video_id"]].questions[0]
    assert (first.answer, first.spans[0].start_s, first.spans[0].end_s) == ("on the table", 4, 6)

    path, raw = real("openeqa/open-eqa-v0.json")
    summary, timelines = imported(tmp_path, "openeqa", path)
    assert summary.questions == len(raw)
    assert not timelines[raw[0]["episode_history"]].questions[0].spans


@pytest.mark.parametrize(
    ("format", "file", "name", "kind"),
    [
        ("srt", "nasa_webb_multistream.en.srt", "nasa_webb_multistream", "speech"),
        ("WebVTT", "bunny_voiceover.descriptions.en.vtt", "bunny_voiceover", "caption"),
    ],
)
def test_real_subtitles_find_their_video(tmp_path, format, file, name, kind):
    summary, timelines = imported(tmp_path, format, shared(f"videos/{file}"), videos=str(shared("videos")))
    assert {event.kind for event in timelines[name].events} == {kind}
    (record,) = Workspace.open(tmp_path / "workspace").records()
    assert record.source.location == str(shared(f"videos/{name}.mp4").resolve()) and not summary.faults


def test_frames_and_microseconds_become_seconds(tmp_path):
    asked = {"video_id": "a", "question": "Where?", "answer": "here"}
    _, timelines = imported(
        tmp_path, "qaego4d", [asked | {"moment_start_frame": 45, "moment_end_frame": 300}]
    )
    assert timelines["a"].questions[0].spans[0].model_dump() == {"start_s": 1.5, "end_s": 10}

    metadata = {"frame_rate": 30, "num_frames": 600}
    actions = [{"label": "Clapping hands", "timestamps": [2_500_000, 21_000_000]}]
    imported(
        tmp_path, "perception-test", {"v": {"metadata": metadata, "action_localisation": actions}}, "a.json"
    )
    questions = [{"question": "Which?", "options": ["x", "y", "z"], "answer_id": 2}]
    _, timelines = imported(
        tmp_path, "perception-test", {"v": {"metadata": metadata, "mc_question": questions}}
    )
    assert rows(timelines["v"]) == [(2.5, 20, "Clapping hands")]
    assert (timelines["v"].questions[0].answer, timelines["v"].questions[0].spans[0].end_s) == ("z", 20)


def test_star_types_come_from_the_id(tmp_path):
    choices = [{"choice_id": n, "choice": text} for n, text in enumerate(["The cup.", "The towel."])]
    record = {"video_id": "X", "start": 1.5, "end": 9, "answer": "The cup.", "choices": choices}
    records = [
        record | {"question_id": f"{kind}_T1_7", "question": kind}
        for kind in ("Sequence", "Prediction", "Odd")
    ]
    summary, timelines = imported(tmp_path, "star", records)
    assert [q.task for q in timelines["X"].questions] == ["action_sequence", "future_prediction"]
    assert "record 3: 'Odd'" in summary.faults[0]


def test_both_narration_layouts(tmp_path):
    told = [(2.0, "#C C opens the door"), (3.0, "#c C lifts #Unsure"), (5.0, "#O A man waves")]
    entries = [{"timestamp_sec": t, "narration_text": text, "annotation_uid": "u"} for t, text in told]
    full = {
        "v": {"narration_pass_1": {"narrations": entries}, "status": "complete"},
        "gone": {"status": "redacted"},
    }
    entries = [{"time": t, "text": text, "_annotation_uid": "u"} for t, text in told]
    imported(tmp_path, "ego4d-narrations", full, "narration.json")
    summary, timelines = imported(tmp_path, "ego4d-narrations", {"videos": {"w": {"narrations": entries}}})
    assert rows(timelines["v"]) == rows(timelines["w"]) == [(2, 2, "C opens the door"), (5, 5, "A man waves")]
    assert not summary.faults and "gone" not in timelines


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = (
        "My labels\n\nVideo;Start time;End time;Label\na.mp4;0:05;1m 2s;Whisk eggs\n;;;\nA.MP4;70,5;80;Fry\n"
    )
    summary, timelines = imported(tmp_path, "csv", text, "labels.csv")
    assert rows(timelines["a.mp4"]) == [(5, 62, "Whisk eggs"), (70.5, 80, "Fry")] and not summary.faults


def test_bad_records_are_named_and_the_rest_kept(tmp_path):
    good = {"segment": [1, 2], "label": "cut the bread"}
    bad = [{"segment": [5, 3], "label": "x"}, {"segment": [1, 2]}, 7, good | {"segment": [1, float("nan")]}]
    video = {"class": "Toast", "duration": 9}
    database = {"a": video | {"annotation": [*bad, good, good | {"label": "\ud800"}]}, "b": video}
    summary, timelines = imported(tmp_path, "coin", {"database": database})
    assert rows(timelines["a"]) == [(1, 2, "cut the bread")]
    assert summary.faults[:2] == [
        "labels.json, video a > annotation 1: it ends at 3 s, before it starts at 5 s",
        "labels.json, video a > annotation 2: the field 'label' is missing",
    ]
    assert len(summary.faults) == 6 and "video b" in summary.faults[-1]


@pytest.mark.parametrize(
    ("format", "content", "cause"),
    [
        ("coin", {"videos": []}, "shape of a coin file"),
        ("star", "[" * 100_000, "nested too deeply"),
        ("activitynet", "{", "line 1 column 2"),
        ("csv", "just,some\nother,table\n", "no header row"),
        ("kinetics", {}, "Choose from coin"),
    ],
    ids=range(5),
)
def test_a_file_of_another_kind_makes_no_workspace(tmp_path, format, content, cause):
    with pytest.raises(UsageError, match=cause):
        imported(tmp_path, format, content, "labels.txt")
    assert not (tmp_path / "workspace").exists()


def test_names_cannot_leave_the_workspace_or_displace_a_video(tmp_path):
    workspace = Workspace.open(tmp_path / "workspace", create=True)
    workspace.save_record(processed := make_record("csv-mine", state="done"))
    text = "video,start,end,text\n../../x,1,2,a b\n.._.._x,1,2,c d\nmine,1,2,e f\n"
    summary, _ = imported(tmp_path, "csv", text, "labels.csv")
    assert len(summary.videos) == 2 and all(re.fullmatch(r"[\w-]+", id) for id in summary.videos)
    assert workspace.record("csv-mine") == processed and "already a processed video" in summary.faults[0]


async def test_only_changed_labels_discard_what_was_made_of_them(tmp_path):
    text = "video,start,end,text\na,5,15,fold the dough\n"
    imported(tmp_path, "csv", text, "labels.csv")
    await streamed(tmp_path, "ovo-bench")
    workspace = Workspace.open(tmp_path / "workspace")
    imported(tmp_path, "csv", text, "labels.csv")
    assert workspace.streaming("csv-a").items
    _, timelines = imported(tmp_path, "csv", text.replace("15", "25"), "labels.csv")
    assert rows(timelines["a"]) == [(5, 25, "fold the dough")] and not workspace.streaming("csv-a").items


def test_omnivideo_scripts_wait_for_resume(tmp_path):
    def timed(start, end, **rest):
        return {"start_time": start, "end_time": end, **rest}

    lines = [
        timed("00:01", "00:01", text="Go.", speaker="Tall Chef"),
        timed("00:03", "00:04", text="No.", speaker="UNKNOWN"),
    ]
    segment = timed(
        "00:00", "00:14", transcription=lines, non_speech=[timed("00:05", "00:06", sound="Sizzling")]
    )
    record = {
        "id": "v1",
        "duration": 14,
        "main_entities": [{"entity": "Tall Chef", "description": "In whites.", "label": "people"}],
        "non_speech": None,
        "video_summary": "Cooking.",
        "segments": [segment | {"visual": [timed("00:00", "00:14", text="The Tall Chef stirs.")]}],
    }
    summary, _ = imported(tmp_path, "omnivideo", f"{json.dumps(record)}\n{{broken\n", "script.jsonl")
    workspace = Workspace.open(tmp_path / "workspace")
    script = workspace.script("omnivideo-v1")
    assert [(e.id, e.end_s, e.speaker, e.speaker_id) for e in script.lines] == [
        ("L1", 2, "Tall Chef", "E1"),
        ("L2", 4, "Unknown", None),
    ]
    assert (script.shots[0].entity_ids, script.sounds[0].text) == (["E1"], "Sizzling")
    assert workspace.record("omnivideo-v1").state == "pending" and "line 2" in summary.faults[0]
