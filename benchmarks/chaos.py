"""Faults and kills change nothing, and cost only the requests in flight.

    python -m benchmarks.chaos [--videos 200] [--kills 10] [--seed 0]

One model call in five meets a 500, 503, 429 or dropped connection. The run gets SIGKILL at random moments,
and `resume` takes it up each time. Its export is compared with that of an undisturbed run.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from cluereel.flows.engine.server import prefect_api
from tests.ops.chaos import chaos, check
from tests.ops.rig import CleanRun

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, default=200)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(PREFECT_HOME=f"{scratch}/prefect")
        os.environ.pop("PREFECT_API_URL", None)
        with prefect_api() as server:
            clean = CleanRun.make(Path(scratch), options.videos, server)
            figures = chaos(clean, Path(scratch), options.kills, options.seed, server)
    print(json.dumps(figures, indent=1))
    check(figures)
