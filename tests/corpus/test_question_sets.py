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


def test_numbered_columns_are_options_with_a_key_from_0():
    questions = read_question_set(shared("cases/numbered_columns/set.csv")).questions
    assert [(q.id, len(q.options), q.answer) for q in questions] == [
        ("11_0", 5, "tea"),
        ("12_0", 5, "a cook"),
    ]


def test_an_option_that_spills_over_two_entries_is_one():
    (question,) = read_question_set(shared("cases/spilled_option/set.json")).questions
    assert (question.options[0], question.answer_index) == ("A man waves and says hello.", 3)
    assert question.answer == "A bell rings."


@pytest.mark.parametrize(
    "fields",
    [
        {"option 0": "a bell", "option 1": "a dog", "option 2": "rain", "answer": 1},
        {"option_1": "a bell", "option_2": "a dog", "option_3": "rain", "answer": 2},
        {"Choice 1": "a bell", "Choice 2": "a dog", "Choice 3": "rain", "Choice 4": "", "answer": "Choice 2"},
        {"opa": "a bell", "opb": "a dog", "opc": "rain", "answer": "b"},
        {"A": "a bell", "B": "a dog", "option_c": "rain", "answer": "(B)"},
        {"ans0": "a bell", "ans1": "a dog", "ans2": "rain", "label": "1.0"},
        {"answer_1": "a bell", "answer_2": "a dog", "answer_3": "rain", "correct": "a dog"},
        {"a1": "a bell", "a2": "a dog", "a3": "rain", "answer": "a2"},
        {"选项A": "a bell", "选项B": "a dog", "选项C": "rain", "答案": "Ｂ"},
        {"answers": BARE, "answer": "B. a dog"},
        {"options": BARE, "answer": ["B"]},
        {"options": BARE, "gt": "B"},
        {"options": {"1": "a bell", "2": "a dog", "3": "rain"}, "answer": "2"},
        {"options": {"(c)": "rain", "(a)": "a bell", "(b)": "a dog"}, "answer": "B"},
        {"choices": {"text": BARE, "label": ["A", "B", "C"]}, "answerKey": "B"},
        {"choices": [{"choice_id": n, "choice": text} for n, text in enumerate(BARE)], "answer": "a dog"},
        {"choices": [{"label": "ABC"[n], "text": BARE[n]} for n in (1, 2, 0)], "answer": "B"},
        {"options": ["B. a dog", "C. rain", "A. a bell"], "answer": "B"},
        {"options": ["B. a dog", "C. rain", "A. a bell"], "answer_index": 0},
        {"options": ["A. a", "bell", "B. a dog", "C. rain"], "answer": "B"},
        {"options": ["A. a bell", "", "B. a dog", "C. rain"], "answer": "B"},
        {"options": ["A. a bell B. a dog", "C. rain"], "answer": "B"},
        {"options": ["A. a bell", "B. a dog C. rain"], "answer": "B"},
        {"options": ["A. a bell", "a dog", "C. rain"], "answer": "B"},
        {"options": ["Ａ．a bell", "Ｂ．a dog", "Ｃ．rain"], "answer": "B"},
        {"options": ["1. a bell", "2. a dog", "3. rain"], "answer": 2},
        {"options": "(A) a bell, (B) a dog, (C) rain", "answer": "B"},
        {"options": "['A. a bell' 'B. a dog'\n 'C. rain']", "answer": "B"},
        {"question": "What is heard?\nA. a bell\nB. a dog\nC. rain", "answer": "B"},
    ],
    ids=str,
)
def test_options_under_other_names_numbers_and_labels(tmp_path, fields):
    (question,) = read(tmp_path, [ASKED | fields]).questions
    assert (question.question, question.options, question.answer_index) == ("What is heard?", BARE, 1)


@pytest.mark.parametrize(
    "options",
    [
        ["A. Lincoln", "J. Adams", "G. Washington"],
        ["A. Lincoln", "Washington"],
        ["(1) → (2) → (3)", "(2) → (1) → (3)"],
        ["1.5 kg", "2.5 kg"],
    ],
)
def test_what_only_looks_like_a_label_stays(tmp_path, options):
    assert read(tmp_path, [ASKED | {"options": options, "answer": "B"}]).questions[0].options == options


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": ["A. x", "B. y", "D. z"], "answer": "D"}, "labelled A, B, D"),
        ({"options": ["A. x", "B. y", "B. z", "D. w"], "answer": "B"}, "labelled A, B, B, D"),
        ({"options": ["B. x", "C. y", "D. z"], "answer": "B"}, "labelled B, C, D"),
        ({"options": BARE, "answer": "B. rain"}, "another's text"),
        ({"options": ["B", "A"], "answer": "A"}, "answer_text"),
        ({"a0": "1", "a1": "2", "a2": "3", "answer": "2"}, "answer_text"),
        ({"a0": "", "a1": "x", "a2": "y", "answer": 1}, "option 0 is missing"),
        ({"answer": "x", "distractor_1": "y", "distractor_2": "z"}, "'distractor_1' looks like an option"),
        ({"guess_1": "x", "guess_2": "y", "answer": 1}, "'guess_1' looks like an option"),
        ({"all_the_options": "x|y", "answer": "B"}, "looks like an option"),
        ({"A": "x", "B": "y", "option_3": "z", "answer": "A"}, "some have numbers"),
        ({"options": BARE, "option_d": "x", "option_e": "y", "answer": "A"}, "others in the column"),
        ({f"option{n}": str(n) * 3 for n in range(1, 12)} | {"answer": "A"}, "11 options"),
    ],
    ids=str,
)
def test_options_are_never_lost_or_guessed_at(tmp_path, fields, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, [ASKED | fields])


