import shutil
from pathlib import Path

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.store.workspace import FORMAT_VERSION, Workspace
from tests.factories import make_record


def test_a_newer_format_is_refused(tmp_path):
    Workspace.open(tmp_path, create=True).remember(format_version=FORMAT_VERSION + 1)
    with pytest.raises(UsageError, match="newer"):
        Workspace.open(tmp_path)


def test_reading_creates_no_workspace(tmp_path):
    with pytest.raises(UsageError, match="no workspace"):
        Workspace.open(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_a_failed_write_leaves_the_old_content(tmp_path):
    workspace = Workspace.open(tmp_path, create=True)
    workspace.save_record(make_record())
    with pytest.raises(FileNotFoundError):
        workspace.put_file("records/bakery.json", tmp_path / "absent")
    assert [record.id for record in workspace.records()] == ["bakery"]
    assert len(list((tmp_path / "records").iterdir())) == 1


def test_an_empty_file_counts_as_never_written(tmp_path):
    workspace = Workspace.open(tmp_path, create=True)
    workspace.save_record(make_record())
    workspace.write_bytes("records/interrupted.json", b"")
    assert workspace.record("interrupted") is None
    assert [record.id for record in workspace.records()] == ["bakery"]


def test_no_path_leaves_the_workspace(tmp_path):
    with pytest.raises(ValueError, match="leaves"):
        Workspace.open(tmp_path, create=True).script("../..")


@pytest.mark.parametrize("text", ["", "{x", "[1]"])
def test_a_damaged_manifest_is_named_and_kept(tmp_path, cluereel, text):
    (manifest := tmp_path / "workspace.json").write_text(text)
    assert "workspace.json" in cluereel("run", manifest, "-w", tmp_path, status=2)
    assert manifest.read_text() == text


@pytest.mark.parametrize(
    "location", ["s3://key:sesame@bucket/a", "ftp://me:sesame@host", "s3://", "s3://b/[1]"]
)
def test_a_location_that_cannot_work_is_refused_without_its_secret(location):
    with pytest.raises(UsageError, match="s3://bucket/prefix") as caught:
        Workspace(location)
    assert "sesame" not in str(caught.value)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_opens_whole(cluereel, version):
    """Each folder is what the local models made of the sample, less its media. Never edit one."""
    shutil.copytree(Path(__file__).with_name("workspaces") / f"format-{version}", "workspace")
    status = cluereel("status", "--json")
    assert [(video["state"], video["questions"]) for video in status["videos"]] == [("done", 8)]
    assert status["requests"] == len(list(Path("workspace").glob("videos/*/replies/*")))
    assert cluereel("export", "--format", "jsonl", "--out", "out", "--json")["questions"] == 8
    assert "lost her address" in Path("out/scripts.jsonl").read_text()
