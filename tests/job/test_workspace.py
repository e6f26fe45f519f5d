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


def test_no_path_leaves_the_workspace(tmp_path):
    with pytest.raises(ValueError, match="leaves"):
        Workspace.open(tmp_path, create=True).script("../..")
