"""Real yt-dlp against the loopback site."""

import asyncio
import base64
import os
import tempfile
import threading
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import av
import pytest

from cluereel.schemas.errors import Paused, Rejected, UsageError, VideoError
from cluereel.schemas.measurements import Measurements
from cluereel.schemas.settings.download import DownloadSettings
from cluereel.schemas.settings.load import changed
from cluereel.schemas.video import Source, VideoRecord
from cluereel.store.originals import original
from cluereel.tasks.collect.download import downloader
from cluereel.tasks.collect.download.pacing import Pacer
from cluereel.tasks.collect.download.ytdlp import Client
from cluereel.tasks.collect.fetch import captions, discard, fetch, inspect
from cluereel.tasks.collect.footage import blocked_footage
from cluereel.tasks.collect.sources.blocklist import Blocklist
from cluereel.tasks.collect.sources.resolve import resolve_sources
from cluereel.tasks.collect.urls import web_source
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.filter.speech import word_density
from cluereel.tasks.filter.video import Video
from tests.clips import make_clip
from tests.factories import open_job
from tests.video_site import VideoSite


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def job_for(tmp_path):
    return lambda url, **overrides: open_job(
        tmp_path / "workspace", overrides, VideoRecord(source=web_source(url))
    )


async def fetched(job):
    async with fetch(job) as path:
        return path


async def failure(job, kind=VideoError):
    with pytest.raises(kind) as caught:
        await fetched(job)
    assert original(job.workspace, job.record) is None
    return caught.value


def rejections(verdicts):
    return [(v.check, v.value) for v in verdicts if v.outcome == "reject"]


async def test_a_download_is_kept_reused_fetched_again_if_lost_and_discarded(site, job_for, scratch):
    async with job_for(site.add("a", ["bread", "Oven"], "The Bakery")) as job:
        assert rejections(await inspect(job)) == []
        assert (job.record.source.channel, job.record.source.tags) == ("The Bakery", ["bread", "Oven"])
        path = await fetched(job)
        assert path.read_bytes() == (site.folder / "a.mp4").read_bytes()
        assert original(job.workspace, job.record) == str(path)
    site.requests.clear()
    async with job_for(f"{site.url}/watch/a") as job:
        await inspect(job)
        assert await fetched(job) == path and not site.requests
        path.unlink()
        assert (await fetched(job)).exists()
        await discard(job)
    assert not path.exists() and not list(scratch.iterdir())


@pytest.mark.parametrize("kind", ["dash", "hls"])
async def test_the_smallest_sufficient_picture_is_joined_with_the_wanted_sound(site, job_for, kind):
    url = site.add_stream("s", kind, [(160, 90), (320, 180), (480, 270)], languages=["deu", "eng", "fra"])
    async with job_for(url, filter={"min_resolution": 100}) as job:
        assert rejections(await inspect(job)) == []
        with av.open(await fetched(job)) as video:
            assert video.streams.video[0].height == 180 and len(video.streams.audio) == 1
            assert video.duration / av.time_base == pytest.approx(6, abs=0.3)
    pieces = {path.rpartition("/")[2] for path in site.paths("/files") if path.endswith((".ts", ".m4s"))}
    streams = {
        piece.replace("chunk-stream", "").replace("init-stream", "").lstrip("v")[0] for piece in pieces
    }
    assert streams == {"1", "4"}


async def test_metadata_rejects_before_any_bytes_move_and_is_judged_again_for_free(site, job_for):
    async with job_for(site.add_stream("s", "dash", [(160, 90)], languages=["spa"])) as job:
        assert [check for check, _ in rejections(await inspect(job))] == ["resolution", "language"]
        job.settings = changed(job.settings, {"filter.max_duration_s": 5.5, "filter.creative_commons": True})
        assert {"duration", "licence"} < dict(rejections(await inspect(job))).keys()
        job.settings = changed(job.settings, {"filter.enabled": False, "filter.creative_commons": False})
        assert await inspect(job) == []
    assert site.paths("/") == ["/files/s/index.mpd"]


async def test_a_cut_connection_goes_on_where_it_broke(site, job_for):
    site.add("a")
    site.faults["/files/a.mp4"] = [503, None, "cut", 500, "cut", None]
    async with job_for(f"{site.url}/files/a.mp4") as job:
        assert (await fetched(job)).read_bytes() == (site.folder / "a.mp4").read_bytes()
    assert "Range" in site.requests[-1].headers


