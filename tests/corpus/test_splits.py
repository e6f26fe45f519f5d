import pytest

from cluereel.corpus.dataset.splits import assign_split, dataset_splits, leaking
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from tests.factories import make_record

HALF = load_settings(overrides={"split.test_share": 0.5})


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path, create=True)


def drawn_for_test(workspace, share):
    settings = load_settings(overrides={"split.test_share": share})
    return {n for n in range(1000) if assign_split(workspace, make_record(f"v{n}"), settings) == "test"}


def test_the_share_is_met_and_a_larger_one_only_adds_videos(workspace):
    few, many = drawn_for_test(workspace, 0.1), drawn_for_test(workspace, 0.3)
    assert 70 < len(few) < 130
    assert 255 < len(many) < 345
    assert few < many


def test_a_stored_split_outlives_a_new_share_and_passes_to_a_twin(workspace):
    workspace.save_record(old := make_record("old", split="test"))
    none_new = load_settings(overrides={"split.test_share": 0})
    assert assign_split(workspace, old, none_new) == "test"
    assert assign_split(workspace, make_record("twin", similar_to="old"), none_new) == "test"
    assert assign_split(workspace, make_record("new"), none_new) == "train"


@pytest.mark.parametrize("saved", [True, False])
def test_twins_in_flight_at_once_agree(workspace, saved):
    sides = set()
    for n in range(20):
        first, second = make_record(f"a{n}"), make_record(f"b{n}", similar_to=f"a{n}")
        if saved:
            workspace.save_record(first)
        sides.add((assign_split(workspace, second, HALF), assign_split(workspace, first, HALF)))
    assert sides == {("train", "train"), ("test", "test")}


def test_twins_that_name_each_other_agree():
    pairs = [(f"a{n}", f"b{n}") for n in range(20)]
    records = {one: make_record(one, similar_to=other) for a, b in pairs for one, other in ((a, b), (b, a))}
    splits = dataset_splits(records, HALF)
    assert {(splits[a], splits[b]) for a, b in pairs} == {("train", "train"), ("test", "test")}


def test_redraw_divides_all_videos_afresh_and_keeps_twins_together():
    records = {f"a{n}": make_record(f"a{n}", split="train") for n in range(40)}
    records |= {f"b{n}": make_record(f"b{n}", split="train", similar_to=f"a{n}") for n in range(40)}
    assert set(dataset_splits(records, HALF).values()) == {"train"}
    splits = dataset_splits(records, load_settings(overrides={"split.test_share": 0.5, "split.redraw": True}))
    assert {(splits[f"a{n}"], splits[f"b{n}"]) for n in range(40)} == {("train", "train"), ("test", "test")}


def test_a_likeness_found_after_both_were_placed_is_a_leak():
    records = {
        "a": make_record("a", split="train"),
        "b": make_record("b", split="test", similar_to="a"),
        "c": make_record("c", split="train", similar_to="a"),
        "d": make_record("d", split="train"),
    }
    assert leaking(records, dataset_splits(records, HALF)) == {"a", "c"}
