"""A two-node Ray cluster gives the dataset of one process, also when a node is killed.

    python -m benchmarks.cluster [--videos 100]

Both nodes are on loopback. Sources and workspace are on SeaweedFS, and Prefect and the counters on
PostgreSQL, started with the commands of docker/compose.yaml.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.ops.cluster import check, cluster_runs
from tests.ops.rig import CleanRun
from tests.ops.stack import Stack

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Stack(scratch) as stack:
        clean = CleanRun.make(Path(scratch), options.videos, stack.prefect_env)
        for figures in cluster_runs(clean, stack, kills=[False, True]):
            print(json.dumps(figures), flush=True)
            check(figures)