@pytest.mark.parametrize(
    ("options", "keys", "indexes"),
    [
        ([BARE, BARE], [0, 1], [0, 1]),
        ([BARE, BARE], [3, 1], [2, 0]),
        ([BARE, ["2", "0", "1"]], [0, 2], [0, 2]),
        ([["3", "1"], ["2", "0", "1"]], [1, 2], [1, 0]),
        ([BARE, ["c", "a", "b"]], ["rain", "a"], [2, 1]),
        ([BARE, ["C", "A", "B"]], ["C", "A"], [2, 0]),
    ],
)
def test_the_other_keys_of_a_file_settle_what_one_means(tmp_path, options, keys, indexes):
    rows = [ASKED | {"options": given, "answer": key} for given, key in zip(options, keys, strict=True)]
    assert [question.answer_index for question in read(tmp_path, rows).questions] == indexes


def test_a_heading_that_is_repeated_hides_no_option(tmp_path):
    with pytest.raises(UsageError, match="options"):
        read(tmp_path, "question,option,option,option,answer\nWho?,Ann,Bo,Cy,Cy\n", "set.csv")


def test_egoschema_takes_its_keys_from_the_file_beside_it(tmp_path):
    rows = [ASKED | {"q_uid": uid} | {f"option {n}": text for n, text in enumerate(BARE)} for uid in "uv"]
    (tmp_path / "subset_answers.json").write_text('{"v": 1}')
    found = read(tmp_path, rows, "questions.json")
    assert [(q.id, q.video, q.answer) for q in found.questions] == [("v", "v", "a dog")]
    assert "no answer" in found.notes[0]
    hub = ASKED | {"question_idx": "00001", "video_idx": "v", "option": LETTERED, "answer": "1"}
    assert read(tmp_path, [hub]).questions == found.questions


def test_nextqa_finds_its_videos_through_its_map(tmp_path):
    (tmp_path / "map_vid_vidorID.json").write_text('{"11": "1106/11"}')
    (question,) = read(
        tmp_path, "video,question,answer,qid,a0,a1\n11,who,1,4,2,1\n11,x,,5,a,b", "val.csv"
    ).questions
    assert (question.id, question.video, question.answer) == ("11_4", "1106/11", "1")


def test_mvbench(tmp_path):
    row = ASKED | {"video": "v.mp4", "candidates": ["c", "a", "b"], "answer": "a", "start": 1.5, "end": 7}
    (question,) = read(tmp_path, [row], "action_sequence.json").questions
    assert (question.task, question.video) == ("action_sequence", "star/Charades_v1_480/v.mp4")
    assert (question.answer_index, question.start_s, question.until_s) == (1, 1.5, 7)


@pytest.mark.parametrize("indent", [None, 2])
def test_worldsense(tmp_path, indent):
    task = ASKED | {"task_domain": "Recognition", "task_type": "Audio", "candidates": LETTERED, "answer": "B"}
    video = {"video_id": "v", "video_duration": "60s", "duration": "<1min", "video_caption": "x" * 1_100_000}
    questions = read(
        tmp_path, json.dumps({"v": video | {"task0": task, "task1": task}}, indent=indent)
    ).questions
    assert [(q.id, q.video, q.task, q.duration_s, q.answer) for q in questions] == [
        (f"v_task{n}", "v", "Audio", 60, "a dog") for n in (0, 1)
    ]


@pytest.mark.parametrize("streaming", ["", "\n"])
def test_our_export_folder_is_read_with_its_families(tmp_path, streaming):
    (tmp_path / "streaming.jsonl").write_text(streaming)
    (tmp_path / "scripts.jsonl").write_text(json.dumps({"summary": "x" * 1_100_000}))
    read(tmp_path, ASKED | {"options": BARE, "answer_index": 1, "family": "f1"}, "qa.jsonl")
    found = read_question_set(tmp_path)
    assert ([question.family for question in found.questions], found.notes) == (["f1"], [])
