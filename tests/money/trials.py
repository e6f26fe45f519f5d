"""One seeded trial of the budget, against the stand-in's own meter."""

import random
from contextlib import AsyncExitStack
from dataclasses import dataclass

from cluereel.schemas.errors import Deferred, Paused
from cluereel.store.ledger import totals
from cluereel.store.workspace import Workspace
from tests.money.rig import open_dispatcher, outcomes, run_video

MODELS = ["gemini-3.8-flash", "gemini-3.5-flash-lite", "gemini-3.1-pro-preview"]


@dataclass
class Trial:
    budget_usd: float
    billed_usd: float
    ledger_usd: float
    unconfirmed_usd: float
    paused: bool


async def budget_trial(seed, folder, standin):
    """Up to three workers share a budget that seldom suffices. Some replies are billed and then lost."""
    draw = random.Random(seed)
    budget_usd = round(draw.uniform(0.01, 0.15), 3)
    tier = draw.choice(["standard", "standard", "flex", "batch"])
    options = standin.options
    options.seed, options.latency_s = seed, draw.choice([0, 0.02])
    options.thinking_tokens = draw.choice([300, 1000, 1200])  # The last is the whole output limit.
    options.fault_rate, options.fault_kinds = draw.choice([0, 0.2]), "500,reset,lost,thinking"
    billed_before = standin.totals().cost_usd
    async with AsyncExitStack() as stack:
        workers = [
            await stack.enter_async_context(open_dispatcher(folder, budget_usd=budget_usd, tier=tier))
            for _ in range(draw.randint(1, 3))
        ]
        videos = {
            f"s{seed}v{n}": (draw.choice(workers), draw.randint(1, 4), draw.choice(MODELS)) for n in range(20)
        }
        paused = False
        while videos:
            ends = await outcomes(
                run_video(worker, name, steps, name=model) for name, (worker, steps, model) in videos.items()
            )
            paused |= any(type(end) is Paused for end in ends)
            videos = {k: v for (k, v), end in zip(videos.items(), ends, strict=True) if type(end) is Deferred}
            assert not videos or await workers[0].settle_deferred()
    booked = totals(Workspace(folder))
    billed_usd = standin.totals().cost_usd - billed_before
    return Trial(budget_usd, billed_usd, booked.cost_usd, booked.unconfirmed_usd, paused)
