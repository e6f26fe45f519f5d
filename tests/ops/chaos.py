"""A run under injected faults that is killed again and again, compared with a clean one."""

import random
import time
from collections import defaultdict
from contextlib import closing
from itertools import pairwise

from cluereel import api
from cluereel.store import paths, reservations
from cluereel.store.counters import Counters
from cluereel.store.workspace import Workspace
from tests.ops.rig import CLUEREEL, billed, cluereel, dataset, running, wait_for_requests
from tests.standin import StandIn

LATENCY_S = 0.3


def chaos(clean, folder, kills, seed=0, env=()):
    workspace, draw = Workspace(folder / "chaos"), random.Random(seed)
    # Moments are drawn over the requests rather than the clock, so that a kill meets work on any machine.
    moments = sorted(draw.sample(range(1, int(0.9 * clean.billed.total())), kills))
    killed = []

    def going_on():
        if len(workspace.names("records")) < clean.videos:
            return clean.command(workspace.location)
        return ["resume", "-w", workspace.location]

    with StandIn(LATENCY_S, fault_rate=0.2, seed=seed, keep=None) as standin:
        env = standin.env | dict(env)
        for moment in moments:
            needed = moment + max((billed(standin) - clean.billed).total(), 0)
            with running([*CLUEREEL, *going_on()], env) as process:
                wait_for_requests(standin, max(needed, standin.totals().requests + 1), process)
                time.sleep(draw.uniform(0, LATENCY_S * 1.5))
                process.kill()
                process.wait()
            killed.append((time.monotonic(), _awaited(workspace)))
        cluereel(*going_on(), env=env)
    twice = list(_paid_twice(standin.requests, clean.billed))
    kill_times = [float("-inf"), *(at for at, _ in killed)]
    lost = [[call for call in twice if before < call.started_s < at] for before, at in pairwise(kill_times)]
    status, totals = api.status(workspace.location), standin.totals()
    return {
        "same_dataset": dataset(workspace.location, folder / "chaos-export") == clean.dataset,
        "questions": len(clean.dataset["qa.jsonl"]),
        "clean_requests": clean.billed.total(),
        "faults": totals.faults,
        "paid_twice": (billed(standin) - clean.billed).total(),
        "paid_twice_by_kill": [len(calls) for calls in lost],
        "in_flight_by_kill": [awaited for _, awaited in killed],
        # By the stand-in's clock alone: how long before its kill a lost reply had been sent, at most.
        "oldest_lost_reply_s": max(
            (
                round(at - call.started_s - LATENCY_S, 2)
                for at, calls in zip(kill_times[1:], lost, strict=True)
                for call in calls
            ),
            default=None,
        ),
        "ledger_requests": status.requests,
        "ledger_usd": status.cost_usd,
        "unconfirmed_usd": status.unconfirmed_usd,
        "billed_usd": totals.cost_usd,
    }


def check(figures):
    assert figures["same_dataset"] and figures["faults"], figures
    by_kill = figures["paid_twice_by_kill"]
    assert sum(by_kill) == figures["paid_twice"], figures
    assert all(map(int.__le__, by_kill, figures["in_flight_by_kill"])), figures
    assert figures["ledger_requests"] == figures["clean_requests"], figures
    assert figures["billed_usd"] <= figures["ledger_usd"] + figures["unconfirmed_usd"] + 1e-9, figures


def _awaited(workspace):
    """The requests that a dead run had reserved, and whose replies it had not stored."""
    with closing(Counters(workspace, read_only=True)) as counters, counters.transaction():
        held = reservations.find(counters, "state = 'open'")
    return sum(not workspace.exists(paths.reply(one.video_id, one.key)) for one in held)


def _paid_twice(calls, needed):
    """The calls whose replies had to be bought again."""
    alike = defaultdict(list)
    for call in calls:
        alike[call.fingerprint].append(call)
    for fingerprint, repeats in alike.items():
        yield from repeats[: len(repeats) - needed[fingerprint]]
