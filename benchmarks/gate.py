"""How many planted faults the local judge catches, and how many sound items it loses.

python -m benchmarks.gate
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory

from cluereel.tasks.check.gate import gate
from tests.factories import make_record, open_job
from tests.planted import planted_video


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


async def main():
    for format in ("mcq", "open"):
        result = await score(34, format=format)
        counts = f"{result.items.total() - result.items[None]} planted, {result.items[None]} sound"
        print(
            f"{format}, {counts}: {result.caught:.1%} caught, {result.lost:.1%} lost {dict(result.lost_to)}"
        )


if __name__ == "__main__":
    asyncio.run(main())
