"""Seeded trials of the budget, and what the dispatcher's bookkeeping costs.

python -m benchmarks.budget [--trials 100]
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time

from cluereel.models.dispatch import retries
from cluereel.models.dispatch.budget import Budget
from cluereel.models.dispatch.quota import Quota
from cluereel.models.dispatch.waiting import Halt
from cluereel.schemas.requests import Reply
from cluereel.schemas.settings.spend import SpendSettings
from cluereel.store import ledger
from cluereel.store.lease import Lease
from cluereel.store.reservations import Reservation
from cluereel.store.workspace import Workspace
from tests.money.trials import budget_trial
from tests.standin import StandIn

VIDEOS, STAGES = 5000, 12
ROUNDING_USD = 1e-9


async def trials(count):
    retries.FIRST_PAUSE_S = 0.005
    results = []
    with StandIn() as standin:
        os.environ.update(standin.env)
        for seed in range(count):
            with tempfile.TemporaryDirectory() as folder:
                results.append(await budget_trial(seed, folder, standin))
    exceeded = sum(trial.billed_usd > trial.budget_usd for trial in results)
    shares = [trial.billed_usd / trial.budget_usd for trial in results if trial.paused]
    right = sum(
        -ROUNDING_USD <= trial.billed_usd - trial.ledger_usd <= trial.unconfirmed_usd + ROUNDING_USD
        for trial in results
    )
    print(f"Budget exceeded in {exceeded} of {count} trials; {len(shares)} paused.")
    print(
        f"Billed when paused: median {statistics.median(shares):.1%} of the budget, most {max(shares):.1%}."
    )
    print(f"Ledger accounts for the bill in {right} of {count}.")


async def bookkeeping(requests=2000):
    """The four transactions of a request, and then `totals` on a night's ledger."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(folder, create=True)
        async with Lease(workspace, "run") as lease:
            budget, quota = Budget(lease, 1e6, Halt()), Quota("model", SpendSettings())
            await lease.transact(lambda counters: budget.join(counters, adopt_batches=False))
            started_s = time.process_time()
            for n in range(requests):
                reservation = Reservation(str(n), "run", f"video{n // 20}", str(n), "stage", "model", 0.1)
                await budget.reserve(reservation, 0)
                await lease.transact(quota.take, reservation.id, 1000)
                await lease.transact(ledger.book, reservation, Reply(cost_usd=0.01))
                await lease.transact(quota.correct, reservation.id, 1000, 900)
            print(f"Counters: {(time.process_time() - started_s) / requests * 1e3:.2f} CPU ms a request.")

            def fill(counters):
                for n in range(VIDEOS * STAGES):
                    row = f"{n // STAGES:020}", f"stage{n % STAGES}", "model"
                    counters.execute("INSERT INTO ledger VALUES (?, ?, ?, 2, 0.01, 900, 0, 90, 9)", *row)

            await lease.transact(fill)
        started_s = time.process_time()
        ledger.totals(workspace)
        print(f"totals() for {VIDEOS} videos: {time.process_time() - started_s:.2f} CPU s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    count = parser.parse_args().trials
    asyncio.run(bookkeeping())
    if count:
        asyncio.run(trials(count))
