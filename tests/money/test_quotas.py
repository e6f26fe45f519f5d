import asyncio
import json
import time

import pytest

from cluereel.models.dispatch import quota, rate_limiter, sender
from cluereel.models.dispatch.retries import MAX_REFUSALS, OUTAGE_REQUESTS
from cluereel.schemas.errors import Paused, UsageError, VideoError
from tests.money.rig import open_dispatcher, outcomes, request
from tests.shared import shared
from tests.standin.faults import Canned
from tests.standin.refusals import REQUESTS_PER_MINUTE, bad_key, exhausted


def too_fast(delay_s, limit=1000):
    return Canned(429, exhausted({REQUESTS_PER_MINUTE: limit}, delay_s).body)


async def test_a_daily_quota_pauses_everything_despite_its_short_delay(gemini, tmp_path):
    gemini.options.requests_per_day = 2
    async with open_dispatcher(tmp_path) as dispatcher:
        ends = [(await outcomes([dispatcher.send(request(name))]))[0] for name in "abcde"]
        with pytest.raises(Paused, match="daily"):
            await dispatcher.admit("f")
    assert [getattr(end, "cause", None) for end in ends] == [None, None, "quota", "quota", "quota"]
    assert gemini.totals().rate_limited == 1


async def test_a_wrong_key_costs_one_request(gemini, tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_ALONE_S", 60)
    gemini.inject(Canned(400, bad_key("standin-key").body), times=None)
    async with open_dispatcher(tmp_path) as dispatcher:
        models = ["gemini-3.8-flash", "gemini-3.5-flash-lite"]
        ends = await outcomes(dispatcher.send(request(f"v{n}", name=models[n % 2])) for n in range(30))
    assert all(isinstance(end, UsageError) and "GEMINI_API_KEY" in str(end) for end in ends)
    assert gemini.totals().faults == 1


async def test_a_slow_first_reply_holds_nobody_back(gemini, tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_ALONE_S", 0.05)
    monkeypatch.setattr(rate_limiter, "YOUNG_S", 0.05)
    gemini.options.latency_s = 600
    async with open_dispatcher(tmp_path, tier="flex") as dispatcher:
        waiting = asyncio.gather(*(dispatcher.send(request(f"v{n}")) for n in range(100)))
        async with asyncio.timeout(60):
            while gemini.totals().in_flight < 100:
                await asyncio.sleep(0.02)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
    assert gemini.totals().requests == 100


async def test_an_oversized_prompt_fails_alone_and_is_not_waited_on(gemini, tmp_path):
    gemini.options.tokens_per_window = 5000
    async with open_dispatcher(tmp_path) as dispatcher, asyncio.timeout(45):  # The delay given is 60 s.
        with pytest.raises(VideoError, match="waiting cannot help"):
            await dispatcher.send(request("big", "word " * 5000))
        assert (await dispatcher.send(request("small"))).text
    assert gemini.totals().rate_limited == 1


async def test_the_recorded_429_for_an_oversized_prompt(gemini, tmp_path):
    recorded = json.loads(shared("gemini-replies/error_429_tokens_per_minute.json").read_text())
    gemini.inject(Canned(429, recorded), times=None)
    async with open_dispatcher(tmp_path) as dispatcher, asyncio.timeout(45):
        with pytest.raises(VideoError, match="1,000,000"):
            await dispatcher.send(request("big", "字" * 1_100_000))  # Far more than four characters a token.


@pytest.mark.parametrize(("delay_s", "waited_s"), [(0.4, 0.4), (2**63 - 1, 0.6)])
async def test_the_retry_delay_is_honoured_within_reason(gemini, tmp_path, monkeypatch, delay_s, waited_s):
    monkeypatch.setattr(rate_limiter, "MAX_DELAY_S", 0.6)
    async with open_dispatcher(tmp_path) as dispatcher:
        await dispatcher.send(request("warm"))
        gemini.inject(too_fast(delay_s))
        started_s = time.monotonic()
        await dispatcher.send(request("a"))
    assert gemini.requests[-1].started_s - started_s >= waited_s


async def test_a_limit_that_our_traffic_cannot_explain_is_not_adopted(gemini, tmp_path):
    async with open_dispatcher(tmp_path) as dispatcher, asyncio.timeout(45):
        await asyncio.gather(*(dispatcher.send(request(f"u{n}")) for n in range(12)))
        gemini.inject(too_fast(0.1, limit=2))
        await asyncio.gather(*(dispatcher.send(request(f"v{n}")) for n in range(10)))
    assert (gemini.totals().requests, gemini.totals().faults) == (22, 1)


async def test_endless_429s_end_in_a_pause(gemini, tmp_path):
    gemini.inject(too_fast(0), times=None)
    async with open_dispatcher(tmp_path) as dispatcher:
        for name in "ab":
            with pytest.raises(Paused):
                await dispatcher.send(request(name))
    assert gemini.totals().faults == MAX_REFUSALS


async def test_one_failing_request_fails_its_video_but_an_outage_pauses_the_run(gemini, tmp_path):
    gemini.inject("503", times=None, when="doomed")
    async with open_dispatcher(tmp_path, retries=2) as dispatcher:
        doomed, fine = await outcomes(dispatcher.send(request(name)) for name in ("doomed", "fine"))
        assert (type(doomed), bool(fine.text), gemini.totals().refused) == (VideoError, True, 3)
        ends = await outcomes(dispatcher.send(request(f"doomed{n}")) for n in range(OUTAGE_REQUESTS + 5))
    assert sum(isinstance(end, Paused) for end in ends) >= 6
    assert {end.cause for end in ends} == {"model_unavailable"}


async def test_workers_share_a_configured_quota(gemini, database, tmp_path, monkeypatch):
    monkeypatch.setattr(quota, "WINDOW_S", 1.0)
    monkeypatch.setattr(quota, "BURST_S", 0.0)
    async with (
        open_dispatcher(tmp_path, "one", requests_per_minute=10) as one,
        open_dispatcher(tmp_path, "two", requests_per_minute=10) as two,
    ):
        await asyncio.gather(one.send(request("a")), two.send(request("b")))
        started_s = time.monotonic()
        await asyncio.gather(*((one, two)[n % 2].send(request(f"v{n}")) for n in range(16)))
    assert gemini.requests[-1].started_s - started_s >= 1.5


@pytest.mark.parametrize("limit", [{"requests_per_window": 10}, {"tokens_per_window": 3000}])
async def test_the_limit_is_learned_from_the_first_429s(gemini, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(quota, "WINDOW_S", 2.0)
    monkeypatch.setattr(quota, "BURST_S", 0.0)
    vars(gemini.options).update(limit, window_s=1.7)  # Slack for a busy machine.
    async with open_dispatcher(tmp_path) as dispatcher:
        await dispatcher.send(request("warm", name="gemini-3.5-flash-lite"))
        await asyncio.gather(*(dispatcher.send(request(f"u{n}", f"{n}" + "x" * 1100)) for n in range(12)))
        refused = gemini.totals().rate_limited
        await asyncio.gather(*(dispatcher.send(request(f"v{n}", f"{n}" + "y" * 1100)) for n in range(22)))
    assert gemini.totals().rate_limited - refused <= (2 if refused else 12)


async def test_videos_begun_earlier_go_first(gemini, tmp_path):
    async with open_dispatcher(tmp_path, budget_usd=0.015) as dispatcher:  # Room for one at a time.
        for name in "abcdef":
            await dispatcher.send(request(name, "Opening."))
        await asyncio.gather(*(dispatcher.send(request(name, name)) for name in "fedcba"))
    assert "".join(call.prompt[0] for call in gemini.requests[-5:]) == "abcde"
