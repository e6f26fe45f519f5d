import json
import os
import shutil

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import VideoRecord
from cluereel.store import content_ids
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.sources import places
from cluereel.tasks.collect.sources.resolve import resolve_sources
from cluereel.tasks.collect.urls import url_id
from cluereel.text.addresses import public


@pytest.fixture
def resolve(tmp_path):
    def resolve(*texts, workspace=tmp_path / "workspace", **overrides):
        opened = Workspace.open(workspace, create=True)
        return list(
            resolve_sources([str(text) for text in texts], opened, load_settings(overrides=overrides))
        )

    return resolve


def write(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text or path.name)
    return path


def titles(sources):
    return [(source.fault and "fault") or source.title for source in sources]


def test_the_same_content_is_one_video_wherever_it_lies(tmp_path, resolve):
    first = write(tmp_path / "a" / "one.mp4")
    copy = shutil.copy(first, tmp_path / "-copy: 映画.MOV")
    assert len(resolve(first, copy, first.parent)) == 1
    assert resolve(first)[0].id == resolve(copy)[0].id != resolve(write(tmp_path / "two.mp4"))[0].id


def test_a_second_run_hashes_only_what_changed(tmp_path, resolve, monkeypatch):
    files = [write(tmp_path / "in" / f"{n}.mp4") for n in range(5)]
    before = resolve(tmp_path / "in")
    hashed, hash_file = [], content_ids.hash_file
    monkeypatch.setattr(content_ids, "_ids_by_stamp", {})
    monkeypatch.setattr(content_ids, "hash_file", lambda path: hashed.append(path) or hash_file(path))
    write(files[2], "edited since")
    after = resolve(tmp_path / "in")
    assert hashed == [files[2]]
    assert [old.id == new.id for old, new in zip(before, after, strict=True)] == [
        True,
        True,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize("workspace", ["in/workspace", "in"])
def test_a_scan_skips_the_workspace_hidden_files_and_loops(tmp_path, resolve, workspace):
    for name in ("a.mp4", "videos/trip/b.MKV", "._a.mp4", ".trash/c.mp4", "notes.txt"):
        write(tmp_path / "in" / name)
    for name in (f"{'0' * 20}/proxy-1.mp4", "web-1/original.mp4", "web-1/stages/listing.json"):
        write(tmp_path / workspace / "videos" / name)
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    assert titles(resolve(tmp_path / "in", workspace=tmp_path / workspace)) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "said"),
    [("absent.mp4", "no file or folder"), ("empty", "no video file"), ("ftp://host/a.mp4", "not a valid"),
     ("", "no file or folder"), ("http://", "not a valid"), ("list.csv", "no text under")],
)  # fmt: skip
def test_a_wrong_argument_is_told_before_any_work(tmp_path, monkeypatch, text, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    write(tmp_path / "list.csv", "title,length\nA,3\n")
    with pytest.raises(UsageError, match=said):
        resolve_sources([str(write(tmp_path / "good.mp4")), text], None, load_settings())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", '\ufeff# mine\r\nclips/a.mp4  # the first\r\n\r\n "clips\\b c.mp4" \r\n'),
        ("l.txt", "Path\nclips/*.mp4\n"),
        ("l.csv", "clips/a.mp4\nclips/b c.mp4\n"),
        ("l.CSV", "Videos to do;\n;\nLength; Video Path\n3;clips/a.mp4\n;\n4;clips/b c.mp4\n"),
        ("l.jsonl", '{"path": "clips/a.mp4"}\n\n"clips/b c.mp4"\n'),
        ("l.json", '[{"URL": "clips/a.mp4"},\n {"url": "clips/b c.mp4"}]'),
    ],
)
def test_lists_as_people_save_them(tmp_path, resolve, name, text):
    for clip in ("a.mp4", "b c.mp4"):
        write(tmp_path / "clips" / clip)
    assert titles(resolve(write(tmp_path / name, text))) == ["a", "b c"]


def test_the_reference_list_has_paths_from_the_data_root(tmp_path, resolve):
    video = write(tmp_path / "videos" / "ori" / "file.mp4")
    row = {"id": "v1", "duration": 120, "video_path": "videos/ori/file.mp4", "search_tag": "vlog"}
    (source,) = resolve(write(tmp_path / "pre_files" / "final_videos_list.jsonl", json.dumps(row)))
    assert (source.location, source.title, source.category) == (str(video), "v1", "vlog")


