"""`estimate` against the ledger of the real `run`, with the stand-in.

    python -m benchmarks.estimate

The constants in tasks/estimate/workload.py were set on other inputs: generated clips of 8 to 300 s.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cluereel.flows.engine.server import prefect_api
from cluereel.store.ledger import totals
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.shared import SAMPLE
from tests.standin import StandIn

# Name: (seconds of each generated clip, or None for the sample video; settings).
CASES = {
    "the sample video": (None, []),
    "12 clips of 5 to 16 s": (range(5, 17), []),
    "45, 90 and 170 s": ([45, 90, 170], []),
    "the same, flex, no checks, 8 questions": (
        [45, 90, 170],
        ["spend.tier=flex", "checks.enabled=false", "qa.per_video=8"],
    ),
    "75 and 200 s, test split": ([75, 200], ["split.test_share=1"]),
    "700 s, Batch, Pro writes": ([700], ["spend.tier=batch", "models.write.name=gemini-3.1-pro-preview"]),
}


def cluereel(env, *args):
    command = [Path(sys.executable).with_name("cluereel"), *args, "--json"]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def main():
    with tempfile.TemporaryDirectory() as scratch, prefect_api() as prefect:
        for number, (name, (lengths, settings)) in enumerate(CASES.items()):
            clips = [make_clip(Path(scratch, f"{s}.mp4"), s, seed=s, fps=2, scene_s=4) for s in lengths or []]
            workspace = Path(scratch, f"workspace{number}")
            args = [*(clips or [SAMPLE]), "-w", workspace, *(f"--set={pair}" for pair in settings)]
            with StandIn(0.05) as standin:
                predicted = cluereel(standin.env, "estimate", *args)
                cluereel(standin.env | prefect, "run", *args)
            booked = totals(Workspace(workspace))
            print(
                f"{name}: ${predicted['cost_usd']:.3f} against ${booked.cost_usd:.3f} "
                f"({predicted['cost_usd'] / booked.cost_usd - 1:+.1%}); "
                f"{predicted['requests']:.0f} requests against {booked.requests}",
                flush=True,
            )


if __name__ == "__main__":
    main()
