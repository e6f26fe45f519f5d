"""How many planted faults the gate catches, and how many sound items it loses.

python -m benchmarks.gate           the default rule under several simulated judges
python -m benchmarks.gate --rules   other rules under the judge that never admits to a guess
python -m benchmarks.gate --local   the real local judge
"""

import argparse
import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory

from cluereel.tasks.check.gate import gate
from tests.factories import make_record, open_job
from tests.planted import FAULTS, planted_video
from tests.simulated_judge import SimulatedJudge


@dataclass
class Score:
    items: Counter = field(default_factory=Counter)  # By fault; None is sound.
    dropped: Counter = field(default_factory=Counter)
    lost_to: Counter = field(default_factory=Counter)

    @property
    def caught(self):
        return (self.dropped.total() - self.dropped[None]) / (self.items.total() - self.items[None])

    @property
    def lost(self):
        return self.dropped[None] / self.items[None]


async def score(videos, judge=None, overrides=None, format="mcq"):
    """Without a simulated judge, the local one. An error counts against the gate either way."""
    result = Score()
    with TemporaryDirectory() as folder:
        settings = {"models.preset": "gemini" if judge else "local", **(overrides or {})}
        async with open_job(folder, settings) as job:
            if judge:
                job.runtime.dispatcher = judge
            for number in range(videos):
                script, items, truths = planted_video(number, format)
                if judge:
                    judge.learn(items, truths)
                for item in await gate(replace(job, record=make_record(script.video_id)), script, items):
                    fault = truths[item.id].fault
                    result.items[fault] += 1
                    result.dropped[fault] += item.state == "rejected" if fault else item.state != "accepted"
                    if not fault:
                        result.lost_to.update([v.check for v in item.checks if v.outcome != "pass"][:1])
    return result


async def report(name, videos, judge=None, overrides=None, format="mcq"):
    result = await score(videos, judge, overrides, format)
    by_fault = [f"{result.dropped[f] / result.items[f]:.0%}" if result.items[f] else "" for f in FAULTS]
    effort = ["", ""]
    if judge:
        looks = Counter(r.role for r in judge.requests for _ in r.facts.get("questions", ()))
        effort = [f"{looks[role] / result.items.total():.2f}" for role in ("judge", "write")]
    lost_to = ", ".join(f"{check} {count}" for check, count in result.lost_to.most_common())
    cells = [name, f"{result.caught:.1%}", f"{result.lost:.1%}", *by_fault, *effort, lost_to]
    print("|", " | ".join(cells), "|", flush=True)


async def main(options):
    videos = options.videos or (34 if options.local else 100)
    print(f"{videos * len(FAULTS)} sound items, and {videos} with each fault\n")
    heads = ["", "Caught", "Lost", *FAULTS, "Looks", "Strong looks", "Lost to"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    if options.local:
        await report("Local judge", videos)
    elif options.rules:
        for hits, misses in [(1, 1), (2, 1), (3, 1), (2, 2), (3, 2), (4, 2), (5, 2), (5, 3)]:
            rule = {"checks.hits_to_reject": hits, "checks.misses_to_pass": misses}
            await report(f"{hits} hits before {misses} misses", videos, SimulatedJudge(), rule)
    else:
        await report("Never admits a guess", videos, SimulatedJudge())
        await report("Admits half its guesses", videos, SimulatedJudge(candour=0.5))
        await report("Admits every guess", videos, SimulatedJudge(candour=1))
        await report("Favourite beats evidence", videos, SimulatedJudge(stubborn=True))
        await report("Open items, never admits", videos, SimulatedJudge(), format="open")
        await report("Open items, admits half", videos, SimulatedJudge(candour=0.5), format="open")
    print(f"\n{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rules", action="store_true")
    parser.add_argument("--local", action="store_true")
    parser.add_argument("--videos", type=int, help="Each has six sound items and one with each fault.")
    asyncio.run(main(parser.parse_args()))
