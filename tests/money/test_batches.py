import shutil

import pytest

from cluereel.models.dispatch import batches
from cluereel.models.dispatch.budget import MAX_BATCH_TRIES
from cluereel.models.prices import ceiling_usd
from cluereel.schemas.errors import Deferred, Paused, VideoError
from cluereel.store.ledger import totals
from cluereel.store.workspace import Workspace
from tests.money.rig import crash, open_dispatcher, outcomes, request, run_video

CEILING_USD = ceiling_usd(request("a"), in_batch=True)


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(batches, "FIRST_POLL_S", 0.02)
    monkeypatch.setattr(batches, "LISTING_LAG_S", 0)


async def passes(dispatcher, names, steps=1):
    """As the flow does: another pass for as long as there are new replies."""
    ends = {}
    while True:
        ends |= zip(names, await outcomes(run_video(dispatcher, name, steps) for name in names), strict=True)
        names = [name for name in names if isinstance(ends[name], Deferred)]
        if not names or not await dispatcher.settle_deferred():
            return list(ends.values())


async def test_requests_are_pooled_across_videos_at_half_price(gemini, database, tmp_path):
    async with open_dispatcher(tmp_path, tier="batch") as dispatcher:
        assert await passes(dispatcher, "abcde", steps=3) == ["done"] * 5
    billed = gemini.totals()
    assert (billed.batches, billed.requests, {call.tier for call in gemini.requests}) == (3, 15, {"batch"})
    assert totals(Workspace(tmp_path)).cost_usd == pytest.approx(billed.cost_usd)
    assert Workspace(tmp_path).names("batches") == []


@pytest.mark.parametrize("lose_counters", [False, True])
async def test_a_job_and_its_reservations_survive_a_restart(gemini, tmp_path, lose_counters):
    gemini.options.batch_s = 600
    spend = {"tier": "batch", "batch_wait_s": 0, "budget_usd": 2.5 * CEILING_USD}
    async with open_dispatcher(tmp_path, "first", **spend) as dispatcher:
        await outcomes(dispatcher.send(request(name)) for name in "ab")
        assert not await dispatcher.settle_deferred()
    if lose_counters:
        shutil.rmtree(tmp_path / "counters")
    async with open_dispatcher(tmp_path, "second", **spend) as dispatcher:
        ends = await outcomes(dispatcher.send(request(name)) for name in "abc")
        assert all(isinstance(end, Deferred) for end in ends)
        assert not await dispatcher.settle_deferred()
        assert totals(Workspace(tmp_path)).batch_reserved_usd == pytest.approx(2 * CEILING_USD)
        gemini.options.batch_s = 0
        assert await dispatcher.settle_deferred()
        assert [bool(await dispatcher.stored(request(name))) for name in "abc"] == [True, True, False]
    assert (gemini.totals().batches, totals(Workspace(tmp_path)).requests) == (1, 2)


async def test_a_job_submitted_just_before_a_kill_is_found_even_on_another_tier(gemini, tmp_path):
    crash(tmp_path, "submitted")
    async with open_dispatcher(tmp_path) as dispatcher:
        with pytest.raises(Deferred):
            await dispatcher.send(request("a"))
        assert await dispatcher.settle_deferred()
        assert await dispatcher.stored(request("b"))
    assert (gemini.totals().batches, gemini.totals().requests) == (1, 2)


@pytest.mark.parametrize("fault", ["lost", "reset", "503", "late_500"])
async def test_a_submission_without_an_answer_makes_one_job(gemini, tmp_path, fault):
    gemini.inject(fault, on="batch_create")
    async with open_dispatcher(tmp_path, tier="batch") as dispatcher:
        assert await passes(dispatcher, "ab") == ["done"] * 2
    assert gemini.totals().batches == 1


async def test_failed_jobs_are_submitted_again_but_not_for_ever(gemini, tmp_path):
    gemini.inject("failed", times=None, on="batch_run")
    async with open_dispatcher(tmp_path, tier="batch") as dispatcher:
        [end] = await passes(dispatcher, "a")
    assert (type(end), gemini.totals().batches) == (VideoError, MAX_BATCH_TRIES)
    gemini.heal()
    async with open_dispatcher(tmp_path, "resumed", tier="batch") as dispatcher:
        assert await passes(dispatcher, "a") == ["done"]


async def test_a_daily_quota_at_submission_pauses_the_videos(gemini, tmp_path):
    gemini.inject("429_daily", on="batch_create")
    async with open_dispatcher(tmp_path, tier="batch") as dispatcher:
        assert [(type(end), end.cause) for end in await passes(dispatcher, "ab")] == [(Paused, "quota")] * 2
    assert totals(Workspace(tmp_path)).batch_reserved_usd == 0


async def test_a_small_budget_finishes_some_videos_instead_of_starting_all(gemini, tmp_path):
    gemini.options.thinking_tokens = 500
    async with open_dispatcher(tmp_path, tier="batch", budget_usd=0.05) as dispatcher:
        ends = await passes(dispatcher, [f"v{n}" for n in range(30)], steps=4)
    assert ends.count("done") >= 5
    assert len(totals(Workspace(tmp_path), by_video=True).usd_by_video) - ends.count("done") <= 1
    assert not any(isinstance(end, Deferred) for end in ends)


async def test_two_videos_with_the_same_request_each_get_a_reply(gemini, tmp_path):
    twins = [request(name, "The same words.") for name in "ab"]
    async with open_dispatcher(tmp_path, tier="batch") as dispatcher:
        await outcomes(map(dispatcher.send, twins))
        await dispatcher.settle_deferred()
        assert all(await outcomes(map(dispatcher.stored, twins)))
    assert totals(Workspace(tmp_path)).cost_usd == pytest.approx(gemini.totals().cost_usd)