@pytest.mark.parametrize(
    ("fault", "settings", "cause"),
    [("cut", {}, "download"), ("short", {}, "truncated"), (None, {"max_gb": 1e-6}, "too_large"),
     ("stall", {"silence_s": 0.1, "retries": 0}, "download"), (None, {"timeout_s": 1e-6}, "timeout"),
     (404, {}, "gone"), (410, {}, "gone"), (403, {}, "forbidden"), (500, {}, "download")],
)  # fmt: skip
async def test_a_partial_file_never_counts_and_each_failure_names_its_cause(
    site, job_for, scratch, fault, settings, cause
):
    site.add("a")
    site.faults["/files/a.mp4"] = [fault]
    async with job_for(f"{site.url}/files/a.mp4", download=settings) as job:
        assert (await failure(job)).cause == cause
    assert not list(scratch.iterdir())
    assert cause != "gone" or len(site.requests) == 1


async def test_a_missing_fragment_fails_the_video_but_does_not_make_it_gone(site, job_for):
    url = site.add_stream("s", "hls", [(160, 90)])
    site.faults["/files/s/v11.ts"] = [404]
    async with job_for(url) as job:
        assert (await failure(job)).cause == "download"


async def test_an_error_page_sent_as_a_video_is_not_kept(site, job_for):
    (site.folder / "a.mp4").write_text("<html>Please log in</html>")
    async with job_for(f"{site.url}/files/a.mp4") as job:
        assert "HTML" in (await failure(job)).message


@pytest.mark.parametrize("key", ["", '#EXT-X-KEY:METHOD=SAMPLE-AES,URI="key"\n'])
async def test_a_remote_manifest_cannot_name_a_local_file(tmp_path, site, job_for, key):
    own = make_clip(tmp_path / "own.mp4")
    manifest = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n{key}#EXTINF:6,\n{own.as_uri()}\n#EXT-X-ENDLIST\n"
    (site.folder / "a.m3u8").write_text(manifest)
    async with job_for(f"{site.url}/files/a.m3u8") as job:
        assert (await failure(job)).cause in ("no_video", "download")


@pytest.mark.parametrize("path", ["/watch/v0", "/files/v0.mp4"])
async def test_throttling_pauses_all_downloads_and_leaves_them_resumable(site, job_for, path):
    pages = [site.add(f"v{n}", file=site.videos["v0"].file if n else None) for n in range(6)]
    site.faults[path] = [429]
    async with job_for(pages[0]) as job:
        assert (await failure(job, Paused)).cause == "throttled"
        sent = len(site.requests)
        for page in pages[1:]:
            await failure(replace(job, record=VideoRecord(source=web_source(page))), Paused)
    assert len(site.requests) == sent and site.paths(path) == [path]
    site.faults.clear()
    async with job_for(pages[0]) as job:
        assert (await fetched(job)).exists()


async def test_videos_that_wait_for_their_turn_hold_no_thread(site, job_for):
    async with job_for(site.add("a"), download={"pause_s": 400}) as job:
        await inspect(job)
        site.requests.clear()
        before = threading.active_count()
        jobs = [
            replace(job, record=VideoRecord(source=web_source(f"{site.url}/{n}.mp4"))) for n in range(200)
        ]
        waiting = [asyncio.create_task(inspect(other)) for other in jobs]
        await asyncio.sleep(0.5)
        assert threading.active_count() < before + 40 and not site.requests
        for task in waiting:
            task.cancel()


async def test_an_address_that_expired_while_it_waited_is_looked_up_again(site, job_for, monkeypatch):
    def wait_for_hours(*_, download):
        if download:
            (site.folder / "a.mp4").rename(site.folder / "signed-anew.mp4")
            site.add("a", file="signed-anew.mp4")
            monkeypatch.setattr(downloader, "PLAN_LIFE_S", 0)
        return 0

    monkeypatch.setattr(Pacer, "book", wait_for_hours)
    async with job_for(site.add("a")) as job:
        await inspect(job)
        assert (await fetched(job)).read_bytes() == (site.folder / "signed-anew.mp4").read_bytes()


