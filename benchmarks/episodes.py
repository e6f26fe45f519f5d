"""What a question costs from a long video, beside one from a 2-minute video, metered by the stand-in.

python -m benchmarks.episodes [MINUTES ...]
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cluereel import api
from cluereel.flows.engine.server import prefect_api
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.standin import StandIn, author_check

SETTINGS = {"models.preset": "gemini", "split.test_share": 0, "spend.budget_usd": 100}
SHORT_VIDEOS = 10  # The yield of a single one is too much a matter of chance.


def measure(name, folder, lengths_s, settings):
    clips = [
        make_clip(Path(folder, f"{n}-{seconds}.mp4"), seconds, seed=n, size=(64, 36), fps=1, scene_s=7)
        for n, seconds in enumerate(lengths_s)
    ]
    author_check.forget()
    with StandIn() as standin, TemporaryDirectory() as location:
        os.environ.update(standin.env)
        expected = api.estimate(clips, location, SETTINGS | settings)
        assert api.run(clips, location, SETTINGS | settings).exit_status == 0
        billed, workspace = standin.totals(), Workspace.open(location)
        sets = [workspace.questions(record.id) for record in workspace.records()]
    questions = sum(len(found.accepted()) for found in sets)
    lengths = [episode.duration_s for found in sets for episode in found.episodes]
    cut = f"{len(lengths)} of {min(lengths):.0f} to {max(lengths):.0f} s" if lengths else ""
    dollars = f"${billed.cost_usd:.2f} | ${expected.cost_usd:.2f} | ${billed.cost_usd / questions:.4f}"
    print(f"| {name} | {cut} | {questions} | {billed.requests} | {dollars} |", flush=True)


def main():
    print(
        "| Videos | Episodes | Questions | Requests | Cost | `estimate` | A question |\n" + "|---" * 7 + "|"
    )
    with TemporaryDirectory() as folder, prefect_api() as variables:
        os.environ.update(variables)
        measure(f"{SHORT_VIDEOS} of 2 minutes", folder, [120] * SHORT_VIDEOS, {})
        for minutes in map(int, sys.argv[1:] or [30, 120]):
            measure(f"{minutes} minutes", folder, [60 * minutes], {})


if __name__ == "__main__":
    main()
