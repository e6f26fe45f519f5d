"""Exported items keep their letters, a release keeps its bytes, and an export holds what was asked for."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from cluereel import api
from cluereel.schemas.decisions import content_hash
from cluereel.store.decisions import DecisionLog
from cluereel.store.scratch import owner_mark
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import add_video, fill_workspace, usual_items


@pytest.fixture
def workspace(cluereel):
    return fill_workspace("workspace", 5, test_every=2)


def grow(workspace, count=3):
    for name in (f"new{n}" for n in range(count)):
        add_video(workspace, name, usual_items(name), split="test")


def rows(folder="out"):
    return {row["id"]: row for row in map(json.loads, Path(folder, "qa.jsonl").read_text().splitlines())}


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def predict(name, items):
    answers = [{"id": id, "prediction": "ABCD"[r["answer_index"]]} for id, r in items.items() if r["options"]]
    Path(name).write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    return "--predictions", name


def test_an_exported_item_never_changes_and_letters_stay_even(cluereel, workspace):
    cluereel("export", "--out", "out")
    before = rows()
    grow(workspace, 20)
    stored = workspace.questions("v00000")
    for item in filter(lambda item: item.options, stored.items):  # As a run with another seed would.
        item.options.reverse()
        item.answer_index = 3
    workspace.write("videos/v00000/questions.json", stored)
    cluereel("export", "--out", "out")
    after = rows()
    assert all(after[id] == row for id, row in before.items() if row["options"] or id in after)
    letters = Counter(
        row["answer_index"] for row in after.values() if row["options"] and row["split"] == "test"
    )
    assert max(letters.values()) - min(letters.values()) <= 3


@pytest.mark.parametrize(
    "format", ["jsonl", "csv", "hf", "llamafactory", "omnivideo", "webdataset", "lmms-eval"]
)
def test_a_release_gives_the_same_bytes_whatever_happens_later(cluereel, workspace, format):
    export = ("export", "--format", format, "--videos", "none", "--json")
    today = cluereel(*export, "--out", "today")
    made = cluereel("release", "v1.0", "--json")
    first = cluereel(*export, "--release", "v1.0", "--out", "first")
    assert first["questions"] == today["questions"] and len(made["checksum"]) == 64
    assert format == "hf" or first["checksums"] == today["checksums"]

    grow(workspace)
    add_video(workspace, "v00000", usual_items("v00000", 3), split="test")
    workspace.remove("videos/v00001")
    cluereel("settings", "--set", "split.require_review=true", "--set", "qa.weights.comparison=9")
    Path("workspace").rename("moved")
    again = cluereel(*export, "--release", "V1.0", "--out", "again", "-w", "moved")
    assert files("again") == files("first") and again["notes"] == first["notes"]


def test_a_release_is_not_overwritten_altered_or_misnamed(cluereel, workspace):
    cluereel("release", "v1")
    assert "never changes" in cluereel("release", "V1", status=2)
    assert "cannot name" in cluereel("release", "../x", status=2)
    assert "It has v1" in cluereel("export", "--out", "out", "--release", "v2", status=2)
    assert "frozen" in cluereel("export", "--out", "out", "--release", "v1", "--keep-all", status=2)
    [file] = Path("workspace/released/v00002").iterdir()
    file.write_bytes(file.read_bytes().replace(b"Why", b"How"))
    assert "checksum" in cluereel("export", "--out", "out", "--release", "v1", status=2)


def test_two_releases_are_compared_and_share_their_unchanged_videos(cluereel, workspace):
    cluereel("release", "v1", "--keep-all")
    grow(workspace, 1)
    add_video(workspace, "v00000", usual_items("v00000", 15))
    cluereel("release", "v2", "--keep-all", "--set", "export.seed=4")
    found = cluereel("release", "--compare", "v1", "v2", "--json")
    assert (found["videos"]["added"], found["videos"]["unchanged"]) == (["new0"], 5)
    items = found["items"]
    assert (len(items["added"]), len(items["removed"]), items["changed"], items["unchanged"]) == (
        20,
        5,
        [],
        95,
    )
    assert found["settings"] == {"export.seed": [0, 4]}
    assert "export.seed" in cluereel("release", "--compare", "v1", "v2") and "v2" in cluereel("release")
    assert len(list(Path("workspace/released").glob("*/*"))) == 7


def test_eval_notices_predictions_made_on_another_version(cluereel, workspace):
    cluereel("release", "v1")
    cluereel("export", "--out", "out", "--release", "v1")
    old = predict("old.jsonl", rows())
    assert not cluereel("eval", *old, "--json")["other_version"]
    grow(workspace)
    report = cluereel("eval", *old, "--json")
    assert report["other_version"] and any("--release v1" in note for note in report["notes"])
    scored = cluereel("eval", *old, "--release", "v1", "--json")
    assert (scored["modes"]["both"]["accuracy"], scored["other_version"], scored["set"]) == (1, False, "v1")
    assert scored["version"] == cluereel("eval", "out", *old, "--json")["version"]

    cluereel("export", "--out", "new")
    assert "another version" in cluereel("eval", "--release", "v1", *predict("new.jsonl", rows("new")))
    row = next(row for row in rows().values() if row["options"])
    Path("p.jsonl").write_text(
        json.dumps({"id": row["id"], "prediction": "A", "options": row["options"][::-1]})
    )
    assert "other words or letters" in cluereel("eval", "--predictions", "p.jsonl", status=2)


def test_exports_select(cluereel, workspace):
    licences = [
        "CC BY 4.0",
        "Creative Commons Attribution license (reuse allowed)",
        "CC-BY-NC-4.0",
        "CC0 1.0",
        None,
    ]
    for n, (record, licence) in enumerate(zip(list(workspace.records()), licences, strict=True)):
        record.source.licence, record.source.category = licence, "Home cooking" if n < 2 else "sport"
        record.measurements.duration_s = 30 * (n + 1)
        workspace.save_record(record)
    item = workspace.questions("v00003").items[5]
    DecisionLog(workspace).append(
        action="accept", video_id="v00003", item_id=item.id, content=content_hash(item)
    )

    def chosen(field, *words):
        cluereel("export", "--out", "out", *words)
        return sorted({str(row[field]).removeprefix("v0000") for row in rows().values()})

    assert chosen("task", "--task", "Comparison,summarization") == ["comparison", "summarization"]
    assert chosen("format", "--question-format", "multiple-choice") == ["mcq"]
    assert chosen("video_id", "--licence", "cc-by") == ["0", "1"]
    assert len(Path("out/scripts.jsonl").read_text().splitlines()) == 2
    assert chosen("video_id", "--licence", "CC BY 4.0", "--licence", "cc0,none") == ["0", "3", "4"]
    assert chosen("video_id", "--category", "home_cooking") == ["0", "1"]
    assert chosen("video_id", "--min-duration", "1:00", "--max-duration", "90") == ["1", "2"]
    assert chosen("id", "--reviewed") == [item.id.removeprefix("v0000")]
    assert chosen("human_reviewed", "--unreviewed") == ["False"]
    assert "'sport'" in cluereel("export", "--out", "out", "--category", "sports", status=2)
    assert "No question" in cluereel("export", "--out", "out", "--min-duration", "999", status=2)
    cluereel("release", "v1")
    assert chosen("video_id", "--release", "v1", "--licence", "cc-by-nc") == ["2"]


@pytest.mark.parametrize(
    ("pair", "advice"),
    [
        ("qa.tasks=comparison", "--task"),
        ("filter.creative_commons=true", "--licence"),
        ("qa.per_video=3", "cluereel run"),
        ("eval.limit=3", "cluereel eval"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(cluereel, workspace, pair, advice):
    assert advice in cluereel("export", "--out", "out", "--set", pair, status=2)


def test_the_file_of_settings_that_made_the_videos_serves_an_export(cluereel, workspace):
    Path("all.toml").write_text("[qa]\nper_video = 7\n[spend]\nbudget_usd = 3\n[eval]\nlimit = 5")
    cluereel("settings", "--set", "qa.per_video=7")
    cluereel("export", "--out", "out", "--config", "all.toml")


def test_an_edit_of_the_same_length_or_a_link_is_not_overwritten(cluereel, workspace, tmp_path):
    export = ("export", "--out", "out", "--format", "llamafactory", "--videos", "none")
    cluereel(*export)
    Path("out/data").symlink_to(tmp_path / "workspace", target_is_directory=True)
    assert "data was added" in cluereel(*export, status=2)
    Path("out/data").unlink()
    cluereel(*export)
    config = next(Path("out/configs").glob("*.yaml"))
    facts, text = config.stat(), config.read_text()
    config.write_text(text.replace("1", "2"))
    os.utime(config, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert config.name in cluereel(*export, status=2)


def test_an_empty_export_replaces_no_full_one(cluereel, workspace):
    cluereel("export", "--out", "out")
    Workspace.open("other", create=True)
    assert "with none" in cluereel("export", "--out", "out", "-w", "other", status=2)
    assert rows()


def test_what_a_killed_export_left_is_swept_and_a_running_one_is_not(cluereel, workspace):
    code = "from cluereel.corpus.exporters.destination import Destination as D; D('old', 'hf').__enter__()"
    subprocess.run([sys.executable, "-P", "-c", code], check=True, timeout=120)
    running = Path(f".other.partial-{owner_mark()}-0123abcd")
    running.mkdir()
    assert len(list(Path().glob(".*.partial-*"))) == 2
    api.export("out")
    assert list(Path().glob(".*.partial-*")) == [running]


def test_forgetting_the_release_does_not_overwrite_its_export(cluereel, workspace):
    cluereel("release", "v1")
    cluereel("export", "--out", "out", "--release", "v1")
    released = files("out")
    grow(workspace)
    said = " ".join(cluereel("export", "--out", "out", status=2).split())
    assert "holds the release v1" in said and "--release" in said and files("out") == released
    cluereel("release", "v2")
    assert cluereel("export", "--out", "out", "--release", "v2", "--json")["videos"] == 8