def test_each_site_is_paced_on_its_own_and_platforms_more_slowly():
    pacer = Pacer(None)
    addresses = ["https://youtu.be/aaaaaaaaaaa", "https://www.youtube.com/watch?v=bbbbbbbbbbb"]
    addresses += ["https://a.example/1.mp4", "https://a.example/2.mp4"]
    first, second, third, fourth = (pacer.book(url, download=True) for url in addresses)
    assert first == third == 0 and 9 < second <= 20 and 0 < fourth <= 1


async def test_secrets_reach_the_site_and_nothing_else(site, job_for, tmp_path, capfd):
    site.add("a")
    url = f"{site.url}/files/a.mp4?token=s3cret".replace("//", "//me:s3cret@")
    async with job_for(url) as job:
        await inspect(job)
        await fetched(job)
        job.workspace.save_record(job.record)
        await discard(job)
    assert site.requests[-1].query == {"token": ["s3cret"]}
    assert site.requests[-1].headers["Authorization"] == f"Basic {base64.b64encode(b'me:s3cret').decode()}"
    (site.folder / "page.html").write_text("<html>No video</html>")
    async with job_for(url.replace("a.mp4", "page.html")) as other:
        said = (await failure(other)).message
    stored = [file.read_text() for file in (tmp_path / "workspace").rglob("*.json")]
    assert "s3cret" not in "".join([*stored, said, *capfd.readouterr()])

    async with open_job(tmp_path / "workspace", record=job.workspace.record(job.video_id)) as later:
        assert (await failure(later)).cause == "credentials"


async def test_cookies_are_sent_and_their_file_is_left_alone(site, job_for, tmp_path):
    jar = tmp_path / "cookies.txt"
    jar.write_text(text := "127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tyes\n")
    async with job_for(page := site.add("a"), download={"cookies_file": str(jar)}) as job:
        await fetched(job)
    assert {seen.headers["Cookie"] for seen in site.requests} == {"login=yes"} and jar.read_text() == text
    jar.write_text('[{"name": "login"}]')
    with pytest.raises(UsageError, match="Netscape"):
        resolve_sources([page], None, job.settings)


async def test_a_proxy_carries_every_request(site, job_for, tmp_path, monkeypatch):
    with VideoSite(tmp_path / "proxy") as proxy:  # It ignores a request's host, so it can play the proxy.
        proxy.add("a")
        monkeypatch.setenv("CLUEREEL_PROXY", proxy.url)
        async with job_for(f"{site.url}/files/a.mp4") as job:
            assert (await fetched(job)).exists() and not site.requests


def captioned(site, name):
    url = site.add_stream(name, "dash", [(160, 90)])
    (site.folder / name / "en.vtt").write_text(
        "WEBVTT\n\n00:00.000 --> 00:01.000\n[Music]\n\n00:02.000 --> 00:04.000\n>> Mind the oven.\n"
    )
    track = '<AdaptationSet mimeType="text/vtt" lang="en"><Representation id="t" bandwidth="1">'
    track += "<BaseURL>en.vtt</BaseURL></Representation></AdaptationSet></Period>"
    manifest = site.folder / name / "index.mpd"
    manifest.write_text(manifest.read_text().replace("</Period>", track))
    return url


async def test_throttled_captions_are_done_without_and_pause_no_download(site, job_for):
    first, second = captioned(site, "a"), captioned(site, "b")
    site.faults["/files/a/en.vtt"] = [429]
    async with job_for(first) as job:
        for each in (job, replace(job, record=VideoRecord(source=web_source(second)))):
            assert await captions(each) is None
            assert (await fetched(each)).exists()
    assert [path for path in site.paths("/files") if path.endswith(".vtt")] == ["/files/a/en.vtt"]


def test_a_track_that_asks_for_it_is_fetched_as_a_browser_would(site, tmp_path):
    """As yt-dlp marks YouTube's captions."""
    (site.folder / "en.vtt").write_text("WEBVTT\n" * 1000)
    track = {"id": "captions", "url": f"{site.url}/files/en.vtt", "ext": "vtt", "impersonate": True}
    client = Client(DownloadSettings())
    client.save(track, tmp_path / "whole", 10_000)
    assert (tmp_path / "whole").stat().st_size == 7000
    assert "sec-ch-ua" in map(str.lower, site.requests[-1].headers)
    with pytest.raises(VideoError, match="more than the limit"):
        client.save(track, tmp_path / "cut", 100)


