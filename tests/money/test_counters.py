import asyncio
import shutil
from contextlib import closing
from dataclasses import asdict

import pytest

from cluereel.schemas.errors import Paused, UsageError
from cluereel.store import lease, processes
from cluereel.store.claims import Claims
from cluereel.store.counters import URL_VARIABLE, Counters
from cluereel.store.ledger import totals
from cluereel.store.workspace import Workspace
from tests.money.rig import crash, open_dispatcher, request, run_video


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path, create=True)


async def is_free(claims, video_id):
    async with claims.hold(video_id) as mine:
        return mine


async def test_a_video_has_one_holder_at_a_time(database, workspace):
    async with Claims(workspace, "one") as one, Claims(workspace, "two") as two:
        async with one.hold("a") as mine:
            free = [await is_free(one, "a"), await is_free(two, "a"), await is_free(two, "a")]
            assert (mine, free, await is_free(two, "b")) == (True, [False] * 3, True)
        assert await is_free(two, "a")


async def test_runs_that_start_together_wait_for_each_other(database, workspace):
    inside = []

    async def run(name):
        async with Claims(workspace, name) as claims, claims.hold("a", wait=True) as mine:
            inside.append(name)
            await asyncio.sleep(0.02)
            return mine and inside[-1] == name

    assert await asyncio.gather(*map(run, "wxyz")) == [True] * 4


async def test_a_dead_process_loses_its_claims_at_once(database, workspace):
    async with Claims(workspace, "survivor") as claims:
        crash(workspace.location, "holding")
        assert await is_free(claims, "a")


async def test_a_claim_from_another_machine_lasts_as_long_as_its_heartbeat(database, workspace, monkeypatch):
    monkeypatch.setattr(lease, "this_process", lambda: ("elsewhere", 2**22 + 1, 0.0))
    monkeypatch.setattr(lease, "HEARTBEAT_S", 0.05)
    monkeypatch.setattr(processes, "EXPIRY_S", 1.5)
    async with Claims(workspace, "far") as far, Claims(workspace, "near") as near, far.hold("a"):
        await asyncio.sleep(1.7)
        assert not await is_free(near, "a")
        far._ended.set()
        async with asyncio.timeout(60), near.hold("a", wait=True) as mine:
            assert mine


async def test_a_kill_between_storing_and_booking_loses_nothing(gemini, workspace):
    crash(workspace.location, "booking")
    billed = 1, pytest.approx(gemini.totals().cost_usd), 0
    booked = totals(workspace)
    assert (booked.requests, booked.cost_usd, booked.unconfirmed_usd) == billed
    async with open_dispatcher(workspace.location) as dispatcher:
        assert await dispatcher.stored(request("a"))
    assert totals(workspace) == booked


async def test_the_ledger_is_rebuilt_from_the_replies(gemini, workspace, tmp_path):
    async with open_dispatcher(tmp_path) as dispatcher:
        await run_video(dispatcher, "a")
        await run_video(dispatcher, "b", steps=2, name="gemini-3.5-flash-lite")
    before = totals(workspace, by_video=True)
    assert before.usd_by_video["a"] > before.usd_by_video["b"] > 0
    assert (len(before.by_model), before.by_stage["test/remark"].requests) == (2, 5)
    shutil.rmtree(tmp_path / "counters")
    unindexed = totals(workspace, by_video=True)
    assert not (tmp_path / "counters").exists()
    async with open_dispatcher(tmp_path):
        pass
    for after in (unindexed, totals(workspace, by_video=True)):
        assert after.usd_by_video == pytest.approx(before.usd_by_video)
        assert asdict(after.by_stage["test/remark"]) == pytest.approx(asdict(before.by_stage["test/remark"]))
        assert after.cost_usd == pytest.approx(gemini.totals().cost_usd)


async def test_counters_of_an_earlier_release_gain_their_sums(gemini, workspace):
    for count in (1, 2):
        async with open_dispatcher(workspace.location) as dispatcher:
            await dispatcher.send(request(f"v{count}"))
        assert totals(workspace).requests == count
        with closing(Counters(workspace)) as counters, counters.transaction():
            counters.execute("DROP TABLE spending")
        assert totals(workspace).cost_usd == pytest.approx(gemini.totals().cost_usd)


async def test_a_workspace_moves_between_databases(gemini, workspace, postgres_url, monkeypatch):
    for count, url in enumerate(["", postgres_url, "", postgres_url], 1):
        monkeypatch.setenv(URL_VARIABLE, url)
        assert totals(workspace).requests == count - 1
        async with open_dispatcher(workspace.location) as dispatcher:
            await dispatcher.send(request(f"v{count}"))
        assert totals(workspace).requests == count


async def test_a_dropped_connection_is_made_again(workspace, postgres_url, monkeypatch):
    import psycopg

    monkeypatch.setenv(URL_VARIABLE, postgres_url)
    async with Claims(workspace, "run") as claims:
        pid = await claims.transact(lambda counters: counters.value("SELECT pg_backend_pid()"))
        with psycopg.connect(postgres_url) as other:
            other.execute("SELECT pg_terminate_backend(%s, 10000)", [pid])
        assert await is_free(claims, "a")


def test_a_wrong_database_url_does_not_show_its_password(workspace, postgres_url, monkeypatch):
    for url in ("cluereel:hunter2@db", postgres_url.replace("cluereel:", "cluereel:hunter2")):
        monkeypatch.setenv(URL_VARIABLE, url)
        with pytest.raises((UsageError, Paused), match=URL_VARIABLE) as caught:
            totals(workspace)
        assert "hunter2" not in str(caught.value)


def test_a_damaged_database_names_its_remedy(workspace):
    workspace.write_bytes("counters/counters.sqlite", b"not a database" * 100)
    with pytest.raises(UsageError, match="Delete it"):
        totals(workspace)
