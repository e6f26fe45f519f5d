"""What a question costs from a long video, beside one from a 2-minute video, metered by the stand-in.

Then what it takes to cut an episode from real footage.

python -m benchmarks.episodes [MINUTES ...]
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cluereel import api
from cluereel.flows.engine.server import prefect_api
from cluereel.media.listening import choose_sound
from cluereel.media.original import Original
from cluereel.media.probe import probe
from cluereel.schemas.script import Span
from cluereel.schemas.settings.export import ExportSettings
from cluereel.schemas.settings.media import MediaSettings
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.shared import SHARED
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


def measure_cutting(folder):
    path, limits, clip = SHARED / "videos/sintel_trailer_720p.mp4", MediaSettings(), Path(folder, "clip.mp4")
    facts, span = probe(path, limits), Span(start_s=2, end_s=52)
    original = Original.examined(path, facts, choose_sound(path, facts, limits), limits)
    started_s = sum(os.times()[:4])
    original.write_video(clip, span, ExportSettings().clip_size)
    cpu_s, megabytes = sum(os.times()[:4]) - started_s, clip.stat().st_size / 1e6
    minutes = span.duration_s / 60
    print(f"\nA minute of episode from 720p: {cpu_s / minutes:.0f} CPU seconds, {megabytes / minutes:.1f} MB")


def main():
    print(
        "| Videos | Episodes | Questions | Requests | Cost | `estimate` | A question |\n" + "|---" * 7 + "|"
    )
    with TemporaryDirectory() as folder, prefect_api() as variables:
        os.environ.update(variables)
        measure(f"{SHORT_VIDEOS} of 2 minutes", folder, [120] * SHORT_VIDEOS, {})
        for minutes in map(int, sys.argv[1:] or [30, 120]):
            measure(f"{minutes} minutes", folder, [60 * minutes], {})
        if SHARED.exists():
            measure_cutting(folder)


if __name__ == "__main__":
    main()
