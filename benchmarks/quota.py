"""How much of a fixed quota is used, and how many requests meet a 429.

    python -m benchmarks.quota [--minutes 4] [--only NAME]

Worker processes share one workspace and send far more than the quota allows, through the dispatcher and the
Gemini SDK, to a stand-in that answers after 5 s and enforces the quota over a sliding minute.
"""

import argparse
import asyncio
import multiprocessing
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from tests.money.rig import open_dispatcher, request
from tests.standin import StandIn

LATENCY_S = 5
VIDEOS_IN_FLIGHT = 600
# Name: (the stand-in's quota, the settings, worker processes).
CASES = {
    "requests, learned": ({"requests_per_window": 200}, {}, 1),
    "requests, learned, 2 workers": ({"requests_per_window": 200}, {}, 2),
    "requests, configured": ({"requests_per_window": 200}, {"requests_per_minute": 200}, 1),
    "tokens, learned": ({"tokens_per_window": 600_000}, {}, 1),
}


def work(folder, env, spend, worker, videos, seconds):
    async def video(dispatcher, name):
        sizes = random.Random(name)
        for step in range(10**6):
            await dispatcher.send(request(name, f"{name} {step} " + "word " * sizes.randint(400, 4400)))

    async def run():
        async with open_dispatcher(folder, budget_usd=1000, **spend) as dispatcher:
            tasks = [asyncio.create_task(video(dispatcher, f"w{worker}-{n}")) for n in range(videos)]
            failed, _ = await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for task in failed:
                task.result()

    os.environ.update(env)
    asyncio.run(run())


def measure(name, minutes):
    quota, spend, workers = CASES[name]
    with tempfile.TemporaryDirectory() as folder, StandIn(LATENCY_S, keep=10**6, **quota) as standin:
        spawn = multiprocessing.get_context("spawn")
        share = VIDEOS_IN_FLIGHT // workers
        processes = [
            spawn.Process(target=work, args=(folder, standin.env, spend, n, share, 60 * minutes + 10))
            for n in range(workers)
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        ended_s, calls, totals = time.monotonic(), standin.requests, standin.totals()
    if any(process.exitcode for process in processes):
        return f"{name}: a worker failed"
    # The first minute is left out: an empty window lets a burst through.
    start_s = calls[0].started_s + 60
    whole_minutes = int((ended_s - start_s) // 60)
    steady = [call for call in calls if start_s <= call.started_s < start_s + 60 * whole_minutes]
    used = len(steady) if "requests_per_window" in quota else sum(call.input_tokens for call in steady)
    [limit] = quota.values()
    sent = totals.requests + totals.rate_limited
    return (
        f"{name}: {used / limit / whole_minutes:.1%} of the quota used over {whole_minutes} minutes; "
        f"{totals.rate_limited} of {sent} requests met a 429 ({totals.rate_limited / sent:.1%})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=4)
    parser.add_argument("--only", choices=CASES)
    options = parser.parse_args()
    names = [options.only] if options.only else list(CASES)
    with ThreadPoolExecutor(len(names)) as pool:
        print(*pool.map(lambda name: measure(name, options.minutes), names), sep="\n")


if __name__ == "__main__":
    main()