def test_bad_rows_fail_alone_and_are_forgotten_once_mended(tmp_path, resolve):
    write(tmp_path / "a.mp4")
    rows = ['{"path": "typo.mp4"}', "{broken", "[" * 100_000, '{"path": 7}', '{"path": "a.mp4"}']
    sources = resolve(listed := write(tmp_path / "l.jsonl", "\n".join(rows)))
    assert titles(sources) == ["fault"] * 4 + ["a"]
    assert "l.jsonl, line 1" in sources[0].fault and "typo.mp4" in sources[0].fault

    workspace = Workspace(tmp_path / "workspace")
    for source in sources[:4]:
        workspace.save_record(VideoRecord(source=source, state="failed"))
    resolve(write(listed, f"{rows[0]}\n{rows[4]}"))
    assert [record.id for record in workspace.records()] == [sources[0].id]


def test_lists_nest_three_deep_and_may_name_each_other(tmp_path, resolve):
    for n in range(1, 5):
        write(tmp_path / f"{n}.mp4")
        write(tmp_path / f"{n}.txt", f"{n}.mp4\n1.txt\n{n + 1}.txt")
    sources = resolve(tmp_path / "1.txt")
    assert titles(sources) == ["1", "2", "3", "fault"]
    assert "nested 3 deep" in sources[-1].fault


@pytest.mark.parametrize(("name", "row"), [("a.txt", "a.mp4"), ("a.csv", "a.mp4"), ("a.jsonl", "{")])
def test_a_list_is_read_no_further_than_the_most_videos(tmp_path, resolve, monkeypatch, name, row):
    monkeypatch.setattr(places, "MAX_PLACES", 3)
    with pytest.raises(UsageError, match="more than 3 rows"):
        resolve(write(tmp_path / name, f"{row}\n" * 4))


def test_a_file_that_is_too_large_fails_alone_without_being_read(tmp_path, resolve, monkeypatch):
    monkeypatch.setattr(content_ids, "hash_file", lambda _: pytest.fail("hashed"))
    [source] = resolve(write(tmp_path / "a.mp4", "x" * 1001), media={"max_file_gb": 1e-6})
    assert "media.max_file_gb" in source.fault


def test_a_name_that_is_not_utf8_fails_alone(tmp_path, resolve):
    write(tmp_path / "in" / "a.mp4")
    write(tmp_path / "in" / os.fsdecode(b"caf\xe9.mp4"), "other")
    good, bad = resolve(tmp_path / "in")
    assert not good.fault and "Rename" in bad.model_dump_json()


def test_one_video_has_one_id_under_every_spelling():
    spellings = ("https://youtu.be/-jQDik3yNhA?si=x", "https://m.youtube.com/watch?v=-jQDik3yNhA&t=4s")
    assert {url_id(url) for url in spellings} == {"youtube--jQDik3yNhA"}
    signed = "https://a.example/v.mp4?X-Amz-Signature={0}&Expires={0}&token={0}"
    assert url_id(signed.format(1)) == url_id(signed.format(2)) == url_id("http://u:p@A.example/v.mp4#t=3")


def test_other_videos_have_other_ids():
    tails = ("a.example/v.mp4", "b.example/v.mp4", "a.example/x/v.mp4", "a.example:81/v.mp4")
    tails += ("a.example/v.mp4?id=1", "a.example/v.mp4?id=2", "a.example/get?key=1", "a.example/get?key=2")
    assert len({url_id(f"https://{tail}") for tail in tails}) == len(tails)


@pytest.mark.parametrize(
    "url",
    ["https://me:s3cret@h.example/v", "https://me:s3@cret@h.example/v", "https://h.example/v?a=1&access_token=s3cret",
     "https://h.example/v?X-Goog-Signature=s3cret", "https://h.example/v#api_key=s3cret", "ftp://me:s3cret@h.example"],
)  # fmt: skip
def test_secrets_are_hidden_alone_and_in_messages(url):
    assert "cret" not in public(url) + public(f"Cannot open {url}: refused")
    assert "h.example" in public(url)


def test_a_feed_gives_its_web_entries_and_never_a_local_file(tmp_path, resolve, site):
    own = write(tmp_path / "private.mp4")
    links = [
        site.add("a"),
        own.as_uri(),
        "s3://bucket/b.mp4",
        "ytsearch:cats",
        str(own),
        "b.mp4",
        site.url + "/watch/a",
    ]
    sources = resolve(site.add_feed("feed.xml", links))
    assert [source.location for source in sources] == [
        links[0],
        f"{site.url}{own}",
        f"{site.url}/files/b.mp4",
    ]
    assert site.paths("/") == ["/files/feed.xml"]


def test_a_long_playlist_is_cut_with_a_warning(resolve, site, caplog):
    url = site.add_feed("feed.xml", [f"{n}.mp4" for n in range(9)])
    assert len(resolve(url, download={"max_playlist_videos": 4})) == 4
    assert "first 4 videos" in caplog.text


def test_a_dead_url_is_left_for_its_own_task_to_record(tmp_path, resolve, site):
    urls = [f"{site.url}/watch/none", site.add("a")]
    assert [source.location for source in resolve(write(tmp_path / "l.txt", "\n".join(urls)))] == urls
