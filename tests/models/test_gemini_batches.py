"""Batch jobs, sent inline and as a file."""

import os

import pytest

from cluereel.models.backend import BatchBackend, Transient
from cluereel.models.gemini import batches
from cluereel.schemas.errors import VideoError
from tests.models.harness import Remark, open_rig
from tests.standin import Canned, StandIn
from tests.standin.refusals import missing_file


@pytest.fixture(params=["inline", "file"])
async def rig(request, tmp_path, monkeypatch):
    if request.param == "file":
        monkeypatch.setattr(batches, "MAX_INLINE_BYTES", 0)
    async with open_rig("gemini", tmp_path, tier="batch") as rig:
        yield rig


async def test_a_job_answers_by_key_and_cleans_up(rig):
    assert isinstance(rig.backend, BatchBackend)
    rig.standin.options.batch_s = 3600
    requests = [rig.request(rig.media(), "First"), rig.request(rig.media(), "Second"), rig.request("Third")]
    name = await rig.backend.submit_batch("night", requests)
    await rig.backend.release("video")
    assert await rig.backend.poll_batch(name) is None
    rig.standin.options.batch_s = 0
    replies = await rig.backend.poll_batch(name)
    billed = {call.prompt: call for call in rig.standin.requests}
    for request in requests:
        reply, call = replies[request.key], billed[request.parts[-1]]
        assert (reply.text, reply.usage.input_tokens, reply.tier) == (call.reply, call.input_tokens, "batch")
        assert call.max_output_tokens == request.max_output_tokens + request.binding.thinking_tokens
        assert Remark.model_validate_json(reply.text).text
    assert (len(rig.loaded), rig.standin.files) == (1, [])
    assert await rig.backend.poll_batch(name) == replies


async def test_uploads_that_expire_in_the_queue_are_renewed(rig):
    watching, reading = rig.request(rig.media(), "Watch"), rig.request("Read")
    name = await rig.backend.submit_batch("first", [watching, reading])
    rig.standin.expire_files()
    assert list(await rig.backend.poll_batch(name)) == [reading.key]
    name = await rig.backend.submit_batch("second", [watching])
    assert list(await rig.backend.poll_batch(name)) == [watching.key]


async def test_a_blocked_request_is_a_reply_and_a_failed_one_is_absent(rig):
    rig.standin.inject("blocked", when="Innocent")
    rig.standin.inject("500", when="Unlucky")
    innocent, unlucky = rig.request("Innocent"), rig.request("Unlucky")
    replies = await rig.backend.poll_batch(await rig.backend.submit_batch("job", [innocent, unlucky]))
    assert {key: reply.detail for key, reply in replies.items()} == {innocent.key: "PROHIBITED_CONTENT"}


async def test_an_expired_or_forgotten_job_has_no_replies(rig):
    rig.standin.inject("failed", on="batch_run")
    name = await rig.backend.submit_batch("job", [rig.request(rig.media(), "Watch")])
    assert await rig.backend.poll_batch(name) == await rig.backend.poll_batch("batches/forgotten") == {}
    assert rig.standin.files == []


@pytest.mark.parametrize("rig", ["file"], indirect=True)
async def test_a_job_whose_file_of_replies_is_gone_is_not_waited_on(rig):
    name = await rig.backend.submit_batch("job", [rig.request("Read")])
    rig.standin.inject(Canned(403, missing_file("batch-1").body), on="batch_download")
    assert await rig.backend.poll_batch(name) == {}


async def test_a_lost_proxy_does_not_hold_up_the_pool(rig):
    lost, sound = rig.request(rig.media(seed=1), "Watch"), rig.request(rig.media(), "Watch")
    os.remove(lost.parts[0].path)
    rig.standin.inject("503", on="upload")
    assert list(await rig.backend.poll_batch(await rig.backend.submit_batch("a", [lost, sound]))) == [
        sound.key
    ]
    with pytest.raises(VideoError):
        await rig.backend.submit_batch("b", [lost])


async def test_a_refused_job_leaves_no_uploads(rig):
    rig.standin.inject("503", on="batch_create")
    with pytest.raises(Transient):
        await rig.backend.submit_batch("job", [rig.request(rig.media(), "Watch")])
    assert (rig.standin.files, await rig.backend.find_batch("job")) == ([], None)


async def test_a_job_whose_receipt_was_lost_is_found_after_a_restart(tmp_path):
    with StandIn() as standin:
        async with open_rig("gemini", tmp_path, standin) as rig:
            request = rig.request(rig.media(), "Watch")
            standin.inject("lost", on="batch_create")
            with pytest.raises(Transient) as caught:
                await rig.backend.submit_batch("night", [request])
            assert caught.value.maybe_billed
        async with open_rig("gemini", tmp_path, standin) as rig:
            assert list(await rig.backend.poll_batch(await rig.backend.find_batch("night"))) == [request.key]
        assert (standin.totals().batches, standin.files) == (1, [])
