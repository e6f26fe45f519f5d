"""Subtitles and .info.json files that lie beside a video, or are named in a list."""

import json
import os
import shutil

import pytest

from cluereel.corpus.importers import import_annotations
from cluereel.schemas.errors import UsageError
from cluereel.schemas.script import Line, Transcript
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import VideoRecord
from cluereel.store import paths
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.own_subtitles import with_own_subtitles
from cluereel.tasks.collect.sources.blocklist import Blocklist
from cluereel.tasks.collect.sources.resolve import resolve_sources
from tests.factories import open_job
from tests.shared import shared

SRT = "1\n00:00:01,000 --> 00:00:03,000\nPlease put the kettle on the stove.\n"
HEARD = Transcript(lines=[Line(id="L1", start_s=1.2, end_s=2.8, text="Please put the cattle on the stove.")])


def sources(*named):
    return list(resolve_sources([str(text) for text in named], None, load_settings()))


def files(folder, *names, content=None):
    for name in names:
        (folder / name).write_text(content or name)


def names(source):
    return sorted(os.path.basename(file) for file in source.subtitles)


def test_each_file_goes_to_its_own_video(tmp_path):
    own = ["Talk [x].EN-us.sdh.VTT", "talk [x].mp4.srt", "talk [x].srt", "talk [x]_zh-Hans.ass"]
    others = ["talk [x].descriptions.en.vtt", "talk [x] 2.srt", "._talk [x].srt", "talk [x].txt"]
    files(tmp_path, "talk [x].mp4", "talk [x].part2.f137.webm", "talk [x].part2.de.srt", *own, *others)
    for named in ([tmp_path], sorted(tmp_path.glob("*[4m]"))):
        assert [names(source) for source in sources(*named)] == [own, ["talk [x].part2.de.srt"]]


def test_sidecars_that_the_shell_names_are_no_videos(tmp_path):
    files(tmp_path, "a.mp4", "a.en.srt")
    files(tmp_path, "a.info.json", content='{"title": "Tides", "webpage_url": "https://example.org/a"}')
    assert [(source.kind, source.title) for source in sources(*tmp_path.iterdir())] == [("file", "Tides")]
    with pytest.raises(UsageError, match="Name the video"):
        sources(tmp_path / "a.en.srt")


def test_real_metadata_fills_the_record(tmp_path):
    files(tmp_path, "clip.webm")
    shutil.copy(path := shared("annotations/yt_dlp/JjQDik3yNhA.info.json"), tmp_path / "clip.info.json")
    info, (source,) = json.loads(path.read_text()), sources(tmp_path / "clip.webm")
    assert (source.title, source.channel, source.author) == (info["title"], info["channel"], info["uploader"])
    assert (source.url, source.tags) == (info["webpage_url"], info["tags"])
    assert (source.published, source.category, source.licence) == ("2022-08-05", "Science & Technology", None)
    (tmp_path / "blocked.txt").write_text("JjQDik3yNhA\n")
    assert Blocklist(str(tmp_path / "blocked.txt")).verdicts(source)


def test_no_secret_reaches_a_record(tmp_path):
    files(tmp_path, "a.mp4", "b.mp4")
    url = "https://ann:SECRET@example.org/watch;jsessionid=SECRET?v=7&t=SECRET&token=SECRET#SECRET"
    signed = "https://ann:SECRET@example.org/a.srt?sig=SECRET"
    info = {"webpage_url": url, "url": url, "title": f"From {signed}", "license": signed, "cookies": "SECRET"}
    files(tmp_path, "a.info.json", content=json.dumps(info))
    files(
        tmp_path,
        "list.csv",
        content=f"path,url,author,subtitles\na.mp4,,,\nb.mp4,{url},{signed},{signed}.srt",
    )
    for source in sources(tmp_path / "list.csv"):
        assert source.url == "https://example.org/watch?v=7" and "SECRET" not in source.model_dump_json()


@pytest.mark.parametrize(
    "content", ["{oops", "[1]", '{"_type": "playlist", "title": "All"}', '{"title": {}, "tags": 5}']
)
def test_bad_metadata_does_not_hold_up_its_video(tmp_path, content):
    files(tmp_path, "a.mp4")
    files(tmp_path, "a.info.json", content=content)
    assert [(source.title, source.fault) for source in sources(tmp_path)] == [("a", None)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", "id,path,subtitles,info_json,licence\n7,a.mp4,text/x.srt|text/y.vtt,text/x.json,CC0\n"),
        (
            "list.csv",
            "Films\n\nFile;Subtitle File;Info;License\na.mp4;text\\x.srt, text\\y.vtt;text\\x.json;CC0",
        ),
        (
            "list.jsonl",
            '{"path": "a.mp4", "subs": ["text/x.srt", "text/y.vtt"], '
            '"metadata": "text/x.json", "license": "CC0"}',
        ),
    ],
)
def test_a_list_names_them_and_outranks_them(tmp_path, name, text):
    (tmp_path / "text").mkdir()
    files(tmp_path, "a.mp4", "a.srt", "text/x.srt", "text/y.vtt")
    files(tmp_path, "text/x.json", content='{"title": "Tides", "license": "Standard"}')
    files(tmp_path, name, content=text)
    (source,) = sources(tmp_path / name)
    assert source.subtitles == [str(tmp_path / "text/x.srt"), str(tmp_path / "text/y.vtt")]
    assert (source.title, source.licence) == ("Tides", "CC0")


