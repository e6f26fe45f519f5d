"""What the gate and repair add to one 120 s video with 40 questions, of which a third fail once.

python -m benchmarks.gate_cost
"""

import os
from collections import Counter
from itertools import dropwhile
from pathlib import Path
from tempfile import TemporaryDirectory

from cluereel import api
from cluereel.flows.engine.server import prefect_api
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.standin import StandIn, author_check, author_qa

WORKLOAD = {"models.preset": "gemini", "qa.per_video": 40, "qa.mcq_share": 0.5, "split.test_share": 0}
# Name, the share of guesses that the judge passes off as knowledge, and settings.
CASES = [
    ("Judge admits every guess", 0, {}),
    ("Judge admits half", 0.5, {}),
    ("Judge admits none", 1, {}),
    ("Admits half, `checks.staggered=false`", 0.5, {"checks.staggered": False}),
    ("Admits half, test split", 0.5, {"split.test_share": 1}),
]


def purpose(call):
    if call.title == "DraftsReply":
        return "repair"
    return "media" if call.media else "first" if "lite" in call.model else "strong"


def measure(clip, folder, settings):
    """Everything from the judge's first request on."""
    with StandIn() as standin:
        os.environ.update(standin.env)
        api.run(clip, folder, {**WORKLOAD, **settings})
        calls = list(dropwhile(lambda call: call.title != "AnswersReply", standin.requests))
    workspace = Workspace.open(folder)
    (record,) = workspace.records()
    cost_usd = Counter()
    for call in calls:
        cost_usd[purpose(call)] += call.cost_usd
    parts = [cost_usd[name] for name in ("first", "strong", "media", "repair")]
    waves = len(workspace.names(f"videos/{record.id}/judged"))
    counts = [record.funnel.repairs, record.funnel.accepted, record.funnel.media_checked, len(calls), waves]
    return [*map(str, counts), *(f"${usd:.3f}" for usd in (*parts, sum(parts)))]


def main():
    author_qa.FLAWED["share"] = 0.37  # Ordering drafts are never flawed, so this is a third of all.
    heads = "Repairs, Accepted, On media, Requests, Waves, First judge, Strong, Media, Repair, Total"
    print("| |", heads.replace(",", " |"), "|\n" + "|---" * 11 + "|")
    with TemporaryDirectory() as scratch, prefect_api() as variables:
        os.environ.update(variables)
        clip = Path(scratch, "clip.mp4")
        make_clip(clip, seconds=120, seed=1, scene_s=7)
        for number, (name, bluffs, settings) in enumerate(CASES):
            author_check.BLUFFS["share"] = bluffs
            print(
                f"| {name} |",
                " | ".join(measure(clip, Path(scratch, str(number)), settings)),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
