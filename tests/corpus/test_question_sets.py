import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.schemas.errors import UsageError
from tests.shared import shared

BARE = ["a bell", "a dog", "rain"]
LETTERED = ["A. a bell", "B. a dog", "C. rain"]
ASKED = {"question": "What is heard?"}


def read(tmp_path, content, name="set.json"):
    (tmp_path / name).write_text(
        content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
    )
    return read_question_set(tmp_path / name)


@pytest.mark.parametrize(
    ("file", "multiple_choice", "others"),
    [
        ("daily_omni/qa.json", 23, 0),
        ("streamingbench/questions_real.json", 31, 0),
        ("streamingbench/questions_real_stream.json", 20, 0),
        ("streamingbench/questions_omni.json", 18, 0),
        ("streamingbench/questions_sqa.json", 20, 0),
        ("streamingbench/questions_proactive.json", 0, 40),
        ("ovo_bench/ovo_bench_new.json", 22, 46),
        ("rtv_bench/QA.json", 41, 0),
        ("qaego4d/test_mc.json", 93, 0),
    ],
)
def test_real_excerpts_are_read_whole(file, multiple_choice, others):
    found = read_question_set(shared(f"annotations/{file}"))
    closed = [question for question in found.questions if question.options]
    assert (len(closed), len(found.questions) - len(closed), found.notes) == (multiple_choice, others, [])
    assert not any(question.options[0].startswith("A. ") for question in closed)
    assert all(question.video for question in found.questions)
    if "bench" in file:
        assert all(question.until_s is not None or question.unplayable for question in found.questions)


def test_a_malformed_time_keeps_its_question_but_shows_no_video():
    questions = read_question_set(shared("annotations/streamingbench/questions_real.json")).questions
    assert ["00:12450" in question.unplayable for question in questions if question.unplayable] == [True]


def test_ovo_bench_goes_by_index_not_by_text():
    path = shared("annotations/ovo_bench/ovo_bench_new.json")
    keys = {str(row["id"]): row["gt"] for row in json.loads(path.read_text()) if "gt" in row}
    assert {q.id: q.answer_index for q in read_question_set(path).questions if q.options} == keys


def test_sequential_questions_carry_the_earlier_turns():
    questions = read_question_set(shared("annotations/streamingbench/questions_sqa.json")).questions
    assert [len(question.history) for question in questions[:6]] == [0, 1, 2, 3, 4, 0]
    assert questions[1].history == [{"question": questions[0].question, "answer": questions[0].answer}]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param(
            {
                "id": "v",
                "question_id": "v_0",
                "video_path": "v.mp4",
                "Q": "What is heard?",
                "Options": BARE,
                "A": "B",
            },
            {"id": "v_0", "video": "v.mp4", "until_s": None},
            id="OmniVideo-100K",
        ),
        pytest.param(
            ASKED
            | {
                "question_id": "v_0",
                "options": BARE,
                "answer": "B",
                "start_time": 30,
                "end_time": 150,
                "layer": "Reasoning",
            },
            {"clip": "v_0", "duration_s": 120, "level": "reasoning"},
            id="OmniVideo-Test",
        ),
        pytest.param(
            {
                "video": "v",
                "duration": "04:23",
                "questions": [
                    ASKED
                    | {
                        "options": LETTERED,
                        "answer": "A hound.",
                        "correct_option": "B",
                        "question_type": "counting",
                    }
                ],
            },
            {"video": "v", "duration_s": 263, "task": "counting"},
            id="OmniVideoBench",
        ),
        pytest.param(
            ASKED
            | {
                "qid": "v_1",
                "video_name": "v",
                "options": BARE,
                "correct_answer": "a dog",
                "segment_timestamp": [60.5, 90],
            },
            {"clip": "v_1", "video": "v", "start_s": 60.5, "until_s": 90},
            id="JointAVBench",
        ),
        pytest.param(
            ASKED
            | {
                "id": 0,
                "options": LETTERED,
                "answer": "B",
                "original_video": "v.mp4",
                "split_point": 227,
                "forecasting_pattern": "Routine",
            },
            {"id": "0", "video": "v.mp4", "until_s": 227, "task": "Routine"},
            id="FutureOmni",
        ),
        pytest.param(
            ASKED
            | {"videoID": "v", "video_id": "001", "duration": "short", "options": LETTERED, "answer": "B"},
            {"video": "v", "duration_s": None},
            id="Video-MME",
        ),
        pytest.param(
            ASKED | {"video_id": "v", "options": BARE, "answer_index": 1, "query_s": 4, "response_s": 9},
            {"video": "v", "until_s": 9},
            id="streaming.jsonl",
        ),
    ],
)
def test_layouts_without_an_excerpt_as_json_and_parquet(tmp_path, record, expected):
    pq.write_table(pa.Table.from_pylist([record]), tmp_path / "set.parquet")
    (question,) = read(tmp_path, [record]).questions
    assert (question.question, question.options, question.answer_index) == ("What is heard?", BARE, 1)
    assert {name: getattr(question, name) for name in expected} == expected
    assert read_question_set(tmp_path / "set.parquet").questions == [question]
    assert read(tmp_path, record, "set.jsonl").questions == [question]