async def test_captions_in_the_spoken_language_become_the_transcript(site, job_for):
    async with job_for(captioned(site, "s")) as job:
        heard = await captions(job)
        assert (heard.lines[-1].start_s, heard.lines[-1].text) == (2, "Mind the oven.")
        second = Measurements(duration_s=1, width=2, height=2, has_audio=True)
        assert word_density(Video(None, second, None, heard), job.settings).value == 3  # Music is no word.
    async with job_for(site.add("plain")) as job:
        assert await captions(job) is None


async def test_the_blocklist_matches_ids_urls_names_and_hashes(site, job_for, tmp_path):
    pages = [site.add(name) for name in ("hashed", "listed")]
    checksum = sha256((site.folder / "hashed.mp4").read_bytes()).hexdigest()
    (blocklist := tmp_path / "block.txt").write_text(
        f"{checksum.upper()}  x.mp4\n{pages[1]}\nv_JjQDik3yNhA\n"
    )
    async with job_for(pages[0], filter={"blocklist": str(blocklist), "enabled": False}) as job:
        assert "blocklist" in str(await failure(job, Rejected))
        site.requests.clear()
        named = Source(id="x", kind="file", location="/videos/Some title [JjQDik3yNhA].mp4")
        (copy,) = resolve_sources([str(site.folder / "hashed.mp4")], None, job.settings)
        for source in (web_source(pages[1]), named, copy):
            assert rejections(await inspect(replace(job, record=VideoRecord(source=source))))
        assert not site.requests
        blocked = job.runtime.shared(Blocklist, str(blocklist))
        assert blocked.verdicts(web_source("https://youtu.be/JjQDik3yNhA"))
        assert not blocked.verdicts(web_source("https://youtu.be/JjQDik3yNhB"))


async def test_the_blocklist_knows_a_rescaled_copy_of_its_files(site, job_for, tmp_path):
    make_clip(tmp_path / "benchmark" / "1.mp4", seed=0, size=(320, 180))
    (tmp_path / "benchmark" / "2.mp4").write_text("damaged")
    found = []
    for page in (site.add("copy"), site.add("other")):
        async with job_for(page, filter={"blocklist": str(tmp_path / "benchmark")}) as job:
            await measure(job, lambda: fetch(job))
            found.append([verdict.reason for verdict in await blocked_footage(job)])
    assert found == [["it shares its footage with 1.mp4"], []]


async def test_own_files_are_never_touched_and_a_lost_or_changed_one_is_told(tmp_path):
    own = make_clip(tmp_path / "own.mp4")
    async with open_job(tmp_path / "workspace") as job:
        (job.record.source,) = resolve_sources([str(own)], job.workspace, job.settings)
        await discard(job)
        assert await fetched(job) == own and await inspect(job) == []
        own.write_bytes(b"another video")
        with pytest.raises(VideoError, match="has changed"):
            await fetched(job)
        own.unlink()
        assert (await failure(job)).cause == "missing_file"


@pytest.mark.slow
def test_a_secret_path_reaches_no_file_and_is_read_again_from_its_list(
    site, cluereel, standin, prefect_server, tmp_path
):
    secrets = ["9f86d081884c", "AKfycbzQxLmN", "s3cr3t"]
    make_clip(site.folder / secrets[0] / f"{secrets[1]}.mp4")
    url = f"{site.url}/files/{secrets[0]}/{secrets[1]}.mp4?h={secrets[2]}"
    (tmp_path / "list.csv").write_text(f"url,mirror\n{url},{url}\n")
    site.faults[path := urlsplit(url).path] = [500]
    quick = ("--no-filter", "--until", "script", "--set", "download.retries=0")
    said = cluereel("run", "list.csv", *quick, status=1)
    del site.faults[path]
    said += cluereel("resume") + cluereel("export", "--out", "out")
    assert (tmp_path / "out/scripts.jsonl").stat().st_size and site.requests[-1].query == {"h": [secrets[2]]}
    cluereel("run", url, "--redo", *quick)
    folders = (tmp_path / "workspace", tmp_path / "out", Path(os.environ["PREFECT_HOME"]))
    stored = b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())
    assert not [secret for secret in secrets if secret.encode() in stored + said.encode()]
