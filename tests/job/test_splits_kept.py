"""Splits, the blocklist and metadata, through the commands."""

import json
import shutil
from pathlib import Path

import pytest

from cluereel.store.workspace import Workspace
from tests.clips import make_clip, run_ffmpeg
from tests.shared import SAMPLE

pytestmark = pytest.mark.usefixtures("without_prefect", "standin")
QUICK = ("--set", "checks.enabled=false", "--set", "qa.per_video=2")
ALL_TEST, NO_TEST = (("--set", f"split.test_share={share}") for share in (1, 0))


@pytest.fixture
def exported(cluereel):
    def rows(name, *words):
        cluereel("export", "--out", "out", "--keep-all", *words)
        return [json.loads(line) for line in Path(f"out/{name}.jsonl").read_text().splitlines()]

    return rows


@pytest.fixture
def sides(exported):
    return lambda *words: {row["title"]: row["split"] for row in exported("scripts", *words)}


def cut(video, name, start_s, length_s, change="null"):
    Path(name).parent.mkdir(exist_ok=True)
    run_ffmpeg("-ss", start_s, "-t", length_s, "-i", video, "-vf", change, "-preset", "ultrafast", name)
    return name


def test_excerpts_follow_a_test_video_and_one_listed_for_training_is_left_out(cluereel, sides):
    cluereel("run", whole := make_clip("whole.mp4", 60, 1), *QUICK, *ALL_TEST)
    cut(whole, "v/start.mp4", 0, 12)
    cut(whole, "v/middle.mp4", 20.3, 10, "hflip,pad=200:200:-1:-1")
    make_clip("v/other.mp4", 12, 2)
    Path("list.csv").write_text(f"path,split\n{cut(whole, 'end.mp4', 45, 12)},train\n")
    cluereel("run", "v", "list.csv", *NO_TEST)
    assert sides() == {"whole": "test", "start": "test", "middle": "test", "other": "train"}
    assert "share footage or a group with a test video" in cluereel("export", "--out", "out")


def test_a_workspace_of_format_1_is_compared_at_no_cost(cluereel, sides, standin):
    shutil.copytree(Path(__file__).with_name("workspaces") / "format-1", "workspace")
    workspace = Workspace("workspace")
    [record] = workspace.records()
    record.state, record.split, record.source.location = "done", "test", str(SAMPLE)
    workspace.save_record(record)
    excerpt = cut(SAMPLE, "excerpt.mp4", 8.4, 12, "hflip,scale=320:-2,pad=400:400:-1:-1")
    cluereel("run", excerpt, "--until", "filter", *NO_TEST)
    assert [record.split for record in workspace.records()] == ["test", "test"]
    assert standin.totals().requests == 0


def test_a_list_states_splits_and_groups_in_any_spelling(cluereel, sides):
    for seed, name in enumerate("abcde"):
        make_clip(f"{name}.mp4", 8, seed)
    rows = "a.mp4;;News\nb.mp4;Validation;news\nc.mp4;TRAIN;\nd.mp4;;\ne.mp4;tset;\n"
    Path("list.csv").write_text(f"Path;Split;Group\n{rows}")
    assert "its split is 'tset'" in cluereel("run", "list.csv", *QUICK, *NO_TEST, status=1)
    assert sides() == {"a": "test", "b": "test", "c": "train", "d": "train"}


@pytest.mark.parametrize("how", ["redraw", "list"])
def test_items_that_become_test_items_face_the_test_gate_once(cluereel, exported, standin, how):
    def judged_on_media(rows):
        return {(row["split"], any(v["check"].startswith("media_") for v in row["checks"])) for row in rows}

    cluereel("run", SAMPLE, "--set", "qa.per_video=4", "--set", "checks.media_share=0", *NO_TEST)
    assert judged_on_media(exported("qa")) == {("train", False)}
    if how == "redraw":
        assert judged_on_media(exported("qa", "--set", "split.redraw=true", *ALL_TEST)) == {("test", True)}
    else:
        Path("list.csv").write_text(f"path,split\n{SAMPLE},test\n")
        assert cluereel("run", "list.csv", "--json")["cost_usd"] > 0
    requests = standin.totals().requests
    assert "Nothing to do" in cluereel("resume")
    assert judged_on_media(exported("qa")) == {("test", True)}
    assert standin.totals().requests == requests


def test_the_blocklist_reaches_finished_videos_and_gives_them_back(cluereel, sides, standin):
    def states():
        return sorted(video["state"] for video in cluereel("status", "--json")["videos"])

    videos = [make_clip(f"v/{name}.mp4", 30, seed) for seed, name in enumerate(("hashed", "source", "free"))]
    cluereel("run", "v", *QUICK)
    requests = standin.totals().requests
    cut(videos[1], "benchmark/clip.mp4", 11.2, 10, "scale=120:68")
    Path("block.txt").write_text("benchmark\n")
    assert set(sides("--set", "filter.blocklist=block.txt")) == {"hashed", "free"}

    hashed = next(record.id for record in Workspace("workspace").records() if record.source.title == "hashed")
    Path("block.txt").write_text(f"benchmark\n{hashed}{'0' * 44}\n")
    cluereel("run", "v")
    assert (states(), set(sides())) == (["done", "rejected", "rejected"], {"free"})

    cluereel("run", "v", "--set", "filter.blocklist=none")
    assert (states(), len(sides())) == (["done"] * 3, 3)

    for dropping in (("--reset", "filter.blocklist"), ("--set", "filter.blocklist=none")):
        assert set(sides("--set", "filter.blocklist=block.txt")) == {"free"}
        cluereel("settings", *dropping)
        assert (len(sides()), states()) == (3, ["done"] * 3)
    assert standin.totals().requests == requests


def test_a_list_corrects_metadata_and_a_copy_changes_none(cluereel, exported, standin):
    make_clip("a.mp4", 8)
    header = "path,title,licence,author,source_url,Camera,api_key"
    Path("list.csv").write_text(f"{header}\na.mp4,Tides,CC BY 3.0,Ann Lee,https://h.example/tides,Left,k3y\n")
    cluereel("run", "list.csv", *QUICK)
    requests = standin.totals().requests
    Path("list.csv").write_text("path,licence,Scene\na.mp4,CC BY 4.0,7\n")
    Path("copies").mkdir()
    shutil.copy("a.mp4", "copies/b.mp4")
    Path("copies/b.info.json").write_text('{"title": "Copy", "license": "All rights reserved"}')
    cluereel("run", "copies", "list.csv")
    cluereel("run", "copies")
    [row], [record] = exported("scripts"), Workspace("workspace").records()
    assert (row["title"], row["licence"], row["author"]) == ("Tides", "CC BY 4.0", "Ann Lee")
    assert row["columns"] == {"Camera": "Left", "Scene": "7"}
    assert Path(record.source.location).name == "a.mp4" and standin.totals().requests == requests
    assert '"Tides" by Ann Lee, https://h.example/tides, CC BY 4.0' in Path("out/CREDITS.txt").read_text()