def test_open_streaming_layouts(tmp_path):
    turns = {"questions": ["Who?", "Why?"], "answers": ["Ann", "Rain"]}
    point = {"time": 7, "question": "Who?", "answer": "Ann", "class": "SF"}
    layouts = {
        "streambench": (
            {"info": {"video_path": "v.mp4", "class_1": "Ego"}, "breakpoint": [point]},
            "Ego/v.mp4",
            [7],
        ),
        "dialogue": (
            {"chain": turns, "qac_timestamps_start": 0, "qac_timestamps_end": 9},
            "dialogue",
            [9, 9],
        ),
        "streaming": (turns | {"timestamps": [[0, 4], [4, 9]]}, "streaming", [4, 9]),
    }
    for name, (record, video, ends) in layouts.items():
        questions = read(tmp_path, [record], f"{name}.json").questions
        assert [(question.video, question.until_s) for question in questions] == [
            (video, end) for end in ends
        ]


@pytest.mark.parametrize(
    "table",
    [
        "question,A,B,C,answer\nWhat is heard?,a bell,a dog,rain,B\n",
        "My quiz\n\nQuestion;Option A;Option B;Option C;Option D;Correct Answer\r\n"
        ";;;;;\r\nWhat is heard?;a bell;a dog;rain;; b \r\n",
        "question\toptions\tanswer\nWhat is heard?\ta bell|a dog|rain\tA dog.\n",
        "question,choices,answer_index\nWhat is heard?,\"['a bell', 'a dog', 'rain']\",1.0\n",
        "question,option 1,option 2,option 3,answer number\nWhat is heard?,(a) a bell,(b) a dog,(c) rain,2\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, table):
    (question,) = read(tmp_path, table, "set.csv").questions
    assert (question.question, question.options, question.answer_index) == ("What is heard?", BARE, 1)


def test_a_bad_row_is_named_and_the_rest_are_kept(tmp_path):
    good = json.dumps(ASKED | {"options": BARE, "answer": "B"})
    found = read(tmp_path, "\n".join([good, good.replace('"B"', '"F"'), "{oops", "7", good]), "set.jsonl")
    assert [question.id for question in found.questions] == ["q1", "q5"]
    assert [note.split(": ")[1] for note in found.notes] == [f"set.jsonl, row {n}" for n in (2, 3, 4)]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("question,A,B,answer\nWho?,Ann,Bo,1\n", "set.csv", "may count from 0 or from 1"),
        ("question,A,B,C,answer\nWho?,Ann,,Bo,A\n", "set.csv", "option B is missing"),
        ("[" * 100_000, "set.json", "not valid JSON"),
        ('{"question": "' + "x" * 2_000_000, "set.jsonl", "longer than 1 MB"),
        ("plain words", "set.parquet", "as Parquet"),
        ("[]", "set.json", "holds no question"),
    ],
    ids=["number", "gap", "nested", "long", "parquet", "empty"],
)
def test_what_cannot_be_read_says_why(tmp_path, content, name, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content, name)


def test_a_task_that_is_typed_in_two_ways_is_one(tmp_path):
    found = read(
        tmp_path, "task,question,A,B,answer\nColor,Who?,Red,Tan,A\ncolor.,Why?,Red,Tan,B\n", "set.csv"
    )
    assert [question.task for question in found.questions] == ["Color", "Color"]
