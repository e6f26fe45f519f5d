import asyncio
import errno

import pytest
from pydantic import BaseModel

from cluereel.models.prices import ceiling_usd
from cluereel.schemas.errors import Paused, VideoError
from cluereel.store.ledger import totals
from cluereel.store.workspace import Workspace
from cluereel.tasks.job import Job
from tests.factories import make_record, open_job
from tests.money.rig import open_dispatcher, outcomes, request, run_video, until
from tests.money.trials import budget_trial

CEILING_USD = ceiling_usd(request("a"), in_batch=False)


class Remark(BaseModel):
    text: str


@pytest.mark.parametrize("seed", range(4))
async def test_workers_together_never_exceed_the_budget(seed, gemini, database, tmp_path):
    trial = await budget_trial(seed, tmp_path, gemini)
    assert 0 < trial.billed_usd <= trial.budget_usd
    assert trial.ledger_usd - 1e-9 <= trial.billed_usd <= trial.ledger_usd + trial.unconfirmed_usd + 1e-9


async def test_reservations_that_fill_the_budget_are_waited_for(gemini, tmp_path):
    gemini.options.latency_s = 0.05
    async with open_dispatcher(tmp_path, budget_usd=2.5 * CEILING_USD) as dispatcher:
        await asyncio.gather(*(dispatcher.send(request(f"v{n}")) for n in range(12)))
    assert (gemini.totals().requests, gemini.totals().peak_in_flight) == (12, 2)


async def test_a_pause_leaves_videos_finished_rather_than_begun(gemini, tmp_path):
    gemini.options.thinking_tokens = 300
    async with open_dispatcher(tmp_path, budget_usd=0.2) as dispatcher:
        ends = await outcomes(run_video(dispatcher, f"v{n}", steps=5) for n in range(100))
        with pytest.raises(Paused, match="--budget"):
            await dispatcher.admit("late")
    begun = len(totals(Workspace(tmp_path), by_video=True).usd_by_video)
    assert ends[:15] == ["done"] * 15
    assert begun - ends.count("done") <= 1
    assert {end.cause for end in ends if end != "done"} == {"budget"}
    assert 0.2 - CEILING_USD * 1.01 < gemini.totals().cost_usd <= 0.2


async def test_replaying_needs_no_budget_and_new_work_spends_none(gemini, tmp_path):
    async with open_dispatcher(tmp_path) as dispatcher:
        await asyncio.gather(*(run_video(dispatcher, name) for name in "abc"))
    async with open_dispatcher(tmp_path, "second", budget_usd=0) as dispatcher:
        assert await outcomes(run_video(dispatcher, name) for name in "abc") == ["done"] * 3
        with pytest.raises(Paused):
            await run_video(dispatcher, "d")
    assert gemini.totals().requests == 9


async def test_a_request_that_hangs_counts_against_the_budget(gemini, tmp_path):
    gemini.inject("hang", times=None)
    async with open_dispatcher(tmp_path, budget_usd=2.5 * CEILING_USD, timeout_s=0.5) as dispatcher:
        with pytest.raises(Paused):
            await dispatcher.send(request("a"))
    booked = totals(Workspace(tmp_path))
    assert (booked.cost_usd, booked.unconfirmed_usd) == (0, pytest.approx(2 * CEILING_USD))


async def test_a_request_that_may_be_billed_each_time_is_tried_only_thrice(gemini, tmp_path):
    gemini.inject("lost", times=None)
    async with open_dispatcher(tmp_path) as dispatcher:
        with pytest.raises(VideoError):
            await dispatcher.send(request("a"))
    assert gemini.totals().requests == 3


async def test_identical_requests_are_paid_once_even_by_two_runs(gemini, database, tmp_path):
    gemini.options.latency_s = 0.1
    async with open_dispatcher(tmp_path, "one") as one, open_dispatcher(tmp_path, "two") as two:
        replies = await asyncio.gather(*(run.send(request("a")) for run in (one, one, two, two)))
    assert len({reply.text for reply in replies}) == 1
    assert gemini.totals().requests == totals(Workspace(tmp_path)).requests == 1


async def test_a_cancelled_request_does_not_block_its_twin(gemini, tmp_path):
    gemini.inject("hang")
    async with open_dispatcher(tmp_path) as dispatcher:
        first = asyncio.create_task(dispatcher.send(request("a")))
        await until(lambda: gemini.totals().requests)
        first.cancel()
        assert (await dispatcher.send(request("a"))).text
    assert totals(Workspace(tmp_path)).unconfirmed_usd == pytest.approx(CEILING_USD)


async def test_a_full_disk_stops_the_spending(gemini, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with open_dispatcher(tmp_path) as dispatcher:
        monkeypatch.setattr(Workspace, "write_bytes", full)
        for name in "abc":
            with pytest.raises(Paused, match="No space left") as caught:
                await dispatcher.send(request(name))
            assert caught.value.cause == "storage"
    assert gemini.totals().requests == 1
    assert totals(Workspace(tmp_path)).cost_usd == pytest.approx(gemini.totals().cost_usd)


@pytest.mark.parametrize(("budget_usd", "runs"), [(1, 2), (4, 1)])
async def test_long_thinking_is_given_room_named_and_finishes_videos(gemini, tmp_path, budget_usd, runs):
    """Each reply costs $0.23, so a video of five costs more than one dollar."""
    gemini.options.thinking_tokens = 30_000
    (tmp_path / "remark.jinja").write_text("Remark {{ step }} on {{ video }}.")
    settings = {"models.preset": "gemini", "prompts.dir": str(tmp_path), "spend.budget_usd": budget_usd}

    async def work(first, name):
        job = Job(first.runtime, first.settings, make_record(name))
        try:
            for step in range(5):
                await job.ask("write", "remark", Remark, {"step": step, "video": name}, max_output_tokens=200)
        finally:
            await job.runtime.dispatcher.release(name)

    names = [f"v{n}" for n in range(11)]
    for _ in range(runs):
        async with open_job(tmp_path / "workspace", settings) as job:
            for name in names:
                await job.runtime.dispatcher.admit(name)
            ends = await outcomes(work(job, name) for name in names)
        names.reverse()
    assert ends.count(None) >= 1 + 2 * (budget_usd > 1)
    assert sum(call.finish == "MAX_TOKENS" for call in gemini.requests) <= 2 * runs
    assert "30,000 tokens on thinking" in next(filter(None, ends)).message


async def test_a_funded_video_never_waits_behind_one_that_waits_for_it(gemini, tmp_path):
    async def work(dispatcher, name, requests):
        await asyncio.gather(*(dispatcher.send(request(name, f"{name} {n}")) for n in range(requests)))
        await dispatcher.release(name)

    async with open_dispatcher(tmp_path, budget_usd=4 * CEILING_USD) as dispatcher, asyncio.timeout(20):
        await dispatcher.admit("earlier")
        await dispatcher.admit("later")
        await asyncio.gather(work(dispatcher, "later", 2), work(dispatcher, "earlier", 1))
    assert gemini.totals().requests == 3
