"""Measuring and screening on a real workspace."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from cluereel.schemas.script import Transcript
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.filter.screen import screen_picture, screen_speech, wanted
from cluereel.tasks.filter.similar import Originals, compare_footage
from tests.clips import make_clip, run_ffmpeg
from tests.factories import make_record, make_script, open_job

SMALL = {"filter.min_resolution": 0, "filter.reject_subtitles": False}
SPEECH = Transcript(lines=make_script().lines)


class Fetch:
    def __init__(self, path):
        self.path, self.times = path, 0

    @asynccontextmanager
    async def __call__(self):
        self.times += 1
        yield self.path


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return {
        "first": make_clip(folder / "first.mp4", 9, seed=1),
        "copy": make_clip(folder / "copy.mp4", 8, seed=1, size=(320, 180)),
        "other": make_clip(folder / "other.mp4", 9, seed=2),
    }


async def screen(job, name, video, transcript=SPEECH):
    """The reasons for which a video is rejected, with its record saved as a run would save it."""
    job = replace(job, record=make_record(name))
    verdicts = await screen_picture(job, Fetch(video))
    if all(verdict.outcome == "pass" for verdict in verdicts):
        verdicts += await screen_speech(job, transcript)
    job.record.verdicts = verdicts
    job.record.state = "done" if all(verdict.outcome == "pass" for verdict in verdicts) else "rejected"
    job.workspace.save_record(job.record)
    return job.record.reasons


@pytest.mark.parametrize(
    ("kind", "enabled", "expected"),
    [("url", None, True), ("file", None, False), ("s3", True, True), ("url", False, False)],
)
async def test_downloads_are_filtered_and_own_files_are_not(tmp_path, kind, enabled, expected):
    async with open_job(tmp_path, {"filter.enabled": enabled}) as job:
        job.record.source.kind = kind
        assert wanted(job) == expected


async def test_a_new_threshold_needs_no_new_decode(tmp_path, videos):
    fetch = Fetch(videos["first"])
    async with open_job(tmp_path) as job:
        rejected = [v for v in await screen_picture(job, fetch) if v.outcome == "reject"]
        assert [(v.check, v.value, v.threshold) for v in rejected] == [("resolution", 90, 480)]
        assert job.workspace.read_bytes(rejected[0].proof["frame"]).startswith(b"\xff\xd8")
    async with open_job(tmp_path, {**SMALL, "filter.language": "de"}) as job:
        assert {verdict.outcome for verdict in await screen_picture(job, fetch)} == {"pass"}
    assert fetch.times == 1


async def test_a_lost_proxy_is_made_again(tmp_path, videos):
    fetch = Fetch(videos["first"])
    async with open_job(tmp_path) as job:
        measured = await measure(job, fetch)
        proxy = job.workspace.read_bytes(measured.proxy)
        job.workspace.remove(measured.proxy)
        assert await measure(job, fetch) == measured
        assert (job.workspace.read_bytes(measured.proxy), fetch.times) == (proxy, 2)


async def test_another_language_takes_another_track(tmp_path, videos):
    tags = "-metadata:s:a:0 language=ger -metadata:s:a:1 language=eng"
    tracks = f"-map 0 -map 0:a -c:v copy -filter:a:0 volume=0.5 {tags}"
    run_ffmpeg("-i", videos["first"], *tracks.split(), video := tmp_path / "two.mp4")
    fetch = Fetch(video)
    proxies = []
    for language in ("en", "de", "en"):
        async with open_job(tmp_path / "workspace", {"filter.language": language}) as job:
            proxies.append((await measure(job, fetch)).proxy)
    assert proxies[0] == proxies[2] != proxies[1]
    assert fetch.times == 2


async def test_missing_ocr_weights_are_an_error_and_never_a_pass(tmp_path, videos):
    async with open_job(tmp_path, {"filter.min_resolution": 0, "ocr.model_dir": str(tmp_path)}) as job:
        verdict = (await screen_picture(job, Fetch(videos["first"])))[-1]
    assert (verdict.check, verdict.outcome) == ("hard_subtitles", "error")
    assert "ocr.model_dir" in verdict.reason


async def test_duplicates_are_the_same_on_every_run(tmp_path, videos):
    for order in (["first", "copy", "other"], ["copy", "other", "first"]):
        async with open_job(tmp_path, SMALL) as job:
            reasons = {name: await screen(job, name, videos[name]) for name in order}
            assert reasons == {"first": [], "copy": ["duplicate"], "other": []}
            assert job.workspace.record("copy").similar_to == "first"


async def test_of_copies_in_flight_exactly_one_is_kept(tmp_path, videos):
    async with open_job(tmp_path, SMALL) as job:
        reasons = await asyncio.gather(*(screen(job, f"v{n}", videos["first"]) for n in range(4)))
    assert sorted(reasons) == [[], ["duplicate"], ["duplicate"], ["duplicate"]]


async def test_of_copies_in_several_processes_exactly_one_is_kept(tmp_path, videos):
    async with open_job(tmp_path) as job:
        measured = await measure(job, Fetch(videos["first"]))
    records = [make_record(f"v{n}", measurements=measured) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        matches = list(pool.map(lambda n: Originals(job.workspace).compare(n, True).copy_of, records))
    assert matches.count(None) == len(job.workspace.names("originals")) == 1


async def test_resembling_a_rejected_video_costs_nothing(tmp_path, videos):
    async with open_job(tmp_path, SMALL) as job:
        assert "language" in await screen(job, "first", videos["first"], Transcript())
        assert await screen(job, "copy", videos["copy"]) == []
    async with open_job(tmp_path, {**SMALL, "filter.min_duration_s": 8.5}) as job:
        assert await screen(job, "copy", videos["copy"]) == ["duration"]
        assert await screen(job, "first", videos["first"]) == []


async def test_unfiltered_copies_are_linked(tmp_path, videos):
    async with open_job(tmp_path) as job:
        found = []
        for name in ("first", "copy", "other", "first"):
            await measure(own := replace(job, record=make_record(name)), Fetch(videos[name]))
            await compare_footage(own, enter=True)
            found.append(own.record.similar_to)
    assert found == [None, "first", None, None]
