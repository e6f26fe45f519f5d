"""Uploads: made once, renewed when they vanish, and deleted."""

import asyncio
import gc
import logging
import subprocess
import sys
import traceback
import weakref

import pytest

from cluereel.models.backend import Blob, NoRoom, Transient, redact
from cluereel.models.gemini import files
from cluereel.models.gemini.files import UploadMarks
from cluereel.schemas.errors import Paused, UsageError, VideoError
from tests.models.harness import Rig, open_rig

HOUR_S = 3600


@pytest.fixture
async def rig(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        yield rig


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def marks_left(rig):
    return sorted(file.display_name for file in rig.standin.files)


def pad(monkeypatch, extra_bytes):
    """Make each medium larger, with a box that MP4 readers skip."""
    load = Rig.load

    async def padded(self, media):
        blob = await load(self, media)
        return Blob(blob.data + extra_bytes.to_bytes(4) + b"free" + bytes(extra_bytes - 8), blob.mime_type)

    monkeypatch.setattr(Rig, "load", padded)


async def test_racing_requests_share_one_upload_and_wait_for_processing(rig):
    rig.standin.options.processing_s = 0.3
    await asyncio.gather(*(rig.ask(rig.media(), f"Question {n}") for n in range(5)))
    totals = rig.standin.totals()
    assert (totals.requests, totals.uploads, totals.refused, len(rig.loaded)) == (5, 1, 0, 1)


async def test_uploads_go_with_their_video_and_the_rest_at_close(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        await rig.ask(rig.media(), rig.media("audio"), "Describe.", video_id="a")
        await rig.ask(rig.media(seed=1), "Describe.", video_id="b")
        await rig.backend.release("a")
        assert len(rig.standin.files) == 1
        await rig.ask(rig.media(seed=1), "Again.", video_id="b")
    assert (rig.standin.files, rig.standin.totals().uploads) == ([], 3)


async def test_a_failed_deletion_is_made_up_for_at_close(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        await rig.ask(rig.media(), "Describe.")
        rig.standin.inject("503", on="delete")
        await rig.backend.release("video")
        assert len(rig.standin.files) == 1
    assert rig.standin.files == []


async def test_closing_deletes_what_a_lost_receipt_or_a_crashed_run_left(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        another_run = UploadMarks("mine").own
        _, _, _, machine, pid, *_ = another_run.split()
        rig.standin.put_file(another_run, 1000)
        rig.standin.put_file(f"cluereel mine process {machine} {pid} 0 earlier-holder-of-the-pid", 1000)
        rig.standin.inject("lost", on="upload")
        with pytest.raises(Transient):
            await rig.ask(rig.media(), "Describe.")
        await rig.ask(rig.media(), "Describe.")
        assert len(rig.standin.files) == 4
    assert marks_left(rig) == [another_run]


async def test_a_waiting_request_holds_no_media(tmp_path, monkeypatch):
    load, blobs = Rig.load, []

    async def watched(self, media):
        blobs.append(weakref.ref(blob := await load(self, media)))
        return blob

    monkeypatch.setattr(Rig, "load", watched)
    async with open_rig("gemini", tmp_path) as rig:
        rig.standin.options.latency_s = 60
        waiting = asyncio.create_task(rig.ask(rig.media(), "Describe."))
        await until(lambda: rig.standin.totals().in_flight)
        gc.collect()
        assert [blob() for blob in blobs] == [None]
        waiting.cancel()


async def test_a_vanished_upload_is_renewed_once_for_all(rig):
    await rig.ask(rig.media(), "Describe.")
    rig.standin.expire_files()
    replies = await asyncio.gather(*(rig.ask(rig.media(), f"Question {n}") for n in range(4)))
    assert {reply.finish for reply in replies} == {"complete"}
    assert rig.standin.totals().uploads == 2


async def test_a_cancelled_request_does_not_end_the_upload_for_another(rig):
    rig.standin.options.processing_s = 0.3
    first, second = (asyncio.create_task(rig.ask(rig.media(), text)) for text in ("First", "Second"))
    await until(lambda: rig.standin.files)
    first.cancel()
    assert (await second).finish == "complete"


async def test_a_video_released_during_processing_leaves_nothing(rig):
    rig.standin.options.processing_s = 60
    waiting = asyncio.create_task(rig.ask(rig.media(), "Describe."))
    await until(lambda: "X-Goog-Upload-Command" not in rig.standin.last_headers and rig.standin.files)
    waiting.cancel()
    await rig.backend.release("video")
    assert rig.standin.files == []


async def test_processing_has_a_deadline_and_may_fail(rig, monkeypatch):
    rig.standin.inject("failed", on="processing")
    with pytest.raises(VideoError, match="could not process"):
        await rig.ask(rig.media(), "Describe.")
    monkeypatch.setattr(files, "PROCESSING_DEADLINE_S", 0.1)
    rig.standin.options.processing_s = 60
    with pytest.raises(Transient, match="still processing"):
        await rig.ask(rig.media(), "Describe.")
    assert rig.standin.files == []


@pytest.mark.parametrize("fault", ["503", "reset"])
async def test_a_broken_upload_is_unbilled_and_hides_its_address(rig, fault, caplog):
    caplog.set_level(logging.DEBUG)
    rig.standin.inject(fault, on="upload")
    with pytest.raises(Transient) as caught:
        await rig.ask(rig.media(), "Describe.")
    assert not caught.value.maybe_billed
    assert "upload_id" not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert (await rig.ask(rig.media(), "Describe.")).finish == "complete"


def test_messages_lose_keys_and_signed_addresses():
    said = "Why? 400, url='https://me:pw@host/upload?upload_id=SIGNED&x=1' for\nK3Y"
    assert redact(said, "K3Y", None) == "Why? 400, url='https://host/upload' for [key]"


async def test_a_large_medium_goes_in_chunks_but_not_to_vertex(tmp_path, monkeypatch):
    pad(monkeypatch, 17 * 2**20)
    async with open_rig("gemini", tmp_path) as rig:
        await rig.ask(rig.media(), "Describe.")
        assert rig.standin.totals().video_s == pytest.approx(6, abs=0.2)
    async with open_rig("vertex", tmp_path) as rig:
        with pytest.raises(VideoError, match="Vertex has no file store"):
            await rig.ask(rig.media(), "Describe.")
        assert rig.standin.totals().uploaded_bytes == 0


async def test_a_full_store_loses_only_our_own_leftovers(rig):
    mine, ours = UploadMarks("mine"), "cluereel mine process"
    machine = mine.own.split()[3]
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    rig.standin.options.batch_s = HOUR_S
    await rig.backend.submit_batch("waiting", [rig.request(rig.media(seed=2), "Describe.")])
    await rig.ask(rig.media(seed=1), "Describe.", video_id="in-flight")
    for mark, age_s in [
        ("Holiday photos", 40 * HOUR_S),
        (f"cluereel theirs process {machine} {ended.pid} 0 run", 40 * HOUR_S),
        (f"{ours} elsewhere 7 0 run", HOUR_S),
        (mine.own, 20 * HOUR_S),
        (mine.for_batch("waiting"), 20 * HOUR_S),
        (mine.for_batch("being submitted"), 0),
    ]:
        rig.standin.put_file(mark, 1000, age_s)
    kept = marks_left(rig)
    rig.standin.put_file(f"{ours} elsewhere 7 0 run", 1000, 20 * HOUR_S)
    rig.standin.put_file(mine.for_batch("never submitted"), 1000, 20 * HOUR_S)
    for _ in range(120):  # More than one page.
        rig.standin.put_file(f"{ours} {machine} {ended.pid} 0 run", 1000)
    rig.standin.options.storage_bytes = sum(file.size_bytes for file in rig.standin.files)

    assert (await rig.ask(rig.media(), "Describe.")).finish == "complete"
    await rig.backend.release("video")
    assert marks_left(rig) == kept


async def test_a_store_full_of_other_files_pauses(rig):
    rig.standin.put_file("Holiday photos", rig.standin.options.storage_bytes)
    with pytest.raises(Paused, match="file store is full"):
        await rig.ask(rig.media(), "Describe.")
    with pytest.raises(Paused, match="file store is full"):
        await rig.backend.submit_batch("job", [rig.request(rig.media(), "Describe.")])
    assert marks_left(rig) == ["Holiday photos"]


async def test_a_store_full_of_videos_in_flight_waits_for_them(rig):
    await rig.ask(rig.media(), "Describe.", video_id="a")
    rig.standin.options.storage_bytes = rig.standin.files[0].size_bytes
    with pytest.raises(NoRoom) as caught:
        await rig.ask(rig.media(), "Describe.", video_id="b")
    assert caught.value.retry_s <= 60
    await rig.backend.release("a")
    assert (await rig.ask(rig.media(), "Describe.", video_id="b")).finish == "complete"


async def test_vertex_takes_no_batch(tmp_path):
    with pytest.raises(UsageError, match="flex"):
        async with open_rig("vertex", tmp_path, tier="batch"):
            pass
