from collections import Counter

import pytest

from cluereel.corpus.dataset.selection import open_dataset
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import TASKS, add_video, fill_workspace, make_item, usual_items


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path, create=True)


def decide(workspace, overrides=None):
    with open_dataset(workspace, load_settings(overrides=overrides)) as dataset:
        return list(dataset.questions), dataset


def test_only_accepted_items_of_finished_videos_are_in(workspace):
    states = ["accepted", "rejected", "error", "draft"]
    add_video(workspace, "done", [make_item("done", n, state=state) for n, state in enumerate(states)])
    for state in ("pending", "failed", "rejected"):
        add_video(workspace, state, usual_items(state, 2), state=state)
    entries, dataset = decide(workspace)
    assert [entry.id for entry in entries] == [make_item("done", 0).id]
    assert "2 videos are pending or failed" in dataset.notes[0]


def test_of_two_alike_questions_the_test_one_stays(workspace):
    wording = {"question": "What does the baker hide behind the curtain?", "answer": "A tray of salty buns."}
    add_video(workspace, "a", [make_item("a", format="open", **wording)])
    add_video(workspace, "b", [make_item("b", format="open", **wording)], split="test")
    entries, dataset = decide(workspace)
    assert [entry.video_id for entry in entries] == ["b"]
    assert dataset.held_back == {"duplicate": 1}
    assert len(decide(workspace, {"export.keep_all": True})[0]) == 2


def test_a_swamping_task_is_capped_and_keeps_its_share_of_formats(workspace):
    formats = ["mcq"] * 3 + ["open"] * 7
    sizes = {TASKS[0]: 200, TASKS[1]: 40, TASKS[2]: 30}
    items = [make_item("v", f"{t}{n}", t, formats[n % 10]) for t, size in sizes.items() for n in range(size)]
    for item in items:
        item.options = item.options and [f"{n}{option[:20]}" for n, option in enumerate(item.options)]
    add_video(workspace, "v", items)
    assert len(decide(workspace, {"export.task_floor": 200})[0]) == 270

    assert decide(workspace)[1].held_back == {"task_mix": 200 - 81}  # Not below 30% of the 270.
    entries, dataset = decide(workspace, {"export.task_share": 0})
    assert Counter(entry.task for entry in entries) == sizes | {TASKS[0]: 60}
    assert Counter(entry.format for entry in entries if entry.task == TASKS[0]) == {"open": 42, "mcq": 18}
    assert dataset.held_back == {"task_mix": 140}
    assert len(decide(workspace, {f"qa.weights.{TASKS[0]}": 5})[0]) == 270


def test_subsets_are_nested_even_and_free_of_test_items(tmp_path):
    workspace = fill_workspace(tmp_path, 30, test_every=10)
    with open_dataset(workspace, load_settings(overrides={"export.subsets": "100,200,1K"})) as dataset:
        parts = {name: list(part) for name, part in dataset.parts().items()}
    assert list(parts) == ["train", "test", "train_100", "train_200"]
    ids = {name: {entry.id for entry in part} for name, part in parts.items()}
    assert ids["train_100"] < ids["train_200"] < ids["train"]
    assert Counter(entry.task for entry in parts["train_100"]) == dict.fromkeys(TASKS, 10)
    assert 54 <= sum(entry.format == "mcq" for entry in parts["train_200"]) <= 66
    assert "No subset of 1000" in dataset.notes[0]


def test_the_test_split_can_require_a_person(workspace):
    reviewed = make_item("held", 0, checks=[Verdict(check="review", outcome="pass")])
    add_video(workspace, "held", [reviewed, make_item("held", 1)], split="test")
    add_video(workspace, "free", [make_item("free")])
    entries, dataset = decide(workspace, {"split.require_review": True})
    assert [(entry.video_id, entry.human_reviewed) for entry in entries] == [("free", False), ("held", True)]
    assert dataset.held_back == {"unreviewed": 1}


def test_training_questions_on_a_twin_of_a_test_video_are_held_back(workspace):
    add_video(workspace, "a", usual_items("a", 3))
    add_video(workspace, "b", usual_items("b", 2), split="test", similar_to="a")
    entries, dataset = decide(workspace)
    assert {entry.video_id for entry in entries} == {"b"}
    assert dataset.held_back == {"near_test": 3}


def test_streaming_items_all_stay_and_only_free_options_move(workspace):
    same = {"question": "What is she holding now?", "query_s": 5}
    free = [make_item("v", n, **same) for n in range(8)]
    fixed = [make_item("v", n, details={"group": "g", "level": 2}, **same) for n in range(8, 12)]
    add_video(workspace, "v", streaming=free + fixed, measurements=None)
    with open_dataset(workspace, load_settings()) as dataset:
        entries = list(dataset.streaming)
    assert sorted(entry.answer_index for entry in entries[:8]) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert [entry.options for entry in entries[8:]] == [item.options for item in fixed]
    assert all(entry.options[entry.answer_index] == entry.answer for entry in entries)