async def test_pipes_are_never_read(tmp_path):
    files(tmp_path, "a.mp4")
    for name in ("live.mp4", "a.srt", "a.info.json"):
        os.mkfifo(tmp_path / name)
    video, pipe = sources(tmp_path)
    assert "not a regular file" in pipe.fault and video.fault is None
    async with open_job(tmp_path / "workspace", record=VideoRecord(source=video)) as job:
        assert await with_own_subtitles(job, HEARD) == HEARD
        assert "not a regular file" in job.record.notes[0]


async def test_the_record_says_what_became_of_each_file(tmp_path):
    files(tmp_path, "a.mp4")
    files(tmp_path, "a.en.srt", content=SRT)
    files(tmp_path, "a.es.srt", content=SRT.replace("Please put the kettle on the stove", "Pon la tetera"))
    files(tmp_path, "a.late.srt", content=SRT.replace(":0", ":2").replace("00:20", "00:00"))
    (tmp_path / "a.fr.srt").write_bytes("é".encode("latin-1"))
    async with open_job(tmp_path / "workspace", record=VideoRecord(source=sources(tmp_path)[0])) as job:
        assert "kettle" in (await with_own_subtitles(job, HEARD)).lines[0].text
    expected = [
        "a.en.srt matches the speech, and corrected 1 word.",
        "translation",
        "not UTF-8",
        "20.0 s late",
    ]
    assert all(part in note for part, note in zip(expected, job.record.notes, strict=True))


@pytest.mark.parametrize(
    ("before", "after"), [(None, SRT), (SRT, SRT.replace("kettle", "kettles")), (SRT, None)]
)
async def test_a_script_keeps_the_subtitles_that_it_was_made_with(tmp_path, before, after):
    files(tmp_path, "a.mp4")
    if before:
        files(tmp_path, "a.srt", content=before)
    async with open_job(
        tmp_path / "workspace", record=VideoRecord(source=sources(tmp_path / "a.mp4")[0])
    ) as job:
        first = await with_own_subtitles(job, HEARD)
        job.workspace.write_bytes(job.path(paths.SCRIPT), b"{}")
        job.record.source.subtitles = [str(tmp_path / "a.srt")]
        files(tmp_path, "a.srt", content=after) if after else (tmp_path / "a.srt").unlink()
        assert await with_own_subtitles(job, HEARD) == first
        job.redo = True
        assert await with_own_subtitles(job, HEARD) != first


@pytest.mark.parametrize("earlier", ["nothing", "run", "import without videos"])
def test_imported_subtitles_join_the_record_of_their_video(tmp_path, earlier):
    (library := tmp_path / "library").mkdir()
    files(library, "talk.mp4")
    files(tmp_path, "talk.en.srt", content=SRT)
    workspace, (source,) = Workspace.open(tmp_path / "workspace", create=True), sources(library)
    if earlier == "run":
        workspace.save_record(VideoRecord(source=source, state="rejected", fingerprint="f"))
        workspace.write_bytes(paths.video(source.id, paths.STREAMING), b"{}")
    elif earlier != "nothing":
        import_annotations(workspace.location, "srt", tmp_path / "talk.en.srt")

    for _ in range(2):
        import_annotations(workspace.location, "srt", tmp_path, videos=str(library))
    (record,) = workspace.records()
    assert (record.id, record.source.subtitles) == (source.id, [str(tmp_path / "talk.en.srt")])
    assert workspace.exists(paths.video(source.id, paths.LABELS))
    if earlier == "run":
        assert (record.source.kind, record.state, record.fingerprint) == ("file", "rejected", "f")
        assert workspace.exists(paths.video(source.id, paths.STREAMING))


@pytest.mark.parametrize(
    ("typed", "date"),
    [
        *(
            (typed, "2024-03-15")
            for typed in ("20240315", "2024-03-15T09:30:00Z", "15.03.2024", "Mar 15 2024")
        ),
        ("03/04/2024", None),
    ],
)
def test_a_date_is_read_or_named(tmp_path, caplog, typed, date):
    files(tmp_path, "a.mp4")
    files(tmp_path, "list.csv", content=f"path,published\na.mp4,{typed}\n")
    assert sources(tmp_path / "list.csv")[0].published == date
    assert (typed in caplog.text) == (date is None)
