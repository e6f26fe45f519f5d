"""Which side a video is on. tests/job/test_splits_kept.py tries the same through the commands."""

import json
from pathlib import Path

import pytest

from cluereel.corpus.dataset.splits import drawn_split, read_sides
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import add_video, usual_items
from tests.factories import make_record
from tests.shared import shared


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace", create=True)


def settings(share=0.5, **others):
    return load_settings(overrides={"split": {"test_share": share, **others}})


def keep(workspace, video_id, split="train", source=(), **fields):
    record = make_record(video_id, state="done", split=split, **fields)
    record.source = record.source.model_copy(update=dict(source))
    workspace.save_record(record)


def on_test(workspace):
    return {video_id for video_id, split in read_sides(workspace, settings(0)).of.items() if split == "test"}


def test_the_share_is_met_and_a_larger_one_only_adds_videos():
    sources = [make_record(f"v{n}").source for n in range(1000)]
    few, many = (
        {s.id for s in sources if drawn_split(s, given) == "test"} for given in map(settings, (0.1, 0.3))
    )
    assert 70 < len(few) < 130
    assert 255 < len(many) < 345
    assert few < many


def test_a_redraw_is_saved_keeps_related_videos_together_and_leaves_stated_splits(workspace):
    for n in range(30):
        keep(workspace, f"a{n}", source={"channel": f"Channel {n}"})
        keep(workspace, f"b{n}", source={"channel": f"channel  {n}"})
        keep(workspace, f"c{n}", similar_to=f"b{n}")
        keep(workspace, f"stated{n}", source={"split": "train"})
    assert read_sides(workspace, settings(group_by="Channel")).redraw() == len(tested := on_test(workspace))
    assert {tuple(f"{kind}{n}" in tested for kind in "abc") for n in range(30)} == {(True,) * 3, (False,) * 3}
    assert not any(video_id.startswith("stated") for video_id in tested)


def test_the_same_redraw_again_moves_no_test_video(workspace):
    for n in range(30):
        keep(workspace, f"v{n}")
    read_sides(workspace, settings()).redraw()
    tested = on_test(workspace)
    for video_id in tested:
        keep(workspace, f"a-{video_id}", similar_to=video_id)
    read_sides(workspace, settings()).redraw()
    assert on_test(workspace) == tested | {f"a-{video_id}" for video_id in tested}


def test_a_redraw_gives_even_a_small_workspace_a_test_split(workspace):
    keep(workspace, "a")
    keep(workspace, "b")
    read_sides(workspace, settings(0.001)).redraw()
    assert len(on_test(workspace)) == 1


def test_only_training_videos_next_to_a_test_video_are_held_back(workspace):
    keep(workspace, "youtube-JjQDik3yNhA", "test", source={"group": "News"})
    keep(workspace, "copy", similar_to="youtube-JjQDik3yNhA")
    keep(workspace, "series", source={"group": "news"})
    keep(workspace, "coin-JjQDik3yNhA")
    keep(workspace, "further", similar_to="series")
    assert read_sides(workspace, settings()).check()[0] == {"copy", "series", "coin-JjQDik3yNhA"}


def test_one_run_joins_what_it_placed_apart_but_moves_no_older_video(workspace):
    keep(workspace, "stated", "test", source={"split": "test", "group": "a"}, placed_by="now")
    keep(workspace, "early", source={"group": "a"}, placed_by="now")
    keep(workspace, "older", source={"group": "b"}, placed_by="before")
    keep(workspace, "drawn", "test", placed_by="now")
    keep(workspace, "bridge", source={"group": "b"}, similar_to="drawn", placed_by="now")
    read_sides(workspace, settings()).settle("now")
    assert on_test(workspace) == {"stated", "early"}


def test_a_test_split_that_awaits_review_is_not_told_to_redraw(cluereel, workspace):
    add_video(workspace, "other", usual_items("other", 3))
    add_video(workspace, "held", usual_items("held", 3), split="test")
    message = cluereel("eval", "--set", "split.require_review=true", status=2)
    assert "cluereel review" in message and "redraw" not in message


def test_items_that_have_not_faced_the_test_gate_are_in_no_export_or_evaluation(cluereel, workspace):
    add_video(workspace, "other", usual_items("other", 3))
    record = add_video(workspace, "moved", usual_items("moved", 3))
    assert "no benchmark" in cluereel("eval", status=2)
    record.source.split = "test"
    workspace.save_record(record)
    summary = cluereel("export", "--out", "out", "--keep-all", "--json")
    assert (summary["by_split"], summary["held_back"]) == ({"train": 3}, {"test_gate": 3})
    assert "cluereel resume" in cluereel("eval", status=2)


def test_imported_sets_keep_their_official_splits(cluereel):
    def imported(*words):
        before = set(Path("workspace/records").glob("*"))
        cluereel("import", *words)
        new = {path.stem for path in set(Path("workspace/records").glob("*")) - before}
        return new, new & on_test(Workspace("workspace"))

    coin = json.loads((file := shared("annotations/coin/COIN.json")).read_text())["database"]
    assert (
        imported("coin", file)[1] == {f"coin-{id}" for id in coin if coin[id]["subset"] == "testing"} != set()
    )
    for words in (("activitynet", "activitynet_captions/val_1.json"), ("qaego4d", "qaego4d/test_mc.json")):
        videos, tested = imported(words[0], shared(f"annotations/{words[1]}"))
        assert videos == tested != set()
    assert not imported("thumos14", shared("annotations/thumos14/GolfSwing_val.txt"), "--split", "train")[1]
    Path("test.csv").write_text("video,start,end,text,Split\na,1,2,Pour,VAL\nb,1,2,Stir,\n")
    assert imported("csv", "test.csv")[1] == {"csv-a"}
