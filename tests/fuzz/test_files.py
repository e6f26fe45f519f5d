"""A damaged file is read in part or refused with a cause. It never crashes a reader."""

import json
import math
from contextlib import nullcontext, suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.corpus.importers import import_annotations
from cluereel.corpus.scoring.audit import audit
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.errors import UsageError
from cluereel.schemas.timeline import Labels
from cluereel.schemas.times import clock, parse_time
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.lists import read_list
from cluereel.text.choices import read_choice
from tests.fuzz.damage import damaged, mistyped

TRIALS = 150
quick = settings(max_examples=300, derandomize=True, deadline=None)
_ASKED = {"question": "Which?", "answer": "tea"}
_STEP = {"step_description": "boil", "start_time": 1, "end_time": 4}
_TIMED = {"start_time": "00:01", "end_time": "00:04"}
LABELS = {
    "coin": {
        "database": {"v": {"class": "Tea", "duration": 9, "annotation": [{"segment": [1, 4], "label": "a"}]}}
    },
    "ego4d-goalstep": {
        "videos": [{"video_uid": "v", "end_time": 9, "segments": [_STEP | {"segments": [_STEP]}]}]
    },
    "ego4d-narrations": {
        "videos": {"v": {"narrations": [{"time": 2, "text": "#C C", "_annotation_uid": "u"}]}}
    },
    "activitynet": {"v": {"duration": 9, "timestamps": [[1, 4]], "sentences": ["A man waves."]}},
    "openeqa": [_ASKED | {"episode_history": "v"}],
    "qaego4d": [
        {
            "video_id": "v",
            "duration": 9,
            "conversations": [_ASKED | {"choices": ["tea", "jam"], "temporal_windows": [[1, 4]]}],
        }
    ],
    "star": [
        _ASKED
        | {
            "question_id": "Sequence_1",
            "video_id": "v",
            "start": 1,
            "end": 4,
            "choices": [{"choice": "tea"}, {"choice": "jam"}],
        }
    ],
    "perception-test": {
        "v": {
            "metadata": {"frame_rate": 30, "num_frames": 600},
            "action_localisation": [{"label": "Clapping", "timestamps": [1e6, 4e6]}],
            "mc_question": [{"question": "Which?", "options": ["x", "y"], "answer_id": 1}],
        }
    },
    "omnivideo": {
        "id": "v",
        "duration": 9,
        "main_entities": [{"entity": "Chef", "description": "In whites.", "label": "people"}],
        "segments": [
            _TIMED
            | {
                "transcription": [_TIMED | {"text": "Hi", "speaker": "Chef"}],
                "visual": [_TIMED | {"text": "A pot."}],
            }
        ],
    },
    "csv": 'video,start,end,text\nv,0:01,0:04.5,"boil, then stir"\nv,5,8,pour\n',
    "srt": "1\n00:00:01,000 --> 00:00:03,500\n<i>Hello</i>\n\n2\n00:00:04,000 --> 00:00:06,000\nAgain\n",
    "vtt": "WEBVTT\n\nNOTE a\n\n00:01.000 --> 00:03.500 align:left\n<v Ann>Hello\n",
    "thumos14": "video_1 1.5 4\nvideo_2 3 9\n",
}
SETS = {
    "ours.json": [
        _ASKED | {"id": "a", "task": "t", "options": ["tea", "jam"], "answer_index": 0, "query_s": 4}
    ],
    "lettered.json": [{"Question": "Which?", "Choice": ["A. tea", "B. jam"], "Answer": "B", "video_id": "v"}],
    "nested.json": [
        {
            "video_path": "v.mp4",
            "questions": [
                {"question": "Which?", "time_stamp": "00:04", "answer": "A", "options": ["A. tea", "B. jam"]}
            ],
        }
    ],
    "probes.json": [
        {
            "id": 1,
            "task": "REC",
            "video": "v.mp4",
            "activity": "a",
            "test_info": [{"realtime": 4, "count": 1}],
        }
    ],
    "table.csv": 'id,question,A,B,answer\nq1,"Which, then?",tea,jam,B\nq2,Who?,Ann,Bo,Ann\n',
}


def versions(sound, path):
    """Writes the sound content to `path`, and then one damaged version after another."""
    draws = Random(path.name)
    for trial in range(TRIALS):
        if isinstance(sound, str):
            path.write_text(mistyped(sound, draws) if trial else sound, encoding="utf-8")
        else:
            path.write_text(json.dumps(damaged(sound, draws) if trial else sound))
        yield suppress(UsageError) if trial else nullcontext()


@pytest.mark.parametrize("format", LABELS)
def test_importers(tmp_path, format):
    path, workspace = tmp_path / f"labels.{format}", Workspace.open(tmp_path / "workspace", create=True)
    for refusal_allowed in versions(LABELS[format], path):
        with refusal_allowed:
            for video_id in import_annotations(workspace.location, format, path).videos:
                labels = workspace.read(f"videos/{video_id}/labels.json", Labels)
                events = labels.timeline().events if labels else workspace.script(video_id).events().values()
                assert all(0 <= event.start_s <= event.end_s < math.inf for event in events)


@pytest.mark.parametrize("name", SETS)
def test_question_sets(tmp_path, name):
    for refusal_allowed in versions(SETS[name], tmp_path / name):
        with refusal_allowed:
            found = read_question_set(tmp_path / name)
            for question in found.questions:
                assert not question.options or 0 <= question.answer_index < len(question.options)
            if any(question.options for question in found.questions):
                assert 0 <= audit(found).longest_option <= 1


def test_lists(tmp_path):
    for refusal_allowed in versions('url,tags\na.mp4,"x,y"\nb.mp4,z\n', tmp_path / "list.csv"):
        with refusal_allowed:
            assert all(row.value or row.fault for row in read_list(tmp_path / "list.csv"))


@quick
@given(st.text("0123456789:., hms-e٣", max_size=14))
def test_a_time_is_finite_or_refused(text):
    with suppress(ValueError):
        assert 0 <= parse_time(text) < math.inf


@quick
@given(st.floats(0, 4 * 3600))
def test_a_shown_time_reads_back(seconds):
    assert parse_time(clock(seconds, 2)) == pytest.approx(seconds, abs=0.006)


@quick
@given(
    st.lists(
        st.sampled_from(["A", "E", "z", "(", ")", ".", " ", "answer is ", "not ", "or ", "tea", "\n", "**"])
    )
)
def test_a_reply_chooses_an_option_that_exists_or_none(pieces):
    assert read_choice("".join(pieces), ["tea", "jam"]) in (None, 0, 1)
