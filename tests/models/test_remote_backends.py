"""How every remote back end reports trouble."""

import asyncio
import logging
import traceback

import pytest

from cluereel.models.backend import RateLimited, Transient
from cluereel.schemas.errors import Paused, UsageError, VideoError
from tests.models.harness import open_rig
from tests.standin import Canned, StandIn

pytestmark = pytest.mark.parametrize("name", ["gemini", "vertex", "openai"])


@pytest.fixture
async def rig(name, tmp_path):
    async with open_rig(name, tmp_path) as rig:
        yield rig


async def test_usage_is_what_the_service_billed(rig):
    rig.standin.options.thinking_tokens = 70
    script = "A long script. " * 1500
    await rig.ask(script, "First question")
    reply = await rig.ask(script, "Second question")
    billed = rig.standin.requests[-1]
    assert billed.cached_tokens > 4096
    assert reply.usage.model_dump() == {
        name: getattr(billed, name) for name in type(reply.usage).model_fields
    }
    assert reply.model_version == rig.binding.name


async def test_thinking_has_room_of_its_own(rig):
    rig.standin.options.thinking_tokens = 900
    assert (await rig.ask(max_output_tokens=100, thinking_tokens=1000)).finish == "complete"
    spent = await rig.ask(max_output_tokens=100, thinking_tokens=500)
    assert (spent.finish, spent.text, spent.usage.thinking_tokens) == ("cut_off", "", 600)


async def test_a_useless_answer_is_a_reply_with_its_cost(rig):
    for finish in ("blocked", "empty", "cut_off"):
        rig.standin.inject(finish)
        reply = await rig.ask()
        assert (reply.finish, reply.usage.input_tokens > 0) == (finish, True)


async def test_a_failure_is_reported_and_never_retried_in_secret(rig):
    gateway, portal = Canned(502, "<html>Bad gateway</html>"), Canned(200, "<html>Sign in</html>")
    for fault, maybe_billed in [
        ("500", False),
        ("503", False),
        (gateway, False),
        (portal, True),
        ("lost", True),
    ]:
        await rig.ask()  # HTTP libraries retry when a connection that they reused drops.
        rig.standin.inject(fault)
        with pytest.raises(Transient) as caught:
            await rig.ask()
        assert caught.value.maybe_billed == maybe_billed
    assert rig.standin.totals().requests == 6


async def test_a_rate_limit_waits_and_no_credit_pauses(rig):
    rig.standin.inject("429")
    rig.standin.inject("402")
    with pytest.raises(RateLimited):
        await rig.ask()
    with pytest.raises(Paused) as caught:
        await rig.ask()
    assert caught.value.cause == "credit"


async def test_a_request_that_hangs_times_out(name, tmp_path):
    async with open_rig(name, tmp_path, timeout_s=0.3) as rig:
        rig.standin.inject("hang")
        with pytest.raises(Transient, match=r"no answer within 0\.3 s") as caught:
            await rig.ask()
        assert caught.value.maybe_billed


async def test_a_server_that_is_down_has_billed_nothing(name, tmp_path):
    with StandIn() as stopped:
        pass
    async with open_rig(name, tmp_path, stopped) as rig:
        with pytest.raises(Transient, match="Could not reach") as caught:
            await rig.ask()
        assert not caught.value.maybe_billed


async def test_a_wrong_key_stops_the_run_and_is_never_shown(name, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    key = "wrong-" + "s3cret"
    async with open_rig(name, tmp_path, env={"GEMINI_API_KEY": key, "OPENAI_API_KEY_SEE": key}) as rig:
        for parts in (["Text alone"], [rig.media(), "With media"]):
            with pytest.raises(UsageError, match="refused access") as caught:
                await rig.ask(*parts)
            assert key not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_an_unknown_model_stops_the_run(rig):
    with pytest.raises(UsageError, match="unknown-model"):
        await rig.ask(name="unknown-model")


async def test_a_prompt_that_can_never_fit_fails_only_its_video(name, rig):
    message = "This model's maximum context length is 8192 tokens."
    if name == "openai":
        rig.standin.inject(Canned(400, {"error": {"message": message}}))
    rig.standin.options.context_tokens = 100
    with pytest.raises(VideoError) as caught:
        await rig.ask("word " * 200)
    assert caught.value.cause == "too_long"


async def test_requests_wait_side_by_side(rig):
    rig.standin.options.latency_s = 60
    asked = [asyncio.create_task(rig.ask(f"Question {n}", max_concurrent=200)) for n in range(120)]
    async with asyncio.timeout(50):
        while rig.standin.totals().in_flight < len(asked):
            await asyncio.sleep(0.05)
    assert not any(task.done() for task in asked)
    for task in asked:
        task.cancel()
    await asyncio.gather(*asked, return_exceptions=True)
