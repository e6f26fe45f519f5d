"""Videos and proof frames, from a folder and from S3."""

import hashlib
import io

import av
import pytest

from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.clips import make_clip, run_ffmpeg
from tests.collect.test_s3_sources import s3  # noqa: F401
from tests.corpus.workspaces import add_video, usual_items
from tests.review.rig import JAR, exported


def assert_serves_ranges(app, video_id, data):
    def part(wanted):
        response = app.http.get(f"/media/{video_id}", headers={"Range": f"bytes={wanted}"})
        return response.status_code, response.headers["content-range"], response.content

    size, whole = len(data), app.http.get(f"/media/{video_id}")
    assert (whole.content, whole.headers["accept-ranges"]) == (data, "bytes")
    assert part("10-19") == (206, f"bytes 10-19/{size}", data[10:20])
    assert part("100-") == part("100-99999999") == (206, f"bytes 100-{size - 1}/{size}", data[100:])
    assert part("-5")[2] == data[-5:]
    assert part(f"{size}-")[0] == 416


def codecs(data):
    with av.open(io.BytesIO(data)) as video:
        return [stream.codec.canonical_name for stream in video.streams]


@pytest.fixture
def old_format(tmp_path):
    run_ffmpeg("-i", make_clip(tmp_path / "new.mp4", 2), "-c:v", "mpeg4", "-c:a", "mp2", tmp_path / "old.avi")
    return tmp_path / "old.avi"


def test_a_playable_original_is_served_as_it_is(workspace, serve, tmp_path):
    add_video(workspace, "clip", file=(clip := make_clip(tmp_path / "a #1 ü.mp4", 2)))
    assert_serves_ranges(serve(), "clip", clip.read_bytes())


def test_another_format_is_converted_once(workspace, serve, old_format, monkeypatch):
    add_video(workspace, "old", file=old_format)
    assert codecs(data := serve().http.get("/media/old").content) == ["h264", "aac"]
    monkeypatch.setattr("cluereel.review.playback.convert", lambda *_: pytest.fail("Converted again."))
    assert serve().http.get("/media/old").content == data


def test_a_copy_that_was_deleted_is_made_again(workspace, serve, old_format):
    add_video(workspace, "old", file=old_format)
    data = (app := serve()).http.get("/media/old").content
    workspace.remove("videos/old/playable.mp4")
    assert app.http.get("/media/old").content == data


@pytest.mark.parametrize("name", ["clip.mp4", "clip.webm"])
def test_one_sense_is_served_without_the_others_track(workspace, serve, tmp_path, name):
    run_ffmpeg(
        "-i",
        make_clip(tmp_path / "made.mp4", 1, size=(64, 36)),
        "-metadata",
        "title=Spoiler",
        tmp_path / name,
    )
    add_video(workspace, "clip", file=tmp_path / name)
    app = serve()
    picture, sound = codecs(app.http.get("/media/clip").content)
    for sense, codec in (("audio", sound), ("visual", picture)):
        data = app.http.get(f"/media/clip?sense={sense}").content
        assert codecs(data) == [codec] and b"Spoiler" not in data


def test_the_proxy_stands_in_for_an_original_that_was_replaced_or_lost(workspace, serve, tmp_path):
    clip = make_clip(tmp_path / "clip.mp4", 2)
    record = add_video(workspace, video_id := hashlib.sha256(clip.read_bytes()).hexdigest()[:20], file=clip)
    record.measurements.proxy = f"videos/{video_id}/proxy-1.mp4"
    workspace.save_record(record)
    workspace.write_bytes(record.measurements.proxy, b"the proxy")
    app = serve()
    assert app.http.get(f"/media/{video_id}").content == clip.read_bytes()
    for spoil, said in ((lambda: make_clip(clip, 3, seed=1), "Another video"), (clip.unlink, "not here")):
        spoil()
        assert said in app.get(f"videos/{video_id}/playback")["note"]
        assert app.http.get(f"/media/{video_id}").content == b"the proxy"


def test_a_record_cannot_make_it_serve_another_file(workspace, serve, tmp_path):
    for name in ("private.txt", "private.mp4", "proof-x.jpg"):
        (tmp_path / name).write_text("private")
    frame = Verdict(check="static", outcome="reject", proof={"frame": "../proof-x.jpg"})
    record = add_video(workspace, "odd", file=tmp_path / "private.txt", verdicts=[frame])
    record.measurements.proxy = "../private.mp4"
    workspace.save_record(record)
    http = serve().http
    assert [http.get(path).status_code for path in ("/media/odd", "/media/odd/proof", "/media/none")] == [
        404
    ] * 3


def test_a_workspace_on_s3(s3, serve, tmp_path, old_format, monkeypatch):  # noqa: F811
    monkeypatch.setattr("cluereel.review.ranges.CHUNK_BYTES", 9000)
    workspace = Workspace.open("s3://sources/workspace", create=True)
    data = make_clip(tmp_path / "clip.mp4", 2).read_bytes()
    frame = Verdict(check="static", outcome="reject", proof={"frame": "videos/still/proof-static.jpg"})
    add_video(workspace, "still", state="rejected", verdicts=[frame])
    workspace.write_bytes(frame.proof["frame"], b"a frame")
    for video_id, kind, path, content in (
        ("bakery", "url", "workspace/videos/bakery/original.mp4", data),
        ("old", "s3", "raw/old.avi", old_format.read_bytes()),
    ):
        record = add_video(workspace, video_id, usual_items(video_id, 2), file=f"s3://sources/{path}")
        record.source.kind = kind
        workspace.save_record(record)
        s3.pipe_file(f"sources/{path}", content)

    app = serve({"checks.enabled": False}, on=workspace)
    assert_serves_ranges(app, "bakery", data)
    assert codecs(app.http.get("/media/old").content) == ["h264", "aac"]
    assert app.http.get("/media/still/proof").content == b"a frame"
    assert app.get("overview")["states"] == {"done": 2, "rejected": 1}
    app.judge(app.next(), "accuracy")
    app.write(**JAR)
    entries, held_back = exported(workspace)
    assert len(entries) == 4 and JAR["question"] in entries and held_back == {"rejected_in_review": 1}
    assert serve(on=workspace).next()["decided"] == 2
