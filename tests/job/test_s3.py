"""What a workspace sends to an S3 store, and how it reports one that is away."""

import pytest
from moto.server import DomainDispatcherApplication, ThreadedMotoServer

from cluereel import api
from cluereel.store.originals import s3_filesystem
from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import fill_workspace
from tests.factories import make_record


@pytest.fixture
def server(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    for name, value in {
        "EC2_METADATA_DISABLED": "true",
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "a",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    s3_filesystem().clear_instance_cache()
    s3_filesystem().mkdirs("plain", exist_ok=True)
    yield server
    s3_filesystem().clear_instance_cache()
    server.stop()


def test_no_checksum_is_sent_that_compatible_stores_refuse(server, monkeypatch, tmp_path):
    headers, answer = set(), DomainDispatcherApplication.__call__

    def noting(self, environ, start_response):
        headers.update(environ)
        return answer(self, environ, start_response)

    monkeypatch.setattr(DomainDispatcherApplication, "__call__", noting)
    workspace = Workspace.open("s3://plain/checksums", create=True)
    workspace.save_record(make_record())
    (tmp_path / "proxy").write_bytes(b"video")
    workspace.put_file("videos/bakery/proxy.mp4", tmp_path / "proxy")
    assert [record.id for record in workspace.records()] == ["bakery"]
    workspace.remove("videos/bakery")
    workspace.remove("records/bakery.json")
    assert workspace.names("") == ["workspace.json"]
    assert "HTTP_AUTHORIZATION" in headers
    assert not [name for name in headers if "CHECKSUM" in name or "TRAILER" in name]


def test_a_store_that_goes_away_fails_as_a_disk_does(server, monkeypatch):
    workspace = Workspace.open("s3://plain/away", create=True)
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    with workspace.fs.open(workspace.full("workspace.json"), "rb") as file:
        server.stop()
        for use in (file.read, lambda: workspace.exists("a"), lambda: [*workspace.read_many(["a"], dict)]):
            with pytest.raises(OSError, match="S3"):
                use()


def test_releases_lost_files_and_removal_work_there_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    workspace = fill_workspace(location := "s3://plain/project", 3, per_video=4)
    api.release("v1", location)
    first = api.export(tmp_path / "first", location, release="v1")
    workspace.remove("videos/v00001/questions.json")
    assert [video.state for video in api.status(location).videos] == ["done", "failed", "done"]
    assert api.export(tmp_path / "again", location, release="v1").checksums == first.checksums
    assert api.remove("v00001", location).releases == ["v1"]
    assert api.export(tmp_path / "now", location).videos == 2
    assert [path.split("/")[2] for path in workspace.fs.find(workspace.root) if "v00001" in path] == [
        "removed"
    ]
