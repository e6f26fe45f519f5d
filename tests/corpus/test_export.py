import json

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.corpus.exporters import export, jsonl
from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings import Settings
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import TASKS, add_video, fill_workspace, make_item, usual_items


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def workspace(tmp_path):
    return fill_workspace(tmp_path / "workspace", 2, per_video=5, test_every=2)


def test_jsonl_has_the_documented_fields(workspace, tmp_path):
    asked = make_item("live", 0, query_s=8, question="Who\u2028knocks?")
    add_video(workspace, "live", streaming=[asked, make_item("live", 1, query_s=8, response_s=12)])
    summary = export(workspace, Settings(), "jsonl", tmp_path / "out")

    fields = {"id", "video_id", "task", "format", "question", "answer", "options", "answer_index"}
    questions, streaming = rows(tmp_path / "out/qa.jsonl"), rows(tmp_path / "out/streaming.jsonl")
    assert (len(questions), summary.by_split) == (10, {"train": 5, "test": 5})
    assert all(fields | {"evidence", "checks", "split"} <= row.keys() for row in questions + streaming)
    assert {"start_s", "end_s", "modality", "text"} <= questions[0]["evidence"][0].keys()
    assert [(row["query_s"], row.get("response_s")) for row in streaming] == [(8, None), (8, 12)]
    assert streaming[0]["question"] == asked.question
    assert [row["video_id"] for row in rows(tmp_path / "out/scripts.jsonl")] == ["live", "v00000", "v00001"]
    assert "/videos/" not in (tmp_path / "out/scripts.jsonl").read_text()


def test_the_order_in_which_videos_finished_changes_no_byte(tmp_path):
    for name, order in (("forward", "abc"), ("backward", "cba")):
        workspace = Workspace.open(tmp_path / name, create=True)
        for video_id in order:
            copy = make_item(video_id, 99, format="open", question="Who rings the bell?", answer="The baker.")
            add_video(workspace, video_id, [*usual_items(video_id, 10), copy])
        export(workspace, Settings(), "jsonl", tmp_path / f"{name}-out")
    first, second = (
        {p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in ("forward-out", "backward-out")
    )
    assert first == second


def test_a_large_export_of_a_wordy_writer_passes_the_audit(tmp_path):
    workspace = Workspace.open(tmp_path / "workspace", create=True)
    for video in range(20):
        items = [make_item(f"v{video}", n, TASKS[n % 10], longest_right=0.4) for n in range(100)]
        add_video(workspace, f"v{video}", items)

    def audited(*flags):
        CliRunner().invoke(main, ["export", "-w", workspace.location, "--out", str(tmp_path / "out"), *flags])
        return json.loads(
            CliRunner().invoke(main, ["audit", str(tmp_path / "out/qa.jsonl"), "--json"]).stdout
        )

    assert audited("--keep-all")["longest_option"] > 0.5
    report = audited()
    assert report["questions"] >= 1000
    assert all(abs(report[name] - 0.25) < 0.03 for name in ("longest_option", "best_position"))


def test_an_earlier_export_is_replaced(workspace, tmp_path):
    export(workspace, Settings(), "jsonl", tmp_path / "out")
    add_video(workspace, "later", usual_items("later", 3))
    export(workspace, Settings(), "jsonl", tmp_path / "out")
    assert len(rows(tmp_path / "out/qa.jsonl")) == 13
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "workspace"]


@pytest.mark.parametrize(
    ("earlier", "theirs", "objection"),
    [
        (None, "qa.jsonl", "neither empty nor an earlier export"),
        ("jsonl", "saves/model.bin", "saves/model.bin was added or changed"),
        ("jsonl", "qa.jsonl", "qa.jsonl was added or changed"),
        ("csv", "notes.txt", "another format, csv"),
    ],
)
def test_somebody_elses_files_are_never_touched(workspace, tmp_path, earlier, theirs, objection):
    out = tmp_path / "out"
    if earlier:
        export(workspace, Settings(), earlier, out)
    (out / theirs).parent.mkdir(parents=True, exist_ok=True)
    (out / theirs).write_text("mine")
    with pytest.raises(UsageError, match=objection):
        export(workspace, Settings(), "jsonl", out)
    assert (out / theirs).read_text() == "mine"


def test_a_failed_export_leaves_the_earlier_one_and_nothing_else(workspace, tmp_path, monkeypatch):
    export(workspace, Settings(), "jsonl", tmp_path / "out")

    def disk_full(entry):
        raise OSError("No space left on device")

    monkeypatch.setattr(jsonl, "_qa_rows", disk_full)
    with pytest.raises(OSError, match="No space"):
        export(workspace, Settings(), "jsonl", tmp_path / "out")
    assert len(rows(tmp_path / "out/qa.jsonl")) == 10
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "workspace"]


def test_the_command_says_what_was_held_back(workspace, tmp_path):
    arguments = ["export", "-w", workspace.location, "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(main, [*arguments, "--set", "split.require_review=true"])
    assert result.exit_code == 0
    assert "5  in the test split, and no person has accepted them" in result.stdout
