"""Real s3fs against moto on loopback."""

import socket

import pytest
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

from cluereel.schemas.errors import UsageError, VideoError
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import VideoRecord
from cluereel.store import content_ids
from cluereel.store.originals import original, s3_filesystem
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.fetch import discard, fetch
from cluereel.tasks.collect.sources.resolve import resolve_sources
from cluereel.tasks.collect.sources.sidecars import read_sidecar
from cluereel.tasks.collect.urls import web_source
from cluereel.tasks.doctor.offline import check_setup
from tests.factories import make_record, open_job


@pytest.fixture
def s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    s3_filesystem().clear_instance_cache()
    (fs := s3_filesystem()).mkdir("sources")
    yield fs
    fs.rm("sources", recursive=True)
    fs.clear_instance_cache()
    server.stop()


async def test_a_prefix_gives_its_videos_by_content_and_is_only_read(s3, tmp_path, monkeypatch):
    objects = {"a [1].mp4": b"a", "deep/b.MOV": b"b", "copy.mp4": b"a", "notes.txt": b"c"}
    objects |= {"ws/workspace.json": b"{}", "ws/videos/v/proxy.mp4": b"d"}
    for key, data in objects.items():
        s3.pipe_file(f"sources/raw/{key}", data)
    s3.pipe_file("sources/raw-other/e.mp4", b"e")
    (local := tmp_path / "a.mp4").write_bytes(b"a")
    async with open_job(tmp_path / "workspace") as job:
        first, second = resolve_sources(["s3://sources/raw", str(local)], job.workspace, job.settings)
        assert (first.title, second.location) == ("a [1]", "s3://sources/raw/deep/b.MOV")

        with monkeypatch.context() as patch:
            patch.setattr(content_ids, "_ids_by_stamp", {})
            patch.setattr(S3FileSystem, "open", lambda *_, **__: pytest.fail("hashed again"))
            assert list(resolve_sources([second.location], job.workspace, job.settings)) == [second]

        job.record = VideoRecord(source=first)
        async with fetch(job) as copy:
            assert copy.read_bytes() == b"a"
        await discard(job)
        assert not copy.exists() and original(job.workspace, job.record) == first.location
        s3.rm_file(first.location)
        with pytest.raises(VideoError, match="no longer there"):
            async with fetch(job):
                pass


@pytest.mark.parametrize(
    "text", ["s3://sources/nothing", "s3://no-such-bucket/a", "s3://key:secret@sources/a"]
)
def test_a_prefix_without_videos_is_wrong_usage(s3, text):
    with pytest.raises(UsageError) as caught:
        resolve_sources([text], None, load_settings())
    assert "secret" not in str(caught.value)


async def test_a_download_is_kept_in_a_workspace_on_s3(s3, site):
    record = VideoRecord(source=web_source(site.add("a")))
    async with open_job("s3://sources/ws", record=record) as job:
        async with fetch(job) as copy:
            assert copy.read_bytes() == (site.folder / "a.mp4").read_bytes()
        assert (
            original(Workspace("s3://sources/ws"), record)
            == f"s3://sources/ws/videos/{record.id}/original.mp4"
        )
        await discard(job)
        assert original(job.workspace, record) is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no credentials", "AWS_ACCESS_KEY_ID"),
        ("unreachable", "Could not connect"),
        ("malformed endpoint", "Invalid endpoint"),
        ("no bucket", "bucket does not exist"),
    ],
)
def test_a_wrong_set_up_is_named_before_any_work(s3, cluereel, standin, tmp_path, monkeypatch, fault, cause):
    (tmp_path / "a.mp4").write_bytes(b"a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        if fault == "no credentials":
            for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
                monkeypatch.delenv(name)
            for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
                monkeypatch.setenv(name, str(tmp_path / "absent"))
        elif fault != "no bucket":
            scheme = "http://" if fault == "unreachable" else ""
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}127.0.0.1:{closed.getsockname()[1]}")
        s3.clear_instance_cache()
        assert cause in cluereel("run", "a.mp4", "-w", "s3://absent/ws", status=2)


def test_a_record_is_read_in_one_request(s3, monkeypatch):
    workspace = Workspace.open("s3://sources/ws", create=True)
    workspace.save_record(record := make_record())
    call, methods = S3FileSystem._call_s3, []
    monkeypatch.setattr(
        S3FileSystem,
        "_call_s3",
        lambda fs, method, *a, **k: methods.append(method) or call(fs, method, *a, **k),
    )
    assert (workspace.record(record.id), methods) == (record, ["get_object"])
    methods.clear()
    # Beside it, only the folders of records, videos and removals are listed.
    assert [*workspace.records()] == [record]
    assert [method for method in methods if method != "list_objects_v2"] == ["get_object"]
    methods.clear()
    assert (workspace.record("absent"), methods) == (None, ["get_object"] * 2)  # And its spare copy.


def test_doctor_notices_that_deleting_is_refused(s3, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(s3), "rm_file", lambda *_: None, raising=False)
        verdicts = check_setup("s3://sources/ws", load_settings(overrides={"filter.reject_subtitles": False}))
    assert "not deleted" in next(verdict.reason for verdict in verdicts if verdict.check == "storage")


@pytest.mark.parametrize("named", ["s3://sources/raw", "s3://sources/raw/a.mp4"])
def test_subtitles_and_metadata_beside_an_object_belong_to_it(s3, named):
    for key, data in {"a.mp4": b"a", "a.en.srt": b"words", "a.info.json": b'{"title": "Tides"}'}.items():
        s3.pipe_file(f"sources/raw/{key}", data)
    (source,) = resolve_sources([named], None, load_settings())
    assert (source.title, [read_sidecar(file) for file in source.subtitles]) == ("Tides", ["words"])
